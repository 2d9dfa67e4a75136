/* The line that says what is used, and how far that is known to be true of the program. */
#ifndef GPUVET_DECIDE_EXPLAIN_USE_H
#define GPUVET_DECIDE_EXPLAIN_USE_H

#include "decide/explain/account.h"

/* For a selection with at least one route. */
void gv_tell_of_use(const struct account *a, notice_list *notices);

#endif
