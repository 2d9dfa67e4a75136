/* Telling whether a running program may still need something. */
#ifndef GPUVET_OS_LEASE_H
#define GPUVET_OS_LEASE_H

#include "base/text.h"

/* A lock on a file that any number of processes can share, and that keeps gv_try_lock out. A
 * program that replaces this process inherits it. */
struct lease {
    bool is_held;
    intptr_t handle;
};
/* Makes the file if need be. */
struct lease gv_take_lease(struct arena *arena, const char *path);
void gv_end_lease(struct lease lease);

/* The executables of the running processes, as far as this user may see them. */
text_list gv_running_executables(struct arena *arena);
/* With the time that the machine has slept. */
uint64_t gv_seconds_since_boot(void);

#endif
