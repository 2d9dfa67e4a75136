/* Paths as the inventory spells them: absolute and tidy, yet still with the names users know. */
#ifndef GPUVET_SURVEY_INVENTORY_PATHS_H
#define GPUVET_SURVEY_INVENTORY_PATHS_H

#include "base/text.h"

const char *gv_path_in(struct arena *arena, const char *folder, const char *name);
/* Absolute, without "." or "..". Links are resolved only where ".." depends on them. */
const char *gv_full_path(struct arena *arena, const char *path);
/* Whether it is more than a file's name. */
bool gv_has_folder(const char *path);
bool gv_same_file(struct arena *arena, const char *a, const char *b);

#endif
