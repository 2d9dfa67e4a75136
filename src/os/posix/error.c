#include "os/posix/posix.h"

#include <errno.h>
#include <string.h>

const char *gv_error_text(struct arena *arena, int error)
{
    if (error == ENOMEM) arena->failed = true;
    return gv_text_or(gv_copy(arena, strerror(error)), "Out of memory");
}
