#include "decide/evidence/loaders.h"

bool gv_can_hide_icd(const struct inquiry *q, const struct standing *icd)
{
    /* The loader passes over a broken one by itself. A 32-bit program may still want one. */
    return icd->driver->problem.status == STATUS_UNTESTED &&
           !(icd->api->loader == LOADER_VULKAN && q->inventory->elevated);
}

struct setup gv_with_icds(const struct inquiry *q, struct setup setup, enum loader_kind loader,
                          driver_list drivers, bool with_mirror)
{
    setup.edits = gv_edited(q->arena, setup.edits, gv_offer_drivers(&q->speller, loader, drivers));
    if (loader == LOADER_OPENCL && q->speller.on_windows)
        setup.opencl_filter = with_mirror ? FILTER_MIRROR : FILTER_SEARCH_PATH;
    return setup;
}

driver_list gv_staying_icds(const struct inquiry *q, const struct evidence *e,
                            enum loader_kind loader, const bool *hidden)
{
    driver_list rest = {0};
    EACH (const struct standing, icd, e->standings)
        if (gv_is_icd(icd, loader) && !hidden[icd->number] &&
            icd->driver->problem.status != STATUS_ERROR)
            APPEND(q->arena, rest, *icd->driver);
    return rest;
}

struct setup gv_without_icds(const struct inquiry *q, const struct evidence *e, struct setup setup,
                             enum loader_kind loader, const bool *hidden, bool with_mirror)
{
    EACH (const struct standing, icd, e->standings) {
        if (!gv_is_icd(icd, loader) || !hidden) continue;
        /* An edit costs a rehearsal, so a repeat is left where the program will not meet it. */
        bool may_use = !q->has_engine || gv_backend_for(e, icd->api->name);
        if (hidden[icd->number] || (icd->driver->listed_again && may_use))
            return gv_with_icds(q, setup, loader, gv_staying_icds(q, e, loader, hidden),
                                with_mirror);
    }
    return setup;
}

const bool *gv_fatal_icds(const struct inquiry *q, const struct evidence *e)
{
    bool *fatal = gv_alloc(q->arena, e->standings.count, sizeof *fatal);
    for (size_t i = 0; fatal && i < e->standings.count; i++) {
        const struct standing *icd = &e->standings.at[i];
        fatal[i] = (icd->unwanted || gv_is_deadly(e, icd)) && gv_can_hide_icd(q, icd);
    }
    return fatal;
}

bool gv_looks_same(const struct sighting *a, const struct sighting *b)
{
    return gv_same(a->name, b->name) && gv_same(a->uuid, b->uuid) && gv_same(a->pci, b->pci) &&
           gv_same(a->driver_name, b->driver_name);
}

bool gv_ggml_takes(const struct route *route)
{
    return route->native_kind != KIND_SOFTWARE && !route->seen.ggml_lacks;
}

bool gv_ggml_merges(const struct sighting *a, const struct sighting *b)
{
    if (gv_contains_any_case(a->driver_name, "MoltenVK") &&
        gv_contains_any_case(b->driver_name, "MoltenVK"))
        return false;
    return (a->uuid && gv_same(a->uuid, b->uuid)) || (a->luid && gv_same(a->luid, b->luid));
}

/* Drivers as the loader finds them, and devices as each driver lists them. */
static int by_discovery(const void *x, const void *y)
{
    const struct route *a = *(const struct route *const *)x, *b = *(const struct route *const *)y;
    return a->native == b->native ? a->position - b->position : a->native < b->native ? -1 : 1;
}

static const struct trial *list_together(const struct inquiry *q, const struct evidence *e,
                                         variable_list edits, const bool *hidden)
{
    struct order order = {.action = ACTION_LIST, .together = true, .setup.edits = edits};
    size_t listings = 0;
    EACH (const struct standing, icd, e->standings) {
        if (!gv_is_icd(icd, LOADER_VULKAN) || !gv_is_examined(icd) || hidden[icd->number]) continue;
        APPEND(q->arena, order.drivers, icd->driver->id);
        listings += icd->verdict.outcome.status == STATUS_OK;
    }
    /* One driver's own listing stands, unless a layer that sorted it is now off. */
    return listings > 1 || e->layers.off.count ? gv_need(q, order) : NULL;
}

struct vulkan_listing gv_list_vulkan(const struct inquiry *q, const struct evidence *e,
                                     variable_list edits, const bool *hidden)
{
    int *places = gv_alloc(q->arena, e->routes.count, sizeof *places);
    struct vulkan_listing listing = {.places = places};
    if (q->arena->failed) return listing;
    const struct trial *trial = list_together(q, e, edits, hidden);
    listing.trial = trial;

    route_list found = {0};
    EACH (const struct route, route, e->routes) {
        places[route - e->routes.at] = -1;
        if (gv_is_vulkan(route) && route->native && !hidden[route->native->number])
            APPEND(q->arena, found, route);
    }
    gv_sort_routes(found, by_discovery);
    bool listed = trial && trial->outcome.status == STATUS_OK;
    for (size_t place = 0; place < (listed ? trial->sightings.count : found.count); place++) {
        EACH_ROUTE (route, found) {
            if (places[route - e->routes.at] >= 0 ||
                (listed && !gv_looks_same(&route->seen, &trial->sightings.at[place])))
                continue;
            places[route - e->routes.at] = (int)place;
            APPEND(q->arena, listing.routes, route);
            break;
        }
    }
    return listing;
}
