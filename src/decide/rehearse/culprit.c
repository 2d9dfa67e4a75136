#include "decide/rehearse/culprit.h"

#include "decide/evidence/remedies.h"

/* One thing that can be left out of a rehearsal: a driver or a route. */
struct suspect {
    const struct standing *standing;
    const struct route *route;
};
typedef LIST(struct suspect) suspect_list;

static void add_driver(const struct proposal *p, const struct view *view, suspect_list *suspects,
                       const struct standing *standing)
{
    if (!standing || !gv_gets_loaded(p->q, p->e, standing) ||
        view->hidden_drivers[standing->number] || gv_is_host_api(standing->driver->api))
        return;
    EACH (const struct suspect, suspect, *suspects)
        if (suspect->standing == standing) return;
    APPEND(p->q->arena, *suspects, (struct suspect){.standing = standing});
}

static void add_route(const struct proposal *p, const struct view *view, suspect_list *suspects,
                      const struct route *route)
{
    add_driver(p, view, suspects, route->backend);
    add_driver(p, view, suspects, route->native);
    APPEND(p->q->arena, *suspects, (struct suspect){.route = route});
}

/* Most valuable first: the chosen routes, other working ones, then drivers that serve nothing. */
static suspect_list list_suspects(const struct proposal *p, const struct view *view)
{
    suspect_list suspects = {0};
    EACH (const struct pick, pick, p->selection.picks)
        if (pick->route) add_route(p, view, &suspects, pick->route);
    EACH (const struct pick, pick, p->selection.picks)
        EACH_ROUTE (route, pick->device->routes)
            if (route != pick->route && !view->routes[route->number].hidden &&
                (gv_can_choose(route) || p->wishes->routes[route->number].holds_place))
                add_route(p, view, &suspects, route);
    EACH (const struct standing, standing, p->e->standings)
        add_driver(p, view, &suspects, standing);
    return suspects;
}

/* The rehearsal without the suspects from `first` up to `end`. */
static struct rehearsal rehearse_without(struct proposal p, suspect_list suspects, size_t first,
                                         size_t end)
{
    bool *drivers = gv_alloc(p.q->arena, p.e->standings.count, sizeof *drivers);
    bool *routes = gv_alloc(p.q->arena, p.e->routes.count, sizeof *routes);
    for (size_t i = first; drivers && routes && i < end; i++) {
        if (suspects.at[i].route)
            routes[suspects.at[i].route->number] = true;
        else
            drivers[suspects.at[i].standing->number] = true;
    }
    p.left_out = (struct omissions){drivers, routes};
    return gv_rehearse_among_others(p.q, p);
}

/* The evidence with a remedy for the last of the first `count` suspects, or NULL. */
static const struct evidence *cured(const struct proposal *p, suspect_list suspects, size_t count,
                                    const struct rehearsal *failed)
{
    const struct inquiry *q = p->q;
    const struct route *sick = suspects.at[count - 1].route;
    EACH (const struct rule, rule, q->rules) {
        struct route route = *sick;
        route.remedy =
            gv_edited(q->arena, sick->remedy, gv_remedy_of(q, rule, sick, failed->failure));
        if (route.remedy.count <= sick->remedy.count) continue;
        route.cured = gv_verdict_of(failed);
        route.verdict = gv_noted(q->arena, route.verdict, failed->trial, failed->failure);
        struct proposal with = *p;
        with.e = gv_with_route(q->arena, p->e, route);
        with.selection = gv_choose(q, with.e, p->wishes);
        if (rehearse_without(with, suspects, count, suspects.count).result == REHEARSAL_PASSED ||
            gv_waiting(q))
            return with.e;
    }
    return NULL;
}

static struct route dropped(struct arena *arena, struct route route, const struct rehearsal *failed)
{
    route.clashes = true;
    route.verdict = gv_settled(arena, route.verdict, failed->trial, failed->failure);
    return route;
}

