/* What every kind of server is asked, and the rows that its vectors give. */
#ifndef GPUVET_PROBE_MODEL_TEXTS_H
#define GPUVET_PROBE_MODEL_TEXTS_H

#include "base/json.h"
#include "probe/probe.h"

extern const char gv_passage[], gv_continuation[], gv_second_text[];

/* These two give false after gv_fail. */
bool gv_is_a_number(struct probe *probe, yyjson_val *value);
bool gv_has_enough(struct probe *probe, size_t count, size_t least);

/* From how well the long and the short request were foreseen; in millionths, and never 0. */
uint32_t gv_confidence(const struct probe *probe, double foreseen, double echoed);

typedef LIST(double) vector;

/* Each adds a row to the probe's answers: all of the values, or a sample of an array's. */
void gv_add_values(struct probe *probe, vector values);
void gv_add_vector(struct probe *probe, yyjson_val *array);

#endif
