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

/* A program with ggml linked into it has the backends whose libraries it imports. If that is one,
 * and its API numbers devices as ggml does, the native listing is the program's. */
static bool is_built_in(const struct inquiry *q, const struct route *route)
{
    text_list apis = q->inventory->program.apis;
    return !q->has_engine && q->intent.is_own_tool && apis.count == 1 &&
           gv_same(apis.at[0], route->seen.api) && route->api->label && !route->api->loader;
}

offer_list gv_offers(const struct inquiry *q, const struct evidence *e)
{
    offer_list offers = {.at = gv_alloc(q->arena, e->routes.count, sizeof *offers.at)};
    for (; offers.at && offers.count < e->routes.count; offers.count++) {
        const struct route *route = &e->routes.at[offers.count];
        offers.at[offers.count] = (struct offer){
            .number = route->number,
            .memory_bytes = route->device->facts.memory_bytes,
            .name = route->device->facts.name,
            .pci = gv_text_or(route->ggml_pci, route->seen.pci),
            .device = route->device->number,
            .backend = route->backend ? route->backend->driver : NULL,
            .kind = route->backend ? route->ggml_kind : route->native_kind,
            .user_label = route->user_label,
            .behind_label = best_behind_label(q, route)->number,
            .is_counted = route->backend ? route->ggml_kind != KIND_NPU || route->api->label
                                         : is_built_in(q, route),
            .is_software = route->native_kind == KIND_SOFTWARE,
            .reachable = route->reachable,
            .surely_loaded = gv_surely_loaded(q, route),
        };
    }
    return offers;
}
