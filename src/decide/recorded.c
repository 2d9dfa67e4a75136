#include "decide/recorded.h"

#include "decide/masks.h"
#include "model/checks.h"
#include "program/family.h"

struct search {
    struct arena *arena;
    const struct survey *survey;
    rule_list rules;
    const struct order *order;
};

/* A backend without a library of its own may rest on any loader, as SYCL does on OpenCL's. */
static bool server_reads(const struct inventory *inventory, const char *list)
{
    EACH (const struct driver, backend, inventory->drivers) {
        const struct api *api = gv_api(backend->api);
        if (gv_is_backend(backend) && !gv_is_host_api(backend->api) &&
            (!api->entry_stems || gv_hides_from(api, list)))
            return true;
    }
    return !inventory->program.ggml_base;
}

/* A mask of one API says nothing about a trial of another. */
static bool hides_something(const struct search *search, const char *name)
{
    if (search->order->action == ACTION_MODEL) /* whose other variables are its options */
        return !gv_offers_drivers(name) || server_reads(&search->survey->inventory, name);
    bool loads_anything = gv_starts_program(search->order);
    EACH (const struct driver, driver, search->survey->inventory.drivers)
        if ((loads_anything || gv_list_has(search->order->drivers, driver->id)) &&
            gv_hides_from(gv_api(driver->api), name))
            return true;
    return loads_anything && gv_option_in_variable(name);
}

/* A cure is a remedy, a layer's switch, a driver's being kept from a backend that may load it, or
 * going without something that the user set. */
static bool is_cure(const struct search *search, const struct variable *edit)
{
    if (search->order->action == ACTION_MODEL) return false; /* its cures are options */
    if (!edit->value || gv_matches(edit->name, "*PATH") || gv_same(edit->name, LAYERS_OFF) ||
        gv_offers_drivers(edit->name))
        return true;
    EACH (const struct layer, layer, search->survey->inventory.layers)
        if (gv_same(layer->off_variable, edit->name)) return true;
    EACH (const struct rule, rule, search->rules)
        EACH (const struct variable, remedy, rule->remedy)
            if (gv_matches(edit->name, gv_remedy_name(search->arena, remedy->name, "*")))
                return true;
    return false;
}

/* Counts the edits that `others` lacks. False if one of them matters. */
static bool count_extra(const struct search *search, variable_list edits, variable_list others,
                        bool cures_matter, size_t *count)
{
    EACH (const struct variable, edit, edits) {
        const struct variable *other = gv_variable(others, edit->name);
        if (other && gv_same(other->value, edit->value)) continue;
        if (hides_something(search, edit->name) || (cures_matter && is_cure(search, edit)))
            return false;
        ++*count;
    }
    return true;
}

/* How unlike the order a trial is; SIZE_MAX if it shows something else. */
static size_t distance(const struct search *search, const struct trial *trial)
{
    const struct setup *wanted = &search->order->setup, *done = &trial->order.setup;
    if (!gv_same_subject(&trial->order, search->order) ||
        !gv_same_texts(wanted->withheld, done->withheld) ||
        wanted->opencl_filter != done->opencl_filter)
        return SIZE_MAX;
    /* What fails with a cure would fail without. What passes with one may not. */
    bool failed = gv_trial_failed(trial);
    size_t edits = 0;
    if (!count_extra(search, wanted->edits, done->edits, true, &edits) ||
        !count_extra(search, done->edits, wanted->edits, !failed, &edits))
        return SIZE_MAX;
    /* A failure counts whichever checks found it. */
    return 3 * edits + (failed                                                      ? 0
                        : gv_has_checks(trial->order.checks, search->order->checks) ? 1
                                                                                    : 2);
}

const struct trial *gv_recorded_trial(struct arena *arena, const struct survey *survey,
                                      rule_list rules, const struct order *order)
{
    const struct search search = {arena, survey, rules, order};
    const struct trial *nearest = NULL;
    size_t least = SIZE_MAX;
    EACH (const struct trial, trial, survey->trials) {
        size_t its = distance(&search, trial);
        if (its < least) nearest = trial, least = its;
    }
    return nearest;
}
