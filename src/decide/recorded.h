/* Finding a trial in a record, whose release may have worded its orders differently. */
#ifndef GPUVET_DECIDE_RECORDED_H
#define GPUVET_DECIDE_RECORDED_H

#include "model/rule.h"
#include "model/survey.h"

/* The trial that shows best what the order asks about: one of the same drivers and devices, with
 * the same things hidden and each cure that the order tries. NULL if there is none. */
const struct trial *gv_recorded_trial(struct arena *arena, const struct survey *survey,
                                      rule_list rules, const struct order *order);

#endif
