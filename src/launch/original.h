/* The value of ORIGINAL_VARIABLE: "NAME:BEFORE:AFTER" for each edit, separated by commas. In
 * a translated argument's entry, the name is its flag.
 *
 * A value is "-" if unset, else "+" and its text, in which a byte that any shell might take for
 * syntax is spelt "@" and two hex digits. */
#ifndef GPUVET_LAUNCH_ORIGINAL_H
#define GPUVET_LAUNCH_ORIGINAL_H

#include "model/setup.h"

/* The value that records `edits` to the environment `original`, and `renamings`; NULL if there are
 * none. */
const char *gv_encode_original(struct arena *arena, variable_list original, variable_list edits,
                               renaming_list renamings);
/* The edits that undo an earlier plan. A variable that has been changed since is left alone. */
variable_list gv_undoing_edits(struct arena *arena, variable_list environment);

#endif
