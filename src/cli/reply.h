/* Reads the JSON that the library gives. A key that is missing or null reads as absent. */
#ifndef GPUVET_CLI_REPLY_H
#define GPUVET_CLI_REPLY_H

#include "cli/layout.h"

#include <jansson.h>

/* Points `item` at each element of the array under `key`. */
#define EACH_IN(item, object, key)                                                                 \
    for (size_t item##_index = 0, item##_more = 1; item##_more; item##_more = 0)                   \
        for (json_t * (item);                                                                      \
             ((item) = json_array_get(json_object_get(object, key), item##_index)) != NULL;        \
             item##_index++)

/* As the driver or file gave it: for comparing, not for showing. */
const char *gv_raw(const json_t *object, const char *key);
/* Printable. */
const char *gv_shown(struct arena *arena, const json_t *object, const char *key);
/* A text or an array of texts, each printable. */
text_list gv_shown_list(struct arena *arena, const json_t *value);
bool gv_is(const json_t *object, const char *key);
uint64_t gv_number(const json_t *object, const char *key);
size_t gv_length(const json_t *object, const char *key);

/* These take a route, a driver or an attempt. */
bool gv_has_status(const json_t *object, const char *status);
/* Whether it is broken, as opposed to working, busy, absent or not tried. */
bool gv_is_faulty(const json_t *object);
enum style gv_status_style(const json_t *object);
/* How it went, as a printable phrase. */
const char *gv_outcome_words(struct arena *arena, const json_t *object);

/* The file name by which a user knows a driver, printable. */
const char *gv_driver_name(struct arena *arena, const json_t *driver);
/* Whether there is more to say of a driver than that it works, has no devices or is not wanted. */
bool gv_is_notable(const json_t *driver);

/* These take the plan from the invocation. */

/* Prints the warnings, except those that a list of the devices repeats. */
void gv_print_warnings(struct invocation *invocation, size_t indent);
/* The command that was given, with the plan's device names in it. */
text_list gv_planned_command(struct invocation *invocation);

#endif
