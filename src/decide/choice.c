#include "decide/choice.h"

#include "decide/identity.h"

#include <stdlib.h>
#include <string.h>

enum { LATER_THAN_ANY_API = 1000 };

/* Devices are taken from the first of these tiers that has any. NPUs stand beside them all. */
enum tier { DISCRETE, INTEGRATED, BUSY_DISCRETE, BUSY_INTEGRATED, SOFTWARE, NPU, UNUSABLE };

bool gv_surely_loaded(const struct decision *d, const struct route *route)
{
    return !route->backend || route->backend->driver->form == FORM_LINKED ||
           d->inventory->program.loads_plugins || d->llama.loads_plugins;
}

int gv_rank_api(const struct decision *d, const struct route *route)
{
    const struct program *program = &d->inventory->program;
    int rank = (int)route->api->rank;
    EACH (const char *, api, d->request->apis)
        if (gv_same(*api, route->seen.api)) rank = (int)(api - d->request->apis.at);
    /* llama.cpp can be made to load a plugin; another program cannot. */
    bool doubtful = d->has_ggml ? !gv_surely_loaded(d, route) && !gv_is_steerable(program)
                                : program->apis.count && !gv_listed(program->apis, route->seen.api);
    return doubtful ? rank + LATER_THAN_ANY_API : rank;
}

static int compare_texts(const char *a, const char *b)
{
    return strcmp(gv_or(a, ""), gv_or(b, ""));
}

static int compare_routes(const struct route *a, const struct route *b)
{
    int order = a->seen.translated - b->seen.translated;
    if (!order) order = a->rank - b->rank;
    if (!order)
        order = gv_is_second_choice(a->seen.driver_name) - gv_is_second_choice(b->seen.driver_name);
    if (!order) order = compare_texts(a->seen.api, b->seen.api);
    if (!order) order = compare_texts(gv_lister(a)->driver->id, gv_lister(b)->driver->id);
    return order;
}

static int by_preference(const void *x, const void *y)
{
    const struct route *a = *(struct route *const *)x, *b = *(struct route *const *)y;
    int order = compare_routes(a, b);
    if (!order) order = compare_texts(a->seen.pci, b->seen.pci);
    if (!order) order = compare_texts(a->seen.uuid, b->seen.uuid);
    if (!order) order = compare_texts(a->seen.name, b->seen.name);
    return order ? order : a->position - b->position;
}

void gv_sort_routes(route_list routes)
{
    gv_sort_by(routes, by_preference);
}

bool gv_can_choose(const struct route *route)
{
    enum status status = route->verdict.outcome.status;
    return route->reachable && !gv_failed(status) && status != STATUS_MASKED;
}

static bool is_busy(const struct route *route)
{
    return route->verdict.outcome.status == STATUS_BUSY;
}

/* The route that would be used if the device were. */
static struct route *best_route(const struct decision *d, const struct device *device)
{
    struct route *busy = NULL, *failed = NULL;
    EACH (struct route *, route, device->routes)
        if ((*route)->named) return *route;
    if (device->exclusion || d->llama.devices) return NULL;
    EACH (struct route *, each, device->routes) {
        struct route *route = *each;
        if (gv_can_choose(route) && !is_busy(route)) return route;
        if (gv_can_choose(route) && !busy) busy = route;
        if (route->reachable && gv_failed(route->verdict.outcome.status) && !failed) failed = route;
    }
    return busy || !device->named ? busy : failed;
}

static enum tier tier_of(const struct device *device)
{
    if (!device->chosen) return UNUSABLE;
    switch (device->facts.kind) {
    case KIND_NPU: return NPU;
    case KIND_SOFTWARE: return SOFTWARE;
    case KIND_INTEGRATED: return is_busy(device->chosen) ? BUSY_INTEGRATED : INTEGRATED;
    default: return is_busy(device->chosen) ? BUSY_DISCRETE : DISCRETE;
    }
}

static int by_merit(const void *x, const void *y)
{
    const struct device *a = *(struct device *const *)x, *b = *(struct device *const *)y;
    int order = (int)tier_of(a) - (int)tier_of(b);
    if (!order) order = (int)a->facts.kind - (int)b->facts.kind;
    if (!order && a->facts.memory_bytes != b->facts.memory_bytes)
        order = a->facts.memory_bytes > b->facts.memory_bytes ? -1 : 1;
    return order ? order : compare_texts(a->facts.id, b->facts.id);
}

static void sort_devices(struct decision *d)
{
    if (d->devices.count) qsort(d->devices.at, d->devices.count, sizeof(struct device *), by_merit);
}

static bool is_asked_for(const struct device *device)
{
    return device->named || device->chosen->named;
}

