/* What listing and checking OpenCL devices share. */
#ifndef GPUVET_PROBE_NATIVE_OPENCL_H
#define GPUVET_PROBE_NATIVE_OPENCL_H

#include "probe/native/engine.h"
#include "probe/native/library.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>

struct opencl_device {
    const cl_icd_dispatch *cl; /* the loader's functions, or the driver's own table */
    cl_platform_id platform;
    cl_device_id id;

    cl_context context;
    cl_command_queue queue;
    cl_mem slots[SLOT_COUNT];
    cl_kernel kernel;
};

bool gv_opencl_judge(struct probe *probe, const char *function, cl_int result);
void gv_opencl_check(struct probe *probe, struct target *target);

#endif
