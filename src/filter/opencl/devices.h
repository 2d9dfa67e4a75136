/* The two calls by which a program comes by devices, without those that HIDDEN_OPENCL lists. */
#ifndef GPUVET_FILTER_OPENCL_DEVICES_H
#define GPUVET_FILTER_OPENCL_DEVICES_H

#include "filter/opencl/platforms.h"

/* Finds the hidden devices, once all drivers are loaded. A platform that has no others is no longer
 * offered, since many programs take the first. */
void gv_hide_devices(void);

/* clGetDeviceIDs and clCreateContextFromType. The platform may be NULL, which is an error. */
int32_t gv_list_devices(const struct platform *platform, uint64_t type, uint32_t room, word *found,
                        uint32_t *count);
word gv_context_of_type(const struct platform *platform, const word *properties, uint64_t type,
                        word notify, word user, int32_t *code);

#endif
