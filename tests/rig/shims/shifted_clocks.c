/* With LATER=SECONDS, the clocks that count from the boot are that far ahead. For LD_PRELOAD. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <stdlib.h>
#include <time.h>

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int (*real)(clockid_t, struct timespec *) = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, __func__);
    int status = real(clock_id, tp);
    const char *later = getenv("LATER");
    if (later && (clock_id == CLOCK_MONOTONIC || clock_id == CLOCK_BOOTTIME))
        tp->tv_sec += strtol(later, NULL, 10);
    return status;
}
