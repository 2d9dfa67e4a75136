#include "decide/deaths/ladder.h"

#include "decide/deaths/deaths.h"
#include "decide/evidence/cure.h"
#include "decide/evidence/remedies.h"
#include "program/serving.h"

#define FORGET_ADVICE "a new driver or build ends that, as does `gpuvet forget`"

/* The name tells a new card in the old slot. A LUID lasts only until the next boot. */
static bool is_route(const struct used_route *used, const struct route *route)
{
    return (gv_same(used->id, route->device->facts.id) || gv_starts(used->id, "luid-")) &&
           gv_same(used->api, route->seen.api) && gv_same(used->name, route->seen.name) &&
           gv_same(used->library, gv_base_name(gv_lister(route)->driver->library));
}

static bool has_died(const struct toll *toll, const struct route *route)
{
    EACH (const struct used_route, used, toll->routes)
        if (is_route(used, route)) return true;
    return false;
}

static const struct device *device_of(const struct evidence *e, const struct toll *toll)
{
    EACH (const struct route, route, e->routes)
        if (has_died(toll, route)) return route->device;
    /* --api may hide the routes that it died on. */
    EACH (const struct device, device, e->devices) {
        bool has_api = false;
        EACH_ROUTE (route, device->routes) has_api |= gv_same(route->seen.api, toll->last.api);
        if (!has_api && gv_same(device->facts.id, toll->last.id)) return device;
    }
    return NULL;
}

/* ---- Giving routes up ---- */

/* Only a program whose engine is known is sure to take the other. */
static bool has_other_route(const struct toll *toll, const struct device *device)
{
    EACH_ROUTE (route, device->routes)
        if (route->backend && !has_died(toll, route) && gv_can_choose(route) &&
            route->verdict.outcome.status == STATUS_OK)
            return true;
    return false;
}

/* Can follow the device's name; NULL if the route stays. */
static const char *why_given_up(const struct inquiry *q, const struct toll *toll,
                                const struct route *route)
{
    const char *words = gv_toll_words(q->arena, toll);
    if (toll->rung == RUNG_LEFT_OUT)
        return gv_format(q->arena, "is left out to see which is to blame: %s", words);
    bool is_passed_over = toll->rung == RUNG_ALL_CURES && has_died(toll, route) &&
                          has_other_route(toll, route->device);
    return toll->rung == RUNG_SET_ASIDE || is_passed_over
               ? gv_format(q->arena, "is set aside: %s", words)
               : NULL;
}

static void give_up(const struct inquiry *q, const struct evidence *e, const struct toll *toll,
                    struct revision *revision)
{
    const struct device *device = device_of(e, toll);
    bool is_full = toll->lesson->death->is_full;
    /* With no CPU to go to, it is better to wait for room. */
    if (!device || (is_full && (toll->rung != RUNG_SET_ASIDE || q->request->require_gpu))) return;
    EACH_ROUTE (route, device->routes) {
        const char *why = gv_can_choose(route) ? why_given_up(q, toll, route) : NULL;
        if (!why) continue;
        struct route lost = *route;
        lost.verdict.trial = NULL;
        lost.verdict.advice = FORGET_ADVICE;
        lost.verdict.outcome =
            is_full ? (struct outcome){STATUS_BUSY, .detail = gv_toll_words(q->arena, toll)}
                    : (struct outcome){STATUS_CRASHED, STAGE_COMPUTE, CHECK_LAUNCH, why};
        APPEND(q->arena, revision->routes, lost);
    }
}

const struct evidence *gv_with_deaths(const struct inquiry *q, const struct evidence *e)
{
    struct revision revision = {0};
    const toll_list full = gv_tolls(q->arena, q->survey, true),
                    faults = gv_tolls(q->arena, q->survey, false);
    EACH (const struct toll, toll, full) give_up(q, e, toll, &revision);
    EACH (const struct toll, toll, faults) give_up(q, e, toll, &revision);
    return gv_revised(q->arena, e, revision);
}

/* ---- Cures ---- */

static bool is_through_ggml(const struct inquiry *q, const struct route *route)
{
    return route->backend ? route->backend->driver->form != FORM_FRAMEWORK : q->is_static;
}

/* The model check's cures that bear on this route: all switches that the build has, and the options
 * that a sign points to or that are meant for any death. */
static cure_list cures_for(const struct inquiry *q, const struct toll *toll,
                           const struct route *route)
{
    bool is_full = toll->lesson->death->is_full;
    const struct outcome failure = {.check = is_full ? CHECK_MODEL_MEMORY : CHECK_MODEL},
                         any_death = {.check = is_full ? CHECK_MODEL_MEMORY : CHECK_LAUNCH};
    cure_list cures = {0};
    EACH (const struct rule, rule, q->rules) {
        struct cure cure = {rule, gv_remedy_of(q, rule, route, failure), .is_switch = false};
        bool is_meant = gv_list_has(rule->match.checks, any_death.check);
        if (is_meant) cure.edits = gv_remedy_of(q, rule, route, any_death);
        if (!cure.edits.count || !rule->match.checks.count) continue;
        cure.is_switch = !rule->called && !gv_is_an_option(q, cure.edits);
        if (gv_is_backend_switch(&cure) && !is_through_ggml(q, route)) continue;
        if (is_meant || (!is_full && (cure.is_switch || gv_list_has(toll->cures, rule->name))))
            APPEND(q->arena, cures, cure);
    }
    return gv_in_this_build(q, (route_list){&route, 1, 1}, cures);
}

/* Whether more of the user's options than its own need the variable to stay as it is. */
static bool is_needed(const struct model *model, variable_list edits, size_t overridden)
{
    size_t conflicts = 0;
    EACH (const struct variable, held, model->held) {
        const struct variable *edit = gv_variable(edits, held->name);
        conflicts += edit && !gv_same(edit->value, held->value);
    }
    return conflicts > overridden;
}

