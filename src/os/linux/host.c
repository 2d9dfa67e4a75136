/* The parts of os/host.h and os/file.h that POSIX leaves to each system. */
#include "os/host.h"

#include "os/posix/posix.h"

#include <sys/random.h>
#include <time.h>
#include <unistd.h>

const struct os_names gv_os_names = {
    .os = "linux",
    .list_separator = ':',
    .library_path = "LD_LIBRARY_PATH",
    .library_breaks = ":;",
    .executable = "",
    .library_prefix = "lib",
};
const char *const gv_home_cache = ".cache";
const char *const gv_home_state = ".local/state";
const int gv_boot_clock = CLOCK_BOOTTIME, gv_waking_clock = CLOCK_MONOTONIC;

char **gv_environ(void)
{
    return environ;
}

uint64_t gv_modified_ns(const struct stat *status)
{
    return (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec;
}

bool gv_entropy(uint64_t *bits)
{
    return getrandom(bits, sizeof *bits, GRND_NONBLOCK) == sizeof *bits;
}
