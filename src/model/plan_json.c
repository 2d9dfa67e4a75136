#include "model/plan_json.h"

#include "model/shapes.h"

enum { PLAN_FORMAT = 1 };

static const char *const level_words[] = {"warning", "info", "detail", NULL};
static const char *const topic_words[] = {"other", "request", "layer", "skipped", "choice", NULL};

static const struct field attempt_fields[] = {
    FIELD(attempt, what, TEXT, .flags = FIELD_ALWAYS),
    FIELD(attempt, outcome, INLINE, .shape = &gv_outcome_shape),
    FIELD(attempt, output, TEXT, .flags = 0),
    FIELD(attempt, cached, BOOL, .flags = FIELD_ALWAYS),
};
static const struct shape attempt_shape = SHAPE(attempt, attempt_fields);

static const struct field plan_driver_fields[] = {
    FIELD(plan_driver, api, TEXT, .flags = FIELD_ALWAYS),
    FIELD(plan_driver, library, TEXT, .flags = FIELD_ALWAYS),
    FIELD(plan_driver, manifest, TEXT, .flags = 0),
    FIELD(plan_driver, is_backend, BOOL, .flags = FIELD_ALWAYS),
    FIELD(plan_driver, outcome, INLINE, .shape = &gv_outcome_shape),
    FIELD(plan_driver, summary, TEXT, .flags = 0),
    FIELD(plan_driver, next_step, TEXT, .flags = 0),
    FIELD(plan_driver, hidden, BOOL, .flags = FIELD_ALWAYS),
    FIELD(plan_driver, attempts, LIST, .flags = FIELD_ALWAYS, .shape = &attempt_shape),
};
static const struct shape plan_driver_shape = SHAPE(plan_driver, plan_driver_fields);

static const struct field plan_route_fields[] = {
    FIELD(plan_route, api, TEXT, .flags = FIELD_ALWAYS),
    FIELD(plan_route, library, TEXT, .flags = FIELD_ALWAYS),
    FIELD(plan_route, backend, TEXT, .flags = FIELD_ALWAYS),
    FIELD(plan_route, label, TEXT, .flags = 0),
    FIELD(plan_route, name, TEXT, .flags = 0),
    FIELD(plan_route, uuid, TEXT, .flags = 0),
    FIELD(plan_route, architecture, TEXT, .flags = 0),
    FIELD(plan_route, driver_name, TEXT, .flags = 0),
    FIELD(plan_route, driver_version, TEXT, .flags = 0),
    FIELD(plan_route, outcome, INLINE, .shape = &gv_outcome_shape),
    FIELD(plan_route, summary, TEXT, .flags = 0),
    FIELD(plan_route, reason, TEXT, .flags = FIELD_ALWAYS),
    FIELD(plan_route, remedy, TEXT, .flags = 0),
    FIELD(plan_route, selected, BOOL, .flags = FIELD_ALWAYS),
    FIELD(plan_route, hidden, BOOL, .flags = FIELD_ALWAYS),
    FIELD(plan_route, attempts, LIST, .flags = FIELD_ALWAYS, .shape = &attempt_shape),
};
static const struct shape plan_route_shape = SHAPE(plan_route, plan_route_fields);

static const struct field host_memory_fields[] = {
    FIELD(host_memory, shared, BOOL, .flags = FIELD_ALWAYS),
    FIELD(host_memory, pinned, WORD, .flags = FIELD_ALWAYS, .words = gv_status_words),
    FIELD(host_memory, compute, WORD, .flags = FIELD_ALWAYS, .words = gv_status_words),
};
static const struct shape host_memory_shape = SHAPE(host_memory, host_memory_fields);

