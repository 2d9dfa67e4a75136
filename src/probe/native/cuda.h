/* What listing and checking CUDA devices share. */
#ifndef GPUVET_PROBE_NATIVE_CUDA_H
#define GPUVET_PROBE_NATIVE_CUDA_H

#include "probe/native/cuda_abi.h"
#include "probe/native/engine.h"
#include "probe/native/library.h"

struct cuda {
    CUDA_FUNCTIONS(DECLARE_FUNCTION)
    const char *path;
    int version; /* of CUDA: 13000 */
};

struct cuda_device {
    const struct cuda *cuda;
    int id;
    int capability; /* 90 for sm_90 */

    void *context, *kernel;
    uint64_t slots[SLOT_COUNT];
    const struct cublas *blas;
    void *blas_handle;
};

bool gv_cuda_judge(struct probe *probe, const struct cuda *cuda, const char *function, int result);
#define CUDA(cuda, function, ...) CALL(gv_cuda_judge, cuda, cuda, function, __VA_ARGS__)

/* 0 if the driver will not say. */
int gv_cuda_attribute(const struct cuda_device *device, int attribute);
/* Reports the MIG slices that the driver has but does not list. `listed` is one that it does. */
void gv_cuda_list_slices(struct probe *probe, const struct cuda *cuda,
                         const struct sighting *listed);
void gv_cuda_check(struct probe *probe, struct target *target);
void gv_cuda_copy(struct probe *probe, struct target *from, struct target *to);

#endif
