/* Takes private details out of a survey, so that it still leads to the same plan. */
#ifndef GPUVET_SURVEY_REDACT_H
#define GPUVET_SURVEY_REDACT_H

#include "model/survey.h"

/* Who made a survey, and where. */
struct private_names {
    text_list users, hosts, homes;
};

/* That of this process. */
struct private_names gv_private_names(struct arena *arena);

/* A copy with made-up names and ids. */
struct survey gv_redact_survey(struct arena *arena, const struct survey *survey,
                               const struct private_names *private_names);
/* The same for a text about the survey, such as a report. */
const char *gv_redact_text(struct arena *arena, const struct survey *survey,
                           const struct private_names *private_names, const char *text);

#endif
