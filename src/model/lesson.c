#include "model/lesson.h"

static const struct field suspect_fields[] = {
    FIELD(used_route, id, TEXT, .flags = FIELD_REQUIRED),
    FIELD(used_route, name, TEXT, .flags = FIELD_REQUIRED),
    FIELD(used_route, api, TEXT, .flags = FIELD_REQUIRED),
    FIELD(used_route, library, TEXT, .flags = 0),
};
const struct shape gv_used_route_shape = SHAPE(used_route, suspect_fields);

static const struct field death_fields[] = {
    FIELD(death, program, TEXT, .flags = FIELD_REQUIRED),
    FIELD(death, build, TEXT, .flags = 0),
    FIELD(death, how, TEXT, .flags = FIELD_REQUIRED),
    FIELD(death, evidence, TEXT, .flags = FIELD_REQUIRED),
    FIELD(death, cures, TEXTS, .flags = 0),
    FIELD(death, is_full, BOOL, .flags = 0),
    FIELD(death, suspects, LIST, .flags = FIELD_REQUIRED, .shape = &gv_used_route_shape),
};
static const struct shape death_shape = SHAPE(death, death_fields);

static const struct field lesson_fields[] = {
    FIELD(lesson, time, U64, .flags = 0),
    FIELD(lesson, model, TEXT, .flags = 0),
    FIELD(lesson, death, POINTER, .shape = &death_shape),
    FIELD(lesson, ranking, POINTER, .shape = &gv_ranking_shape),
};
const struct shape gv_lesson_shape = SHAPE(lesson, lesson_fields);
