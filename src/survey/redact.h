/* Takes private details out of a survey's JSON, so that it still leads to the same plan. */
#ifndef GPUVET_SURVEY_REDACT_H
#define GPUVET_SURVEY_REDACT_H

#include "model/codec.h"
#include "model/survey.h"

/* Who made a survey, and where. */
struct private_names {
    text_list users, hosts, homes;
};

/* That of this process. */
struct private_names gv_private_names(struct arena *arena);

/* Changes the texts in `json`, which is the JSON of `survey`. */
void gv_redact(struct arena *arena, json_t *json, const struct survey *survey,
               const struct private_names *private_names);

#endif
