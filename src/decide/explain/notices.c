#include "decide/explain/notices.h"

#include "decide/explain/answer.h"
#include "decide/explain/bundle.h"
#include "decide/explain/packages.h"
#include "decide/explain/use.h"
#include "decide/explain/wording.h"

static const char *with_next_step(struct arena *arena, const char *text, const char *next_step)
{
    return next_step ? gv_format(arena, "%s; %s", text, next_step) : text;
}

#define KEPT "; this verdict was kept from an earlier run"
#define TRY_AGAIN ", so add --fresh to try again"

/* A failure from the cache may have passed since. */
static const char *with_age(struct arena *arena, const char *text, const struct verdict *verdict)
{
    bool is_kept = false; /* A rule's denial is in no note. */
    EACH (const struct note, note, verdict->notes)
        is_kept |=
            note->trial == verdict->trial && note->trial->cached && gv_failed(note->outcome.status);
    if (!is_kept || !gv_failed(verdict->outcome.status)) return text;
    return gv_format(arena, "%s" KEPT "%s", text,
                     gv_contains_any_case(text, "--fresh") ? "" : TRY_AGAIN);
}

static bool has_routes(const struct evidence *e, const struct standing *standing)
{
    EACH (const struct route, route, e->routes)
        if (gv_goes_through(route, standing)) return true;
    return false;
}

/* Distributions install drivers for hardware that is not there, and those may well say no. */
static bool concerns_user(const struct account *a, const struct standing *standing)
{
    enum status status = standing->verdict.outcome.status;
    if (standing->clashes || gv_is_deadly(a->e, standing)) return true;
    if (!standing->verdict.trial || standing->outscored || standing->driver->form == FORM_ADAPTERS)
        return false;
    if (a->e->knows_ggml && !gv_gets_loaded(a->q, a->e, standing)) return false;
    return gv_failed(status) || status == STATUS_BUSY;
}

static void tell_of_driver(const struct account *a, const struct standing *standing,
                           notice_list *notices)
{
    const struct driver *driver = standing->driver;
    const struct trial *trial = standing->verdict.trial;
    const char *name = gv_format(a->arena, "%s (%s %s)", gv_base_name(driver->library), driver->api,
                                 gv_is_backend(driver) ? "backend" : "driver");
    const char *summary = with_next_step(a->arena, gv_driver_summary(a->q, standing),
                                         gv_driver_next_step(a->q, standing));
    bool still_there = !a->view->hidden_drivers[standing->number] &&
                       (standing->clashes || gv_is_deadly(a->e, standing));
    if (concerns_user(a, standing))
        gv_notify(a->arena, notices, still_there ? TOPIC_OTHER : TOPIC_SKIPPED, LEVEL_WARNING,
                  still_there ? "%s %s" : "skipping %s: %s", name,
                  with_age(a->arena, summary, &standing->verdict));
    else if (standing->verdict.outcome.status != STATUS_OK)
        gv_detail(a->arena, notices, "%s %s", name, summary);
    if (trial && trial->teardown && has_routes(a->e, standing))
        gv_warn(a->arena, notices,
                "%s works, but then failed while shutting down (%s); it stays in use, so the "
                "program may do the same at its exit; a newer driver may mend that",
                name, trial->teardown);
}

/* One line for them all, since they tend to share a cause. */
static void tell_of_untested(const struct account *a, notice_list *notices)
{
    text_list names = {0};
    const char *cause = NULL;
    EACH (const struct standing, standing, a->e->standings) {
        struct outcome outcome = standing->verdict.outcome;
        if (!gv_is_examined(standing) || outcome.status != STATUS_UNTESTED || standing->outscored ||
            standing->driver->form == FORM_ADAPTERS || gv_is_host_api(standing->driver->api))
            continue;
        APPEND(a->arena, names, gv_base_name(standing->driver->library));
        cause = gv_text_or(cause, outcome.detail);
    }
    EACH (const struct route, route, a->e->routes) {
        if (!gv_is_selected(a->selection, route) || (a->q->is_static && !route->native) ||
            route->verdict.outcome.status != STATUS_UNTESTED ||
            (route->backend && route->backend->verdict.outcome.status == STATUS_UNTESTED))
            continue;
        APPEND(a->arena, names, gv_title(a, route, NULL));
        cause = gv_text_or(cause, route->verdict.outcome.detail);
    }
    if (names.count)
        gv_warn(a->arena, notices,
                "could not test %s (%s); left untested and usable; see --verbose",
                gv_join(a->arena, names, ", "), gv_text_or(cause, "there is no trial of it"));
}

