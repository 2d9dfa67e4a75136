/* gpuvet's filters, which it carries as bytes: writing them out, and switching them on. */
#ifndef GPUVET_LAUNCH_FILTERS_H
#define GPUVET_LAUNCH_FILTERS_H

#include "launch/files.h"

/* The OpenCL filter, as a file of this name. It has no bytes on a system without one. */
struct entry gv_opencl_filter(const char *name);

/* These add to the launch's problems if a filter cannot be written. */

/* Adds to `edits` what loads the Vulkan layer and the library filter, if the setup has lists for
 * them. `environment` is the one that the edits will go over. */
void gv_switch_filters_on(struct launch *launch, variable_list environment, variable_list *edits);
/* What a folder of .icd files is to name for these drivers: themselves, or if the setup hides some
 * of their devices the filter, which `edits` then tells of them. */
text_list gv_filtered_drivers(struct launch *launch, text_list libraries, variable_list *edits);

#endif
