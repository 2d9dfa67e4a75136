/* Remedies: settings that are tried after a failure, and kept only if the checks then pass. */
#ifndef GPUVET_DECIDE_REMEDIES_H
#define GPUVET_DECIDE_REMEDIES_H

#include "decide/decision.h"

/* What a rule would change for this failure of a route; nothing if it has no remedy to try. */
variable_list gv_remedy_of(struct decision *d, const struct rule *rule, const struct route *route,
                           struct outcome failure);

#endif
