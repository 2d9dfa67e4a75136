/* Letting a bench change a launch. */
#ifndef GPUVET_DECIDE_SPEED_FASTEST_H
#define GPUVET_DECIDE_SPEED_FASTEST_H

#include "decide/speed/sets.h"

struct pace {
    struct plan plan;
    const char *reason; /* why that is the usual plan, or why it is not */
};

/* The plan for the fastest correct set that the request allows, if it clearly beats the usual one.
 * Of no use while trials are wanted. */
struct pace gv_plan_fastest(const struct contest *c, const struct ranking *ranking);
/* The same by the bench that is kept for the model, if there is one. It makes the usual plan
 * itself. */
struct plan gv_plan_by_kept_bench(struct contest c);

/* The rate of a whole request, prompt and answer. */
struct rate gv_overall_rate(struct rate prompt, struct rate generation);
/* The options, as a ranking has them. */
text_list gv_computing_options(const struct inquiry *q);
/* Those of them that a set's speed depends on most. */
text_list gv_conditions(const struct inquiry *q, bool on_cpu);

#endif
