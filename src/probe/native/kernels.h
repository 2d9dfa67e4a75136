/* gpuvet's own kernel, in each API's language. It takes three pointers, and computes gv_multiply
 * for square matrices with one thread for each value of the product. */
#ifndef GPUVET_PROBE_NATIVE_KERNELS_H
#define GPUVET_PROBE_NATIVE_KERNELS_H

#include <stddef.h>
#include <stdint.h>

#define KERNEL_NAME "multiply"
/* The kernels spell these numbers out. */
enum {
    MATRIX_SIDE = 64,
    MATRIX_FLOATS = MATRIX_SIDE * MATRIX_SIDE,
    GROUP_SIZE = 64,
    GROUP_COUNT = MATRIX_FLOATS / GROUP_SIZE,
};

extern const char gv_opencl_kernel[], gv_hip_kernel[], gv_ptx_kernel[];

/* SPIR-V in OpenCL's dialect, for Level Zero. Vulkan's is compiled from multiply.comp. */
extern const uint32_t gv_spirv_kernel[];
extern const size_t gv_spirv_kernel_size;

#endif
