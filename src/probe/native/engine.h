/* The native checks, written once over the few things that every API can do. */
#ifndef GPUVET_PROBE_NATIVE_ENGINE_H
#define GPUVET_PROBE_NATIVE_ENGINE_H

#include "probe/native/kernels.h"
#include "probe/probe.h"

/* Each device gets three buffers. They are large enough that a copy is made by the device's copy
 * engine, and not packed into a command. */
enum slot { SLOT_A, SLOT_B, SLOT_PRODUCT, SLOT_COUNT };
enum { BUFFER_FLOATS = 1 << 16, BUFFER_BYTES = BUFFER_FLOATS * sizeof(float) };

/* `device` is a target's handle. Each function waits for the device, and gives false after gv_fail.
 */
struct engine {
    /* Makes a context and the buffers, and may add to the sighting. */
    bool (*open)(struct probe *probe, void *device, struct sighting *sighting);
    /* BUFFER_BYTES of pinned host memory, which `write` and `read` then also accept. */
    float *(*pin)(struct probe *probe, void *device);
    bool (*write)(struct probe *probe, void *device, enum slot to, const float *from, size_t size);
    bool (*read)(struct probe *probe, void *device, enum slot from, float *to, size_t size);
    /* Fails as untested if only the means of compiling are missing. */
    bool (*compile)(struct probe *probe, void *device);
    /* Runs the kernel of kernels.h on the three buffers. */
    bool (*launch)(struct probe *probe, void *device);

    /* Optional. `open_blas` gives false without gv_fail if there is no BLAS to check. */
    bool (*open_blas)(struct probe *probe, void *device);
    bool (*launch_blas)(struct probe *probe, void *device);
    /* Optional: copies all of SLOT_A to the other's SLOT_PRODUCT. It gives false without gv_fail if
     * the two cannot reach each other. */
    bool (*send)(struct probe *probe, void *from, void *to);
};

/* The kernel, the BLAS and pinned buffers. */
void gv_check_compute(struct probe *probe, const struct engine *engine, struct target *target);
/* For a device that runs no kernels: a copy there and back through pinned memory. */
void gv_check_copy(struct probe *probe, const struct engine *engine, struct target *target);
void gv_check_peers(struct probe *probe, const struct engine *engine, struct target *from,
                    struct target *to);

#endif
