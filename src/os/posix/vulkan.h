#ifndef GPUVET_OS_POSIX_VULKAN_H
#define GPUVET_OS_POSIX_VULKAN_H

#include "os/system.h"

/* The folders in which Vulkan's loader looks for drivers or implicit layers, in its order.
 * `own_roots` are those that the loader was built with, separated by colons, or NULL. */
text_list gv_vulkan_folders(struct arena *arena, variable_list environment, enum registered what,
                            const char *own_roots);

#endif
