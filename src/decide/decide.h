/* Deciding: a pure function of survey, rules and request. Nothing under decide/ does any I/O. */
#ifndef GPUVET_DECIDE_DECIDE_H
#define GPUVET_DECIDE_DECIDE_H

#include "model/plan.h"
#include "model/request.h"
#include "model/rule.h"

/* With `wanted`, it may list trials that it still needs instead of filling the plan: run them and
 * ask again. Without, a missing trial counts as untested. The plan points into its inputs. */
void gv_decide(struct arena *arena, const struct survey *survey, rule_list rules,
               const struct request *request, order_list *wanted, struct plan *plan);

#endif
