#include "survey/copy.h"

#include "model/shapes.h"

#include <string.h>

/* These tables need only the fields that point to memory. */

static const struct field request_fields[] = {
    FIELD(request, command, TEXTS, .flags = 0),  FIELD(request, ggml, TEXT, .flags = 0),
    FIELD(request, apis, TEXTS, .flags = 0),     FIELD(request, devices, TEXTS, .flags = 0),
    FIELD(request, excluded, TEXTS, .flags = 0), FIELD(request, check, TEXT, .flags = 0),
    FIELD(request, probe, TEXT, .flags = 0),
};
static const struct shape request_shape = SHAPE(request, request_fields);

static const struct field rule_fields[] = {
    FIELD(rule, name, TEXT, .flags = 0),
    FIELD(rule, reason, TEXT, .flags = 0),
    FIELD(rule, source, TEXT, .flags = 0),
    FIELD(rule, file, TEXT, .flags = 0),
    FIELD(rule, match.apis, TEXTS, .flags = 0),
    FIELD(rule, match.devices, TEXTS, .flags = 0),
    FIELD(rule, match.architectures, TEXTS, .flags = 0),
    FIELD(rule, match.drivers, TEXTS, .flags = 0),
    FIELD(rule, match.systems, TEXTS, .flags = 0),
    FIELD(rule, match.driver_version.from, TEXT, .flags = 0),
    FIELD(rule, match.driver_version.before, TEXT, .flags = 0),
    FIELD(rule, match.ggml_version.from, TEXT, .flags = 0),
    FIELD(rule, match.ggml_version.before, TEXT, .flags = 0),
    FIELD(rule, match.checks, TEXTS, .flags = 0),
    FIELD(rule, remedy, LIST, .shape = &gv_variable_shape),
    FIELD(rule, advice, TEXT, .flags = 0),
};
static const struct shape rule_shape = SHAPE(rule, rule_fields);

static void detach(struct arena *arena, const struct shape *shape, void *value);

/* `shape` is NULL for texts. */
static void *copy_items(struct arena *arena, const struct shape *shape, const void *items,
                        size_t count)
{
    size_t size = shape ? shape->size : sizeof(const char *);
    void *copy = items && count ? gv_alloc(arena, count, size) : NULL;
    if (!copy) return NULL;
    memcpy(copy, items, count * size);
    for (size_t i = 0; i < count; i++) {
        if (shape)
            detach(arena, shape, (char *)copy + i * size);
        else
            ((const char **)copy)[i] = gv_copy(arena, ((const char **)copy)[i]);
    }
    return copy;
}

static void detach_list(struct arena *arena, const struct shape *shape, void *place)
{
    LIST(void) list;
    memcpy(&list, place, sizeof list);
    list.at = copy_items(arena, shape, list.at, list.count);
    list.room = list.count = list.at ? list.count : 0;
    memcpy(place, &list, sizeof list);
}

/* Replaces all that a struct points to with copies. */
static void detach(struct arena *arena, const struct shape *shape, void *value)
{
    for (const struct field *field = shape->fields; field < shape->fields + shape->count; field++) {
        void *place = (char *)value + field->offset, *pointer = NULL;
        switch (field->type) {
        case FIELD_TEXT: *(const char **)place = gv_copy(arena, *(const char **)place); break;
        case FIELD_OBJECT:
        case FIELD_INLINE: detach(arena, field->shape, place); break;
        case FIELD_TEXTS:
        case FIELD_LIST: detach_list(arena, field->shape, place); break;
        case FIELD_POINTER:
            memcpy(&pointer, place, sizeof pointer);
            pointer = copy_items(arena, field->shape, pointer, 1);
            memcpy(place, &pointer, sizeof pointer);
            break;
        default: break;
        }
    }
}

struct survey gv_copy_survey(struct arena *arena, struct survey survey)
{
    detach(arena, &gv_survey_shape, &survey);
    return survey;
}

struct order gv_copy_order(struct arena *arena, struct order order)
{
    detach(arena, &gv_order_shape, &order);
    return order;
}

struct request gv_copy_request(struct arena *arena, struct request request)
{
    detach(arena, &request_shape, &request);
    return request;
}

rule_list gv_copy_rules(struct arena *arena, rule_list rules)
{
    detach_list(arena, &rule_shape, &rules);
    return rules;
}
