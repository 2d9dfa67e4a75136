/* A survey as a file that users pass around. docs/records.md describes the format. */
#ifndef GPUVET_SURVEY_RECORD_H
#define GPUVET_SURVEY_RECORD_H

#include "survey/redact.h"

const char *gv_write_record(struct arena *arena, const struct survey *survey,
                            const struct private_names *private_names);

/* Fills a zeroed survey from untrusted text. Gives NULL, "NAME:LINE: cause" for bad syntax, or
 * "NAME: trials[2].status: cause". */
const char *gv_read_record(struct arena *arena, const char *name, const char *text,
                           struct survey *survey);

#endif
