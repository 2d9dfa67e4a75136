/* JSON to and from text, through yyjson. Its failures to allocate become the arena's. */
#ifndef GPUVET_BASE_JSON_H
#define GPUVET_BASE_JSON_H

#include "base/arena.h"

#include <yyjson.h>

struct json_input {
    yyjson_val *root;    /* NULL if there is a problem */
    const char *problem; /* static */
    size_t line;         /* of a problem in the syntax, else 0 */
    void *memory;
};

/* Memory is bounded: text with millions of values is refused. Free the result in any case. */
struct json_input gv_parse_json(struct arena *arena, const char *text, size_t size,
                                yyjson_read_flag flags);
void gv_free_json(struct json_input *input);

/* For writing: a document and its text then live in the arena, and need no freeing. */
yyjson_alc gv_json_allocator(struct arena *arena);

/* Paths and drivers' output need not be UTF-8. A stray byte travels as U+F700 plus its value. */
const char *gv_text_for_json(struct arena *arena, const char *text);
/* The reverse, as a copy. Absent if the value is not a string, or holds a NUL. */
const char *gv_text_from_json(struct arena *arena, yyjson_val *json);

#endif
