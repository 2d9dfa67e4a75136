#include "model/codec.h"

#include "base/json.h"
#include "model/item.h"

#include <limits.h>
#include <string.h>

/* The layout of every LIST. It is only ever copied bytewise, so no aliasing rule is broken. */
typedef LIST(char) any_list;

/* It bounds what a file can make its reader allocate. */
enum { MOST_ITEMS = 8192 };

static size_t item_size(const struct field *field)
{
    return field->type == FIELD_TEXTS ? sizeof(const char *) : field->shape->size;
}

const char *gv_encode(struct arena *arena, const struct shape *shape, const void *value)
{
    struct gpuvet_item item = gv_struct_item(arena, shape, value);
    return gv_item_json(arena, &item, JSON_ONE_LINE);
}

/* ---- Reading ---- */

/* Puts a step of the path in front of a problem, which starts with ".", "[" or ":". */
static const char *within(struct arena *arena, const char *step, const char *problem)
{
    return gv_format(arena, "%s%s", step, problem);
}

static const char *read_object(struct arena *arena, const struct shape *shape, yyjson_val *json,
                               void *value);

static const char *read_text(struct arena *arena, yyjson_val *json, const char **text)
{
    *text = gv_text_from_json(arena, json);
    return *text ? NULL : yyjson_is_str(json) ? ": must not hold a NUL" : ": must be text";
}

static const char *read_word(struct arena *arena, const struct field *field, yyjson_val *json,
                             int *word)
{
    const char *text = yyjson_get_str(json);
    if (!text) return ": must be text";
    text = gv_trim(arena, text);
    for (int i = 0; field->words[i]; i++) {
        if (!gv_same_any_case(text, field->words[i])) continue;
        *word = i;
        return NULL;
    }
    return gv_format(arena, ": \"%.40s\" is not a known word", text);
}

static const char *read_number(const struct field *field, yyjson_val *json, void *place)
{
    int64_t number = yyjson_get_sint(json);
    int64_t least = field->type == FIELD_INT && yyjson_is_sint(json) ? INT_MIN : 0;
    int64_t most = field->type == FIELD_INT   ? INT_MAX
                   : field->type == FIELD_U32 ? (int64_t)UINT32_MAX
                                              : INT64_MAX;
    if (!yyjson_is_int(json)) return ": must be a whole number";
    if (number < least || number > most) return ": is out of range";
    if (field->type == FIELD_INT) *(int *)place = (int)number;
    if (field->type == FIELD_U32) *(uint32_t *)place = (uint32_t)number;
    if (field->type == FIELD_U64) *(uint64_t *)place = (uint64_t)number;
    return NULL;
}

static const char *read_list(struct arena *arena, const struct field *field, yyjson_val *json,
                             void *place)
{
    if (!yyjson_is_arr(json)) return ": must be a list";
    size_t count = yyjson_arr_size(json), i;
    if (count > MOST_ITEMS) return gv_format(arena, ": has more than %d entries", MOST_ITEMS);
    char *items = gv_alloc(arena, count, item_size(field));
    if (!items) return ": out of memory";
    yyjson_val *item;
    yyjson_arr_foreach (json, i, count, item) {
        void *value = items + i * item_size(field);
        const char *problem = field->type == FIELD_TEXTS
                                  ? read_text(arena, item, value)
                                  : read_object(arena, field->shape, item, value);
        if (problem) return within(arena, gv_format(arena, "[%zu]", i), problem);
    }
    memcpy(place, &(any_list){items, count, count}, sizeof(any_list));
    return NULL;
}

static const char *read_field(struct arena *arena, const struct field *field, yyjson_val *json,
                              void *place)
{
    void *object;
    switch (field->type) {
    case FIELD_TEXT: return read_text(arena, json, place);
    case FIELD_BOOL:
        *(bool *)place = yyjson_is_true(json);
        return yyjson_is_bool(json) ? NULL : ": must be true or false";
    case FIELD_INT:
    case FIELD_U32:
    case FIELD_U64: return read_number(field, json, place);
    case FIELD_WORD: return read_word(arena, field, json, place);
    case FIELD_OBJECT:
    case FIELD_INLINE: return read_object(arena, field->shape, json, place);
    case FIELD_POINTER:
        object = gv_alloc(arena, 1, field->shape->size);
        memcpy(place, &object, sizeof object);
        return object ? read_object(arena, field->shape, json, object) : ": out of memory";
    case FIELD_TEXTS:
    case FIELD_LIST: return read_list(arena, field, json, place);
    }
    return NULL;
}

