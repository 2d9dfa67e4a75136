/* What the user has settled, so that a variable of gpuvet's would not be obeyed, or not be welcome.
 */
#ifndef GPUVET_PROGRAM_LLAMA_HELD_H
#define GPUVET_PROGRAM_LLAMA_HELD_H

#include "model/inventory.h"

/* For a model's `held`. The environment has what config.ini sets too. */
variable_list gv_held_variables(struct arena *arena, const struct program *program,
                                text_list command, variable_list environment);

#endif