static const struct field plan_device_fields[] = {
    FIELD(plan_device, id, TEXT, .flags = FIELD_ALWAYS),
    FIELD(plan_device, name, TEXT, .flags = FIELD_ALWAYS),
    FIELD(plan_device, kind, WORD, .flags = FIELD_ALWAYS, .words = gv_kind_words),
    FIELD(plan_device, pci, TEXT, .flags = FIELD_ALWAYS),
    FIELD(plan_device, uuid, TEXT, .flags = 0),
    FIELD(plan_device, luid, TEXT, .flags = 0),
    FIELD(plan_device, vendor, U32, .flags = 0),
    FIELD(plan_device, product, U32, .flags = 0),
    FIELD(plan_device, memory_bytes, U64, .flags = FIELD_ALWAYS),
    FIELD(plan_device, free_bytes, U64, .flags = FIELD_ALWAYS),
    FIELD(plan_device, selected, BOOL, .flags = FIELD_ALWAYS),
    FIELD(plan_device, excluded, BOOL, .flags = FIELD_ALWAYS),
    FIELD(plan_device, reason, TEXT, .flags = FIELD_ALWAYS),
    FIELD(plan_device, next_step, TEXT, .flags = 0),
    FIELD(plan_device, evidence, TEXTS, .flags = FIELD_ALWAYS),
    FIELD(plan_device, host_memory, OBJECT, .flags = FIELD_ALWAYS, .shape = &host_memory_shape),
    FIELD(plan_device, routes, LIST, .flags = FIELD_ALWAYS, .shape = &plan_route_shape),
};
static const struct shape plan_device_shape = SHAPE(plan_device, plan_device_fields);

static const struct field notice_fields[] = {
    FIELD(notice, level, WORD, .flags = FIELD_ALWAYS, .words = level_words),
    FIELD(notice, topic, WORD, .words = topic_words),
    FIELD(notice, text, TEXT, .flags = FIELD_ALWAYS),
};
static const struct shape notice_shape = SHAPE(notice, notice_fields);

static const struct field model_attempt_fields[] = {
    FIELD(model_attempt, attempt, INLINE, .shape = &attempt_shape),
    FIELD(model_attempt, summary, TEXT, .flags = FIELD_ALWAYS),
    FIELD(model_attempt, confidence, U32, .flags = 0),
    FIELD(model_attempt, is_compared, BOOL, .flags = FIELD_ALWAYS),
    FIELD(model_attempt, distance, U32, .flags = 0),
    FIELD(model_attempt, limit, U32, .flags = 0),
    FIELD(model_attempt, is_final, BOOL, .flags = FIELD_ALWAYS),
    FIELD(model_attempt, variables, TEXTS, .flags = FIELD_ALWAYS),
    FIELD(model_attempt, command, TEXTS, .flags = FIELD_ALWAYS),
};
static const struct shape model_attempt_shape = SHAPE(model_attempt, model_attempt_fields);

static const struct field plan_model_fields[] = {
    FIELD(plan_model, name, TEXT, .flags = FIELD_ALWAYS),
    FIELD(plan_model, bytes, U64, .flags = FIELD_ALWAYS),
    FIELD(plan_model, status, WORD, .flags = FIELD_ALWAYS, .words = gv_status_words),
    FIELD(plan_model, summary, TEXT, .flags = FIELD_ALWAYS),
    FIELD(plan_model, cures, TEXTS, .flags = FIELD_ALWAYS),
    FIELD(plan_model, overridden, TEXTS, .flags = FIELD_ALWAYS),
    FIELD(plan_model, layers, U32, .flags = 0),
    FIELD(plan_model, offloaded, U32, .flags = 0),
    FIELD(plan_model, attempts, LIST, .flags = FIELD_ALWAYS, .shape = &model_attempt_shape),
};
static const struct shape plan_model_shape = SHAPE(plan_model, plan_model_fields);

static const struct field why_not_fields[] = {
    FIELD(why_not, cause, WORD, .flags = FIELD_ALWAYS, .words = gv_cause_words),
    FIELD(why_not, on_cpu, BOOL, .flags = FIELD_ALWAYS),
    FIELD(why_not, device, TEXT, .flags = 0),
    FIELD(why_not, name, TEXT, .flags = 0),
    FIELD(why_not, reason, TEXT, .flags = FIELD_ALWAYS),
    FIELD(why_not, next_step, TEXT, .flags = 0),
    FIELD(why_not, command, TEXT, .flags = 0),
};
static const struct shape why_not_shape = SHAPE(why_not, why_not_fields);

