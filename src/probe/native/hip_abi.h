/* The little of AMD's interfaces that gpuvet uses. A test compares it with AMD's headers. */
#ifndef GPUVET_PROBE_NATIVE_HIP_ABI_H
#define GPUVET_PROBE_NATIVE_HIP_ABI_H

#include <stddef.h>

/* clang-format off */
#define HIP_FUNCTIONS(X)                                                                           \
    X(hipInit, unsigned flags)                                                                     \
    X(hipRuntimeGetVersion, int *version)                                                          \
    X(hipGetDeviceCount, int *count)                                                               \
    X(hipDeviceGetPCIBusId, char *address, int room, int device)                                   \
    X(hipDeviceGetUuid, void *uuid, int device)                                                    \
    X(hipDeviceCanAccessPeer, int *can, int device, int peer)                                      \
    X(hipDeviceEnablePeerAccess, int peer, unsigned flags)                                         \
    X(hipSetDevice, int device)                                                                    \
    X(hipStreamSynchronize, void *stream)                                                          \
    X(hipMemGetInfo, size_t *available, size_t *total)                                             \
    X(hipMalloc, void **memory, size_t size)                                                       \
    X(hipHostMalloc, void **memory, size_t size, unsigned flags)                                   \
    X(hipMemcpy, void *to, const void *from, size_t size, int direction)                           \
    X(hipMemcpyPeer, void *to, int to_device, const void *from, int from_device, size_t size)      \
    X(hipModuleLoadData, void **module, const void *image)                                         \
    X(hipModuleGetFunction, void **function, void *module, const char *name)                       \
    X(hipModuleLaunchKernel, void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,    \
      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared, void *stream,         \
      void **arguments, void **extra)
#define HIP_5_FUNCTIONS(X)                                                                         \
    X(hipGetDeviceProperties, struct hip_properties_5 *properties, int device)
#define HIP_6_FUNCTIONS(X)                                                                         \
    X(hipGetDevicePropertiesR0600, struct hip_properties_6 *properties, int device)

#define HIPRTC_FUNCTIONS(X)                                                                        \
    X(hiprtcCreateProgram, void **program, const char *source, const char *name, int headers,      \
      const char **header_sources, const char **header_names)                                      \
    X(hiprtcCompileProgram, void *program, int count, const char **options)                        \
    X(hiprtcGetProgramLogSize, void *program, size_t *size)                                        \
    X(hiprtcGetProgramLog, void *program, char *log)                                               \
    X(hiprtcGetCodeSize, void *program, size_t *size)                                              \
    X(hiprtcGetCode, void *program, char *code)

#define ROCBLAS_FUNCTIONS(X)                                                                       \
    X(rocblas_create_handle, void **handle)                                                        \
    X(rocblas_sgemm, void *handle, int op_a, int op_b, int m, int n, int k, const float *alpha,    \
      const void *a, int lda, const void *b, int ldb, const float *beta, void *c, int ldc)

/* X(the vendor's name, value), known here as GV_ and that name. */
#define HIP_CONSTANTS(X)                                                                           \
    X(hipErrorOutOfMemory, 2)                                                                      \
    X(hipErrorInvalidDeviceFunction, 98)                                                           \
    X(hipErrorNoDevice, 100)                                                                       \
    X(hipErrorInvalidDevice, 101)                                                                  \
    X(hipErrorNoBinaryForGpu, 209)                                                                 \
    X(hipErrorContextAlreadyInUse, 216)                                                            \
    X(hipMemcpyHostToDevice, 1)                                                                    \
    X(hipMemcpyDeviceToHost, 2)
#define HIPRTC_CONSTANTS(X)                                                                        \
    X(HIPRTC_ERROR_OUT_OF_MEMORY, 1)
#define ROCBLAS_CONSTANTS(X)                                                                       \
    X(rocblas_operation_none, 111)                                                                 \
    X(rocblas_operation_transpose, 112)                                                            \
    X(rocblas_status_not_implemented, 2)                                                           \
    X(rocblas_status_memory_error, 5)                                                              \
    X(rocblas_status_internal_error, 6)                                                            \
    X(rocblas_status_excluded_from_build, 14)                                                      \
    X(rocblas_status_arch_mismatch, 15)
/* clang-format on */

#define HIP_CONSTANT(name, value) GV_##name = (value),
enum { HIP_CONSTANTS(HIP_CONSTANT) HIPRTC_CONSTANTS(HIP_CONSTANT) ROCBLAS_CONSTANTS(HIP_CONSTANT) };

/* hipDeviceProp_t as it was until 5.7, and still is for the function of the plain name. */
struct hip_properties_5 {
    char name[256];
    size_t totalGlobalMem;
    char skipped[132];
    char gcnArchName[256];
    char rest[140];
};

struct hip_properties_6 {
    char name[256], uuid[16], luid[8], skipped_1[8];
    size_t totalGlobalMem;
    char skipped_2[100];
    int integrated;
    char skipped_3[760];
    char gcnArchName[256];
    char rest[56];
};

#endif
