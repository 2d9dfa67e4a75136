/* The engine for HIP. */
#include "probe/native/hip.h"

#define HIP(function, ...) CALL(judge, self, self->hip, function, __VA_ARGS__)

static bool judge(struct probe *probe, const struct hip_device *self, const char *function,
                  int result)
{
    return gv_hip_judge(probe, self->hip, self, function, result);
}

static bool use(struct probe *probe, const struct hip_device *self)
{
    return HIP(hipSetDevice, self->index);
}

static bool wait_for(struct probe *probe, const struct hip_device *self)
{
    return HIP(hipStreamSynchronize, NULL);
}

static bool open_device(struct probe *probe, void *device, struct sighting *sighting)
{
    struct hip_device *self = device;
    size_t available = 0, total = 0;
    if (!use(probe, self)) return false;
    if (ASK(self->hip, hipMemGetInfo, &available, &total)) sighting->free_bytes = available;
    for (size_t i = 0; i < SLOT_COUNT; i++) {
        if (!HIP(hipMalloc, &self->slots[i], BUFFER_BYTES)) return false;
    }
    return true;
}

static float *pin(struct probe *probe, void *device)
{
    const struct hip_device *self = device;
    void *memory = NULL;
    return HIP(hipHostMalloc, &memory, BUFFER_BYTES, 0) ? memory : NULL;
}

static bool write_slot(struct probe *probe, void *device, enum slot to, const float *from,
                       size_t size)
{
    const struct hip_device *self = device;
    return use(probe, self) &&
           HIP(hipMemcpy, self->slots[to], from, size, GV_hipMemcpyHostToDevice) &&
           wait_for(probe, self);
}

static bool read_slot(struct probe *probe, void *device, enum slot from, float *to, size_t size)
{
    const struct hip_device *self = device;
    return use(probe, self) &&
           HIP(hipMemcpy, to, self->slots[from], size, GV_hipMemcpyDeviceToHost);
}

static bool compile(struct probe *probe, void *device)
{
    struct hip_device *self = device;
    void *module = NULL;
    const char *code = gv_hip_compile(probe, self);
    return code && HIP(hipModuleLoadData, &module, code) &&
           HIP(hipModuleGetFunction, &self->kernel, module, KERNEL_NAME);
}

static bool launch(struct probe *probe, void *device)
{
    struct hip_device *self = device;
    void *arguments[] = {&self->slots[SLOT_A], &self->slots[SLOT_B], &self->slots[SLOT_PRODUCT]};
    return HIP(hipModuleLaunchKernel, self->kernel, GROUP_COUNT, 1, 1, GROUP_SIZE, 1, 1, 0, NULL,
               arguments, NULL) &&
           wait_for(probe, self);
}

static bool launch_blas(struct probe *probe, void *device)
{
    return gv_rocblas_multiply(probe, device) && wait_for(probe, device);
}

/* With direct access where it is offered, as for CUDA. */
static bool send_to(struct probe *probe, void *from, void *to)
{
    const struct hip_device *self = from, *peer = to;
    int can = 0;
    if (self->hip != peer->hip || !use(probe, self)) return false;
    if (ASK(self->hip, hipDeviceCanAccessPeer, &can, self->index, peer->index) && can)
        (void)ASK(self->hip, hipDeviceEnablePeerAccess, peer->index, 0);
    return HIP(hipMemcpyPeer, peer->slots[SLOT_PRODUCT], peer->index, self->slots[SLOT_A],
               self->index, BUFFER_BYTES) &&
           wait_for(probe, self);
}

static const struct engine engine = {open_device,     pin,         write_slot,
                                     read_slot,       compile,     launch,
                                     gv_rocblas_open, launch_blas, send_to};

void gv_hip_check(struct probe *probe, struct target *target)
{
    gv_check_compute(probe, &engine, target);
}

void gv_hip_copy(struct probe *probe, struct target *from, struct target *to)
{
    gv_check_peers(probe, &engine, from, to);
}
