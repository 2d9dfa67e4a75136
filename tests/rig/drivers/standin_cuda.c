/* A stand-in for libcuda; with -DCUBLAS or -DNVML, for that library. See standin_runtime.h. */
#if !defined(CUBLAS) && !defined(NVML)
#define IS_RUNTIME
#endif
#include "standin_runtime.h"

#ifndef CUBLAS
static struct value token(const struct device *device)
{
    struct value uuid = setting(device, "uuid"), text = {"GPU"};
    if (number(device, "mig")) memcpy(text.text, "MIG", 3);
    for (int i = 0, at = 3; i < 16; i++) {
        bool dash = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        at += sprintf(text.text + at, "%s%02x", dash ? "-" : "", (unsigned char)uuid.text[i]);
    }
    return text;
}
#endif

#if defined(CUBLAS)

int cublasCreate_v2(void **handle)
{
    *handle = runtime_of("libcuda.so.1")->current;
    return 0;
}

int cublasSgemm_v2(void *handle, int op_a, int op_b, int m, int n, int k, const float *alpha,
                   const float *a, int lda, const float *b, int ldb, const float *beta, float *c,
                   int ldc)
{
    if (op_a != 1 || op_b != 0 || *alpha != 1 || *beta != 0) return 7;
    if (k != SIDE || lda != SIDE || ldb != SIDE || ldc != SIDE) return 7;
    return multiply(runtime_of("libcuda.so.1"), handle, "blas", a, b, c, (unsigned)(m * n));
}

#elif defined(NVML)

#include "../../../src/probe/native/cuda_abi.h"

static struct runtime *cuda;

/* A card's handle is its first device. */
static struct device *nth(unsigned n, const struct device *card)
{
    for (struct device *device = cuda->all; device < cuda->all + cuda->count; device++) {
        bool is_card = device == cuda->all || !is(device - 1, "pci", setting(device, "pci").text);
        bool fits =
            card ? number(device, "mig") && is(device, "pci", setting(card, "pci").text) : is_card;
        if (fits && !n--) return device;
    }
    return NULL;
}

int nvmlInit_v2(void)
{
    /* It may be asked in a process that has no CUDA. */
    if (!dlopen("libcuda.so.1", RTLD_NOW)) return 9;
    cuda = runtime_of("libcuda.so.1");
    note(cuda, &cuda->driver, "nvml");
    return 0;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    for (*count = 0; nth(*count, NULL);) ++*count;
    return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, struct device **card)
{
    return (*card = nth(index, NULL)) ? 0 : 2;
}

int nvmlDeviceGetMaxMigDeviceCount(struct device *card, unsigned *count)
{
    *count = number(card, "mig") ? 7 : 0;
    return 0;
}

int nvmlDeviceGetMigDeviceHandleByIndex(struct device *card, unsigned index, struct device **slice)
{
    return (*slice = nth(index, card)) ? 0 : 6;
}

int nvmlDeviceGetUUID(struct device *device, char *uuid, unsigned room)
{
    return snprintf(uuid, room, "%s", token(device).text) < (int)room ? 0 : 7;
}

int nvmlDeviceGetName(struct device *device, char *name, unsigned room)
{
    return give(device, "name", name, room);
}

int nvmlDeviceGetMemoryInfo(struct device *device, struct nvml_memory *memory)
{
    memory->total = memory->free = (uint64_t)number(device, "mem") << 20;
    return 0;
}

int nvmlDeviceGetUtilizationRates(struct device *device, unsigned *rates)
{
    rates[0] = rates[1] = (unsigned)number(device, "busy");
    return 0;
}

int nvmlDeviceGetPciInfo_v3(struct device *device, struct nvml_pci *pci)
{
    struct value address = setting(device, "pci");
    char *at = address.text;
    pci->domain = (unsigned)strtoul(at, &at, 16);
    pci->bus = (unsigned)strtoul(at + 1, &at, 16);
    pci->device = (unsigned)strtoul(at + 1, &at, 16);
    return 0;
}

#else

static bool has_token(const struct device *device, const char *entry)
{
    return strlen(entry) > 4 && !strncmp(token(device).text, entry, strlen(entry));
}

static bool is_on(const char *variable)
{
    const char *value = getenv(variable);
    return value && !strcmp(value, "1");
}

