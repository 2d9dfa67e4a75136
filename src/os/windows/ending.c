#include "os/ending.h"

#include "os/windows/win32.h"

struct ending gv_read_ending(struct arena *arena, int64_t status)
{
    enum { ABORT_CODE = 3 };
    const DWORD code = (DWORD)status, error_bits = 0xC0000000;
    struct ending ending = {ENDING_FAILURE, gv_exit_words(arena, code)};
    if (!code || code == CONTROL_C_EXIT)
        ending.kind = ENDING_BLAMELESS;
    else if (code == ABORT_CODE || ((code & error_bits) == error_bits && code != (DWORD)-1))
        ending.kind = ENDING_CRASH;
    return ending;
}

/* Windows has its event log instead, which gpuvet does not read. */
struct kernel_log gv_open_kernel_log(void)
{
    return (struct kernel_log){0};
}

const char *gv_read_kernel_log(struct arena *arena, struct kernel_log log)
{
    (void)arena, (void)log;
    return NULL;
}

void gv_close_kernel_log(struct kernel_log log)
{
    (void)log;
}
