/* What listing and checking Level Zero devices share. */
#ifndef GPUVET_PROBE_NATIVE_LEVEL_ZERO_H
#define GPUVET_PROBE_NATIVE_LEVEL_ZERO_H

#include "probe/native/engine.h"
#include "probe/native/level_zero_abi.h"
#include "probe/native/library.h"

struct level_zero {
    ZE_FUNCTIONS(DECLARE_FUNCTION)
};

/* Its devices share one context, since only then can they copy to each other. */
struct ze_driver {
    void *handle, *context;
};

struct ze_device {
    const struct level_zero *ze;
    struct ze_driver *driver;
    void *handle;
    bool is_gpu;

    void *queue, *list, *kernel, *slots[SLOT_COUNT];
};

bool gv_ze_judge(struct probe *probe, const void *unused, const char *function, int result);
#define ZE(ze, function, ...) CALL(gv_ze_judge, NULL, ze, function, __VA_ARGS__)

void gv_level_zero_check(struct probe *probe, struct target *target);
void gv_level_zero_copy(struct probe *probe, struct target *from, struct target *to);

#endif
