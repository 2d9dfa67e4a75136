/* Replaces UUIDs, LUIDs and masks' tokens with made-up ones that compare as the real ones do: equal
 * ones stay equal, a prefix stays a prefix, and their order is kept. */
#ifndef GPUVET_SURVEY_REDACT_IDS_H
#define GPUVET_SURVEY_REDACT_IDS_H

#include "model/survey.h"

/* Ids are their hexadecimal digits, in lower case. Zeroed, it is empty. */
struct id_table {
    text_list real, made_up;
    text_list kept; /* placeholders, and ids that only spell a PCI address */
};

/* First note the survey's ids and those in each text, then make up the new ones, then replace. */
void gv_note_device_ids(struct arena *arena, struct id_table *table, const struct survey *survey);
void gv_note_ids(struct arena *arena, struct id_table *table, const char *text);
void gv_make_up_ids(struct arena *arena, struct id_table *table);
const char *gv_replace_ids(struct arena *arena, const struct id_table *table, const char *text);

#endif
