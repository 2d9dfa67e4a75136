/* For LD_PRELOAD: changes what a test cannot change without privileges.
 *
 *   PRETEND_ROOT=FOLDER     the boot's id is read from under this folder
 *   PRETEND_SLEPT=SECONDS   the machine has been asleep for so long
 *   PRETEND_GROUP=NUMBER    the user is in this group, and no other
 *   PRETEND_FULL=FOLDER     files there can be made, but take no bytes
 *   PRETEND_FROZEN=FOLDER   it is mounted read-only
 */
#undef _FORTIFY_SOURCE
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static bool starts(const char *path, const char *start)
{
    return start && strncmp(path, start, strlen(start)) == 0;
}

static const char *moved(const char *path, char room[PATH_MAX])
{
    const char *root = getenv("PRETEND_ROOT");
    if (!root || !starts(path, "/proc/sys/kernel/random/")) return path;
    snprintf(room, PATH_MAX, "%s%s", root, path);
    return room;
}

static bool is_frozen(const char *path)
{
    if (!starts(path, getenv("PRETEND_FROZEN"))) return false;
    errno = EROFS;
    return true;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved

int open(const char *path, int flags, ...)
{
    char room[PATH_MAX];
    va_list values;
    va_start(values, flags);
    mode_t mode = flags & O_CREAT ? va_arg(values, mode_t) : 0;
    va_end(values);
    if ((flags & O_ACCMODE) != O_RDONLY && is_frozen(path)) return -1;
    if ((flags & O_ACCMODE) != O_WRONLY || !starts(path, getenv("PRETEND_FULL")))
        return openat(AT_FDCWD, moved(path, room), flags, mode);
    int made = openat(AT_FDCWD, path, flags, mode);
    if (made < 0) return made;
    close(made);
    return openat(AT_FDCWD, "/dev/full", O_WRONLY | O_CLOEXEC);
}

__typeof__(open) open64 __attribute__((alias("open")));

int mkdir(const char *path, mode_t mode)
{
    return is_frozen(path) ? -1 : REAL(mkdir)(path, mode);
}

int unlinkat(int folder, const char *path, int flags)
{
    return is_frozen(path) ? -1 : REAL(unlinkat)(folder, path, flags);
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    const char *slept = getenv("PRETEND_SLEPT");
    int status = REAL(clock_gettime)(clock, time);
    if (slept && clock == CLOCK_BOOTTIME) time->tv_sec += strtol(slept, NULL, 10);
    return status;
}

int getgroups(int room, gid_t groups[])
{
    const char *group = getenv("PRETEND_GROUP");
    if (!group) return REAL(getgroups)(room, groups);
    if (room) groups[0] = (gid_t)strtoul(group, NULL, 10);
    return 1;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
