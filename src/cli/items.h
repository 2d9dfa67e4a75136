/* Shows the library's items. */
#ifndef GPUVET_CLI_ITEMS_H
#define GPUVET_CLI_ITEMS_H

#include "cli/layout.h"
#include "gpuvet.h"

/* Points `member` at each member of what `item` has under `key`. */
#define EACH_IN(member, item, key)                                                                 \
    for (size_t member##_index = 0, member##_more = 1; member##_more; member##_more = 0)           \
        for (const gpuvet_item *(member);                                                          \
             ((member) = gpuvet_item_at(item, key, member##_index)) != NULL; member##_index++)

/* gpuvet_item_text, made safe for a terminal. */
const char *gv_printable_text(struct arena *arena, const gpuvet_item *item, const char *key);
/* The same for a text or a list of texts. */
text_list gv_printable_texts(struct arena *arena, const gpuvet_item *item, const char *key);
bool gv_text_equals(const gpuvet_item *item, const char *key, const char *text);
size_t gv_member_count(const gpuvet_item *item, const char *key);

/* These take a route, a driver, an attempt or a trial. */
bool gv_has_status(const gpuvet_item *item, const char *status);
enum style gv_status_style(const gpuvet_item *item);
/* How it went, as a printable phrase. */
const char *gv_outcome_words(struct arena *arena, const gpuvet_item *item);

/* The file name by which a user knows a driver, printable. */
const char *gv_driver_name(struct arena *arena, const gpuvet_item *driver);
/* Whether there is more to say of a driver than that it works, has no devices or is not wanted. */
bool gv_is_notable(const gpuvet_item *driver);

/* Whether the plan rests on trials from the cache. */
bool gv_has_kept_trials(const struct invocation *invocation);
/* Prints why a GPU is not used, if one is not. */
void gv_print_why_not(struct invocation *invocation, size_t indent);
/* Prints the plan's warnings, except those that a list of the devices repeats. */
void gv_print_warnings(struct invocation *invocation, size_t indent);

#endif