static const struct field plan_death_fields[] = {
    FIELD(plan_death, device, INLINE, .shape = &gv_used_route_shape),
    FIELD(plan_death, program, TEXT, .flags = FIELD_ALWAYS),
    FIELD(plan_death, summary, TEXT, .flags = FIELD_ALWAYS),
    FIELD(plan_death, count, U32, .flags = FIELD_ALWAYS),
    FIELD(plan_death, time, U64, .flags = FIELD_ALWAYS),
    FIELD(plan_death, how, TEXT, .flags = FIELD_ALWAYS),
    FIELD(plan_death, evidence, TEXT, .flags = FIELD_ALWAYS),
    FIELD(plan_death, cures, TEXTS, .flags = FIELD_ALWAYS),
    FIELD(plan_death, set_aside, BOOL, .flags = FIELD_ALWAYS),
};
static const struct shape plan_death_shape = SHAPE(plan_death, plan_death_fields);

static const struct field plan_fields[] = {
    FIELD(plan, ggml_version, TEXT, .flags = 0),
    FIELD(plan, drivers, LIST, .flags = FIELD_ALWAYS, .shape = &plan_driver_shape),
    FIELD(plan, devices, LIST, .flags = FIELD_ALWAYS, .shape = &plan_device_shape),
    FIELD(plan, model, POINTER, .shape = &plan_model_shape),
    FIELD(plan, speed, TEXT, .flags = 0),
    FIELD(plan, bench, POINTER, .shape = &gv_bench_shape),
    FIELD(plan, deaths, LIST, .shape = &plan_death_shape),
    FIELD(plan, rehearsed, BOOL, .flags = FIELD_ALWAYS),
    FIELD(plan, engines_use_stdout, BOOL, .flags = 0),
    FIELD(plan, unhidden, TEXTS, .flags = FIELD_ALWAYS),
    FIELD(plan, command, TEXTS, .flags = 0),
    FIELD(plan, notices, LIST, .flags = FIELD_ALWAYS, .shape = &notice_shape),
    FIELD(plan, why_not, POINTER, .shape = &why_not_shape),
    FIELD(plan, refusal, TEXT, .flags = 0),
};
static const struct shape plan_shape = SHAPE(plan, plan_fields);

/* What surrounds the plan proper. */
struct heading {
    int format;
    const char *version, *os, *program, *ggml;
    text_list packages, withheld;
    bool opencl_filter;
};

static const struct field heading_fields[] = {
    FIELD(heading, format, INT, .flags = FIELD_ALWAYS),
    FIELD(heading, version, TEXT, .flags = FIELD_ALWAYS),
    FIELD(heading, os, TEXT, .flags = FIELD_ALWAYS),
    FIELD(heading, program, TEXT, .flags = FIELD_ALWAYS),
    FIELD(heading, ggml, TEXT, .flags = FIELD_ALWAYS),
    FIELD(heading, packages, TEXTS, .flags = 0),
    FIELD(heading, withheld, TEXTS, .flags = FIELD_ALWAYS),
    FIELD(heading, opencl_filter, BOOL, .flags = FIELD_ALWAYS),
};
static const struct shape heading_shape = SHAPE(heading, heading_fields);

struct gpuvet_item gv_plan_item(struct arena *arena, const struct plan *plan,
                                const struct inventory *inventory, variable_list env)
{
    struct heading heading = {
        .format = PLAN_FORMAT,
        .version = GPUVET_VERSION,
        .os = inventory->os,
        .program = inventory->program.path,
        .ggml = inventory->program.ggml_base,
        .withheld = plan->setup.withheld,
        .opencl_filter = plan->setup.opencl_filter != FILTER_NONE,
    };
    EACH (const struct package, package, inventory->program.installed.packages)
        APPEND(arena, heading.packages,
               package->version ? gv_format(arena, "%s %s", package->name, package->version)
                                : package->name);
    struct gpuvet_item item = gv_struct_item(arena, &heading_shape, &heading);
    gv_add_fields(arena, &item, &plan_shape, plan);
    struct gpuvet_item edits = {.type = ITEM_OBJECT};
    EACH (const struct variable, edit, env)
        gv_add_member(arena, &edits, edit->name, gv_text_item(arena, edit->value));
    gv_add_member(arena, &item, "env", edits);
    return item;
}