static bool driver_has_said_it(const struct account *a, const struct route *route)
{
    const struct standing *both[] = {route->native, route->backend};
    for (size_t i = 0; i < COUNT(both); i++)
        if (both[i] && both[i]->verdict.trial == route->verdict.trial && concerns_user(a, both[i]))
            return true;
    return false;
}

/* The user may have read the name from a list that was made under a plan. */
static const char *why_used_anyway(const struct account *a, const struct route *route)
{
    bool mentioned = a->wishes->routes[route->number].mentioned;
    if (mentioned && route->user_label)
        return gv_format(a->arena, "as you asked (without gpuvet it is %s)", route->user_label);
    return a->wishes->devices[route->device->number].named || mentioned ? "as you asked"
                                                                        : "for want of another";
}

static void tell_of_route(const struct account *a, const struct pick *pick,
                          const struct route *route, notice_list *notices)
{
    const struct inquiry *q = a->q;
    const struct route_wish *wish = &a->wishes->routes[route->number];
    const struct route_view *its = &a->view->routes[route->number];
    const char *exclusion = a->wishes->devices[route->device->number].exclusion;
    const char *name = gv_title(a, route, route->seen.architecture);
    enum status status = route->verdict.outcome.status;
    bool is_bad = gv_failed(status) || status == STATUS_BUSY;
    if (is_bad && (route == pick->route || wish->mentioned))
        gv_warn(a->arena, notices, "using %s %s, although it %s", name, why_used_anyway(a, route),
                with_age(a->arena,
                         with_next_step(a->arena, gv_route_summary(q, route),
                                        route->clashes ? NULL : gv_route_next_step(q, route)),
                         &route->verdict));
    else if (is_bad && !exclusion && !driver_has_said_it(a, route))
        gv_notify(a->arena, notices, TOPIC_SKIPPED, LEVEL_WARNING,
                  gv_stays_in_reach(a, route) ? "%s %s" : "skipping %s: %s", name,
                  with_age(a->arena,
                           with_next_step(a->arena, gv_route_summary(q, route),
                                          gv_route_next_step(q, route)),
                           &route->verdict));
    else if (route->remedy.count && its->hidden && !pick->route)
        gv_notify(a->arena, notices, TOPIC_SKIPPED, LEVEL_WARNING,
                  "skipping %s: %s; it passes with %s, so name it with --device to use it that way",
                  name, gv_summary(q, &route->cured), gv_describe_edits(q, route->remedy));
    else if (wish->named && exclusion)
        gv_warn(a->arena, notices,
                "using %s, which is %s, since the program's own list of devices names it; take it "
                "off that list to leave it out",
                name, exclusion);
    else if (route != pick->route)
        gv_detail(a->arena, notices, "not using %s: %s", name,
                  pick->route ? "another route leads to it" : pick->reason);
    if (route->remedy.count && its->hiding == KEEP && !(route->called && route == pick->route))
        gv_warn(a->arena, notices,
                "%s %s; it passes with %s, so that is applied; an update may mend it", name,
                gv_summary(q, &route->cured), gv_describe_edits(q, route->remedy));
}

static void tell_of_device(const struct account *a, const struct pick *pick,
                           const struct plan_device *facts, notice_list *notices)
{
    const struct device *device = pick->device;
    EACH_ROUTE (route, device->routes) tell_of_route(a, pick, route, notices);
    if (a->wishes->devices[device->number].named && !pick->route)
        gv_warn(a->arena, notices,
                "cannot use %s although --device names it: %s; see `gpuvet explain`", facts->name,
                facts->reason);
    else if (!device->routes.count && !facts->excluded)
        gv_notify(a->arena, notices, TOPIC_SKIPPED,
                  a->selection->picks.at->route && !device->adapter->denied_nodes.count
                      ? LEVEL_DETAIL
                      : LEVEL_WARNING,
                  "skipping %s: %s", facts->name,
                  with_next_step(a->arena, facts->reason, facts->next_step));
}

static void tell_of_layers(const struct account *a, notice_list *notices)
{
    EACH (const struct layer, layer, a->e->layers.off) {
        const char *summary = gv_summary(a->q, &a->e->layers.verdict);
        if (gv_is_layer_switch(layer))
            gv_notify(a->arena, notices, TOPIC_LAYER, LEVEL_WARNING,
                      "unsetting %s: with the Vulkan layers that it switches on a driver %s; "
                      "update them, or unset it yourself",
                      layer->name, summary);
        else
            gv_notify(a->arena, notices, TOPIC_LAYER, LEVEL_WARNING,
                      "turning off the Vulkan layer %s: with it a driver %s; update or remove what "
                      "installed %s",
                      layer->name, summary, gv_text_or(layer->manifest, "it"));
    }
}

