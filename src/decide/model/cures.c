#include "decide/model/cures.h"

#include "decide/evidence/remedies.h"

static bool suits_model(const struct rule *rule, const struct model *model)
{
    EACH (const char *, trait, rule->match.models)
        if (gv_list_has(model->traits, *trait)) return true;
    return !rule->match.models.count;
}

cure_list gv_cures_for(const struct testbed *bed, const struct stand *stand, route_list routes,
                       struct outcome failure)
{
    const struct inquiry *q = bed->q;
    cure_list switches = {0}, options = {0};
    EACH (const struct rule, rule, q->rules) {
        struct cure cure = {.rule = rule};
        EACH_ROUTE (route, routes)
            cure.edits = gv_edited(q->arena, cure.edits, gv_remedy_of(q, rule, route, failure));
        if (!cure.edits.count || !suits_model(rule, bed->model)) continue;
        struct cured_command cured = gv_under_cures(bed, stand, (cure_list){&cure, 1, 1});
        cure.is_switch = !gv_is_an_option(q, cure.edits);
        cure.overrides = cured.overridden.count > 0;
        if (cure.is_switch ? failure.status != STATUS_BUSY
                           : (q->intent.is_steerable || q->bundling) && !cured.changes_nothing)
            APPEND(q->arena, *(cure.is_switch ? &switches : &options), cure);
    }
    switches = gv_in_this_build(q, routes, switches);
    EACH (const struct cure, cure, options) APPEND(q->arena, switches, *cure);
    return switches;
}

struct cured_command gv_under_cures(const struct testbed *bed, const struct stand *stand,
                                    cure_list cures)
{
    struct arena *arena = bed->q->arena;
    struct cured_command all = {stand->plan.command, stand->plan.setup.edits,
                                .changes_nothing = true};
    EACH (const struct cure, cure, cures) {
        struct cured_command one =
            bed->serving->cure(arena, bed->model, all.command, all.edits, cure->edits);
        all.command = one.command;
        all.edits = one.edits;
        all.changes_nothing &= one.changes_nothing;
        EACH (const char *, option, one.overridden) gv_add_once(arena, &all.overridden, *option);
    }
    return all;
}

struct search {
    const struct testbed *bed;
    const struct stand *stand;
    size_t budget;
    struct treatment treatment;
};

/* Gives the outcome, which is untested once nothing more may be tried. */
static struct outcome try_cures(struct search *search, cure_list cures)
{
    const struct inquiry *q = search->bed->q;
    struct treatment *treatment = &search->treatment;
    if (gv_waiting(q) || !cures.count || treatment->steps.count >= search->budget)
        return (struct outcome){0};
    struct cured_command cured = gv_under_cures(search->bed, search->stand, cures);
    struct step step = {
        search->stand, NULL, cures,
        gv_judge_model(search->bed, search->stand, cured.command, cured.edits, NULL)};
    APPEND(q->arena, treatment->steps, step);
    if (step.judgement.kind == FOUND_CORRECT) {
        treatment->is_cured = true;
        treatment->cured = step;
    }
    return step.judgement.kind == FOUND_NOTHING ? (struct outcome){0} : step.judgement.outcome;
}

/* Takes away whatever the cure can do without, the costliest first. */
static void pare_down(struct search *search)
{
    const cure_list all = search->treatment.cured.cures;
    for (size_t i = all.count; i--;)
        try_cures(search, gv_without_cure(search->bed->q->arena, search->treatment.cured.cures,
                                          all.at[i].rule));
}

/* The switches go together, as they cost least and may work only in company. */
static bool try_each(struct search *search, cure_list cures)
{
    size_t switches = 0;
    while (switches < cures.count && cures.at[switches].is_switch) switches++;
    if (switches == cures.count) return false;
    if (try_cures(search, (cure_list){cures.at, switches, switches}).status == STATUS_OK)
        return true;
    for (size_t i = switches; i < cures.count && cures.count > 1; i++)
        if (try_cures(search, (cure_list){cures.at + i, 1, 1}).status == STATUS_OK) return true;
    return false;
}

struct treatment gv_treat(const struct testbed *bed, const struct stand *stand, cure_list cures,
                          struct outcome failure, size_t budget)
{
    struct search search = {.bed = bed, .stand = stand, .budget = budget};
    /* Most faults have no cure, and one run with all of them shows that. */
    struct outcome with_all = try_cures(&search, cures);
    if (with_all.status != failure.status) try_each(&search, cures);
    if (search.treatment.is_cured) pare_down(&search);
    return search.treatment;
}
