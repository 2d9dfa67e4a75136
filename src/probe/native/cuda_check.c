/* The engine for CUDA, with cuBLAS. */
#include "probe/native/cuda.h"

#include <stdlib.h>

#define CU(function, ...) CUDA(self->cuda, function, __VA_ARGS__)

struct cublas {
    CUBLAS_FUNCTIONS(DECLARE_FUNCTION)
    const char *path;
};
#define IMPORT(name, ...) {#name, offsetof(struct cublas, name)},
static const struct import blas_imports[] = {CUBLAS_FUNCTIONS(IMPORT)};

static bool use(struct probe *probe, const struct cuda_device *self)
{
    return CU(cuCtxSetCurrent, self->context);
}

static bool wait_for(struct probe *probe, const struct cuda_device *self)
{
    return CU(cuStreamSynchronize, NULL);
}

static bool judge_context(struct probe *probe, const struct cuda_device *self, const char *function,
                          int result)
{
    int mode = result ? gv_cuda_attribute(self, GV_CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) : 0;
    if (mode == GV_CU_COMPUTEMODE_PROHIBITED)
        return gv_fail(probe, STATUS_NO_PERMISSION, "its compute mode is set to prohibited");
    bool refused =
        result == GV_CUDA_ERROR_DEVICE_UNAVAILABLE || result == GV_CUDA_ERROR_INVALID_DEVICE;
    if (mode == GV_CU_COMPUTEMODE_EXCLUSIVE_PROCESS && refused)
        return gv_fail(probe, STATUS_BUSY, "another process holds it in exclusive mode");
    return gv_cuda_judge(probe, self->cuda, function, result);
}

static bool open_device(struct probe *probe, void *device, struct sighting *sighting)
{
    struct cuda_device *self = device;
    if (!CALL(judge_context, self, self->cuda, cuDevicePrimaryCtxRetain, &self->context,
              self->id) ||
        !use(probe, self))
        return false;
    size_t available = 0, total = 0;
    if (ASK(self->cuda, cuMemGetInfo_v2, &available, &total)) sighting->free_bytes = available;
    for (size_t i = 0; i < SLOT_COUNT; i++) {
        if (!CU(cuMemAlloc_v2, &self->slots[i], BUFFER_BYTES)) return false;
    }
    return true;
}

static float *pin(struct probe *probe, void *device)
{
    const struct cuda_device *self = device;
    void *memory = NULL;
    return CU(cuMemAllocHost_v2, &memory, BUFFER_BYTES) ? memory : NULL;
}

static bool write_slot(struct probe *probe, void *device, enum slot to, const float *from,
                       size_t size)
{
    const struct cuda_device *self = device;
    return use(probe, self) && CU(cuMemcpyHtoD_v2, self->slots[to], from, size) &&
           wait_for(probe, self);
}

static bool read_slot(struct probe *probe, void *device, enum slot from, float *to, size_t size)
{
    const struct cuda_device *self = device;
    return use(probe, self) && CU(cuMemcpyDtoH_v2, to, self->slots[from], size);
}

static bool is_on(const char *variable)
{
    return gv_same(getenv(variable), "1");
}

/* Without a compiler for PTX, a program can still run the machine code that it brings, unless it is
 * also forbidden to. */
static bool judge_module(struct probe *probe, const struct cuda_device *self, const char *function,
                         int result)
{
    bool switched_off = result == GV_CUDA_ERROR_JIT_COMPILATION_DISABLED ||
                        (result && is_on("CUDA_DISABLE_PTX_JIT"));
    if (result == GV_CUDA_ERROR_JIT_COMPILER_NOT_FOUND || switched_off) {
        const char *why = switched_off ? "CUDA_DISABLE_PTX_JIT turns off the PTX compiler"
                                       : "the driver's PTX compiler is not installed";
        if (!is_on("CUDA_FORCE_PTX_JIT")) return gv_fail(probe, STATUS_UNTESTED, "%s", why);
        return gv_fail(probe, STATUS_UNSUPPORTED,
                       "no kernels for sm_%d: CUDA_FORCE_PTX_JIT allows only PTX, and %s",
                       self->capability, why);
    }
    if (result == GV_CUDA_ERROR_NO_BINARY_FOR_GPU)
        return gv_fail(probe, STATUS_UNSUPPORTED, "no kernels for sm_%d", self->capability);
    return gv_cuda_judge(probe, self->cuda, function, result);
}

static bool compile(struct probe *probe, void *device)
{
    struct cuda_device *self = device;
    void *module = NULL;
    return CALL(judge_module, self, self->cuda, cuModuleLoadData, &module, gv_ptx_kernel) &&
           CALL(judge_module, self, self->cuda, cuModuleGetFunction, &self->kernel, module,
                KERNEL_NAME);
}

