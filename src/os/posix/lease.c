#include "os/lease.h"

#include "os/host.h"
#include "os/posix/posix.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

/* The descriptor stays clear of those that a program or a script may count on getting. */
enum { TRIES = 100, PAUSE_MS = 10, OUT_OF_THE_WAY = 200 };

/* Gives an inheritable descriptor, or -1 with errno. */
static int share_lock(const char *path)
{
    int opened = open(path, O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
    if (opened < 0) return -1;
    struct stat status;
    int kept = -1;
    if (flock(opened, LOCK_SH | LOCK_NB) == 0 && fstat(opened, &status) == 0) {
        errno = EWOULDBLOCK; /* if whoever held the lock has just removed the file */
        if (status.st_nlink) kept = fcntl(opened, F_DUPFD, OUT_OF_THE_WAY);
    }
    int error = errno;
    close(opened);
    errno = error;
    return kept;
}

struct lease gv_take_lease(struct arena *arena, const char *path)
{
    for (int i = 0; i < TRIES && !arena->failed; i++) {
        int descriptor = share_lock(path);
        if (descriptor >= 0) return (struct lease){true, descriptor};
        if (errno != EWOULDBLOCK) break;
        gv_sleep_ms(PAUSE_MS);
    }
    return (struct lease){0};
}

void gv_end_lease(struct lease lease)
{
    if (lease.is_held) close((int)lease.handle);
}

uint64_t gv_seconds_since_boot(void)
{
    struct timespec now = {0};
    clock_gettime((clockid_t)gv_boot_clock, &now);
    return (uint64_t)now.tv_sec;
}