static const struct evidence *without_driver(const struct proposal *p,
                                             const struct standing *driver,
                                             const struct rehearsal *failed)
{
    struct arena *arena = p->q->arena;
    struct standing standing = *driver;
    standing.clashes = true;
    standing.verdict = gv_settled(arena, standing.verdict, failed->trial, failed->failure);
    struct revision revision = {.standings = {&standing, 1, 1}};
    EACH (const struct route, route, p->e->routes)
        if (gv_goes_through(route, driver) && gv_can_choose(route))
            APPEND(arena, revision.routes, dropped(arena, *route, failed));
    return gv_revised(arena, p->e, revision);
}

/* Nothing is known against it, and gpuvet may be what is wrong: so it is not hidden. */
static struct route unlisted(struct arena *arena, struct route route,
                             const struct rehearsal *failed)
{
    route.reachable = false;
    route.verdict = gv_noted(arena, route.verdict, failed->trial, failed->failure);
    route.verdict.outcome = (struct outcome){
        STATUS_UNTESTED, .detail = "it passed alone, but the program's loader does not list it"};
    return route;
}

static bool is_first_route(suspect_list suspects, size_t count)
{
    for (size_t i = 0; i + 1 < count; i++)
        if (suspects.at[i].route) return false;
    return true;
}

/* One device may fail beside each of the others, and dropping those in turn would keep just it. So
 * the route to drop is the least valuable one without which all the rest pass, if there is one. */
static const struct route *odd_one_out(const struct proposal *p, suspect_list suspects,
                                       size_t count, const struct rehearsal *failed)
{
    bool more_are_chosen = false;
    for (size_t i = count; i < suspects.count; i++)
        more_are_chosen |=
            suspects.at[i].route && gv_is_selected(&p->selection, suspects.at[i].route);
    for (size_t i = count; more_are_chosen && failed->failure.stage == STAGE_COMPUTE && i--;)
        if (suspects.at[i].route &&
            (rehearse_without(*p, suspects, i, i + 1).result == REHEARSAL_PASSED ||
             gv_waiting(p->q)))
            return suspects.at[i].route;
    return suspects.at[count - 1].route;
}

/* The first `count` suspects fail together, and pass without the last of them. */
static const struct evidence *convict(const struct proposal *p, suspect_list suspects, size_t count,
                                      const struct rehearsal *failed)
{
    struct arena *arena = p->q->arena;
    const struct route *route = suspects.at[count - 1].route;
    if (!route) return without_driver(p, suspects.at[count - 1].standing, failed);
    /* Such a driver is hidden whenever all its routes are, so it was not tried apart. */
    if (route->native && route->api->loader && !route->backend &&
        gv_fatal(failed->trial->outcome.status))
        return without_driver(p, route->native, failed);
    if (failed->missing && is_first_route(suspects, count))
        return gv_with_route(arena, p->e, unlisted(arena, *route, failed));
    const struct verdict failure = gv_verdict_of(failed);
    if (gv_hung(&failure)) return gv_with_route(arena, p->e, dropped(arena, *route, failed));
    const struct evidence *e = cured(p, suspects, count, failed);
    return e ? e
             : gv_with_route(arena, p->e,
                             dropped(arena, *odd_one_out(p, suspects, count, failed), failed));
}

void gv_ask_about_suspects(const struct proposal *p, const struct rehearsal *failed)
{
    suspect_list suspects = list_suspects(p, &failed->view);
    for (size_t count = 0; count < suspects.count; count++)
        rehearse_without(*p, suspects, count, suspects.count);
}

struct culprit gv_find_culprit(const struct proposal *p, const struct rehearsal *failed)
{
    suspect_list suspects = list_suspects(p, &failed->view);
    enum rehearsal_result bare = rehearse_without(*p, suspects, 0, suspects.count).result;
    if (bare != REHEARSAL_PASSED || !suspects.count)
        return (struct culprit){.fails_bare = bare == REHEARSAL_FAILED};
    struct rehearsal least = *failed;
    size_t passes = 0, fails = suspects.count;
    while (fails - passes > 1) {
        size_t middle = (passes + fails) / 2;
        struct rehearsal rehearsal = rehearse_without(*p, suspects, middle, suspects.count);
        if (rehearsal.result == REHEARSAL_UNKNOWN) return (struct culprit){0};
        if (rehearsal.result == REHEARSAL_PASSED)
            passes = middle;
        else
            fails = middle, least = rehearsal;
    }
    return (struct culprit){.e = convict(p, suspects, fails, &least)};
}
