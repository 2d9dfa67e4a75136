#ifndef GPUVET_FILTER_OPENCL_TOKEN_H
#define GPUVET_FILTER_OPENCL_TOKEN_H

#include "filter/tokens.h"

/* clGetDeviceInfo or clGetPlatformInfo. */
typedef int32_t (*info_function)(void *object, uint32_t what, size_t room, void *to, size_t *size);

struct token gv_opencl_token(info_function ask_platform, void *platform, info_function ask_device,
                             void *device);

#endif
