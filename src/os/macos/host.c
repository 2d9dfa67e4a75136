/* The parts of os/host.h and os/file.h that POSIX leaves to each system. */
#include "os/host.h"

#include "os/posix/posix.h"

#include <crt_externs.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

const struct os_names gv_os_names = {
    .os = "macos",
    .list_separator = ':',
    .library_path = "DYLD_LIBRARY_PATH",
    .library_breaks = ":",
    .executable = "",
    .library_prefix = "lib",
};
const char *const gv_home_cache = "Library/Caches";
const char *const gv_home_state = "Library/Application Support";
/* Here CLOCK_MONOTONIC runs on during sleep. */
const int gv_boot_clock = CLOCK_MONOTONIC, gv_waking_clock = CLOCK_UPTIME_RAW;

/* A shared library cannot name `environ` itself. */
char **gv_environ(void)
{
    return *_NSGetEnviron();
}

uint64_t gv_modified_ns(const struct stat *status)
{
    struct timespec time = status->st_mtimespec;
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

bool gv_entropy(uint64_t *bits)
{
    arc4random_buf(bits, sizeof *bits);
    return true;
}
