/* The export by which a probe child knows the filter from any other OpenCL.dll. */
#ifndef GPUVET_OS_WINDOWS_FILTER_MARKER_H
#define GPUVET_OS_WINDOWS_FILTER_MARKER_H

#define FILTER_MARKER gpuvet_opencl_filter
#define FILTER_MARKER_NAME "gpuvet_opencl_filter"

#endif
