/* All that the plan and its notices are written from. */
#ifndef GPUVET_DECIDE_EXPLAIN_ACCOUNT_H
#define GPUVET_DECIDE_EXPLAIN_ACCOUNT_H

#include "decide/rehearse/rehearsal.h"
#include "program/steering.h"

struct account {
    struct arena *arena;
    const struct inquiry *q;
    const struct evidence *e, *unrehearsed;
    const struct wishes *wishes;
    const struct selection *selection; /* what gets work, which may not be all that is proposed */
    const struct workload *workload;
    const struct proposal *proposal;
    const struct rehearsal *rehearsal;
    const struct view *view;
};

#endif
