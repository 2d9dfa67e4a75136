/* The filtering OpenCL.dll, which is built first, so that gpuvet.exe is all that users need. */
#include "os/process.h"

static const unsigned char filter[] = {
#include "opencl_filter.inc"
};

const void *gv_opencl_filter_library(size_t *size)
{
    *size = sizeof filter;
    return filter;
}
