/* What the check of the model adds to the plan: its cure, its line and its evidence. */
#ifndef GPUVET_DECIDE_MODEL_REPORT_H
#define GPUVET_DECIDE_MODEL_REPORT_H

#include "decide/model/proof.h"

struct plan gv_plan_with_proof(const struct proof *proof);
/* For a model that was not run. `why` is absent if the user asked for that. */
struct plan gv_plan_without_proof(const struct inquiry *q, struct plan plan, const char *why);

#endif
