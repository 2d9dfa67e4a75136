#include "model/speed.h"

static const char *const degree_words[] = {"unknown", "yes", "partly", "no", NULL};

static const struct field rate_fields[] = {
    FIELD(rate, tokens, U32, .flags = 0),
    FIELD(rate, runs, U32, .flags = 0),
    {.key = "millitokens_per_second", .type = FIELD_U64, .offset = offsetof(struct rate, mean)},
    FIELD(rate, spread, U64, .flags = 0),
};
const struct shape gv_rate_shape = SHAPE(rate, rate_fields);

static const struct field load_fields[] = {
    FIELD(load, pci, TEXT, .flags = FIELD_REQUIRED),
    FIELD(load, percent, U32, .flags = 0),
};
const struct shape gv_load_shape = SHAPE(load, load_fields);

static const struct field contender_fields[] = {
    FIELD(contender, name, TEXT, .flags = FIELD_REQUIRED),
    FIELD(contender, routes, TEXTS, .flags = FIELD_ALWAYS),
    FIELD(contender, correct, WORD, .flags = FIELD_ALWAYS, .words = degree_words),
    FIELD(contender, fits, WORD, .flags = FIELD_ALWAYS, .words = degree_words),
    FIELD(contender, note, TEXT, .flags = 0),
    FIELD(contender, needs_cure, BOOL, .flags = 0),
    FIELD(contender, layers, U32, .flags = 0),
    FIELD(contender, offloaded, U32, .flags = 0),
    FIELD(contender, prompt, OBJECT, .shape = &gv_rate_shape),
    FIELD(contender, generation, OBJECT, .shape = &gv_rate_shape),
    FIELD(contender, overall, OBJECT, .shape = &gv_rate_shape),
    FIELD(contender, conditions, TEXTS, .flags = 0),
    FIELD(contender, is_usual, BOOL, .flags = FIELD_ALWAYS),
    FIELD(contender, is_chosen, BOOL, .flags = FIELD_ALWAYS),
};
static const struct shape contender_shape = SHAPE(contender, contender_fields);

static const struct field ranking_fields[] = {
    FIELD(ranking, options, TEXTS, .flags = FIELD_ALWAYS),
    {.key = "sets",
     .type = FIELD_LIST,
     .offset = offsetof(struct ranking, contenders),
     .flags = FIELD_ALWAYS,
     .shape = &contender_shape},
};
const struct shape gv_ranking_shape = SHAPE(ranking, ranking_fields);

static const struct field bench_fields[] = {
    FIELD(plan_bench, program, TEXT, .flags = FIELD_ALWAYS),
    FIELD(plan_bench, model, TEXT, .flags = FIELD_ALWAYS),
    FIELD(plan_bench, ranking, INLINE, .shape = &gv_ranking_shape),
    FIELD(plan_bench, choice, TEXT, .flags = FIELD_ALWAYS),
    FIELD(plan_bench, remarks, TEXTS, .flags = FIELD_ALWAYS),
    FIELD(plan_bench, busy, TEXTS, .flags = FIELD_ALWAYS),
    FIELD(plan_bench, is_kept, BOOL, .flags = FIELD_ALWAYS),
};
const struct shape gv_bench_shape = SHAPE(plan_bench, bench_fields);
