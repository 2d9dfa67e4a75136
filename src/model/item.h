/* What gpuvet reports, as a tree of values. The getters of gpuvet.h read it, and JSON is printed
 * from it, so the two cannot differ. */
#ifndef GPUVET_MODEL_ITEM_H
#define GPUVET_MODEL_ITEM_H

#include "model/codec.h"

enum item_type { ITEM_NULL, ITEM_BOOL, ITEM_NUMBER, ITEM_TEXT, ITEM_LIST, ITEM_OBJECT };

struct gpuvet_item {
    enum item_type type;
    const char *key; /* of a member of an object */
    const char *text;
    int64_t number;
    LIST(struct gpuvet_item) members;
};

/* These copy their texts. Absent text is null. */
struct gpuvet_item gv_text_item(struct arena *arena, const char *text);
struct gpuvet_item gv_texts_item(struct arena *arena, text_list texts);
struct gpuvet_item gv_number_item(int64_t number);
/* An object with the keys that the struct's JSON has. */
struct gpuvet_item gv_struct_item(struct arena *arena, const struct shape *shape,
                                  const void *value);

/* `key` is not copied, and is NULL in a list. */
void gv_add_member(struct arena *arena, struct gpuvet_item *owner, const char *key,
                   struct gpuvet_item member);
/* Adds a struct's keys to an object. */
void gv_add_fields(struct arena *arena, struct gpuvet_item *object, const struct shape *shape,
                   const void *value);

enum json_layout {
    JSON_ONE_LINE,
    JSON_INDENTED,
    JSON_INDENTED_ASCII, /* for what may be shown on a terminal */
};
/* Gives "" if memory ran out. */
const char *gv_item_json(struct arena *arena, const struct gpuvet_item *item,
                         enum json_layout layout);

#endif
