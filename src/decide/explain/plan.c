#include "decide/explain/plan.h"

#include "decide/deaths/ladder.h"
#include "decide/explain/absence.h"
#include "decide/explain/answer.h"
#include "decide/explain/notices.h"
#include "decide/explain/places.h"
#include "decide/explain/wording.h"

static attempt_list attempts_of(const struct inquiry *q, struct verdict verdict)
{
    attempt_list attempts = {0};
    EACH (const struct note, note, verdict.notes) {
        enum status status = note->outcome.status;
        bool has_last_words = gv_failed(status) || status == STATUS_BUSY, is_new = true;
        struct attempt attempt = {.what = gv_describe_order(q, &note->trial->order),
                                  .outcome = note->outcome,
                                  .output =
                                      has_last_words ? gv_text_or(note->trial->output, NULL) : NULL,
                                  .cached = note->trial->cached};
        EACH (const struct attempt, earlier, attempts)
            is_new &= !gv_same(earlier->what, attempt.what) || earlier->outcome.status != status;
        if (is_new) APPEND(q->arena, attempts, attempt);
    }
    return attempts;
}

static const char *route_reason(const struct account *a, const struct route *route)
{
    const struct route *chosen = gv_chosen(a->selection, route->device);
    struct outcome outcome = route->verdict.outcome;
    if (route == chosen && a->wishes->routes[route->number].named) return "named by the user";
    if (route == chosen && route->device->routes.count == 1) return "the only route";
    if (route == chosen && a->wishes->fastest) return "the fastest route in `gpuvet bench`";
    if (route == chosen)
        return gv_can_choose(route) ? "the best route that works"
                                    : "no route works, and this is the best";
    if (!route->reachable) return gv_text_or(outcome.detail, "the program cannot use it");
    if (outcome.status == STATUS_MASKED) return "hidden by the user's mask";
    if (outcome.status == STATUS_UNSUPPORTED)
        return gv_text_or(outcome.detail, "it cannot be used");
    if (!gv_can_choose(route)) return "it failed";
    if (!chosen) return "the device is not used";
    if (outcome.status == STATUS_BUSY) return "it is busy";
    if (a->wishes->fastest) return "another route was chosen by `gpuvet bench`";
    if (route->seen.translated && !chosen->seen.translated) return "it is a translation layer";
    return gv_format(a->arena, "%s is preferred",
                     chosen->api == route->api ? gv_base_name(gv_lister(chosen)->driver->library)
                                               : chosen->seen.api);
}

static struct plan_route report_route(const struct account *a, const struct route *route)
{
    bool selected = gv_is_selected(a->selection, route);
    const struct route_view *its = &a->view->routes[route->number];
    struct verdict verdict = route->verdict;
    if (gv_is_selected(&a->proposal->selection, route) && a->rehearsal->trial &&
        a->rehearsal->result == REHEARSAL_PASSED)
        verdict =
            gv_noted(a->arena, verdict, a->rehearsal->trial, (struct outcome){.status = STATUS_OK});
    return (struct plan_route){
        .api = route->seen.api,
        .library = gv_lister(route)->driver->library,
        .backend = route->backend ? gv_base_name(route->backend->driver->library) : NULL,
        .label = selected && route->backend && route->backend->driver->form != FORM_FRAMEWORK
                     ? its->label
                     : NULL,
        .name = route->seen.name,
        .uuid = route->seen.uuid,
        .architecture = route->seen.architecture,
        .driver_name = route->seen.driver_name,
        .driver_version = route->seen.driver_version,
        .outcome = verdict.outcome,
        .summary = gv_route_summary(a->q, route),
        .reason = route_reason(a, route),
        .remedy = route->remedy.count ? gv_describe_edits(a->q, route->remedy) : NULL,
        .selected = selected,
        .hidden = its->hidden,
        .attempts = attempts_of(a->q, verdict),
    };
}

/* The route in use speaks first. That computing from host buffers is safe is never assumed. */
static struct host_memory host_memory_of(const struct pick *pick)
{
    struct host_memory memory = pick->device->facts.host_memory;
    bool denied = false;
    if (pick->route) memory.pinned = pick->route->seen.pinned;
    EACH_ROUTE (route, pick->device->routes) {
        if (!memory.pinned) memory.pinned = route->seen.pinned;
        if (!memory.compute) memory.compute = route->seen.host_compute;
        denied |= route->host_denial && !route->remedy.count;
    }
    if (denied && !gv_failed(memory.compute)) memory.compute = STATUS_DENIED;
    return memory;
}

