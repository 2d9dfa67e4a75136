#include "decide/choose/offers.h"

/* Unless masked, ggml shows a card that has several Vulkan drivers once, under one name. */
static const struct route *best_behind_label(const struct inquiry *q, const struct route *route)
{
    if (!gv_is_vulkan(route) || gv_inherited(q, VULKAN_MASK)) return route;
    EACH_ROUTE (other, route->device->routes)
        if (gv_is_vulkan(other) && gv_can_choose(other) && route->seen.uuid &&
            gv_same(other->seen.uuid, route->seen.uuid))
            return other;
    return route;
}

offer_list gv_offers(const struct inquiry *q, const struct evidence *e)
{
    offer_list offers = {.at = gv_alloc(q->arena, e->routes.count, sizeof *offers.at)};
    for (; offers.at && offers.count < e->routes.count; offers.count++) {
        const struct route *route = &e->routes.at[offers.count];
        offers.at[offers.count] = (struct offer){
            .name = route->device->facts.name,
            .pci = route->seen.pci,
            .device = route->device->number,
            .backend = route->backend ? route->backend->driver : NULL,
            .kind = route->ggml_kind,
            .user_label = route->user_label,
            .behind_label = best_behind_label(q, route)->number,
            .is_counted = route->backend && (route->ggml_kind != KIND_NPU || route->api->label),
            .is_software = route->native_kind == KIND_SOFTWARE,
            .reachable = route->reachable,
            .surely_loaded = gv_surely_loaded(q, route),
        };
    }
    return offers;
}
