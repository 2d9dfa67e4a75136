/* The probes that speak each API themselves. */
#ifndef GPUVET_PROBE_NATIVE_NATIVE_H
#define GPUVET_PROBE_NATIVE_NATIVE_H

#include "probe/probe.h"

extern const struct api_probe gv_cuda_probe, gv_hip_probe, gv_level_zero_probe, gv_opencl_probe,
    gv_vulkan_probe;

#endif
