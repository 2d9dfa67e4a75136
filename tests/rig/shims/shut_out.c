/* Shuts the host's accelerators out of a process: its adapters, device nodes, registered drivers
 * and layers, and vendors' libraries. It needs no privileges. Name it in LD_PRELOAD for the calls
 * on files, and in LD_AUDIT for the dynamic loader's own search. The unit tests link it instead.
 *
 *   PRETEND_ROOT=FOLDER   the places listed below are read from under this folder, if anywhere
 *   PRETEND_OWN=A:B       only in these folders (default /tmp) is there any vendor's library
 */
#undef _FORTIFY_SOURCE
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))

/* Each list holds beginnings, separated by colons. */
static const char places[] =
    "/sys/bus/pci:/sys/class/drm:/sys/class/accel:/sys/class/kfd:/sys/firmware/devicetree:"
    "/proc/bus/pci:/proc/driver/nvidia:/dev/kmsg:/dev/nvidia:/dev/dri:/dev/kfd:/dev/accel:/dev/dxg:"
    "/etc/OpenCL:/etc/vulkan:/etc/xdg/vulkan:/usr/local/etc/vulkan:/usr/local/share/vulkan:"
    "/usr/share/vulkan:/opt/rocm:/usr/lib/wsl:/run/opengl-driver:/etc/llama.cpp:"
    "/.dockerenv:/run/.containerenv:/run/secrets/kubernetes.io:/.singularity.d:/usr/local/cuda:/"
    "opt/cuda:/opt/intel";
static const char vendors_libraries[] =
    "libcuda:libcublas:libnvidia-:libnvrtc:libamdhip64:libhiprtc:libhipblas:librocblas:libhsa-:"
    "libze_:libggml:libllama";
/* Toolkits put their own loaders ahead of the distribution's, which the tests are written for. */
static const char loaders[] = "libOpenCL.:libvulkan.";
static const char distribution[] = "/lib/:/lib64/:/usr/lib/:/usr/lib64/";

static bool starts_with_any(const char *text, const char *list)
{
    while (*list) {
        size_t length = strcspn(list, ":");
        if (length && strncmp(text, list, length) == 0) return true;
        list += length + (list[length] == ':');
    }
    return false;
}

static const char *variable(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value ? value : otherwise;
}

static bool is_the_hosts(const char *path)
{
    if (!path || *path != '/') return false;
    const char *name = strrchr(path, '/') + 1;
    bool of_accelerators = starts_with_any(path, places) ||
                           starts_with_any(name, vendors_libraries) ||
                           (starts_with_any(name, loaders) && !starts_with_any(path, distribution));
    return of_accelerators && !starts_with_any(path, variable("PRETEND_OWN", "/tmp/"));
}

static const char *moved(const char *path, char room[PATH_MAX])
{
    if (!is_the_hosts(path)) return path;
    snprintf(room, PATH_MAX, "%s%s", variable("PRETEND_ROOT", "/nonexistent"), path);
    return room;
}

/* ---- The dynamic loader ---- */

EXPORT unsigned la_version(unsigned version)
{
    return version;
}

/* Not NULL: that sets no errno, so the loader may give up the rest of a search path. */
EXPORT const char *la_objsearch(const char *path, const uintptr_t *cookie, unsigned origin)
{
    (void)cookie, (void)origin;
    return is_the_hosts(path) ? "/nonexistent/library" : path;
}

/* ---- Files ---- */

/* The label keeps clear of the headers, which declare and rename these functions as they please. */
#define REPLACE(type, name, parameters, prologue, arguments)                                       \
    EXPORT type shut_##name parameters __asm__(#name);                                             \
    type shut_##name parameters                                                                    \
    {                                                                                              \
        static __typeof__(shut_##name) *_Atomic next;                                              \
        if (!next) next = (__typeof__(shut_##name) *)dlsym(RTLD_NEXT, #name);                      \
        char room[PATH_MAX];                                                                       \
        path = moved(path, room);                                                                  \
        prologue;                                                                                  \
        return next arguments;                                                                     \
    }
#define PLAIN(type, name, parameters, arguments) REPLACE(type, name, parameters, , arguments)
#define TAKE_MODE                                                                                  \
    va_list rest;                                                                                  \
    va_start(rest, flags);                                                                         \
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;  \
    va_end(rest)

#define WITH_SUFFIX(n)                                                                             \
    REPLACE(int, open##n, (const char *path, int flags, ...), TAKE_MODE, (path, flags, mode))      \
    REPLACE(int, openat##n, (int at, const char *path, int flags, ...), TAKE_MODE,                 \
            (at, path, flags, mode))                                                               \
    PLAIN(int, __open##n##_2, (const char *path, int flags), (path, flags))                        \
    PLAIN(void *, fopen##n, (const char *path, const char *how), (path, how))                      \
    PLAIN(int, stat##n, (const char *path, void *to), (path, to))                                  \
    PLAIN(int, lstat##n, (const char *path, void *to), (path, to))

WITH_SUFFIX()
WITH_SUFFIX(64)
PLAIN(void *, opendir, (const char *path), (path))
PLAIN(int, access, (const char *path, int how), (path, how))
PLAIN(int, faccessat, (int at, const char *path, int how, int flags), (at, path, how, flags))
PLAIN(char *, realpath, (const char *path, char *to), (path, to))
PLAIN(char *, __realpath_chk, (const char *path, char *to, size_t size), (path, to, size))
PLAIN(ssize_t, readlink, (const char *path, char *to, size_t size), (path, to, size))
