/* The names of settings and rule files, as people and their editors spell them. */
#ifndef GPUVET_CONFIG_FILE_NAMES_H
#define GPUVET_CONFIG_FILE_NAMES_H

#include "base/text.h"

/* Whether `name` is what `pattern` asks for, in any letter case and also with the second ending
 * that an editor adds where endings are hidden. */
bool gv_is_meant_as(struct arena *arena, const char *name, const char *pattern);

/* Hidden files, backups, notes and what systems leave in folders. */
bool gv_is_set_aside(const char *name);

/* Warns of the `names` in a folder, if there are any. `wanted` says which names are read there. */
void gv_warn_of_unread(struct arena *arena, text_list *warnings, const char *folder,
                       text_list names, const char *wanted);

#endif