static const struct field *find_field(const struct shape *shape, const char *key)
{
    for (size_t i = 0; i < shape->count; i++)
        if (shape->fields[i].type != FIELD_INLINE && gv_same_any_case(shape->fields[i].key, key))
            return &shape->fields[i];
    return NULL;
}

static const char *read_object(struct arena *arena, const struct shape *shape, yyjson_val *json,
                               void *value)
{
    if (!yyjson_is_obj(json)) return ": must be an object";
    uint64_t seen = 0; /* no shape has more than 64 fields */
    size_t index, count;
    yyjson_val *key, *member;
    yyjson_obj_foreach (json, index, count, key, member) {
        const struct field *field = find_field(shape, gv_trim(arena, yyjson_get_str(key)));
        if (!field || yyjson_is_null(member)) continue;
        uint64_t bit = (uint64_t)1 << (field - shape->fields);
        const char *problem = seen & bit
                                  ? ": is given twice"
                                  : read_field(arena, field, member, (char *)value + field->offset);
        if (problem) return within(arena, gv_format(arena, ".%s", field->key), problem);
        seen |= bit;
    }
    for (size_t i = 0; i < shape->count; i++) {
        const struct field *field = &shape->fields[i];
        const char *problem = NULL;
        if (field->type == FIELD_INLINE)
            problem = read_field(arena, field, json, (char *)value + field->offset);
        else if (field->flags & FIELD_REQUIRED && !(seen >> i & 1))
            problem = gv_format(arena, ".%s: is missing", field->key);
        if (problem) return problem;
    }
    return NULL;
}

const char *gv_from_json(struct arena *arena, const struct shape *shape, yyjson_val *json,
                         void *value)
{
    const char *problem = read_object(arena, shape, json, value);
    if (arena->failed) return "out of memory";
    return problem ? problem + strspn(problem, ".: ") : NULL;
}

const char *gv_decode(struct arena *arena, const struct shape *shape, const char *text, size_t size,
                      void *value)
{
    struct json_input json = gv_parse_json(arena, text, size, 0);
    const char *problem = json.root ? gv_from_json(arena, shape, json.root, value) : json.problem;
    gv_free_json(&json);
    return problem;
}

/* ---- Copying ---- */

struct copier {
    struct arena *arena;
    text_mapper *map;
    void *user;
};

static void copy_item(struct copier copier, const struct shape *owner, const struct field *field,
                      void *place)
{
    const char **text = place;
    if (field->type != FIELD_TEXT && field->type != FIELD_TEXTS)
        gv_copy_fields(copier.arena, field->shape, place, copier.map, copier.user);
    else if (*text)
        *text = copier.map ? copier.map(copier.user, owner, field, *text)
                           : gv_copy(copier.arena, *text);
}

static char *copy_items(struct copier copier, const struct shape *owner, const struct field *field,
                        const char *items, size_t count)
{
    size_t size = item_size(field);
    char *copy = items && count ? gv_alloc(copier.arena, count, size) : NULL;
    for (size_t i = 0; copy && i < count; i++)
        copy_item(copier, owner, field, memcpy(copy + i * size, items + i * size, size));
    return copy;
}

void gv_copy_fields(struct arena *arena, const struct shape *shape, void *value, text_mapper *map,
                    void *user)
{
    struct copier copier = {arena, map, user};
    for (const struct field *field = shape->fields; field < shape->fields + shape->count; field++) {
        void *place = (char *)value + field->offset;
        any_list list;
        switch (field->type) {
        case FIELD_TEXT:
        case FIELD_OBJECT:
        case FIELD_INLINE: copy_item(copier, shape, field, place); break;
        case FIELD_TEXTS:
        case FIELD_LIST:
            memcpy(&list, place, sizeof list);
            list.at = copy_items(copier, shape, field, list.at, list.count);
            list.room = list.count = list.at ? list.count : 0;
            memcpy(place, &list, sizeof list);
            break;
        case FIELD_POINTER:
            memcpy(&list.at, place, sizeof list.at);
            list.at = copy_items(copier, shape, field, list.at, 1);
            memcpy(place, &list.at, sizeof list.at);
            break;
        default: break;
        }
    }
}
