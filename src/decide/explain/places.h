/* A framework's devices that the program names by their place, as in cuda:1. */
#ifndef GPUVET_DECIDE_EXPLAIN_PLACES_H
#define GPUVET_DECIDE_EXPLAIN_PLACES_H

#include "decide/explain/account.h"

/* The command, with each place of a framework's device as the plan's mask counts it. A place in the
 * program's own text can only be warned of. */
text_list gv_with_new_places(const struct account *a, text_list command, notice_list *notices);

#endif
