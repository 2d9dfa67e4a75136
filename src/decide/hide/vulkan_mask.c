/* Hiding single Vulkan devices from ggml, whose mask counts the devices of all drivers. */
#include "decide/evidence/loaders.h"
#include "decide/hide/means.h"

static int by_loader_place(const void *a, const void *b)
{
    return (*(const struct route *const *)a)->loader_place -
           (*(const struct route *const *)b)->loader_place;
}

static int by_user_place(const void *a, const void *b)
{
    return (*(const struct route *const *)a)->user_place -
           (*(const struct route *const *)b)->user_place;
}

static route_list as_filtered(const struct proposal *p, const struct view *view, route_list routes)
{
    route_list listing = {0};
    for (int place = 0; place < (int)p->e->routes.count; place++)
        EACH_ROUTE (route, routes)
            if (view->routes[route->number].loader_place == place)
                APPEND(p->q->arena, listing, route);
    return listing;
}

static bool is_offered(const struct inquiry *q, const struct route *route)
{
    return gv_inherited(q, VULKAN_MASK) ? route->user_label != NULL : gv_ggml_takes(route);
}

static bool stays(const struct proposal *p, const struct view *view, const struct route *route)
{
    const struct route_view *its = &view->routes[route->number];
    if (its->hiding != KEEP || its->hidden) return false;
    return is_offered(p->q, route) || (p->q->has_engine && gv_is_selected(&p->selection, route));
}

/* A mask turns off ggml's own merging, so it must not hold one device twice. */
static bool yields_to_twin(const struct proposal *p, const struct view *view,
                           const struct route *route)
{
    if (gv_is_selected(&p->selection, route) || p->wishes->routes[route->number].mentioned ||
        gv_inherited(p->q, VULKAN_MASK))
        return false;
    EACH_ROUTE (other, route->device->routes)
        if (other != route && gv_is_vulkan(other) && stays(p, view, other) &&
            (other < route || gv_is_selected(&p->selection, other)))
            return true;
    return false;
}

static route_list staying(const struct proposal *p, const struct view *view, route_list listing)
{
    route_list kept = {0};
    EACH_ROUTE (route, listing)
        if (stays(p, view, route) && !yields_to_twin(p, view, route))
            APPEND(p->q->arena, kept, route);
    return gv_inherited(p->q, VULKAN_MASK) ? gv_sort_routes(kept, by_user_place) : kept;
}

static bool default_differs(const struct proposal *p, const struct view *view, route_list listing,
                            route_list kept)
{
    EACH_ROUTE (route, listing)
        if (stays(p, view, route) != is_offered(p->q, route)) return true;
    /* ggml takes cards with one UUID or LUID for one card. */
    EACH_ROUTE (a, kept)
        EACH_ROUTE (b, kept)
            if (p->q->has_engine && a != b && gv_ggml_merges(&a->seen, &b->seen)) return true;
    return false;
}

static bool is_renumbered(const struct proposal *p, const struct view *view)
{
    EACH (const struct standing, standing, p->e->standings)
        if (standing->api->loader == LOADER_VULKAN && view->hidden_drivers[standing->number] &&
            standing->verdict.outcome.status != STATUS_NO_DEVICES && !gv_is_deadly(p->e, standing))
            return true;
    return view->vulkan_is_filtered;
}

static bool needs_mask(const struct proposal *p, const struct view *view, route_list listing,
                       route_list kept)
{
    if (!listing.count || (p->e->knows_ggml && !gv_backend_for(p->e, "vulkan"))) return false;
    if (p->resorts.vulkan_mask || default_differs(p, view, listing, kept)) return true;
    return gv_inherited(p->q, VULKAN_MASK) && kept.count && is_renumbered(p, view);
}

/* The loader's listing without the hidden drivers. The view gets its places. */
static route_list list_anew(const struct proposal *p, struct view *view)
{
    struct vulkan_listing listing =
        gv_list_vulkan(p->q, p->e, view->setup.edits, view->hidden_drivers);
    if (listing.trial && gv_failed(listing.trial->outcome.status))
        view->failed_listing = listing.trial;
    for (size_t i = 0; listing.routes.count && i < p->e->routes.count; i++)
        view->routes[i].loader_place = listing.places[i];
    return listing.routes;
}

/* Gives the routes in the mask. */
static route_list write_mask(const struct proposal *p, struct view *view, route_list kept)
{
    const struct inquiry *q = p->q;
    if (kept.count && !view->vulkan_is_filtered) kept = staying(p, view, list_anew(p, view));
    text_list indices = {0};
    EACH_ROUTE (route, kept)
        APPEND(q->arena, indices,
               gv_format(q->arena, "%d", view->routes[route->number].loader_place));
    const char *mask = gv_text_or(gv_join(q->arena, indices, ","), ",");
    if (!gv_same(mask, gv_inherited(q, VULKAN_MASK)))
        gv_set(q->arena, &view->setup.edits, VULKAN_MASK, mask);
    return kept;
}

void gv_mask_ggml_vulkan(const struct proposal *p, struct view *view)
{
    route_list listing = {0};
    EACH (const struct route, route, p->e->routes)
        if (gv_is_vulkan(route) && route->native && !view->routes[route->number].hidden)
            APPEND(p->q->arena, listing, route);
    listing = view->vulkan_is_filtered ? as_filtered(p, view, listing)
                                       : gv_sort_routes(listing, by_loader_place);
    route_list kept = staying(p, view, listing);
    if (needs_mask(p, view, listing, kept)) kept = write_mask(p, view, kept);
    for (size_t i = 0; i < kept.count; i++)
        view->routes[kept.at[i]->number].label =
            gv_format(p->q->arena, "%s%zu", kept.at[i]->api->label, i);
    EACH (const struct route, route, p->e->routes)
        if (gv_is_vulkan(route) && view->routes[route->number].hiding != KEEP && p->q->has_engine)
            view->routes[route->number].hidden = true;
}
