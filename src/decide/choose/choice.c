#include "decide/choose/choice.h"

#include "decide/evidence/identity.h"

#include <stdlib.h>
#include <string.h>

/* Devices are taken from the first of these tiers that has any. NPUs stand beside them all. */
enum tier { DISCRETE, INTEGRATED, BUSY_DISCRETE, BUSY_INTEGRATED, SOFTWARE, NPU, UNUSABLE };

static bool is_busy(const struct route *route)
{
    return route->verdict.outcome.status == STATUS_BUSY;
}

/* The route that would be used if the device were. */
static const struct route *best_route(const struct inquiry *q, const struct wishes *wishes,
                                      const struct device *device)
{
    const struct device_wish *wish = &wishes->devices[device->number];
    const struct route *busy = NULL, *failed = NULL;
    EACH_ROUTE (route, device->routes)
        if (wishes->routes[route->number].named) return route;
    if (wish->exclusion || q->intent.devices) return NULL;
    EACH_ROUTE (route, device->routes) {
        if (gv_can_choose(route) && !is_busy(route)) return route;
        if (gv_can_choose(route) && !busy) busy = route;
        if (route->reachable && gv_failed(route->verdict.outcome.status) && !failed) failed = route;
    }
    if (wish->named) return busy ? busy : failed;
    return q->has_model && !q->bundling ? NULL : busy;
}

static enum tier tier_of(const struct pick *pick)
{
    if (!pick->route) return UNUSABLE;
    switch (pick->device->facts.kind) {
    case KIND_NPU: return NPU;
    case KIND_SOFTWARE: return SOFTWARE;
    case KIND_INTEGRATED: return is_busy(pick->route) ? BUSY_INTEGRATED : INTEGRATED;
    default: return is_busy(pick->route) ? BUSY_DISCRETE : DISCRETE;
    }
}

static int by_merit(const void *x, const void *y)
{
    const struct plan_device *a = &((const struct pick *)x)->device->facts,
                             *b = &((const struct pick *)y)->device->facts;
    int order = (int)tier_of(x) - (int)tier_of(y);
    if (!order) order = (int)a->kind - (int)b->kind;
    if (!order && a->memory_bytes != b->memory_bytes)
        order = a->memory_bytes > b->memory_bytes ? -1 : 1;
    return order ? order : strcmp(a->id, b->id);
}

static bool is_asked_for(const struct wishes *wishes, const struct pick *pick)
{
    return wishes->devices[pick->device->number].named || wishes->routes[pick->route->number].named;
}

static struct pick left(const struct device *device, const char *reason)
{
    return (struct pick){.device = device, .reason = reason};
}

static const char *why_unusable(const struct inquiry *q, const struct wishes *wishes,
                                const struct device *device)
{
    bool any_reachable = false, any_failed = false;
    const char *exclusion = wishes->devices[device->number].exclusion;
    if (exclusion || !device->routes.count) return exclusion;
    EACH_ROUTE (route, device->routes) {
        if (gv_can_choose(route) && is_busy(route) && !q->intent.devices)
            return "busy, and the model needs it now";
        if (gv_can_choose(route))
            return gv_format(q->arena, "not in %s's list of devices", q->intent.family->name);
        any_reachable |= route->reachable;
        any_failed |= gv_failed(route->verdict.outcome.status);
    }
    if (any_failed) return "no route to it works";
    if (any_reachable) return "hidden by " VULKAN_MASK;
    return q->has_engine ? "the program has no backend for it" : "the program will not see it";
}

static struct pick fastest_pick(const struct wishes *wishes, const struct device *device)
{
    EACH_ROUTE (route, device->routes)
        if (wishes->fastest[route->number] && gv_can_choose(route) && !is_busy(route))
            return (struct pick){.device = device, .route = route};
    return (struct pick){device, NULL, "the model was faster without it in `gpuvet bench`", true};
}

static struct pick first_pick(const struct inquiry *q, const struct wishes *wishes,
                              const struct device *device)
{
    struct pick pick = {.device = device, .route = best_route(q, wishes, device)};
    if (!pick.route) return left(device, why_unusable(q, wishes, device));
    /* Naming a software device in ggml's mask is asking for it. */
    bool in_mask = q->has_engine && pick.route->user_label && gv_is_vulkan(pick.route);
    if (tier_of(&pick) == SOFTWARE && !is_asked_for(wishes, &pick) && !in_mask &&
        !q->request->allow_software)
        return left(device, "a software device, used only with --allow-software");
    return wishes->fastest ? fastest_pick(wishes, device) : pick;
}

/* A device with a better claim that may be the same hardware, or NULL. */
static const struct device *rival_of(const struct selection *selection, const struct wishes *wishes,
                                     const struct pick *pick)
{
    if (!pick->route || is_asked_for(wishes, pick)) return NULL;
    EACH (const struct pick, other, selection->picks)
        if (other->route && gv_lister(other->route) != gv_lister(pick->route) &&
            (is_asked_for(wishes, other) || gv_compare_routes(other->route, pick->route) <= 0) &&
            gv_may_overlap(pick->device, other->device))
            return other->device;
    return NULL;
}

