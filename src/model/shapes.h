/* The JSON form of each of the model's types. Keys are only ever added: records and plans are
 * formats that users keep. */
#ifndef GPUVET_MODEL_SHAPES_H
#define GPUVET_MODEL_SHAPES_H

#include "model/codec.h"

extern const struct shape gv_outcome_shape, gv_variable_shape, gv_inventory_shape, gv_order_shape,
    gv_trial_shape, gv_survey_shape, gv_briefing_shape, gv_report_shape;

#endif
