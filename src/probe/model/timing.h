#ifndef GPUVET_PROBE_MODEL_TIMING_H
#define GPUVET_PROBE_MODEL_TIMING_H

#include "probe/model/session.h"

/* Fills in the rates of the probe's answers, which already have the context's size. */
void gv_time_model(struct session *session);
/* The same for a server that takes only text, and has yet to load the model. */
void gv_time_in_text(struct session *session);

#endif
