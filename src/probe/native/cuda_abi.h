/* The little of NVIDIA's interfaces that gpuvet uses. A test compares it with NVIDIA's headers. */
#ifndef GPUVET_PROBE_NATIVE_CUDA_ABI_H
#define GPUVET_PROBE_NATIVE_CUDA_ABI_H

#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#define CUDA_FUNCTIONS(X)                                                                          \
    X(cuInit, unsigned flags)                                                                      \
    X(cuDriverGetVersion, int *version)                                                            \
    X(cuGetErrorName, int result, const char **name)                                               \
    X(cuDeviceGetCount, int *count)                                                                \
    X(cuDeviceGet, int *device, int index)                                                         \
    X(cuDeviceGetName, char *name, int room, int device)                                           \
    X(cuDeviceGetAttribute, int *value, int attribute, int device)                                 \
    X(cuDeviceGetPCIBusId, char *address, int room, int device)                                    \
    X(cuDeviceGetUuid, void *uuid, int device)                                                     \
    X(cuDeviceGetUuid_v2, void *uuid, int device)                                                  \
    X(cuDeviceGetLuid, char *luid, unsigned *nodes, int device)                                    \
    X(cuDeviceTotalMem_v2, size_t *bytes, int device)                                              \
    X(cuDeviceCanAccessPeer, int *can, int device, int peer)                                       \
    X(cuDevicePrimaryCtxRetain, void **context, int device)                                        \
    X(cuCtxSetCurrent, void *context)                                                              \
    X(cuCtxEnablePeerAccess, void *peer, unsigned flags)                                           \
    X(cuStreamSynchronize, void *stream)                                                           \
    X(cuMemGetInfo_v2, size_t *available, size_t *total)                                           \
    X(cuMemAlloc_v2, uint64_t *address, size_t size)                                               \
    X(cuMemAllocHost_v2, void **memory, size_t size)                                               \
    X(cuMemcpyHtoD_v2, uint64_t to, const void *from, size_t size)                                 \
    X(cuMemcpyDtoH_v2, void *to, uint64_t from, size_t size)                                       \
    X(cuMemcpyPeer, uint64_t to, void *to_context, uint64_t from, void *from_context, size_t size) \
    X(cuModuleLoadData, void **module, const void *image)                                          \
    X(cuModuleGetFunction, void **function, void *module, const char *name)                        \
    X(cuLaunchKernel, void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,           \
      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared, void *stream,         \
      void **arguments, void **extra)

#define CUBLAS_FUNCTIONS(X)                                                                        \
    X(cublasCreate_v2, void **handle)                                                              \
    X(cublasSgemm_v2, void *handle, int op_a, int op_b, int m, int n, int k, const float *alpha,   \
      uint64_t a, int lda, uint64_t b, int ldb, const float *beta, uint64_t c, int ldc)

#define NVML_FUNCTIONS(X)                                                                          \
    X(nvmlInit_v2, void)                                                                           \
    X(nvmlDeviceGetCount_v2, unsigned *count)                                                      \
    X(nvmlDeviceGetHandleByIndex_v2, unsigned index, void **device)                                \
    X(nvmlDeviceGetMaxMigDeviceCount, void *device, unsigned *count)                               \
    X(nvmlDeviceGetMigDeviceHandleByIndex, void *device, unsigned index, void **slice)             \
    X(nvmlDeviceGetUUID, void *device, char *uuid, unsigned room)                                  \
    X(nvmlDeviceGetName, void *device, char *name, unsigned room)                                  \
    X(nvmlDeviceGetMemoryInfo, void *device, struct nvml_memory *memory)                           \
    X(nvmlDeviceGetPciInfo_v3, void *device, struct nvml_pci *pci)

/* X(the vendor's name, value), known here as GV_ and that name. */
#define CUDA_CONSTANTS(X)                                                                          \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2)                                                                 \
    X(CUDA_ERROR_STUB_LIBRARY, 34)                                                                 \
    X(CUDA_ERROR_DEVICE_UNAVAILABLE, 46)                                                           \
    X(CUDA_ERROR_NO_DEVICE, 100)                                                                   \
    X(CUDA_ERROR_INVALID_DEVICE, 101)                                                              \
    X(CUDA_ERROR_NO_BINARY_FOR_GPU, 209)                                                           \
    X(CUDA_ERROR_CONTEXT_ALREADY_IN_USE, 216)                                                      \
    X(CUDA_ERROR_JIT_COMPILER_NOT_FOUND, 221)                                                      \
    X(CUDA_ERROR_JIT_COMPILATION_DISABLED, 223)                                                    \
    X(CUDA_ERROR_NOT_PERMITTED, 800)                                                               \
    X(CUDA_ERROR_SYSTEM_NOT_READY, 802)                                                            \
    X(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, 803)                                                      \
    X(CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE, 804)                                              \
    X(CUDA_ERROR_MPS_SERVER_NOT_READY, 807)                                                        \
    X(CUDA_ERROR_MPS_MAX_CLIENTS_REACHED, 808)                                                     \
    X(CUDA_ERROR_UNKNOWN, 999)                                                                     \
    X(CU_DEVICE_ATTRIBUTE_INTEGRATED, 18)                                                          \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, 20)                                                        \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                            \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                                            \
    X(CU_COMPUTEMODE_PROHIBITED, 2)                                                                \
    X(CU_COMPUTEMODE_EXCLUSIVE_PROCESS, 3)                                                         \
    X(CUBLAS_OP_N, 0)                                                                              \
    X(CUBLAS_OP_T, 1)                                                                              \
    X(CUBLAS_STATUS_NOT_INITIALIZED, 1)                                                            \
    X(CUBLAS_STATUS_ALLOC_FAILED, 3)                                                               \
    X(CUBLAS_STATUS_ARCH_MISMATCH, 8)                                                              \
    X(CUBLAS_STATUS_EXECUTION_FAILED, 13)                                                          \
    X(CUBLAS_STATUS_INTERNAL_ERROR, 14)                                                            \
    X(CUBLAS_STATUS_NOT_SUPPORTED, 15)
/* clang-format on */

#define CUDA_CONSTANT(name, value) GV_##name = (value),
enum { CUDA_CONSTANTS(CUDA_CONSTANT) };

struct nvml_memory {
    uint64_t total, free, used;
};

struct nvml_pci {
    char old_address[16];
    unsigned domain, bus, device, ids, subsystem;
    char address[32];
};

#endif
