/* The files that this code runs from. */
#include "os/file.h"
#include "os/host.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum { MAPS_LIMIT = 64 << 20 };

/* The file that is mapped at an address. Unlike dladdr's answer, it does not depend on the folder
 * that was current when the file was loaded. */
static const char *mapped_file(struct arena *arena, uintptr_t address)
{
    const char *maps = NULL;
    size_t size = 0;
    if (gv_read_file(arena, "/proc/self/maps", MAPS_LIMIT, &maps, &size)) return NULL;
    for (const char *end; (end = strchr(maps, '\n')) != NULL; maps = end + 1) {
        char *rest = NULL;
        if (address < strtoumax(maps, &rest, 16) || address >= strtoumax(rest + 1, NULL, 16))
            continue;
        const char *path = memchr(maps, '/', (size_t)(end - maps));
        return path ? gv_real_path(arena, gv_copy_bytes(arena, path, (size_t)(end - path))) : NULL;
    }
    return NULL;
}

const char *gv_host_executable(struct arena *arena)
{
    char path[PATH_MAX] = "";
    /* The kernel has resolved it, but the file may since have been removed. */
    if (readlink("/proc/self/exe", path, sizeof path - 1) > 0 && access(path, F_OK) == 0)
        return gv_copy(arena, path);
    /* Without /proc, the path by which the kernel started it is the next best thing. */
    return gv_real_path(arena, (const char *)getauxval(AT_EXECFN));
}

const char *gv_host_module(struct arena *arena)
{
    Dl_info module;
    struct link_map *map = NULL;
    if (!dladdr1(&gv_os_names, &module, (void **)&map, RTLD_DL_LINKMAP) || gv_empty(map->l_name))
        return gv_host_executable(arena);
    if (gv_is_absolute(map->l_name)) return gv_real_path(arena, map->l_name);
    return mapped_file(arena, (uintptr_t)module.dli_fbase);
}