static void leave(struct device *device, const char *reason)
{
    device->chosen = NULL;
    device->facts.reason = reason;
}

/* Naming a software device in ggml's mask is asking for it. */
static bool software_allowed(const struct decision *d, const struct device *device)
{
    return d->request->allow_software ||
           (d->has_ggml && device->chosen->user_label && gv_is_api(device->chosen->api, "vulkan"));
}

static void leave_overlapping(struct decision *d, struct device *device)
{
    EACH (struct device *, other, d->devices) {
        const struct route *theirs = (*other)->chosen;
        if (!theirs || gv_lister(theirs) == gv_lister(device->chosen) ||
            (!is_asked_for(*other) && compare_routes(theirs, device->chosen) > 0) ||
            !gv_may_overlap(device, *other))
            continue;
        leave(device, gv_format(d->arena, "may be the same hardware as %s", (*other)->facts.id));
        return;
    }
}

static const char *why_chosen(const struct device *device)
{
    static const char *const reasons[] = {
        [DISCRETE] = "a working discrete GPU",
        [INTEGRATED] = "a working integrated GPU, and no discrete one works",
        [BUSY_DISCRETE] = "busy, but nothing else works",
        [BUSY_INTEGRATED] = "busy, but nothing else works",
        [SOFTWARE] = "a software device, which was allowed, and no GPU works",
        [NPU] = "a working NPU",
    };
    if (is_asked_for(device)) return "named by the user";
    if (device->chosen->verdict.outcome.status == STATUS_UNTESTED)
        return "untested, but nothing speaks against it";
    return reasons[tier_of(device)];
}

/* A driver that knows of MIG slices without listing them gives a process only one. */
static bool is_a_second_slice(const struct decision *d, const struct device *device)
{
    bool one_at_a_time = false, has_one = false;
    EACH (struct route *, route, d->routes)
        one_at_a_time |= (*route)->native == device->chosen->native && (*route)->seen.index < 0;
    for (struct device **earlier = d->devices.at; one_at_a_time && *earlier != device; earlier++)
        has_one |= (*earlier)->chosen && (*earlier)->chosen->native == device->chosen->native;
    return has_one;
}

static void keep_best_tier(struct decision *d)
{
    size_t kept = 0;
    enum tier best = d->devices.count ? tier_of(d->devices.at[0]) : UNUSABLE;
    EACH (struct device *, each, d->devices) {
        struct device *device = *each;
        enum tier tier = tier_of(device);
        if (!device->chosen) continue;
        if (tier != best && tier != NPU && !is_asked_for(device)) {
            leave(device, is_busy(device->chosen) ? "busy, and another device is free"
                          : tier == SOFTWARE      ? "a software device, and a GPU works"
                                                  : "integrated, and a discrete GPU works");
        } else if (d->request->max_devices && kept == d->request->max_devices &&
                   !device->chosen->named) {
            leave(device, "beyond --max-devices");
            device->over_limit = true;
        } else if (is_a_second_slice(d, device)) {
            leave(device, "CUDA gives a process only one MIG slice");
            device->over_limit = true;
        } else {
            device->facts.reason = why_chosen(device);
            kept++;
        }
    }
}

static const char *why_unusable(const struct decision *d, const struct device *device)
{
    bool any_reachable = false, any_failed = false;
    if (device->exclusion) return device->exclusion;
    if (!device->routes.count) return device->facts.reason;
    EACH (struct route *, route, device->routes) {
        if (gv_can_choose(*route)) return "not in llama.cpp's list of devices";
        any_reachable |= (*route)->reachable;
        any_failed |= gv_failed((*route)->verdict.outcome.status);
    }
    if (any_failed) return "no route to it works";
    if (any_reachable) return "hidden by " VULKAN_MASK;
    return d->has_ggml ? "the program has no backend for it" : "the program will not see it";
}

void gv_choose(struct decision *d)
{
    EACH (struct device *, each, d->devices) {
        struct device *device = *each;
        device->over_limit = false;
        device->chosen = best_route(d, device);
        if (!device->chosen)
            leave(device, why_unusable(d, device));
        else if (tier_of(device) == SOFTWARE && !is_asked_for(device) &&
                 !software_allowed(d, device))
            leave(device, "a software device, used only with --allow-software");
    }
    EACH (struct device *, device, d->devices)
        if ((*device)->chosen && !is_asked_for(*device)) leave_overlapping(d, *device);
    sort_devices(d);
    keep_best_tier(d);
    sort_devices(d);
    EACH (struct route *, route, d->routes) (*route)->selected = (*route)->device->chosen == *route;
}
