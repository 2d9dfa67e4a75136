/* scarce.c - linked with gpuvet's own objects, it makes one thing go wrong. The linker must be told
 * to --wrap each function that has a __wrap_ here.
 *
 *   SCARCE=memory        the SCARCE_AT-th allocation fails: from an arena, or from malloc
 *   SCARCE=probe-memory  the same in each probe, from arenas only, since malloc serves drivers too
 *   SCARCE=life          SIGKILL comes just before the SCARCE_AT-th change to files or processes
 *   SCARCE=processes     no process can be started; with SCARCE_AT=2, only probes cannot start any
 *   SCARCE_PATH=NUMBER   only the allocations on this path of calls within gpuvet count
 *   SCARCE_LOG=FILE      gets a line "PID PATH" for each event
 */
#define _GNU_SOURCE
#include "base/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

static enum { PLENTY, MEMORY, PROBE_MEMORY, LIFE, PROCESSES } lacking;
static unsigned long fatal, count, fatal_path;
static const char *log_file;

extern const char __executable_start[], etext[];
ssize_t __real_write(int file, const void *bytes, size_t size);

static _Unwind_Reason_Code add_call(struct _Unwind_Context *frame, void *state)
{
    unsigned long *path = state;
    uintptr_t offset = _Unwind_GetIP(frame) - (uintptr_t)__executable_start;
    if (offset < (uintptr_t)etext - (uintptr_t)__executable_start)
        *path = *path * 1099511628211U + offset;
    return _URC_NO_REASON;
}

static bool is_due(void)
{
    if (!log_file && count >= fatal) return false;
    unsigned long path = 0;
    if (lacking != LIFE) _Unwind_Backtrace(add_call, &path);
    if (log_file) {
        char line[64];
        int kept = errno, file = open(log_file, O_WRONLY | O_CREAT | O_APPEND, 0600);
        int size = snprintf(line, sizeof line, "%d %lu\n", (int)getpid(), path);
        __real_write(file, line, (size_t)size);
        close(file);
        errno = kept;
    }
    return path == fatal_path && ++count == fatal;
}

static unsigned long number(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtoul(text, NULL, 10) : 0;
}

int __real_main(int argc, char **argv);
int __wrap_main(int argc, char **argv)
{
    const char *what = getenv("SCARCE");
    if (!what) return __real_main(argc, argv);
    bool probe = argc > 1 && strcmp(argv[1], "--probe-child") == 0;
    fatal = number("SCARCE_AT");
    fatal_path = number("SCARCE_PATH");
    log_file = getenv("SCARCE_LOG");
    if (!probe && strcmp(what, "memory") == 0) lacking = MEMORY;
    if (probe && strcmp(what, "probe-memory") == 0) lacking = PROBE_MEMORY;
    if (!probe && strcmp(what, "life") == 0) lacking = LIFE;
    if (probe == (fatal == 2) && strcmp(what, "processes") == 0) lacking = PROCESSES;
    return __real_main(argc, argv);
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
