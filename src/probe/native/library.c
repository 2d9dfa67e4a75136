#include "probe/native/library.h"

#include "os/file.h"
#include "os/probe.h"

#include <string.h>

void *gv_open_driver(struct probe *probe, const char *path)
{
    const char *problem = "no library is named";
    gv_enter(probe, STAGE_LOAD, NULL);
    void *library = path ? gv_library_open(probe->arena, path, &problem) : NULL;
    if (!library) gv_fail(probe, STATUS_ERROR, "%s", problem);
    return library;
}

void *gv_open_loader(struct probe *probe, const char *api)
{
    const char *path = gv_find_loader(probe->inventory, api);
    if (path) return gv_open_driver(probe, path);
    gv_fail(probe, STATUS_UNTESTED, "no %s loader is installed", api);
    return NULL;
}

static void add_matches(struct arena *arena, text_list *paths, const char *folder,
                        const char *pattern)
{
    if (!folder || !gv_is_absolute(folder)) return;
    if (!strchr(pattern, '*')) {
        const char *path = gv_format(arena, "%s/%s", folder, pattern);
        if (gv_file_facts(path).exists) gv_add_once(arena, paths, path);
        return;
    }
    text_list names = gv_list_folder(arena, folder);
    for (size_t i = names.count; i-- > 0;) {
        if (gv_matches(names.at[i], pattern))
            gv_add_once(arena, paths, gv_format(arena, "%s/%s", folder, names.at[i]));
    }
}

static text_list companion_paths(struct probe *probe, const char *beside, text_list patterns)
{
    struct arena *arena = probe->arena;
    const struct program *program = &probe->inventory->program;
    text_list paths = {0};
    EACH (const char *, pattern, patterns) {
        EACH (const char *const, folder, program->search_first)
            add_matches(arena, &paths, *folder, *pattern);
        EACH (const char *const, folder, program->search_last)
            add_matches(arena, &paths, *folder, *pattern);
    }
    EACH (const char *, pattern, patterns)
        add_matches(arena, &paths, gv_folder_of(arena, beside), *pattern);
    EACH (const char *, pattern, patterns) {
        if (!strchr(*pattern, '*')) gv_add_once(arena, &paths, *pattern);
    }
    return paths;
}

static const char *loaded_path(struct arena *arena, const char *name)
{
    if (gv_is_absolute(name)) return name;
    text_list libraries = gv_loaded_libraries(arena);
    EACH (const char *, path, libraries) {
        if (gv_starts(gv_base_name(*path), name)) return *path;
    }
    return name;
}

static bool has_other_runtime(void *library, void *runtime, const char *function)
{
    any_function imported = runtime ? gv_library_function(library, function) : NULL;
    return imported && imported != gv_library_function(runtime, function);
}

void *gv_open_companion_of(struct probe *probe, void *runtime, const char *function,
                           const char *beside, const char *patterns, const char **path)
{
    text_list paths = companion_paths(probe, beside, gv_split(probe->arena, patterns, ':'));
    EACH (const char *, candidate, paths) {
        const char *problem = NULL;
        void *library = gv_library_open(probe->arena, *candidate, &problem);
        if (!library || has_other_runtime(library, runtime, function)) continue;
        if (path) *path = loaded_path(probe->arena, *candidate);
        return library;
    }
    return NULL;
}

void *gv_open_companion(struct probe *probe, const char *beside, const char *patterns,
                        const char **path)
{
    return gv_open_companion_of(probe, NULL, NULL, beside, patterns, path);
}

const char *gv_names_here(const struct probe *probe, const char *windows, const char *elsewhere)
{
    return gv_same(probe->inventory->os, "windows") ? windows : elsewhere;
}

void *gv_import(struct probe *probe, void *library, const struct import *imports, size_t count,
                size_t size)
{
    char *table = library ? gv_alloc(probe->arena, 1, size) : NULL;
    for (size_t i = 0; table && i < count; i++) {
        any_function function = gv_library_function(library, imports[i].name);
        memcpy(table + imports[i].offset, &function, sizeof function);
    }
    return table;
}

bool gv_lacks(struct probe *probe, const char *function)
{
    return gv_fail(probe, STATUS_UNTESTED, "the driver has no %s", function);
}

bool gv_judge(struct probe *probe, const struct error_code *codes, size_t count,
              const char *function, int result)
{
    if (!result) return true;
    for (size_t i = 0; i < count; i++) {
        if (codes[i].code == result)
            return gv_fail(probe, codes[i].status, "%s: %s", function, codes[i].name);
    }
    if (result > 0xffff) return gv_fail(probe, STATUS_ERROR, "%s: error %#x", function, result);
    return gv_fail(probe, STATUS_ERROR, "%s: error %d", function, result);
}
