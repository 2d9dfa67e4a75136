/* The order in which llama.cpp counts devices, which --main-gpu and --tensor-split go by. */
#ifndef GPUVET_DECIDE_POSITIONS_H
#define GPUVET_DECIDE_POSITIONS_H

#include "decide/decision.h"

/* A backend that ggml calls an accelerator is always used, and cannot be named. */
bool gv_is_nameable(const struct route *route);
route_list gv_chosen_in_llama_order(struct decision *d);
/* Warns of each option that counts to another device under the plan than it did without. */
void gv_warn_of_positions(struct decision *d);

#endif
