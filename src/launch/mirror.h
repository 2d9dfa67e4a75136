/* Folders that change which libraries a program finds, while its own folder stays as it is. */
#ifndef GPUVET_LAUNCH_MIRROR_H
#define GPUVET_LAUNCH_MIRROR_H

#include "launch/launch.h"

/* Each gives NULL if the setup needs no such folder, or after adding to the launch's problems. */

/* The program's folder without the withheld plugins, and with the OpenCL filter if there is one.
 * `reach` is how many of the folders above it must be reachable through "..", at least. */
const char *gv_mirror(struct launch *launch, size_t reach);
/* A folder with nothing but the OpenCL filter. */
const char *gv_filter_folder(struct launch *launch);

/* The most ".." steps that any of the arguments may take as a path. */
size_t gv_reach_of_arguments(text_list arguments);

/* Where this is so, links may be copies, names ignore case, and there is no $ORIGIN. */
bool gv_loads_dlls(void);

#endif
