/* The export by which the filter is known from any other OpenCL library. */
#ifndef GPUVET_FILTER_OPENCL_MARKER_H
#define GPUVET_FILTER_OPENCL_MARKER_H

#define FILTER_MARKER gpuvet_opencl_filter
#define FILTER_MARKER_NAME "gpuvet_opencl_filter"

#endif
