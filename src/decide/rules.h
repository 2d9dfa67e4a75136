/* Matching rules against routes. */
#ifndef GPUVET_DECIDE_RULES_H
#define GPUVET_DECIDE_RULES_H

#include "decide/decision.h"

/* Every condition but `checks`. */
bool gv_rule_fits(struct decision *d, const struct rule *rule, const struct route *route);
/* The same for any of a device's routes or, if it has none, for what the OS says of it. */
bool gv_rule_fits_device(struct decision *d, const struct rule *rule, const struct device *device);
/* `checks`: whether a rule's remedy or advice is meant for this failure. */
bool gv_rule_answers(const struct rule *rule, struct outcome failure);
/* The advice of the first rule that has some for this failure of a route, or NULL. */
const char *gv_rule_advice(struct decision *d, const struct route *route, struct outcome failure);

#endif
