/* Removes the folders of launch/files.h that no program needs any longer.
 *
 * Each has a file of its name under "leases". A program runs from a mirror under a shared lock on
 * that file. Other folders are named in variables, which any shell may keep, so their file only
 * tells when they were last given out. */
#ifndef GPUVET_LAUNCH_UPKEEP_H
#define GPUVET_LAUNCH_UPKEEP_H

#include "os/lease.h"

#define DRAFT_PREFIX "draft-"
#define MIRROR_PREFIX "mirror-"

/* To be called before the folder is looked at or made. Only a mirror gives a lease. */
struct lease gv_note_use(struct arena *arena, const char *root, const char *name);
/* `newest` has just been made, and its name starts with `kind`. */
void gv_remove_unneeded(const char *root, const char *newest, const char *kind);

#endif
