#include "decide/evidence/cure.h"

#include "program/serving.h"

static text_list options_among(const struct inquiry *q, variable_list edits)
{
    const struct serving *serving = q->intent.family->serving;
    text_list names = {0};
    if (!serving) return names;
    EACH (const struct variable, edit, edits)
        if (gv_matches_any(edit->name, serving->own_variables))
            gv_add_once(q->arena, &names, edit->name);
    return names;
}

bool gv_is_an_option(const struct inquiry *q, variable_list edits)
{
    return options_among(q, edits).count > 0;
}

bool gv_is_backend_switch(const struct cure *cure)
{
    return cure->is_switch && cure->edits.at->value && gv_starts(cure->edits.at->name, "GGML_");
}

cure_list gv_in_this_build(const struct inquiry *q, route_list routes, cure_list cures)
{
    struct order order = {.action = ACTION_SEARCH};
    EACH_ROUTE (route, routes)
        if (route->backend) gv_add_once(q->arena, &order.drivers, route->backend->driver->id);
    EACH (const struct cure, cure, cures)
        if (gv_is_backend_switch(cure)) gv_add_once(q->arena, &order.only, cure->edits.at->name);
    /* A file that shows none at all may be packed, or keep its names elsewhere. So a single switch
     * is tried either way. */
    const struct trial *trial =
        order.only.count > 1 && order.drivers.count ? gv_need(q, order) : NULL;
    if (!trial || !trial->answers.found.count) return cures;
    cure_list present = {0};
    EACH (const struct cure, cure, cures)
        if (!gv_is_backend_switch(cure) || gv_list_has(trial->answers.found, cure->edits.at->name))
            APPEND(q->arena, present, *cure);
    return present;
}

static bool will_obey(const struct inquiry *q, variable_list edits)
{
    const struct program *program = &q->inventory->program;
    struct order order = {.action = ACTION_SEARCH, .only = options_among(q, edits)};
    /* A script, or presets that were not read, may give any option. */
    if (!order.only.count || !q->intent.is_steerable || !program->path || program->is_script ||
        (gv_intended(&q->intent, MEANS_PRESETS) && !program->has_read_presets))
        return false;
    EACH (const struct variable, held, program->model.held) {
        const struct variable *edit = gv_variable(edits, held->name);
        if (edit && !gv_same(edit->value, held->value)) return false;
    }
    const struct trial *trial = gv_need(q, order);
    return trial && trial->answers.found.count == order.only.count;
}

variable_list gv_as_obeyed(const struct inquiry *q, variable_list options)
{
    const variable_list none = {0};
    if (q->bundling) return options; /* which are its own already, and only variables */
    if (!will_obey(q, options)) return none;
    struct cured_command cured = q->intent.family->serving->cure(
        q->arena, &q->inventory->program.model, (text_list){0}, none, options);
    return gv_edited(q->arena, options, cured.edits);
}

cure_list gv_without_cure(struct arena *arena, cure_list cures, const struct rule *rule)
{
    cure_list rest = {0};
    EACH (const struct cure, cure, cures)
        if (cure->rule != rule) APPEND(arena, rest, *cure);
    return rest;
}
