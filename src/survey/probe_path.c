#include "survey/probe_path.h"

#include "os/file.h"
#include "os/host.h"

static void add_folder(struct arena *arena, text_list *paths, const char *folder, const char *step)
{
    /* A relative entry of PATH would run whatever lies in the current folder. */
    if (gv_is_absolute(folder))
        APPEND(arena, *paths,
               gv_format(arena, "%s%s/gpuvet%s", folder, step, gv_os_names.executable));
}

static text_list candidates(struct arena *arena, const char *host, variable_list environment)
{
    text_list paths = {0};
    const char *module = gv_real_path(arena, gv_host_module(arena));
    if (!gv_same(module, host)) {
        /* A build tree, or an install wherever it has been moved. */
        static const char *const steps[] = {"", "/" GPUVET_BIN_FROM_LIB};
        for (size_t i = 0; i < COUNT(steps); i++)
            add_folder(arena, &paths, gv_folder_of(arena, module), steps[i]);
    }
    add_folder(arena, &paths, gv_folder_of(arena, host), "");
    text_list folders = gv_split(arena, gv_value(environment, "PATH"), gv_os_names.list_separator);
    EACH (const char *, folder, folders) add_folder(arena, &paths, *folder, "");
    return paths;
}

const char *gv_find_probe(struct arena *arena, const struct request *request,
                          variable_list environment)
{
    if (request->probe) return gv_text_or(gv_real_path(arena, request->probe), request->probe);
    if (gv_host_is_probe()) {
        const char *self = gv_host_executable(arena);
        if (self) return self;
    }
    const char *host = gv_real_path(arena, gv_host_executable(arena));
    text_list paths = candidates(arena, host, environment);
    EACH (const char *, path, paths) {
        if (!gv_file_facts(*path).is_executable) continue;
        /* A host that happens to be called gpuvet would start itself without end. */
        const char *real = gv_real_path(arena, *path);
        if (real && !gv_same(real, host)) return real;
    }
    return NULL;
}
