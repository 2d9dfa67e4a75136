#include "os/probe.h"

#include <dlfcn.h>
#include <string.h>

void *gv_library_open(struct arena *arena, const char *path, const char **problem)
{
    /* Lazily, as the loaders do: a driver may name functions that it never calls. */
    void *library = gv_empty(path) ? NULL : dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (!library && problem) *problem = gv_or(gv_copy(arena, dlerror()), "no library is named");
    return library;
}

any_function gv_library_function(void *library, const char *name)
{
    void *address = library ? dlsym(library, name) : NULL;
    any_function function = NULL;
    memcpy(&function, &address, sizeof function);
    return function;
}
