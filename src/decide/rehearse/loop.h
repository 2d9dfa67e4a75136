/* Choosing until a choice survives its rehearsal. */
#ifndef GPUVET_DECIDE_REHEARSE_LOOP_H
#define GPUVET_DECIDE_REHEARSE_LOOP_H

#include "decide/rehearse/rehearsal.h"

/* The last proposal, and how it fared. */
struct decision {
    struct proposal proposal;
    struct rehearsal rehearsal;
};

/* Of no use while trials are outstanding. */
struct decision gv_settle(const struct inquiry *q, const struct evidence *e,
                          const struct wishes *wishes);

#endif
