/* Whose adapters Windows prefers for this program. */
#ifndef GPUVET_FILTER_OPENCL_WINDOWS_VENDORS_H
#define GPUVET_FILTER_OPENCL_WINDOWS_VENDORS_H

#include <stddef.h>

/* Fills in the suffixes by which their OpenCL platforms go, best first, and gives their count. */
size_t gv_preferred_vendors(const char **suffixes, size_t room);

#endif
