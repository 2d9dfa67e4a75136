/* The plan as `gpuvet scan --json` prints it. docs/json.md describes the keys. */
#ifndef GPUVET_MODEL_PLAN_JSON_H
#define GPUVET_MODEL_PLAN_JSON_H

#include "model/item.h"
#include "model/plan.h"

/* `env` holds the edits as launching spells them. */
struct gpuvet_item gv_plan_item(struct arena *arena, const struct plan *plan,
                                const struct inventory *inventory, variable_list env);

#endif
