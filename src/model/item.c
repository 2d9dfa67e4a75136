#include "model/item.h"

#include "base/json.h"

#include <string.h>

struct gpuvet_item gv_text_item(struct arena *arena, const char *text)
{
    return (struct gpuvet_item){.type = text ? ITEM_TEXT : ITEM_NULL, .text = gv_copy(arena, text)};
}

struct gpuvet_item gv_texts_item(struct arena *arena, text_list texts)
{
    struct gpuvet_item list = {.type = ITEM_LIST};
    EACH (const char *, text, texts) gv_add_member(arena, &list, NULL, gv_text_item(arena, *text));
    return list;
}

struct gpuvet_item gv_number_item(int64_t number)
{
    return (struct gpuvet_item){.type = ITEM_NUMBER, .number = number};
}

void gv_add_member(struct arena *arena, struct gpuvet_item *owner, const char *key,
                   struct gpuvet_item member)
{
    member.key = key;
    APPEND(arena, owner->members, member);
}

/* ---- From structs ---- */

static struct gpuvet_item structs_item(struct arena *arena, const struct shape *shape,
                                       const void *place)
{
    LIST(const char) structs;
    memcpy(&structs, place, sizeof structs);
    struct gpuvet_item list = {.type = ITEM_LIST};
    for (size_t i = 0; i < structs.count; i++)
        gv_add_member(arena, &list, NULL,
                      gv_struct_item(arena, shape, structs.at + i * shape->size));
    return list;
}

static struct gpuvet_item field_item(struct arena *arena, const struct field *field,
                                     const void *place)
{
    const struct gpuvet_item null = {.type = ITEM_NULL};
    const void *pointer = NULL;
    switch (field->type) {
    case FIELD_TEXT: return gv_text_item(arena, *(const char *const *)place);
    case FIELD_BOOL: return (struct gpuvet_item){.type = ITEM_BOOL, .number = *(const bool *)place};
    case FIELD_INT: return gv_number_item(*(const int *)place);
    case FIELD_U32: return gv_number_item(*(const uint32_t *)place);
    case FIELD_U64: {
        uint64_t size = *(const uint64_t *)place;
        return size && size <= INT64_MAX ? gv_number_item((int64_t)size) : null;
    }
    case FIELD_WORD: return gv_text_item(arena, field->words[*(const int *)place]);
    case FIELD_OBJECT:
    case FIELD_INLINE: return gv_struct_item(arena, field->shape, place);
    case FIELD_POINTER:
        memcpy(&pointer, place, sizeof pointer);
        return pointer ? gv_struct_item(arena, field->shape, pointer) : null;
    case FIELD_TEXTS: return gv_texts_item(arena, *(const text_list *)place);
    case FIELD_LIST: return structs_item(arena, field->shape, place);
    }
    return null;
}

void gv_add_fields(struct arena *arena, struct gpuvet_item *object, const struct shape *shape,
                   const void *value)
{
    for (const struct field *field = shape->fields; field < shape->fields + shape->count; field++) {
        const void *place = (const char *)value + field->offset;
        if (field->type == FIELD_INLINE) {
            gv_add_fields(arena, object, field->shape, place);
            continue;
        }
        struct gpuvet_item item = field_item(arena, field, place);
        bool is_blank = field->type == FIELD_WORD
                            ? *(const int *)place == 0
                            : !item.text && !item.number && !item.members.count;
        if (field->flags || !is_blank) gv_add_member(arena, object, field->key, item);
    }
}

struct gpuvet_item gv_struct_item(struct arena *arena, const struct shape *shape, const void *value)
{
    struct gpuvet_item object = {.type = ITEM_OBJECT};
    gv_add_fields(arena, &object, shape, value);
    return object;
}

/* ---- To JSON ---- */

/* yyjson accepts the NULL that stands for a document or a value once memory has run out. */
static yyjson_mut_val *value_of(struct arena *arena, yyjson_mut_doc *doc,
                                const struct gpuvet_item *item)
{
    if (item->type == ITEM_NULL) return yyjson_mut_null(doc);
    if (item->type == ITEM_BOOL) return yyjson_mut_bool(doc, item->number != 0);
    if (item->type == ITEM_NUMBER) return yyjson_mut_sint(doc, item->number);
    if (item->type == ITEM_TEXT) return yyjson_mut_str(doc, gv_text_for_json(arena, item->text));

    yyjson_mut_val *json = item->type == ITEM_LIST ? yyjson_mut_arr(doc) : yyjson_mut_obj(doc);
    EACH (const struct gpuvet_item, member, item->members) {
        yyjson_mut_val *value = value_of(arena, doc, member);
        if (item->type == ITEM_LIST)
            yyjson_mut_arr_append(json, value);
        else
            yyjson_mut_obj_add_val(doc, json, gv_text_for_json(arena, member->key), value);
    }
    return json;
}

const char *gv_item_json(struct arena *arena, const struct gpuvet_item *item,
                         enum json_layout layout)
{
    yyjson_write_flag flags = layout == JSON_ONE_LINE ? 0 : YYJSON_WRITE_PRETTY_TWO_SPACES;
    if (layout == JSON_INDENTED_ASCII) flags |= YYJSON_WRITE_ESCAPE_UNICODE;
    yyjson_alc allocator = gv_json_allocator(arena);
    yyjson_mut_val *root = value_of(arena, yyjson_mut_doc_new(&allocator), item);
    const char *text = yyjson_mut_val_write_opts(root, flags, &allocator, NULL, NULL);
    arena->failed |= !text;
    return arena->failed ? "" : text;
}