static struct plan_device with_absence(const struct account *a, struct plan_device facts,
                                       const struct device *device)
{
    const struct obstacle absence =
        gv_advised(a->q, gv_explain_absence(a->q, a->unrehearsed, device, false));
    if (absence.is_meant || !facts.reason)
        facts.reason = gv_text_or(absence.reason, "no API lists it");
    facts.excluded |= absence.is_meant;
    facts.next_step = gv_next_step_words(a->arena, &absence);
    text_list evidence = {0};
    gv_add_once(a->arena, &evidence, absence.evidence);
    EACH (const char *, line, facts.evidence) APPEND(a->arena, evidence, *line);
    facts.evidence = evidence;
    return facts;
}

static struct plan_device report_device(const struct account *a, const struct pick *pick)
{
    const struct device *device = pick->device;
    struct plan_device facts = device->facts;
    facts.reason = pick->reason;
    facts.selected = pick->route != NULL;
    facts.excluded = !facts.selected && a->wishes->devices[device->number].exclusion;
    facts.host_memory = host_memory_of(pick);
    EACH_ROUTE (route, device->routes) {
        APPEND(a->arena, facts.routes, report_route(a, route));
        if (!facts.product) facts.product = route->seen.product;
        if (!facts.next_step) facts.next_step = gv_route_next_step(a->q, route);
    }
    if (!facts.product && device->adapter) facts.product = device->adapter->product;
    return device->routes.count ? facts : with_absence(a, facts, device);
}

static struct plan_driver report_driver(const struct account *a, const struct standing *standing)
{
    const struct driver *driver = standing->driver;
    return (struct plan_driver){.api = driver->api,
                                .library = driver->library,
                                .manifest = driver->manifest,
                                .is_backend = gv_is_backend(driver),
                                .outcome = standing->verdict.outcome,
                                .summary = gv_driver_summary(a->q, standing),
                                .next_step = gv_driver_next_step(a->q, standing),
                                .hidden = a->view->hidden_drivers[standing->number],
                                .attempts = attempts_of(a->q, standing->verdict)};
}

/* For a program that loads its backends itself. */
static bool is_needed(const struct account *a, const struct standing *backend)
{
    enum status status = backend->verdict.outcome.status;
    if (!gv_is_backend(backend->driver) || backend->driver->form == FORM_LINKED ||
        backend->driver->form == FORM_FRAMEWORK || !gv_gets_loaded(a->q, a->e, backend) ||
        backend->unwanted)
        return false;
    EACH (const struct pick, pick, a->proposal->selection.picks)
        if (pick->route && pick->route->backend == backend) return true;
    return gv_is_host_api(backend->driver->api) ? !gv_failed(status) : status == STATUS_UNTESTED;
}

static const char *why_driver_stays(const struct account *a, const struct standing *standing)
{
    if (gv_hung(&standing->verdict) && standing->verdict.trial->spun &&
        gv_variable(a->view->setup.edits, standing->api->mask.name))
        return "its devices are masked, but that was not tried, since it might spin again";
    if (standing->driver->form == FORM_LINKED) return "the program is linked against it";
    if (standing->driver->form == FORM_FRAMEWORK) return "the program imports it";
    if (gv_is_backend(standing->driver)) return "no variable stops ggml from loading it from there";
    if (a->q->inventory->elevated && standing->api->loader == LOADER_VULKAN)
        return "the Vulkan loader ignores its variables in an elevated process";
    if (standing->api->loader == LOADER_OPENCL && a->view->setup.opencl_filter)
        return "the program would load another OpenCL.dll than gpuvet's";
    return "no variable keeps a program from loading it";
}

static const char *why_route_stays(const struct account *a, const struct setup *setup,
                                   const struct route *route)
{
    const struct family *family = a->q->intent.family;
    const char *why = a->view->routes[route->number].why_stays;
    if (why && !route->backend) return why;
    if (family->devices_variable && gv_variable(setup->edits, family->devices_variable))
        return gv_format(a->arena, "no mask hides it; %s steers most of %s's programs past it",
                         family->devices_variable, family->name);
    return "no mask hides it alone";
}

static text_list unhidden(const struct account *a, const struct setup *setup)
{
    text_list lines = {0};
    EACH (const struct standing, standing, a->e->standings) {
        /* A program that uses ggml loads no runtime that it has no backend for. */
        bool matters = !a->e->knows_ggml || gv_gets_loaded(a->q, a->e, standing);
        if (matters && !a->view->hidden_drivers[standing->number] &&
            (standing->clashes || gv_is_deadly(a->e, standing)) &&
            gv_must_go(a->proposal, standing))
            APPEND(a->arena, lines,
                   gv_format(a->arena, "%s (%s): %s", standing->driver->library,
                             standing->driver->api, why_driver_stays(a, standing)));
    }
    EACH (const struct route, route, a->e->routes) {
        const struct route_view *its = &a->view->routes[route->number];
        if (its->hiding == HIDE && !its->hidden && route->reachable &&
            route->verdict.outcome.status != STATUS_BUSY &&
            (route->device->facts.kind != KIND_SOFTWARE || !gv_can_choose(route)) &&
            !(route->backend && gv_is_deadly(a->e, route->backend)))
            gv_add_once(a->arena, &lines,
                        gv_format(a->arena, "%s%s: %s", gv_title(a, route, NULL),
                                  route->verdict.outcome.status == STATUS_OK
                                      ? ", which works but was not chosen"
                                      : "",
                                  why_route_stays(a, setup, route)));
    }
    return lines;
}

