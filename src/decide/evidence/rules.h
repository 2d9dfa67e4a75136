/* Matching rules against routes. */
#ifndef GPUVET_DECIDE_EVIDENCE_RULES_H
#define GPUVET_DECIDE_EVIDENCE_RULES_H

#include "decide/evidence/evidence.h"

/* Every condition but `checks`. */
bool gv_rule_fits(const struct inquiry *q, const struct rule *rule, const struct route *route);
/* The same for any of a device's routes or, if it has none, for what the OS says of it. */
bool gv_rule_fits_device(const struct inquiry *q, const struct rule *rule,
                         const struct device *device);
/* `checks`: whether a rule's remedy or advice is meant for this failure. */
bool gv_rule_answers(const struct rule *rule, struct outcome failure);
/* The advice of the first rule that has some for this failure of a route, or NULL. */
const char *gv_rule_advice(const struct inquiry *q, const struct route *route,
                           struct outcome failure);
/* The first rule with advice for this cause of an unused GPU, the user's before the built-in ones;
 * or NULL. Any of the last three may be absent. */
const struct rule *gv_rule_for_cause(const struct inquiry *q, enum cause cause,
                                     const struct device *device, const char *api,
                                     const char *library);

/* The route with what rules say of its driver's listing. Identity depends on that. */
struct route gv_with_habits(const struct inquiry *q, struct route route);
struct route gv_with_denials(const struct inquiry *q, struct route route);

#endif
