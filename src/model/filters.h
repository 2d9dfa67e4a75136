/* The variables that tell gpuvet's filters what to hide. In a setup, each also has its filter
 * written out and switched on. All hold lists that `;` parts. */
#ifndef GPUVET_MODEL_FILTERS_H
#define GPUVET_MODEL_FILTERS_H

#define HIDDEN_VULKAN "GPUVET_HIDDEN_VULKAN"       /* devices, as filter/tokens.h spells them */
#define HIDDEN_OPENCL "GPUVET_HIDDEN_OPENCL"       /* the same */
#define HIDDEN_LIBRARIES "GPUVET_HIDDEN_LIBRARIES" /* paths, or names in any folder */

/* The drivers that the OpenCL filter loads, or "none". */
#define OPENCL_FILTER_VARIABLE "GPUVET_OPENCL_DRIVERS"

#endif
