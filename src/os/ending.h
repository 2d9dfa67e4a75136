/* What the system tells of a program's end. */
#ifndef GPUVET_OS_ENDING_H
#define GPUVET_OS_ENDING_H

#include "base/text.h"
#include "model/ending.h"

/* `status` is an exit code, or a signal's number with a minus sign. */
struct ending gv_read_ending(struct arena *arena, int64_t status);

/* A place in the kernel's log. Zeroed, there is none: most users may not read that log. */
struct kernel_log {
    bool is_open;
    int descriptor;
};
/* At its present end. */
struct kernel_log gv_open_kernel_log(void);
/* The lines of the last few minutes that have come since the last call; NULL for none. */
const char *gv_read_kernel_log(struct arena *arena, struct kernel_log log);
void gv_close_kernel_log(struct kernel_log log);

#endif
