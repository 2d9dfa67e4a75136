/* Makes what a child or a record says safe to decide from. */
#ifndef GPUVET_SURVEY_SIGHTING_H
#define GPUVET_SURVEY_SIGHTING_H

#include "model/survey.h"

enum { MAX_NAME_BYTES = 256, MAX_DETAIL_BYTES = 1024, MAX_PATH_BYTES = 4096 };

/* A copy of at most `limit` bytes that splits no character. NULL stays NULL. */
const char *gv_clip(struct arena *arena, const char *text, size_t limit);
struct outcome gv_clip_outcome(struct arena *arena, struct outcome outcome);

/* These give the one spelling of a value, and make it absent if it has none. The result is then
 * `problem` or, if that is NULL, the key and what is wrong with it. */
const char *gv_tidy_api(struct arena *arena, const char **api, const char *problem);
const char *gv_tidy_pci(struct arena *arena, const char **pci, const char *problem);
const char *gv_tidy_luid(struct arena *arena, const char **luid, const char *problem);

/* Copies all of a sighting's text into the arena, bounded and in its one spelling. Values that are
 * not valid are dropped; gives what was wrong with the first of them, or NULL. */
const char *gv_tidy_sighting(struct arena *arena, struct sighting *sighting);

#endif