/* Whether the program would load the driver, of whose devices gpuvet knows nothing. */
static bool is_unseen(const struct proposal *p, const struct standing *standing)
{
    return gv_gets_loaded(p->q, p->e, standing) && !gv_is_host_api(standing->driver->api) &&
           (standing->unwanted || gv_is_deadly(p->e, standing));
}

static struct steering steer(const struct proposal *p, const struct view *view)
{
    struct outlook outlook = {.offers = gv_offers_in_view(p, view),
                              .is_complete = p->e->knows_ggml,
                              .withholds = view->setup.withheld.count > 0};
    EACH (const struct standing, standing, p->e->standings) {
        const struct standing *backend = gv_backend_for(p->e, standing->driver->api);
        outlook.hides_driver |= view->hidden_drivers[standing->number];
        if (backend && is_unseen(p, standing) &&
            (!outlook.unseen || backend->driver < outlook.unseen))
            outlook.unseen = backend->driver;
    }
    /* A static program may have listed a plugin, which it loads only when it is told a device. */
    EACH (const struct pick, pick, p->selection.picks)
        outlook.withholds |= p->q->is_static && pick->route &&
                             !gv_list_has(p->q->inventory->program.apis, pick->route->seen.api);
    return gv_steer(p->q->arena, &p->q->intent, &outlook);
}

route_list gv_routes_at_work(const struct decision *decision)
{
    const struct proposal *p = &decision->proposal;
    const struct workload workload = steer(p, &decision->rehearsal.view).workload;
    route_list routes = {0};
    EACH (const struct pick, pick, p->selection.picks)
        if (!p->q->arena->failed && pick->route && workload.gets_work[pick->route->number])
            APPEND(p->q->arena, routes, pick->route);
    return routes;
}

struct plan gv_plan_of(const struct evidence *unrehearsed, const struct decision *decision)
{
    const struct proposal *p = &decision->proposal;
    struct arena *arena = p->q->arena;
    const struct steering steering = steer(p, &decision->rehearsal.view);
    if (arena->failed) return (struct plan){0};
    const struct selection at_work =
        gv_at_work(arena, &p->selection, steering.workload.gets_work, steering.workload.why_not);
    if (arena->failed) return (struct plan){0};
    const struct account a = {.arena = arena,
                              .q = p->q,
                              .e = p->e,
                              .unrehearsed = unrehearsed,
                              .wishes = p->wishes,
                              .selection = &at_work,
                              .workload = &steering.workload,
                              .proposal = p,
                              .rehearsal = &decision->rehearsal,
                              .view = &decision->rehearsal.view};
    struct plan plan = {.setup = a.view->setup,
                        .command = steering.rewriting.command,
                        .renamings = steering.rewriting.renamings,
                        .copy = steering.rewriting.copy,
                        .ggml_version = a.q->ggml_version,
                        .rehearsed = a.rehearsal->result == REHEARSAL_PASSED};
    plan.setup.edits = gv_edited(a.arena, plan.setup.edits, steering.rewriting.edits);
    notice_list of_places = {0};
    plan.command = gv_with_new_places(&a, plan.command, &of_places);
    plan.unhidden = unhidden(&a, &plan.setup);
    EACH (const struct standing, standing, a.e->standings) {
        if (standing->driver->form != FORM_ADAPTERS)
            APPEND(a.arena, plan.drivers, report_driver(&a, standing));
        if (is_needed(&a, standing)) APPEND(a.arena, plan.backends, standing->driver->library);
    }
    EACH (const struct pick, pick, a.selection->picks)
        APPEND(a.arena, plan.devices, report_device(&a, pick));
    if (a.arena->failed) return plan;

    const struct answer answer = gv_answer(&a);
    plan = gv_answered(a.q, plan, answer);
    const notice_list parts[] = {a.e->notices, a.wishes->notices, steering.rewriting.notices,
                                 of_places, gv_notices(&a, &plan, &answer.obstacle)};
    for (size_t i = 0; i < COUNT(parts); i++)
        EACH (const struct notice, notice, parts[i]) APPEND(a.arena, plan.notices, *notice);
    const struct intent *intent = &a.q->intent;
    plan.engines_use_stdout =
        gv_matches(intent->tool, intent->family->router) && !a.q->inventory->program.model.is_named;
    return gv_plan_after_deaths(a.q, a.e, plan);
}