static void tell_of_variables(const struct account *a, notice_list *notices)
{
    const struct bad_variables *bad = &a->e->variables;
    if (bad->settings)
        gv_notify(a->arena, notices, TOPIC_LAYER, LEVEL_WARNING,
                  "under your %s, %s %s; it passes with %s, so that is applied; change your "
                  "setting likewise",
                  bad->settings, bad->victim, gv_summary(a->q, &bad->verdict),
                  gv_describe_edits(a->q, bad->amends));
}

static void tell_of_request(const struct inquiry *q, notice_list *notices)
{
    EACH (const char *, api, q->request->apis) {
        bool found = gv_api(*api)->name && !gv_is_host_api(*api);
        EACH (const struct driver, driver, q->inventory->drivers)
            found |= gv_same(driver->api, *api);
        if (!found)
            gv_notify(
                q->arena, notices, TOPIC_REQUEST, LEVEL_WARNING,
                "--api names \"%s\", which is neither an API nor one of the program's backends, "
                "so it allows nothing; `gpuvet scan` lists what there is",
                *api);
    }
}

static void tell_of_gaps(const struct account *a, const struct plan *plan, notice_list *notices)
{
    EACH (const char *, what, plan->unhidden)
        gv_warn(a->arena, notices, "cannot hide %s; the program may still use it", *what);
    if (a->rehearsal->result == REHEARSAL_FAILED)
        gv_warn(a->arena, notices,
                "the rehearsal %s, whatever was hidden; going on without it, so the program may "
                "fail too; see --verbose",
                gv_summary(a->q, &(struct verdict){.outcome = a->rehearsal->failure,
                                                   .trial = a->rehearsal->trial}));
    if (a->q->inventory->elevated && gv_backend_for(a->e, "vulkan"))
        gv_detail(a->arena, notices,
                  "this process is elevated, so Vulkan drivers are not probed apart");
}

/* A driver that was not ready lists nothing, and has no line of its own. */
static bool is_absence_kept(const struct evidence *e)
{
    EACH (const struct standing, standing, e->standings)
        if (standing->verdict.outcome.status == STATUS_NO_DEVICES && standing->verdict.trial &&
            standing->verdict.trial->cached && standing->driver->form != FORM_ADAPTERS &&
            !gv_is_host_api(standing->driver->api))
            return true;
    return false;
}

/* A failure has a line of its own, with its evidence and its next step. */
static bool has_own_line(const struct obstacle *obstacle)
{
    return obstacle->cause == CAUSE_FAILED || obstacle->cause == CAUSE_BUSY ||
           obstacle->cause == CAUSE_DRIVER_FAILED;
}

static bool is_answered_for(const struct account *a, const struct obstacle *said,
                            const struct standing *standing)
{
    bool shares_cause = gv_same(standing->driver->api, said->api) && !standing->api->loader &&
                        said->cause != CAUSE_NO_BACKEND && said->cause != CAUSE_ASKED;
    return (standing == said->driver || shares_cause) && !gv_is_deadly(a->e, standing);
}

static bool is_told(const notice_list *notices, const char *words)
{
    EACH (const struct notice, notice, *notices)
        if (words && notice->level == LEVEL_WARNING && gv_contains_any_case(notice->text, words))
            return true;
    return false;
}

static const char *answer_words(const struct account *a, struct why_not why_not,
                                const struct obstacle *obstacle, const notice_list *notices)
{
    if (has_own_line(obstacle) && is_told(notices, why_not.next_step))
        why_not.next_step = why_not.command = NULL;
    bool may_pass = obstacle->cause == CAUSE_NO_GPU ||
                    (obstacle->cause >= CAUSE_NOT_LISTED && obstacle->cause <= CAUSE_DRIVER_LIST);
    if (may_pass && is_absence_kept(a->e))
        why_not.reason = gv_format(a->arena, "%s" KEPT TRY_AGAIN, why_not.reason);
    return gv_why_not_words(a->arena, &why_not);
}

