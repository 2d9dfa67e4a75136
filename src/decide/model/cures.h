/* Searching the rules for the smallest cure under which the model answers correctly. */
#ifndef GPUVET_DECIDE_MODEL_CURES_H
#define GPUVET_DECIDE_MODEL_CURES_H

#include "decide/evidence/cure.h"
#include "decide/model/judgement.h"

/* One run of the model, for the user to read. */
struct step {
    const struct stand *stand;
    const struct route *alone;
    cure_list cures;
    struct judgement judgement;
};
typedef LIST(struct step) step_list;

struct treatment {
    step_list steps;
    bool is_cured;
    struct step cured;
};

/* What the rules offer for this failure of these routes, least costly first. */
cure_list gv_cures_for(const struct testbed *bed, const struct stand *stand, route_list routes,
                       struct outcome failure);
/* The stand's command and edits under some cures. */
struct cured_command gv_under_cures(const struct testbed *bed, const struct stand *stand,
                                    cure_list cures);
/* Searches among the cures, in at most `budget` runs. */
struct treatment gv_treat(const struct testbed *bed, const struct stand *stand, cure_list cures,
                          struct outcome failure, size_t budget);

#endif
