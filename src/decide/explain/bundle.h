/* The notices about a program whose ggml is a bundle. */
#ifndef GPUVET_DECIDE_EXPLAIN_BUNDLE_H
#define GPUVET_DECIDE_EXPLAIN_BUNDLE_H

#include "decide/explain/account.h"

void gv_tell_of_bundle(const struct account *a, notice_list *notices);

#endif