/* Gives the cure in words, or NULL if it cannot be applied. */
static const char *apply(const struct inquiry *q, const struct cure *cure, bool may_override,
                         struct plan *plan)
{
    struct arena *arena = q->arena;
    const struct model *model = &q->inventory->program.model;
    const char *called = gv_text_or(cure->rule->called, cure->rule->name);
    if (cure->is_switch) {
        plan->setup.edits = gv_edited(arena, plan->setup.edits, cure->edits);
        return gv_describe_edits(q, cure->edits);
    }
    if (!gv_is_an_option(q, cure->edits)) return NULL;
    if (!q->has_model || !q->intent.is_steerable) {
        EACH (const struct variable, edit, cure->edits) {
            const char *theirs = gv_inherited(q, edit->name);
            if (theirs && !may_override) return NULL;
            if (theirs) called = gv_format(arena, "%s in place of your %s", called, edit->name);
        }
        variable_list edits = gv_as_obeyed(q, cure->edits);
        plan->setup.edits = gv_edited(arena, plan->setup.edits, edits);
        return edits.count ? called : NULL;
    }
    struct cured_command cured = q->intent.family->serving->cure(arena, model, plan->command,
                                                                 plan->setup.edits, cure->edits);
    if (cured.changes_nothing || (cured.overridden.count && !may_override) ||
        is_needed(model, cure->edits, cured.overridden.count))
        return NULL;
    plan->command = cured.command;
    plan->setup.edits = cured.edits;
    if (!cured.overridden.count) return called;
    return gv_format(arena, "%s in place of your %s", called,
                     gv_join(arena, cured.overridden, " and "));
}

/* The first rung takes the cures that the signs point to; failing those the switches, and failing
 * those the options. Gives them in words. */
static text_list treat(const struct inquiry *q, const struct toll *toll, const struct route *route,
                       struct plan *plan)
{
    const cure_list cures = cures_for(q, toll, route);
    bool takes_all = toll->rung != RUNG_LIKELY_CURE;
    text_list words = {0};
    for (int turn = 0; turn < 3 && (takes_all || !words.count); turn++) {
        EACH (const struct cure, cure, cures) {
            int its_turn = gv_list_has(toll->cures, cure->rule->name) ? 0 : cure->is_switch ? 1 : 2;
            if (its_turn == turn) gv_add_once(q->arena, &words, apply(q, cure, takes_all, plan));
        }
    }
    return words;
}

/* ---- The plan ---- */

static const struct route *route_at_work(const struct plan *plan, const struct device *device)
{
    EACH (const struct plan_device, facts, plan->devices) {
        if (!device || !facts->selected || !gv_same(facts->id, device->facts.id)) continue;
        for (size_t i = 0; i < facts->routes.count && i < device->routes.count; i++)
            if (facts->routes.at[i].selected) return device->routes.at[i];
    }
    return NULL;
}

/* Before the line that says what is used. */
static void tell(struct arena *arena, struct plan *plan, const char *line)
{
    notice_list *notices = &plan->notices;
    gv_warn(arena, notices, "%s", line);
    for (size_t i = notices->count; i-- > 1 && notices->at[i - 1].topic == TOPIC_CHOICE;) {
        const struct notice choice = notices->at[i - 1];
        notices->at[i - 1] = notices->at[i];
        notices->at[i] = choice;
    }
}

static struct plan_death account_for(const struct inquiry *q, const struct evidence *e,
                                     const struct toll *toll, struct plan *plan)
{
    struct arena *arena = q->arena;
    const struct death *death = toll->lesson->death;
    const struct route *route = route_at_work(plan, device_of(e, toll));
    bool is_treated = route && has_died(toll, route) && gv_is_for_a_program(q);
    text_list cures = is_treated ? treat(q, toll, route, plan) : (text_list){0};
    struct plan_death entry = {.device = toll->last,
                               .program = death->program,
                               .count = (uint32_t)toll->count,
                               .time = toll->lesson->time / 1000,
                               .how = death->how,
                               .evidence = death->evidence,
                               .summary = gv_toll_words(arena, toll),
                               .set_aside = toll->rung >= RUNG_LEFT_OUT,
                               .cures = cures};
    /* A route that is given up has a line of its own. */
    bool is_told = !route || (!cures.count && (death->is_full || toll->rung > RUNG_LIKELY_CURE) &&
                              (!has_died(toll, route) || !gv_can_choose(route) || death->is_full));
    if (is_told) return entry;
    const char *line =
        gv_format(arena, "%s (%s): %s", toll->last.name, toll->last.api, entry.summary);
    if (cures.count) line = gv_format(arena, "%s, so trying %s", line, gv_join(arena, cures, ", "));
    if (!death->is_full && !entry.set_aside)
        line = gv_format(arena, "%s; a third death sets it aside; `gpuvet forget` clears the count",
                         line);
    tell(arena, plan, line);
    return entry;
}

struct plan gv_plan_after_deaths(const struct inquiry *q, const struct evidence *e,
                                 struct plan plan)
{
    const toll_list faults = gv_tolls(q->arena, q->survey, false),
                    full = gv_tolls(q->arena, q->survey, true);
    EACH (const struct toll, toll, faults) {
        const struct plan_death entry = account_for(q, e, toll, &plan);
        APPEND(q->arena, plan.deaths, entry);
    }
    /* A card that was full once may well have room now. */
    EACH (const struct toll, toll, full)
        if (toll->rung != RUNG_LIKELY_CURE) account_for(q, e, toll, &plan);
    return plan;
}
