/* How far two runs of a model lie apart. */
#ifndef GPUVET_DECIDE_MODEL_DISTANCE_H
#define GPUVET_DECIDE_MODEL_DISTANCE_H

#include "model/model.h"

/* Half the sum of the differences, averaged over the rows, in millionths: 0 for the same answers,
 * and up to a million. The rows must be of the same questions. */
uint32_t gv_distance(const struct answers *a, const struct answers *b);

#endif
