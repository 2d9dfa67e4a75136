/* Libraries that are on disk, but not where a driver or the program gets them. */
#ifndef GPUVET_SURVEY_INVENTORY_STRAYS_H
#define GPUVET_SURVEY_INVENTORY_STRAYS_H

#include "model/survey.h"

/* Completes the inventory for the drivers that have not loaded, or have listed nothing, in the
 * trials from `first` on: their `built_on`, `lacks` and `found_in`, and the spares. A launch on a
 * sound machine pays for none of that. */
void gv_add_strays(struct arena *arena, variable_list environment, struct survey *survey,
                   size_t first);

#endif
