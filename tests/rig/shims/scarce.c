/* scarce.c - linked with gpuvet's own objects, it makes one thing go wrong. The linker must be told
 * to --wrap each function that has a __wrap_ here.
 *
 *   SCARCE=memory        the SCARCE_AT-th allocation fails: from an arena, or from malloc
 *   SCARCE=probe-memory  the same in each probe, from arenas only, since malloc serves drivers too
 *   SCARCE=life          SIGKILL comes just before the SCARCE_AT-th change to files or processes
 *   SCARCE=processes     no process can be started; with SCARCE_AT=2, only probes cannot start any
 *   SCARCE_COUNT=FILE    each process that counts appends its total at its exit
 */
#define _GNU_SOURCE
#include "base/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static enum { PLENTY, MEMORY, PROBE_MEMORY, LIFE, PROCESSES } lacking;
static long fatal, count;

static bool is_due(void)
{
    return ++count == fatal;
}

static void write_count(void)
{
    const char *path = getenv("SCARCE_COUNT");
    if (path) dprintf(open(path, O_WRONLY | O_CREAT | O_APPEND, 0600), "%ld\n", count);
}

int __real_main(int argc, char **argv);
int __wrap_main(int argc, char **argv)
{
    const char *what = getenv("SCARCE"), *at = getenv("SCARCE_AT");
    if (!what) return __real_main(argc, argv);
    bool probe = argc > 1 && strcmp(argv[1], "--probe-child") == 0;
    fatal = at ? strtol(at, NULL, 10) : 0;
    if (!probe && strcmp(what, "memory") == 0) lacking = MEMORY;
    if (probe && strcmp(what, "probe-memory") == 0) lacking = PROBE_MEMORY;
    if (!probe && strcmp(what, "life") == 0) lacking = LIFE;
    if (probe == (fatal == 2) && strcmp(what, "processes") == 0) lacking = PROCESSES;
    if (lacking) atexit(write_count);
    return __real_main(argc, argv);
}

int __real_execve(const char *path, char *const *arguments, char *const *environment);
int __wrap_execve(const char *path, char *const *arguments, char *const *environment)
{
    write_count();
    return __real_execve(path, arguments, environment);
}

/* ---- memory ---- */

static bool arena_fails(struct arena *arena)
{
    if ((lacking != MEMORY && lacking != PROBE_MEMORY) || !is_due()) return false;
    return arena->failed = true;
}

void *__real_gv_alloc(struct arena *arena, size_t items, size_t size);
void *__wrap_gv_alloc(struct arena *arena, size_t items, size_t size)
{
    return arena_fails(arena) ? NULL : __real_gv_alloc(arena, items, size);
}

void *__real_gv_list_grow(struct arena *arena, void *items, size_t used, size_t *room, size_t size);
void *__wrap_gv_list_grow(struct arena *arena, void *items, size_t used, size_t *room, size_t size)
{
    if (used == *room && arena_fails(arena)) return items;
    return __real_gv_list_grow(arena, items, used, room, size);
}

static bool heap_fails(void)
{
    if (lacking != MEMORY || !is_due()) return false;
    errno = ENOMEM;
    return true;
}

/* These replace glibc's, so they also serve glibc itself and yyjson. */
void *__libc_malloc(size_t size);
void *malloc(size_t size)
{
    return heap_fails() ? NULL : __libc_malloc(size);
}

void *__libc_calloc(size_t nmemb, size_t size);
void *calloc(size_t nmemb, size_t size)
{
    return heap_fails() ? NULL : __libc_calloc(nmemb, size);
}

void *__libc_realloc(void *ptr, size_t size);
void *realloc(void *ptr, size_t size)
{
    return heap_fails() ? NULL : __libc_realloc(ptr, size);
}

/* ---- life and processes ---- */

static void may_be_killed(void)
{
    if (lacking == LIFE && is_due()) raise(SIGKILL);
}

#define MORTAL(type, name, parameters, arguments)                                                  \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        may_be_killed();                                                                           \
        return __real_##name arguments;                                                            \
    }

MORTAL(ssize_t, write, (int file, const void *bytes, size_t size), (file, bytes, size))
MORTAL(ssize_t, send, (int to, const void *bytes, size_t size, int how), (to, bytes, size, how))
MORTAL(int, rename, (const char *from, const char *to), (from, to))
MORTAL(int, symlink, (const char *from, const char *to), (from, to))
MORTAL(int, mkdir, (const char *path, mode_t mode), (path, mode))
MORTAL(int, flock, (int file, int how), (file, how))

pid_t __real_fork(void);
pid_t __wrap_fork(void)
{
    errno = EAGAIN;
    return lacking == PROCESSES ? -1 : __real_fork();
}

__typeof__(posix_spawn) __real_posix_spawn;
int __wrap_posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                       const posix_spawnattr_t *attributes, char *const *arguments,
                       char *const *environment)
{
    may_be_killed();
    if (lacking == PROCESSES) return EAGAIN;
    return __real_posix_spawn(pid, path, actions, attributes, arguments, environment);
}
