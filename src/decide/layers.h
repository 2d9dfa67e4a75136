/* Telling a faulty implicit layer from a faulty Vulkan driver. */
#ifndef GPUVET_DECIDE_LAYERS_H
#define GPUVET_DECIDE_LAYERS_H

#include "decide/exam.h"

typedef struct exam examiner(struct decision *d, const struct standing *icd, variable_list edits);

/* Examines a driver under `edits`. If it does better without some layers, those join layers_off,
 * and the exam that counts is the one without them. */
struct exam gv_examine_with_layers(struct decision *d, const struct standing *icd,
                                   variable_list edits, examiner *examine);
/* The edits that turn off the layers found guilty so far. */
variable_list gv_layer_edits(struct decision *d);

#endif
