/* Where this OS keeps drivers and what it says about devices. Nothing here loads a driver. */
#ifndef GPUVET_OS_SYSTEM_H
#define GPUVET_OS_SYSTEM_H

#include "model/inventory.h"

/* Fills in os, machine, elevated, the host's memory and the adapters. Where adapters can only be
 * listed in a child, it adds a driver of FORM_ADAPTERS instead. */
void gv_system_describe(struct arena *arena, struct inventory *inventory);

enum registered { REGISTERED_VULKAN_DRIVERS, REGISTERED_VULKAN_LAYERS, REGISTERED_OPENCL_DRIVERS };
/* What a loader finds when no variable of its own redirects it, in its order: manifests or folders
 * of them, or on Windows OpenCL's libraries. `loader` is the loader's path, if there is one. */
text_list gv_system_registered(struct arena *arena, variable_list environment, enum registered what,
                               const char *loader);

/* Where the system may keep a library of this name: full paths, best first, which need not exist.
 * The caller tries the program's own folders and the user's library path, in the OS's order.
 * On Linux, an empty name gives the folders that the loader itself searches. */
text_list gv_system_library_paths(struct arena *arena, variable_list environment, const char *name);
/* Files that change when a library is installed, so that one that was missing may now be there.
 * Where there is an ld.so.cache, it is the first. */
text_list gv_system_library_indexes(struct arena *arena);

/* Opaque text that changes with each boot and each resume from sleep. */
const char *gv_system_epoch(struct arena *arena);

#endif
