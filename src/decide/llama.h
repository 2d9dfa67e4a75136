/* llama.cpp's own ways of choosing devices: its options, its variables and its default. */
#ifndef GPUVET_DECIDE_LLAMA_H
#define GPUVET_DECIDE_LLAMA_H

#include "decide/decision.h"

/* Fills d->llama. */
void gv_read_llama_use(struct decision *d);
/* Marks the routes that the user names to llama.cpp, in the numbering that the user saw. */
void gv_mark_llama_names(struct decision *d);
/* Translates those names into the plan's numbering, or else names the chosen devices where
 * llama.cpp's default could take others. */
void gv_steer_llama(struct decision *d);
/* For a command that is to use this route alone, whatever list of devices it inherits. */
void gv_point_llama_at(struct decision *d, const struct route *route, variable_list *edits);

#endif
