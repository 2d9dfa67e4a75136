/* JSON to and from text, with jansson's failures to allocate made the arena's. */
#ifndef GPUVET_BASE_JSON_H
#define GPUVET_BASE_JSON_H

#include "base/arena.h"

#include <jansson.h>

/* Takes the reference, which may be NULL. Gives "" and fails the arena if memory ran out. */
const char *gv_dump(struct arena *arena, json_t *json, size_t flags);
/* Parses JSON. Short of memory, jansson blames the text or drops characters; this fails the arena
 * instead. A new reference, or NULL. */
json_t *gv_load(struct arena *arena, const char *text, size_t size, size_t flags,
                json_error_t *error);

/* Paths and drivers' output need not be UTF-8. A stray byte travels as U+F700 plus its value. */
json_t *gv_json_text(const char *text);
/* The reverse, for a JSON string. */
const char *gv_text_from_json(struct arena *arena, const json_t *json);

#endif
