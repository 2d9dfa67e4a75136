/* The last stage: from a decision to the plan. */
#ifndef GPUVET_DECIDE_EXPLAIN_PLAN_H
#define GPUVET_DECIDE_EXPLAIN_PLAN_H

#include "decide/rehearse/loop.h"

/* `unrehearsed` is the evidence that the decision began with. */
struct plan gv_plan_of(const struct evidence *unrehearsed, const struct decision *decision);
/* The chosen routes to which the program's own options give work. */
route_list gv_routes_at_work(const struct decision *decision);

#endif