static bool launch(struct probe *probe, void *device)
{
    struct cuda_device *self = device;
    void *arguments[] = {&self->slots[SLOT_A], &self->slots[SLOT_B], &self->slots[SLOT_PRODUCT]};
    return CALL(judge_module, self, self->cuda, cuLaunchKernel, self->kernel, GROUP_COUNT, 1, 1,
                GROUP_SIZE, 1, 1, 0, NULL, arguments, NULL) &&
           wait_for(probe, self);
}

static bool judge_blas(struct probe *probe, const struct cuda_device *self, const char *function,
                       int result)
{
    static const struct error_code codes[] = {
        {GV_CUBLAS_STATUS_ALLOC_FAILED, STATUS_BUSY, "out of memory"},
        /* A cuBLAS that does not suit the driver says this. The program may bring its own. */
        {GV_CUBLAS_STATUS_NOT_INITIALIZED, STATUS_UNTESTED, "CUBLAS_STATUS_NOT_INITIALIZED"},
        {GV_CUBLAS_STATUS_EXECUTION_FAILED, STATUS_ERROR, "CUBLAS_STATUS_EXECUTION_FAILED"},
        {GV_CUBLAS_STATUS_INTERNAL_ERROR, STATUS_ERROR, "CUBLAS_STATUS_INTERNAL_ERROR"},
        {GV_CUBLAS_STATUS_NOT_SUPPORTED, STATUS_UNSUPPORTED, "CUBLAS_STATUS_NOT_SUPPORTED"},
    };
    if (result == GV_CUBLAS_STATUS_ARCH_MISMATCH)
        return gv_fail(probe, STATUS_UNSUPPORTED, "no kernels for sm_%d in %s", self->capability,
                       self->blas->path);
    return gv_judge(probe, codes, COUNT(codes), function, result);
}

/* Those that can serve: no newer than the driver, and before 13 for a card older than Turing. */
static const char *blas_names(struct probe *probe, const struct cuda_device *self)
{
    text_list names = {0};
    int newest = self->cuda->version / 1000;
    if (self->capability < 75 && newest > 12) newest = 12;
    for (int major = newest; major >= 10 && major > newest - 4; major--) {
        const char *name = gv_names_here(probe, gv_format(probe->arena, "cublas64_%d.dll", major),
                                         gv_format(probe->arena, "libcublas.so.%d", major));
        APPEND(probe->arena, names, name);
    }
    return gv_join(probe->arena, names, ":");
}

static bool open_blas(struct probe *probe, void *device)
{
    struct cuda_device *self = device;
    gv_enter(probe, STAGE_COMPILE, CHECK_BLAS);
    const char *path = NULL;
    void *library = gv_open_companion(probe, self->cuda->path, blas_names(probe, self), &path);
    struct cublas *blas =
        gv_import(probe, library, blas_imports, COUNT(blas_imports), sizeof *blas);
    if (!blas) return false;
    blas->path = path;
    self->blas = blas;
    return CALL(judge_blas, self, blas, cublasCreate_v2, &self->blas_handle);
}

static bool launch_blas(struct probe *probe, void *device)
{
    const struct cuda_device *self = device;
    const float one = 1, zero = 0;
    const int n = MATRIX_SIDE;
    return CALL(judge_blas, self, self->blas, cublasSgemm_v2, self->blas_handle, GV_CUBLAS_OP_T,
                GV_CUBLAS_OP_N, n, n, n, &one, self->slots[SLOT_A], n, self->slots[SLOT_B], n,
                &zero, self->slots[SLOT_PRODUCT], n) &&
           wait_for(probe, self);
}

/* Programs turn on direct access where it is offered, and that is the path that loses data. If it
 * is refused, or on already, the copy must work all the same. */
static bool send_to(struct probe *probe, void *from, void *to)
{
    const struct cuda_device *self = from, *peer = to;
    int can = 0;
    if (self->cuda != peer->cuda || !use(probe, self)) return false;
    if (ASK(self->cuda, cuDeviceCanAccessPeer, &can, self->id, peer->id) && can)
        (void)ASK(self->cuda, cuCtxEnablePeerAccess, peer->context, 0);
    return CU(cuMemcpyPeer, peer->slots[SLOT_PRODUCT], peer->context, self->slots[SLOT_A],
              self->context, BUFFER_BYTES) &&
           wait_for(probe, self);
}

static const struct engine engine = {open_device, pin,       write_slot,  read_slot, compile,
                                     launch,      open_blas, launch_blas, send_to};

void gv_cuda_check(struct probe *probe, struct target *target)
{
    gv_check_compute(probe, &engine, target);
}

void gv_cuda_copy(struct probe *probe, struct target *from, struct target *to)
{
    gv_check_peers(probe, &engine, from, to);
}
