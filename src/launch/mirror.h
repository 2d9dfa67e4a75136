/* Folders that change which libraries a program finds, while its own folder stays as it is. */
#ifndef GPUVET_LAUNCH_MIRROR_H
#define GPUVET_LAUNCH_MIRROR_H

#include "launch/launch.h"

/* Each gives NULL if the setup needs no such folder, or after adding to the launch's problems. */

/* The program's folder without the withheld plugins, and with the OpenCL filter if there is one. */
const char *gv_mirror(struct launch *launch);
/* A folder with nothing but the OpenCL filter. */
const char *gv_filter_folder(struct launch *launch);

/* The program in a mirror in which it replaces its neighbour `name`. NULL, and no problem, if that
 * cannot be had. */
const char *gv_mirror_as(struct launch *launch, const char *name);

/* Adds a problem for each withheld plugin that ggml would still take from the current folder. */
void gv_warn_of_current_folder(struct launch *launch);

/* Where this is so, links may be copies, names ignore case, and there is no $ORIGIN. */
bool gv_loads_dlls(void);

#endif