int cuInit(unsigned flags)
{
    if (flags) return 1;
    apply_mask(&standin, getenv("CUDA_VISIBLE_DEVICES"), has_token);
    /* The first slice shuts out all else. */
    for (int i = 0; i < standin.visible_count; i++) {
        if (!number(standin.visible[i], "mig")) continue;
        standin.visible[0] = standin.visible[i];
        standin.visible_count = 1;
    }
    return start(&standin, 100);
}

int cuDriverGetVersion(int *version)
{
    *version = (int)number(&standin.driver, "version");
    return 0;
}

int cuGetErrorName(int result, const char **name)
{
    *name = result == 700 ? "CUDA_ERROR_ILLEGAL_ADDRESS" : NULL;
    return !*name;
}

int cuDeviceGetCount(int *count)
{
    *count = standin.visible_count;
    return 0;
}

int cuDeviceGet(int *device, int index)
{
    *device = index;
    return index < standin.visible_count ? 0 : 101;
}

int cuDeviceGetName(char *name, int room, int device)
{
    return give(standin.visible[device], "name", name, (size_t)room);
}

int cuDeviceGetPCIBusId(char *address, int room, int device)
{
    return give(standin.visible[device], "pci", address, (size_t)room);
}

int cuDeviceGetUuid_v2(char *uuid, int device)
{
    return give(standin.visible[device], "uuid", uuid, 16);
}

int cuDeviceGetUuid(char *uuid, int device)
{
    const struct device *self = standin.visible[device];
    return give(self, number(self, "mig") ? "pci" : "uuid", uuid, 16);
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    const struct device *self = standin.visible[device];
    switch (attribute) {
    case 18: *value = (int)number(self, "integrated"); return 0;
    case 20: *value = (int)number(self, "mode"); return 0;
    case 75: *value = (int)number(self, "arch") / 10; return 0;
    case 76: *value = (int)number(self, "arch") % 10; return 0;
    default: return 1;
    }
}

int cuDeviceTotalMem_v2(size_t *bytes, int device)
{
    *bytes = (size_t)number(standin.visible[device], "mem") << 20;
    return 0;
}

int cuDevicePrimaryCtxRetain(struct device **context, int device)
{
    return step(*context = standin.visible[device], "context");
}

int cuCtxSetCurrent(struct device *context)
{
    standin.current = context;
    return 0;
}

int cuDeviceCanAccessPeer(int *can, int device, int peer)
{
    *can = device != peer;
    return 0;
}

int cuCtxEnablePeerAccess(struct device *peer, unsigned flags)
{
    standin.current->can_reach_peers = true;
    return peer == standin.current || flags;
}

int cuStreamSynchronize(void *stream)
{
    return stream ? 400 : 0;
}

int cuMemGetInfo_v2(size_t *available, size_t *total)
{
    *total = (size_t)number(standin.current, "mem") << 20;
    *available = *total / 2;
    return 0;
}

int cuMemAlloc_v2(void **address, size_t size)
{
    return allocate(address, size, 2);
}

int cuMemAllocHost_v2(void **memory, size_t size)
{
    return allocate_pinned(&standin, memory, size);
}

int cuMemcpyHtoD_v2(void *to, const void *from, size_t size)
{
    return transfer(&standin, standin.current, to, from, size);
}

int cuMemcpyDtoH_v2(void *to, const void *from, size_t size)
{
    return transfer(&standin, standin.current, to, from, size);
}

int cuMemcpyPeer(void *to, struct device *sink, const void *from, struct device *source,
                 size_t size)
{
    return transfer_to_peer(&standin, source, sink, to, from, size);
}

int cuModuleLoadData(const char **module, const char *image)
{
    if (!strstr(*module = image, ".version")) return 200;
    return is_on("CUDA_DISABLE_PTX_JIT") ? 223 : step(standin.current, "compile");
}

int cuModuleGetFunction(const char **function, const char *module, const char *name)
{
    return (*function = strstr(module, name)) ? 0 : 500;
}

int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                   void *stream, void **arguments, void **extra)
{
    if (!function || shared || stream || extra) return 1;
    return run_kernel(&standin, arguments, grid_x * grid_y * grid_z * block_x * block_y * block_z);
}

#endif
