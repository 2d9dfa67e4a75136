/* Proving the user's model under a decision, and stepping down until it answers correctly. */
#ifndef GPUVET_DECIDE_MODEL_PROOF_H
#define GPUVET_DECIDE_MODEL_PROOF_H

#include "decide/model/cures.h"

struct proof {
    struct testbed bed;
    const struct stand *stand; /* the one to start the program under */
    step_list steps;           /* every run, in order */
    struct step last;          /* the run that speaks for that stand; none if it uses no device */
    struct step sick;          /* the failure that the last run's cures mend */
    route_list culprits;       /* among several devices, those that fail so by themselves */
};

/* `e` is the evidence that the first stand was decided from. Of no use while trials are wanted. */
struct proof gv_prove_model(const struct inquiry *q, const struct evidence *e,
                            const struct stand *first, const char *room);

#endif