static const char *why_chosen(const struct wishes *wishes, const struct pick *pick)
{
    static const char *const reasons[] = {
        [DISCRETE] = "a working discrete GPU",
        [INTEGRATED] = "a working integrated GPU, and no discrete one works",
        [BUSY_DISCRETE] = "busy, but nothing else works",
        [BUSY_INTEGRATED] = "busy, but nothing else works",
        [SOFTWARE] = "a software device, which was allowed, and no GPU works",
        [NPU] = "a working NPU",
    };
    if (is_asked_for(wishes, pick)) return "named by the user";
    if (wishes->fastest) return "the fastest in `gpuvet bench`";
    if (pick->route->verdict.outcome.status == STATUS_UNTESTED)
        return "untested, but nothing speaks against it";
    return reasons[tier_of(pick)];
}

/* A driver that knows of MIG slices without listing them gives a process only one. */
static bool is_a_second_slice(const struct evidence *e, const struct selection *selection,
                              const struct pick *pick)
{
    bool one_at_a_time = false, has_one = false;
    EACH (const struct route, route, e->routes)
        one_at_a_time |= route->native == pick->route->native && route->seen.index < 0;
    for (const struct pick *earlier = selection->picks.at; one_at_a_time && earlier < pick;
         earlier++)
        has_one |= earlier->route && earlier->route->native == pick->route->native;
    return has_one;
}

/* Such a device is wanted whatever its kind, and before others under --max-devices. */
static bool is_counted(const struct wishes *wishes, const struct pick *pick)
{
    return pick->route && !is_busy(pick->route) && wishes->devices[pick->device->number].counted;
}

static void keep_best_tier(const struct inquiry *q, const struct evidence *e,
                           const struct wishes *wishes, struct selection *selection)
{
    size_t kept = 0, reserved = 0;
    EACH (const struct pick, pick, selection->picks) reserved += is_counted(wishes, pick);
    enum tier best = tier_of(selection->picks.at);
    EACH (struct pick, pick, selection->picks) {
        enum tier tier = tier_of(pick);
        if (!pick->route) continue;
        bool counted = is_counted(wishes, pick);
        reserved -= counted;
        if (tier != best && tier != NPU && !is_asked_for(wishes, pick) && !counted &&
            !wishes->fastest) {
            *pick = left(pick->device, is_busy(pick->route) ? "busy, and another device is free"
                                       : tier == SOFTWARE   ? "a software device, and a GPU works"
                                                          : "integrated, and a discrete GPU works");
        } else if (q->request->max_devices &&
                   kept + (counted ? 0 : reserved) >= q->request->max_devices &&
                   !wishes->routes[pick->route->number].named) {
            *pick = (struct pick){pick->device, NULL, "beyond --max-devices", true};
        } else if (is_a_second_slice(e, selection, pick)) {
            *pick =
                (struct pick){pick->device, NULL, "CUDA gives a process only one MIG slice", true};
        } else {
            pick->reason = counted && tier != best ? "the program's own options give it work"
                                                   : why_chosen(wishes, pick);
            kept++;
        }
    }
}

static struct selection best_first(struct arena *arena, struct selection selection)
{
    size_t count = selection.picks.count;
    if (count) qsort(selection.picks.at, count, sizeof(struct pick), by_merit);
    if (!selection.of_device) selection.of_device = gv_alloc(arena, count, sizeof(struct pick *));
    if (arena->failed) return selection;
    EACH (const struct pick, pick, selection.picks)
        selection.of_device[pick->device->number] = pick;
    return selection;
}

struct selection gv_choose(const struct inquiry *q, const struct evidence *e,
                           const struct wishes *wishes)
{
    struct selection selection = {0};
    EACH (const struct device, device, e->devices)
        APPEND(q->arena, selection.picks, first_pick(q, wishes, device));
    EACH (struct pick, pick, selection.picks) {
        const struct device *rival = rival_of(&selection, wishes, pick);
        if (rival)
            *pick = left(pick->device,
                         gv_format(q->arena, "may be the same hardware as %s", rival->facts.id));
    }
    selection = best_first(q->arena, selection);
    if (selection.picks.count) keep_best_tier(q, e, wishes, &selection);
    return best_first(q->arena, selection);
}

struct selection gv_choose_only(const struct inquiry *q, const struct evidence *e,
                                const struct route *route)
{
    struct selection selection = {0};
    EACH (const struct device, device, e->devices)
        APPEND(q->arena, selection.picks,
               (struct pick){.device = device, .route = device == route->device ? route : NULL});
    return best_first(q->arena, selection);
}

struct selection gv_at_work(struct arena *arena, const struct selection *offered,
                            const bool *gets_work, const char *why_not)
{
    struct selection selection = {0};
    EACH (const struct pick, pick, offered->picks) {
        struct pick used = *pick;
        if (pick->route && !gets_work[pick->route->number]) used = left(pick->device, why_not);
        EACH_ROUTE (route, pick->device->routes)
            if (!used.route && gets_work[route->number])
                used = (struct pick){pick->device, route, .reason = "named by the user"};
        APPEND(arena, selection.picks, used);
    }
    return best_first(arena, selection);
}

const struct route *gv_chosen(const struct selection *selection, const struct device *device)
{
    return selection->of_device[device->number]->route;
}

size_t gv_count_used(const struct selection *selection)
{
    size_t count = 0;
    while (count < selection->picks.count && selection->picks.at[count].route) count++;
    return count;
}

bool gv_is_selected(const struct selection *selection, const struct route *route)
{
    return gv_chosen(selection, route->device) == route;
}
