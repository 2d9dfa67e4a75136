#include "decide/rehearse/user_check.h"

#include "decide/hide/view.h"
#include "program/steering.h"

static bool is_candidate(const struct inquiry *q, const struct wishes *wishes,
                         const struct route *route)
{
    const struct device_wish *wish = &wishes->devices[route->device->number];
    return gv_can_choose(route) && !wish->exclusion &&
           route->verdict.outcome.status != STATUS_BUSY &&
           (route->device->facts.kind != KIND_SOFTWARE || wish->named ||
            q->request->allow_software);
}

static struct omissions all_but(struct arena *arena, const struct evidence *e,
                                const struct route *only)
{
    bool *drivers = gv_alloc(arena, e->standings.count, sizeof *drivers);
    bool *routes = gv_alloc(arena, e->routes.count, sizeof *routes);
    if (!drivers || !routes) return (struct omissions){0};
    EACH (const struct route, route, e->routes) routes[route->number] = route != only;
    EACH (const struct standing, standing, e->standings)
        drivers[standing->number] =
            !gv_goes_through(only, standing) && standing->verdict.outcome.status == STATUS_OK &&
            !gv_is_backend(standing->driver) && (only->native || standing->api != only->api);
    return (struct omissions){drivers, routes};
}

/* A command that could reach other devices of the API may have failed on one of those. */
static const char *with_doubt(const struct proposal *p, const struct view *view,
                              const struct route *route, const char *detail)
{
    struct arena *arena = p->q->arena;
    text_list names = {0};
    EACH (const struct route, other, p->e->routes)
        if (other->api == route->api && other->device != route->device && other->reachable &&
            !other->backend && !view->routes[other->number].hidden)
            gv_add_once(arena, &names, other->device->facts.name);
    if (!names.count) return detail;
    return gv_format(arena, "%s, perhaps because of %s, which could not be hidden from it",
                     gv_text_or(detail, "it failed"), gv_join(arena, names, " or "));
}

static struct verdict checked(const struct inquiry *q, const struct evidence *e,
                              const struct wishes *wishes, const struct route *route)
{
    size_t misses = q->needs->misses;
    const struct proposal p = {q,
                               e,
                               wishes,
                               gv_choose_only(q, e, route),
                               {.mirror = e->needs_mirror},
                               all_but(q->arena, e, route)};
    struct view view = gv_hide(&p);
    if (q->arena->failed || q->needs->misses > misses) return route->verdict;
    offer_list offers = gv_offers_in_view(&p, &view);
    if (!offers.count) return route->verdict;

    struct order order = {
        .action = ACTION_COMMAND, .command = q->request->check, .setup = view.setup};
    if (route->backend) APPEND(q->arena, order.drivers, route->backend->driver->id);
    if (route->native) APPEND(q->arena, order.drivers, route->native->driver->id);
    variable_list pointing =
        gv_point_at(q->arena, &q->intent, &offers.at[route->number], q->survey->variables);
    const struct trial *trial = gv_need(q, gv_order_with(q->arena, order, pointing));
    if (!trial)
        return (struct verdict){
            .outcome = {.check = CHECK_COMMAND, .detail = "the --check command was not run"},
            .trial = route->verdict.trial,
            .notes = route->verdict.notes};
    struct outcome outcome = trial->outcome;
    outcome.check = CHECK_COMMAND;
    if (gv_failed(outcome.status)) outcome.detail = with_doubt(&p, &view, route, outcome.detail);
    return (outcome.status == STATUS_OK ? gv_noted : gv_settled)(q->arena, route->verdict, trial,
                                                                 outcome);
}

const struct evidence *gv_with_user_check(const struct inquiry *q, const struct evidence *e,
                                          const struct wishes *wishes)
{
    struct revision revision = {0};
    EACH (const struct route, route, e->routes) {
        if (!q->request->check || q->intent.computes_nothing || !is_candidate(q, wishes, route))
            continue;
        struct route revised = *route;
        revised.verdict = checked(q, e, wishes, route);
        APPEND(q->arena, revision.routes, revised);
    }
    return gv_revised(q->arena, e, revision);
}
