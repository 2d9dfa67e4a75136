#include "model/why_not.h"

#include <stddef.h>

const char *const gv_cause_words[] = {
    [CAUSE_NONE] = "none",
    [CAUSE_FAILED] = "failed",
    [CAUSE_BUSY] = "in-use",
    [CAUSE_NO_KERNEL_DRIVER] = "no-kernel-driver",
    [CAUSE_NO_PERMISSION] = "denied-node",
    [CAUSE_MISSING_NODE] = "missing-node",
    [CAUSE_MASKED] = "mask",
    [CAUSE_SHADOWED] = "shadowed",
    [CAUSE_OLD_DRIVER] = "old-driver",
    [CAUSE_DRIVER_FAILED] = "driver-failed",
    [CAUSE_MISSING_LIBRARY] = "missing-library",
    [CAUSE_UNTESTED] = "unknown",
    [CAUSE_NOT_LISTED] = "not-listed",
    [CAUSE_NO_DRIVER] = "no-driver",
    [CAUSE_DRIVER_LIST] = "driver-list",
    [CAUSE_ASKED] = "asked",
    [CAUSE_NO_BACKEND] = "no-backend",
    [CAUSE_NO_LAYERS] = "no-layers",
    [CAUSE_NO_GPU] = "no-gpu",
    NULL,
};
