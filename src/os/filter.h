/* gpuvet's own OpenCL.dll, which hides drivers on Windows, and the search for libraries that it
 * depends on. For probe children only. Other systems need none of this, and do nothing here. */
#ifndef GPUVET_OS_FILTER_H
#define GPUVET_OS_FILTER_H

#include "model/inventory.h"

/* Makes this process find libraries as the program would under this setup. Call it once, before
 * anything is loaded. */
void gv_library_search(struct arena *arena, const struct program *program,
                       const struct setup *setup);
/* Loads the OpenCL.dll that the program would get, and no driver. Gives NULL if that is the filter,
 * else why it is not. */
const char *gv_filter_in_force(struct arena *arena);

#endif
