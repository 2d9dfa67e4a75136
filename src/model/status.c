#include "model/status.h"

#include <stddef.h>

const char *const gv_status_words[] = {
    "untested",   "ok",          "crashed", "timeout",       "wrong-result",
    "error",      "unsupported", "busy",    "no-permission", "masked",
    "no-devices", "denied",      NULL};
const char *const gv_stage_words[] = {"none",    "load",    "enumerate", "context",
                                      "compile", "compute", "teardown",  NULL};
const char *const gv_kind_words[] = {"unknown", "discrete", "integrated", "npu", "software", NULL};

bool gv_fatal(enum status status)
{
    return status == STATUS_CRASHED || status == STATUS_TIMEOUT;
}

bool gv_failed(enum status status)
{
    return gv_fatal(status) || status == STATUS_WRONG_RESULT || status == STATUS_ERROR ||
           status == STATUS_UNSUPPORTED || status == STATUS_NO_PERMISSION;
}
