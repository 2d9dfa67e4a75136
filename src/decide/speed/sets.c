#include "decide/speed/sets.h"

const char *gv_route_key(struct arena *arena, const struct route *route)
{
    return gv_format(arena, "%s %s %s", route->device->facts.id, route->seen.api,
                     gv_base_name(gv_lister(route)->driver->library));
}

text_list gv_set_keys(struct arena *arena, route_list set)
{
    text_list keys = {0};
    EACH_ROUTE (route, set) APPEND(arena, keys, gv_route_key(arena, route));
    return keys;
}

static bool has_device(route_list set, const struct device *device)
{
    EACH_ROUTE (route, set)
        if (route->device == device) return true;
    return false;
}

bool gv_find_set(const struct contest *c, text_list keys, route_list *set)
{
    struct arena *arena = c->q->arena;
    *set = (route_list){0};
    EACH (const struct route, route, c->e->routes)
        if (gv_list_has(keys, gv_route_key(arena, route)) && !has_device(*set, route->device))
            APPEND(arena, *set, route);
    return set->count == keys.count;
}

bool gv_same_set(route_list a, route_list b)
{
    for (size_t i = 0; a.count == b.count && i < a.count; i++)
        if (a.at[i] != b.at[i]) return false;
    return a.count == b.count;
}

/* Its API, and whatever else tells it from a route of the same name. */
static const char *route_details(const struct contest *c, const struct route *route, bool with_id)
{
    text_list parts = {0};
    APPEND(c->q->arena, parts, route->seen.api);
    EACH (const struct route, other, c->e->routes) {
        if (other == route || !other->reachable || !gv_same(other->seen.api, route->seen.api))
            continue;
        if (other->device == route->device)
            gv_add_once(c->q->arena, &parts, gv_base_name(gv_lister(route)->driver->library));
        else if (with_id && gv_same(other->device->facts.name, route->device->facts.name))
            gv_add_once(c->q->arena, &parts, route->device->facts.id);
    }
    return gv_join(c->q->arena, parts, ", ");
}

const char *gv_set_name(const struct contest *c, route_list set)
{
    struct arena *arena = c->q->arena;
    text_list names = {0};
    for (size_t i = 0, twins; i < set.count; i += twins) {
        const struct route *route = set.at[i];
        const char *name = route->device->facts.name;
        for (twins = 1; i + twins < set.count; twins++)
            if (!gv_same(set.at[i + twins]->device->facts.name, name) ||
                !gv_same(set.at[i + twins]->seen.api, route->seen.api))
                break;
        if (twins > 1) name = gv_format(arena, "%zu x %s", twins, name);
        APPEND(arena, names,
               gv_format(arena, "%s (%s)", name, route_details(c, route, twins == 1)));
    }
    return set.count ? gv_join(arena, names, " + ") : "the CPU";
}

/* ---- Which sets ---- */

bool gv_is_placed_by_hand(const struct contest *c)
{
    EACH (const struct route, route, c->e->routes)
        if (c->wishes->routes[route->number].mentioned || c->wishes->routes[route->number].named ||
            c->wishes->devices[route->device->number].counted)
            return true;
    return c->q->intent.devices != NULL;
}

bool gv_may_contend(const struct contest *c, const struct route *route)
{
    const struct device_wish *wish = &c->wishes->devices[route->device->number];
    if (route->device->facts.kind == KIND_SOFTWARE && !wish->named &&
        !c->q->request->allow_software)
        return false;
    return route->reachable && !wish->exclusion && route->verdict.outcome.status != STATUS_MASKED;
}

static void add_set(const struct contest *c, set_list *sets, route_list set)
{
    size_t most = c->q->request->max_devices;
    EACH (const route_list, other, *sets)
        if (gv_same_set(*other, set)) return;
    if (set.count && (!most || set.count <= most)) APPEND(c->q->arena, *sets, set);
}

/* The best sound route of each device, by one API or by any. */
static route_list together(const struct contest *c, const char *api, bool only_discrete)
{
    route_list set = {0};
    EACH (const struct route, route, c->e->routes) {
        const struct plan_route *proved = gv_route_in(&c->usual, route);
        enum kind kind = route->device->facts.kind;
        if (gv_may_contend(c, route) && gv_can_choose(route) && proved &&
            !gv_failed(proved->outcome.status) && route->verdict.outcome.status != STATUS_BUSY &&
            (!api || gv_same(route->seen.api, api)) && !has_device(set, route->device) &&
            (!only_discrete || kind == KIND_DISCRETE || kind == KIND_UNKNOWN))
            APPEND(c->q->arena, set, route);
    }
    return set;
}

set_list gv_sensible_sets(const struct contest *c)
{
    set_list sets = {0};
    text_list apis = {0};
    route_list usual = gv_set_of(c, &c->usual);
    if (usual.count) APPEND(c->q->arena, sets, usual);
    if (gv_is_placed_by_hand(c)) return sets;
    EACH (const struct route, route, c->e->routes) {
        route_list alone = {0};
        if (gv_may_contend(c, route) && APPEND(c->q->arena, alone, route)) add_set(c, &sets, alone);
        gv_add_once(c->q->arena, &apis, route->seen.api);
    }
    EACH (const char *, api, apis) {
        add_set(c, &sets, together(c, *api, true));
        add_set(c, &sets, together(c, *api, false));
    }
    add_set(c, &sets, together(c, NULL, false));
    return sets;
}

/* ---- Plans ---- */

struct plan gv_plan_for_set(const struct contest *c, route_list set)
{
    struct wishes *wishes = NEW(c->q->arena, struct wishes);
    bool *favoured = gv_alloc(c->q->arena, c->e->routes.count + 1, sizeof *favoured);
    if (!wishes || !favoured) return (struct plan){0};
    EACH_ROUTE (route, set) favoured[route->number] = true;
    *wishes = *c->wishes;
    wishes->fastest = favoured;
    return c->plan_for(c->q, c->e, wishes, c->room);
}

const struct plan_route *gv_route_in(const struct plan *plan, const struct route *route)
{
    const route_list routes = route->device->routes;
    EACH (const struct plan_device, device, plan->devices)
        for (size_t i = 0; i < routes.count && i < device->routes.count; i++)
            if (routes.at[i]->number == route->number &&
                gv_same(device->id, route->device->facts.id))
                return &device->routes.at[i];
    return NULL;
}

route_list gv_set_of(const struct contest *c, const struct plan *plan)
{
    route_list set = {0};
    EACH (const struct route, route, c->e->routes) {
        const struct plan_route *reported = gv_route_in(plan, route);
        if (reported && reported->selected) APPEND(c->q->arena, set, route);
    }
    return set;
}
