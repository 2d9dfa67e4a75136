/* Words as people type them. */
#ifndef GPUVET_BASE_SPELLING_H
#define GPUVET_BASE_SPELLING_H

#include "base/text.h"

/* The one spelling of a name: trimmed, in lower case, with `-` for `_` and for spaces. */
const char *gv_plain_word(struct arena *arena, const char *text);

/* The words of a table that ends with NULL. */
text_list gv_list_of_words(struct arena *arena, const char *const *table);

/* The word that `text` is a slip of the fingers away from, or NULL. */
const char *gv_near_miss(const char *text, text_list words);
/* The near miss, else the first word that starts like `text` or holds it, else NULL. */
const char *gv_nearest(const char *text, text_list words);

/* Whether every shell takes it for one word, as it stands. */
bool gv_needs_no_quotes(const char *text);
/* The text in quotation marks, cut short if it is too long for a message. */
const char *gv_brief_quote(struct arena *arena, const char *text);
/* Refuses a word: `"x" is not WHAT; did you mean "y"?`, or with all the choices if none is near. */
const char *gv_not_one_of(struct arena *arena, const char *text, const char *what, text_list words);

/* Yes, true, on and 1, or their opposites. Gives NULL, or what is wrong. */
const char *gv_parse_switch(struct arena *arena, const char *text, bool *on);

#endif
