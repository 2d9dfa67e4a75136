/* The questions for a server that takes only text. */
#ifndef GPUVET_PROBE_MODEL_TEXT_QUESTIONS_H
#define GPUVET_PROBE_MODEL_TEXT_QUESTIONS_H

#include "probe/model/session.h"
#include "program/text_api.h"

/* Zeroed after gv_fail. A reference run's queries are for the CPU. */
struct text_reply gv_query(struct session *session, struct query query);
/* Has the server load one of the stored models, and notes its context in the probe's answers. Gives
 * the tokens that a character of English takes; 0 after gv_fail. */
double gv_load_stored(struct session *session, size_t place, enum model_task task);
/* Fills in the probe's answers, from each of the stored models in turn. */
void gv_ask_in_text(struct session *session);

#endif
