/* Remedies: settings that are tried after a failure, and kept only if the checks then pass. */
#ifndef GPUVET_DECIDE_EVIDENCE_REMEDIES_H
#define GPUVET_DECIDE_EVIDENCE_REMEDIES_H

#include "decide/evidence/evidence.h"

/* What a rule would change for this failure of a route; nothing if it has no remedy to try. */
variable_list gv_remedy_of(const struct inquiry *q, const struct rule *rule,
                           const struct route *route, struct outcome failure);
/* Whether the route has failed in a way that a remedy could mend. */
bool gv_may_be_cured(const struct route *route);
/* The route with the remedies that were tried on it, and cured if one worked. */
struct route gv_with_remedies(const struct inquiry *q, struct route route);

#endif
