/* Turns the model's structs into JSON and back, from one table of fields for each. */
#ifndef GPUVET_MODEL_CODEC_H
#define GPUVET_MODEL_CODEC_H

#include "base/text.h"

enum field_type {
    FIELD_TEXT,
    FIELD_BOOL,
    FIELD_INT,
    FIELD_U32,
    FIELD_U64,
    FIELD_WORD,    /* an enum, spelt by `words` */
    FIELD_TEXTS,   /* a text_list */
    FIELD_OBJECT,  /* a struct of `shape` */
    FIELD_INLINE,  /* the same, with its keys among those of the outer object */
    FIELD_POINTER, /* a pointer to one, or NULL */
    FIELD_LIST,    /* a LIST of them */
};

/* Fields that are zero, absent or empty are left out unless flagged. */
enum {
    FIELD_ALWAYS = 1,   /* always written; absent text and a size of 0 are null */
    FIELD_REQUIRED = 2, /* always written, and reading fails without it */
};

struct field {
    const char *key;
    enum field_type type;
    size_t offset;
    unsigned flags;
    const struct shape *shape;
    const char *const *words;
};

struct shape {
    size_t size, count;
    const struct field *fields;
};

#define FIELD(owner, member, kind, ...)                                                            \
    {                                                                                              \
        .key = #member, .type = FIELD_##kind, .offset = offsetof(struct owner, member),            \
        __VA_ARGS__                                                                                \
    }
#define SHAPE(owner, table)                                                                        \
    {                                                                                              \
        sizeof(struct owner), COUNT(table), table                                                  \
    }

struct yyjson_val;

/* Fills a zeroed `value`. Gives NULL, or what is wrong and where ("trials[2].status: ...").
 * Unknown keys are ignored; keys and words may differ in letter case and outer spaces. */
const char *gv_from_json(struct arena *arena, const struct shape *shape, struct yyjson_val *json,
                         void *value);

/* To and from one line of JSON, without its newline. */
const char *gv_encode(struct arena *arena, const struct shape *shape, const void *value);
const char *gv_decode(struct arena *arena, const struct shape *shape, const char *text, size_t size,
                      void *value);

/* Gives what stands for a text in a copy. `owner` is the shape that has the field. */
typedef const char *text_mapper(void *user, const struct shape *owner, const struct field *field,
                                const char *text);
/* Makes `value` point only into `arena`, as far as its table goes. Without `map`, texts are copied
 * as they are. */
void gv_copy_fields(struct arena *arena, const struct shape *shape, void *value, text_mapper *map,
                    void *user);

#endif
