/* What listing and checking HIP devices share. */
#ifndef GPUVET_PROBE_NATIVE_HIP_H
#define GPUVET_PROBE_NATIVE_HIP_H

#include "probe/native/engine.h"
#include "probe/native/hip_abi.h"
#include "probe/native/library.h"

/* The kernel, compiled for one target. */
struct hip_code {
    const char *target, *bytes;
};

struct hip {
    HIP_FUNCTIONS(DECLARE_FUNCTION)
    HIP_5_FUNCTIONS(DECLARE_FUNCTION)
    HIP_6_FUNCTIONS(DECLARE_FUNCTION)
    const char *(*error_name)(int result);
    void *library;
    const char *path;
    int major, minor, patch;
    LIST(struct hip_code) compiled;
};

struct hip_device {
    struct hip *hip;
    int index;
    const char *target; /* "gfx90a:sramecc+:xnack-" */
    const char *gfx;    /* "gfx90a" */

    void *slots[SLOT_COUNT], *kernel;
    const struct rocblas *blas;
    void *blas_handle;
};

/* `device` is NULL while listing. */
bool gv_hip_judge(struct probe *probe, const struct hip *hip, const struct hip_device *device,
                  const char *function, int result);
/* Fails in the one wording for a target that has no code. `where` names what lacks it. */
bool gv_hip_no_kernels(struct probe *probe, const struct hip_device *device, const char *where);

/* The kernel's code object, through hiprtc. NULL after gv_fail. */
const char *gv_hip_compile(struct probe *probe, const struct hip_device *device);
/* The engine's two functions for rocBLAS. The second does not wait for the device. */
bool gv_rocblas_open(struct probe *probe, void *device);
bool gv_rocblas_multiply(struct probe *probe, const struct hip_device *device);

void gv_hip_check(struct probe *probe, struct target *target);
void gv_hip_copy(struct probe *probe, struct target *from, struct target *to);

#endif
