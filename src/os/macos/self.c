/* The files that this code runs from. */
#include "os/file.h"
#include "os/host.h"

#include <dlfcn.h>
#include <libproc.h>
#include <unistd.h>

const char *gv_host_executable(struct arena *arena)
{
    char path[PROC_PIDPATHINFO_MAXSIZE];
    return proc_pidpath(getpid(), path, sizeof path) > 0 ? gv_real_path(arena, path) : NULL;
}

const char *gv_host_module(struct arena *arena)
{
    Dl_info module;
    if (dladdr(&gv_os_names, &module) && gv_is_absolute(module.dli_fname))
        return gv_real_path(arena, module.dli_fname);
    return gv_host_executable(arena);
}
