/* A server with a store is started without a model. So the names of those that needed a cure or
 * another device are kept as lessons, and its launches go by their checks. */
#ifndef GPUVET_SURVEY_KEPT_MODELS_H
#define GPUVET_SURVEY_KEPT_MODELS_H

#include "model/plan.h"
#include "survey/surveyor.h"

/* Gives the program the request's model and those of its lessons. Gives NULL, or why the
 * request cannot be met. */
const char *gv_add_stored_models(struct arena *arena, const struct request *request,
                                 variable_list environment, struct inventory *inventory);
/* Keeps or forgets the request's model, by what the plan found. */
void gv_note_stored_model(const struct surveyor *surveyor, const struct plan *plan);

#endif
