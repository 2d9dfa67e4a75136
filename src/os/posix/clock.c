/* The parts of os/host.h that read no file. */
#include "os/host.h"
#include "os/posix/posix.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

static uint64_t clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t gv_now_ms(void)
{
    return clock_ns((clockid_t)gv_waking_clock) / 1000000;
}

uint64_t gv_calendar_ms(void)
{
    return clock_ns(CLOCK_REALTIME) / 1000000;
}

void gv_sleep_ms(uint32_t milliseconds)
{
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    while (nanosleep(&left, &left) != 0 && errno == EINTR) continue;
}

uint64_t gv_random_seed(void)
{
    uint64_t seed = 0;
    if (gv_entropy(&seed)) return seed;
    return clock_ns(CLOCK_REALTIME) ^ (uint64_t)getpid() << 40 ^ (uintptr_t)&seed;
}