static void tell_of_choice(const struct account *a, const struct plan *plan,
                           const struct obstacle *obstacle, notice_list *notices)
{
    const struct inquiry *q = a->q;
    const struct why_not *why_not = plan->why_not;
    bool any_used = gv_count_used(a->selection) > 0;
    if (plan->refusal || (!why_not && !any_used)) return;
    if (!why_not ||
        (any_used && (!why_not->on_cpu || (!why_not->name && !obstacle->stops_program)))) {
        if (why_not && why_not->name && !has_own_line(obstacle) && obstacle->cause != CAUSE_ASKED)
            gv_notify(a->arena, notices, TOPIC_SKIPPED, LEVEL_WARNING, "skipping %s: %s",
                      why_not->name, answer_words(a, *why_not, obstacle, notices));
        gv_tell_of_use(a, notices);
        return;
    }
    bool cpu_was_asked_for = q->request->compute == COMPUTE_CPU ||
                             gv_same_any_case(q->intent.devices, "none") ||
                             (!any_used && gv_count_used(&a->proposal->selection));
    bool names_devices = q->intent.devices != NULL;
    for (size_t i = 0; i < a->e->routes.count; i++) names_devices |= a->wishes->routes[i].mentioned;
    const char *rest = a->workload->has_remote ? "only the CPU and remote devices" : "the CPU";
    if (obstacle->stops_program)
        gv_notify(a->arena, notices, TOPIC_CHOICE, LEVEL_WARNING, "%s",
                  gv_why_not_words(a->arena, why_not));
    else if (!why_not->on_cpu && obstacle->cause != CAUSE_UNTESTED)
        gv_notify(a->arena, notices, TOPIC_CHOICE, LEVEL_WARNING,
                  "no GPU is chosen, but the program may take %s all the same: %s; keep it on the "
                  "CPU with an option of its own",
                  gv_text_or(why_not->name, "one"), answer_words(a, *why_not, obstacle, notices));
    else if (a->workload->kept_to_cpu && obstacle->cause == CAUSE_ASKED)
        gv_notify(a->arena, notices, TOPIC_CHOICE, LEVEL_INFO, "using %s, as you asked with %s%s",
                  rest, a->workload->kept_to_cpu,
                  a->workload->caveat ? "; a GPU gets large batches at most" : "");
    else if (cpu_was_asked_for)
        gv_notify(a->arena, notices, TOPIC_CHOICE, LEVEL_INFO, "using %s, as you asked", rest);
    else if (why_not->on_cpu)
        /* A program that is told of a device which it lacks may refuse to start. */
        gv_notify(a->arena, notices, TOPIC_CHOICE, LEVEL_WARNING, "%s%s%s: %s",
                  names_devices ? "cannot use " : gv_format(a->arena, "using %s", rest),
                  why_not->name && !names_devices ? ", not " : "",
                  gv_text_or(why_not->name, names_devices ? "a GPU" : ""),
                  answer_words(a, *why_not, obstacle, notices));
}

static void tell_of_listing(const struct account *a, notice_list *notices)
{
    bool shows_any = false;
    EACH (const struct route, route, a->e->routes)
        shows_any |= route->reachable && !a->view->routes[route->number].hidden;
    if (shows_any && gv_intended(&a->q->intent, MEANS_LISTING))
        gv_notify(a->arena, notices, TOPIC_CHOICE, LEVEL_INFO,
                  "the devices in this list were not checked, and some may not work; `gpuvet scan "
                  "--for %s` checks them",
                  a->q->intent.command.at[0]);
}

notice_list gv_notices(const struct account *a, const struct plan *plan,
                       const struct obstacle *obstacle)
{
    /* What the answer says is not said twice. */
    const struct obstacle said = has_own_line(obstacle) ? (struct obstacle){0} : *obstacle;
    notice_list notices = {0};
    tell_of_request(a->q, &notices);
    gv_tell_of_bundle(a, &notices);
    gv_tell_of_packages(a, plan->why_not != NULL, &notices);
    tell_of_layers(a, &notices);
    tell_of_variables(a, &notices);
    EACH (const struct standing, standing, a->e->standings)
        if (!is_answered_for(a, &said, standing)) tell_of_driver(a, standing, &notices);
    for (size_t i = 0; i < plan->devices.count; i++)
        if (a->selection->picks.at[i].route || a->selection->picks.at[i].device != said.device ||
            said.cause == CAUSE_ASKED || a->wishes->devices[said.device->number].named)
            tell_of_device(a, &a->selection->picks.at[i], &plan->devices.at[i], &notices);
    if (!a->q->intent.computes_nothing && !said.stops_program) tell_of_untested(a, &notices);
    tell_of_gaps(a, plan, &notices);
    if (plan->setup.edits.count)
        gv_detail(a->arena, &notices, "setting %s", gv_describe_edits(a->q, plan->setup.edits));
    EACH (const char *, library, plan->setup.withheld)
        gv_detail(a->arena, &notices, "starting from a mirror of the program's folder without %s",
                  gv_base_name(*library));
    if (a->q->intent.only_prints)
        tell_of_listing(a, &notices);
    else
        tell_of_choice(a, plan, obstacle, &notices);
    return notices;
}
