#include "model/codec.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* The layout of every LIST. It is only ever copied bytewise, so no aliasing rule is broken. */
typedef LIST(char) any_list;

static json_t *list_to_json(const struct field *field, const void *place)
{
    any_list list;
    memcpy(&list, place, sizeof list);
    json_t *array = json_array();
    for (size_t i = 0; array && i < list.count; i++) {
        json_t *item = field->type == FIELD_TEXTS
                           ? gv_json_text(((const text_list *)place)->at[i])
                           : gv_to_json(field->shape, list.at + i * field->shape->size);
        if (json_array_append_new(array, item) == 0) continue;
        json_decref(array);
        array = NULL;
    }
    return array;
}

static json_t *field_to_json(const struct field *field, const void *place)
{
    const void *pointer;
    switch (field->type) {
    case FIELD_TEXT: return gv_json_text(*(const char *const *)place);
    case FIELD_BOOL: return json_boolean(*(const bool *)place);
    case FIELD_INT: return json_integer(*(const int *)place);
    case FIELD_U32: return json_integer(*(const uint32_t *)place);
    case FIELD_U64: {
        uint64_t size = *(const uint64_t *)place;
        return size && size <= INT64_MAX ? json_integer((json_int_t)size) : json_null();
    }
    case FIELD_WORD: return json_string_nocheck(field->words[*(const int *)place]);
    case FIELD_OBJECT:
    case FIELD_INLINE: return gv_to_json(field->shape, place);
    case FIELD_POINTER:
        memcpy(&pointer, place, sizeof pointer);
        return pointer ? gv_to_json(field->shape, pointer) : json_null();
    case FIELD_TEXTS:
    case FIELD_LIST: return list_to_json(field, place);
    }
    return NULL;
}

static bool is_blank(const struct field *field, const void *place, const json_t *json)
{
    if (field->type == FIELD_WORD) return *(const int *)place == 0;
    return json_is_null(json) || json_is_false(json) ||
           (json_is_integer(json) && !json_integer_value(json)) ||
           (json_is_array(json) && !json_array_size(json)) ||
           (json_is_object(json) && !json_object_size(json));
}

json_t *gv_to_json(const struct shape *shape, const void *value)
{
    json_t *object = json_object();
    for (size_t i = 0; object && i < shape->count; i++) {
        const struct field *field = &shape->fields[i];
        const void *place = (const char *)value + field->offset;
        json_t *json = field_to_json(field, place);
        bool stored = json != NULL;
        if (json && field->type == FIELD_INLINE)
            stored = json_object_update(object, json) == 0;
        else if (json && (field->flags || !is_blank(field, place, json)))
            stored = json_object_set_nocheck(object, field->key, json) == 0;
        json_decref(json);
        if (stored) continue;
        json_decref(object);
        object = NULL;
    }
    return object;
}

/* Puts a step of the path in front of a problem, which starts with ".", "[" or ":". */
static const char *within(struct arena *arena, const char *step, const char *problem)
{
    return gv_format(arena, "%s%s", step, problem);
}

static const char *read_object(struct arena *arena, const struct shape *shape, const json_t *json,
                               void *value);

static const char *read_word(struct arena *arena, const struct field *field, const json_t *json,
                             int *word)
{
    const char *text = json_string_value(json);
    if (!text) return ": must be text";
    text = gv_trim(arena, text);
    for (int i = 0; field->words[i]; i++) {
        if (!gv_alike(text, field->words[i])) continue;
        *word = i;
        return NULL;
    }
    return gv_format(arena, ": \"%.40s\" is not a known word", text);
}

static const char *read_number(const struct field *field, const json_t *json, void *place)
{
    json_int_t number = json_integer_value(json);
    json_int_t least = field->type == FIELD_INT ? INT_MIN : 0;
    json_int_t most = field->type == FIELD_INT   ? INT_MAX
                      : field->type == FIELD_U32 ? (json_int_t)UINT32_MAX
                                                 : INT64_MAX;
    if (!json_is_integer(json)) return ": must be a whole number";
    if (number < least || number > most) return ": is out of range";
    if (field->type == FIELD_INT) *(int *)place = (int)number;
    if (field->type == FIELD_U32) *(uint32_t *)place = (uint32_t)number;
    if (field->type == FIELD_U64) *(uint64_t *)place = (uint64_t)number;
    return NULL;
}

static const char *read_list(struct arena *arena, const struct field *field, const json_t *json,
                             void *place)
{
    if (!json_is_array(json)) return ": must be a list";
    size_t size = field->type == FIELD_TEXTS ? sizeof(const char *) : field->shape->size;
    size_t count = json_array_size(json);
    void *items = gv_alloc(arena, count, size);
    if (!items) return ": out of memory";
    for (size_t i = 0; i < count; i++) {
        const json_t *item = json_array_get(json, i);
        const char *problem = NULL;
        if (field->type == FIELD_LIST)
            problem = read_object(arena, field->shape, item, (char *)items + i * size);
        else if (json_is_string(item))
            ((const char **)items)[i] = gv_text_from_json(arena, item);
        else
            problem = ": must be text";
        if (problem) return within(arena, gv_format(arena, "[%zu]", i), problem);
    }
    memcpy(place, &(any_list){items, count, count}, sizeof(any_list));
    return NULL;
}

static const char *read_field(struct arena *arena, const struct field *field, const json_t *json,
                              void *place)
{
    void *object;
    switch (field->type) {
    case FIELD_TEXT:
        if (!json_is_string(json)) return ": must be text";
        *(const char **)place = gv_text_from_json(arena, json);
        return NULL;
    case FIELD_BOOL:
        *(bool *)place = json_is_true(json);
        return json_is_boolean(json) ? NULL : ": must be true or false";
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
        if (shape->fields[i].type != FIELD_INLINE && gv_alike(shape->fields[i].key, key))
            return &shape->fields[i];
    return NULL;
}

static const char *read_object(struct arena *arena, const struct shape *shape, const json_t *json,
                               void *value)
{
    if (!json_is_object(json)) return ": must be an object";
    uint64_t seen = 0; /* no shape has more than 64 fields */
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)json, key, member) {
        const struct field *field = find_field(shape, gv_trim(arena, key));
        if (!field || json_is_null(member)) continue;
        const char *problem = read_field(arena, field, member, (char *)value + field->offset);
        if (problem) return within(arena, gv_format(arena, ".%s", field->key), problem);
        seen |= (uint64_t)1 << (field - shape->fields);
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

const char *gv_from_json(struct arena *arena, const struct shape *shape, const json_t *json,
                         void *value)
{
    const char *problem = read_object(arena, shape, json, value);
    if (arena->failed) return "out of memory";
    return problem ? problem + strspn(problem, ".: ") : NULL;
}

const char *gv_encode(struct arena *arena, const struct shape *shape, const void *value)
{
    return gv_dump(arena, gv_to_json(shape, value), JSON_COMPACT);
}

const char *gv_decode(struct arena *arena, const struct shape *shape, const char *text, size_t size,
                      void *value)
{
    json_error_t error;
    json_t *json = gv_load(arena, text, size, 0, &error);
    if (!json) return gv_or(gv_copy(arena, error.text), "out of memory");
    const char *problem = gv_from_json(arena, shape, json, value);
    json_decref(json);
    return problem;
}
