/* Which variables of the environment can change what drivers do. */
#ifndef GPUVET_SURVEY_VARIABLES_H
#define GPUVET_SURVEY_VARIABLES_H

#include "model/inventory.h"
#include "model/rule.h"

/* Those that can matter to a trial or to deciding, sorted by name. Never one that holds a secret.
 */
variable_list gv_relevant_variables(struct arena *arena, variable_list environment,
                                    const struct inventory *inventory, rule_list rules);

/* Whether it only tells a loader which drivers there are. */
bool gv_is_discovery_variable(const char *name);

#endif
