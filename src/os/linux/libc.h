#ifndef GPUVET_OS_LINUX_LIBC_H
#define GPUVET_OS_LINUX_LIBC_H

#include <spawn.h>

/* Whether posix_spawn can close the host's descriptors. If not, the child does it, and cannot tell
 * them from any that a preloaded library has opened by then. */
#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 34)
#define SPAWN_CLOSES 1
#else
#define SPAWN_CLOSES 0
#endif

#endif
