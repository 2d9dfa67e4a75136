#include "os/posix/probe/library.h"

#include "os/host.h"
#include "os/probe.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* They wait for the first load, so that a death among them falls within a stage. */
static text_list preloaded;

void gv_take_surroundings(text_list arguments)
{
    if (!arguments.count) return;
    preloaded = (text_list){arguments.at + 1, arguments.count - 1, 0};
    /* The loader has read its variable by now. */
    const char *lent = arguments.at[0], *value = getenv(gv_os_names.library_path);
    if (!value || gv_empty(lent) || !gv_starts(value, lent)) return;
    const char *rest = value + strlen(lent);
    gv_host_set_variable(gv_os_names.library_path, *rest ? rest + 1 : NULL);
}

/* A second copy of what gpuvet itself runs on, such as the C library, would only do harm. */
static void preload(void)
{
    EACH (const char *, path, preloaded)
        if (!dlopen(gv_base_name(*path), RTLD_LAZY | RTLD_NOLOAD)) dlopen(*path, RTLD_LAZY);
    preloaded.count = 0;
}

void *gv_library_open(struct arena *arena, const char *path, const char **problem)
{
    preload();
    /* Lazily, as the loaders do: a driver may name functions that it never calls. */
    void *library = gv_empty(path) ? NULL : dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (!library && problem)
        *problem = gv_text_or(gv_copy(arena, dlerror()), "no library is named");
    return library;
}

any_function gv_library_function(void *library, const char *name)
{
    void *address = library ? dlsym(library, name) : NULL;
    any_function function = NULL;
    memcpy(&function, &address, sizeof function);
    return function;
}
