/* Hiding single devices with their vendor's mask. */
#include "decide/hide/engines.h"
#include "decide/hide/means.h"

enum { UNKNOWN_COUNT = 16 };

static int by_position(const void *a, const void *b)
{
    return (*(const struct route *const *)a)->position -
           (*(const struct route *const *)b)->position;
}

static position_list positions_of(struct arena *arena, route_list sorted)
{
    position_list positions = {0};
    EACH_ROUTE (route, sorted)
        if (!positions.count || positions.at[positions.count - 1] != route->position)
            APPEND(arena, positions, route->position);
    return positions;
}

static position_list first_positions(struct arena *arena, size_t count)
{
    position_list positions = {0};
    for (size_t i = 0; i < count; i++) APPEND(arena, positions, (int)i);
    return positions;
}

/* NVIDIA's OpenCL obeys CUDA's mask, and Intel's OpenCL and SYCL obey Level Zero's. */
static bool rests_on(const struct proposal *p, const struct route *route, const struct api *api)
{
    return route && api->mask.is_shared && gv_is_in_use(p, route) && route->api != api &&
           route->seen.vendor == api->vendor && !gv_is_vulkan(route) &&
           !gv_is_second_choice(route->seen.driver_name);
}

/* A listing that has spun is not tried under masks, so one may help, but is not known to. */
static bool has_spun(const struct standing *standing)
{
    return gv_hung(&standing->verdict) && standing->verdict.trial->spun && !standing->mask_cures;
}

static bool whole_api_goes(const struct proposal *p, const struct view *view, const struct api *api)
{
    const struct standing *backend = gv_backend_for(p->e, api->name);
    bool goes = false;
    EACH (const struct route, route, p->e->routes)
        if (rests_on(p, route, api)) return false;
    EACH (const struct standing, standing, p->e->standings) {
        if (standing->api != api || standing->outscored || view->hidden_drivers[standing->number] ||
            (backend && !gv_is_backend(standing->driver)) ||
            standing->driver->problem.status != STATUS_UNTESTED ||
            standing->verdict.outcome.status == STATUS_MASKED)
            continue;
        if (!gv_must_go(p, standing) ||
            (!gv_goes_unblamed(p, standing) && !standing->mask_cures && !has_spun(standing)))
            return false;
        goes = true;
    }
    return goes;
}

static variable_list mask_for(const struct inquiry *q, const struct api *api, bool early,
                              route_list kept)
{
    /* Packages on top of a framework read the mask themselves, and some die of all but numbers. */
    const struct installed *installed = &q->inventory->program.installed;
    bool wants_numbers = installed->checker.count && installed->others.count;
    text_list tokens = {0};
    EACH_ROUTE (route, kept)
        if (route->seen.token && (!wants_numbers || route->seen.partition))
            APPEND(q->arena, tokens, route->seen.token);
    if (!api->mask.takes_tokens || !kept.count || tokens.count < kept.count)
        return gv_mask(&q->speller, api, early, positions_of(q->arena, kept));
    variable_list edits = {0};
    gv_set(q->arena, &edits, api->mask.name, gv_join(q->arena, tokens, ","));
    return edits;
}

static bool is_amd_opencl(const struct standing *icd)
{
    return icd && gv_is_icd(icd, LOADER_OPENCL) &&
           gv_contains_any_case(gv_base_name(icd->driver->library), "amdocl");
}

/* A record keeps the mask that its plan was rehearsed under. */
static bool was_rehearsed_without(const struct inquiry *q, const struct mask *mask)
{
    bool was = false;
    EACH (const struct trial, trial, q->survey->trials) {
        if (!trial->order.together) continue;
        if (gv_variable(trial->order.setup.edits, mask->early)) return false;
        was |= gv_variable(trial->order.setup.edits, mask->name) != NULL;
    }
    return was && !q->needs->wanted;
}

/* A program that gpuvet cannot see into may start a bundle's server, which honours only the early
 * mask. But a mask that the program sets would count what that leaves, and AMD's OpenCL obeys it.
 */
static bool suits_early_mask(const struct proposal *p, const struct view *view,
                             const struct api *api)
{
    const struct inquiry *q = p->q;
    if (!gv_has_early_mask(&q->speller, api) || (q->has_engine && !q->request->names_server) ||
        q->bundling || was_rehearsed_without(q, &api->mask))
        return false;
    EACH_WORD (name, WORDS(api->mask.early, api->mask.name, api->mask.fallback))
        if (gv_list_has(q->request->own_variables, *name)) return false;
    EACH (const struct route, route, p->e->routes)
        EACH_ROUTE (other, route->device->routes)
            if (route->api == api && view->routes[route->number].hidden &&
                is_amd_opencl(other->native) && view->routes[other->number].hiding != HIDE)
                return false;
    return true;
}

static void mask_api(const struct proposal *p, struct view *view, const struct api *api)
{
    const struct inquiry *q = p->q;
    bool can_mask = gv_can_mask(&q->speller, api),
         all_goes = can_mask && whole_api_goes(p, view, api);
    /* A bundle's runners get an early mask of their own, after which no other index holds. */
    bool early = q->bundling && gv_has_early_mask(&q->speller, api), narrowed = all_goes;
    const char *theirs = early ? gv_user_mask(&q->speller, api) : NULL;
    route_list kept = {0};
    EACH (const struct route, route, p->e->routes) {
        struct route_view *its = &view->routes[route->number];
        /* Level Zero's mask neither counts nor hides NPUs. */
        if (route->api != api || its->hidden || route->native_kind == KIND_NPU) continue;
        its->hidden = all_goes || (can_mask && its->hiding != KEEP && !gv_keeps_a_place(p, route) &&
                                   !rests_on(p, gv_chosen(&p->selection, route->device), api));
        narrowed |=
            its->hidden || (theirs && route->reachable && !gv_same(theirs, api->mask.early));
        /* Only a mask makes CUDA list a MIG slice other than its first. */
        narrowed |= can_mask && gv_is_in_use(p, route) && route->seen.index < 0;
        if (!its->hidden) APPEND(q->arena, kept, route);
    }
    gv_sort_routes(kept, by_position);
    if (can_mask && kept.count && gv_put_best_first(p, api, kept))
        narrowed = view->routes[kept.at[0]->number].is_moved_first = true;
    for (size_t i = 0; api->label && i < kept.count; i++)
        view->routes[kept.at[i]->number].label = gv_format(q->arena, "%s%zu", api->label, i);
    if (!narrowed) return;
    EACH (const struct standing, standing, p->e->standings) {
        if (standing->api != api) continue;
        early |= standing->needs_early_mask;
        view->hidden_drivers[standing->number] |=
            !kept.count && (!has_spun(standing) || standing->clashes) &&
            (!gv_is_deadly(p->e, standing) || standing->mask_cures || standing->clashes ||
             gv_backend_for(p->e, api->name) != standing);
    }
    bool sets_both = kept.count && suits_early_mask(p, view, api);
    view->setup.edits =
        gv_edited(q->arena, view->setup.edits, mask_for(q, api, early || sets_both, kept));
    /* Some packages count devices by the API's own mask alone, or refuse the early one without it.
     */
    if (sets_both && !gv_variable(view->setup.edits, api->mask.name))
        view->setup.edits =
            gv_edited(q->arena, view->setup.edits,
                      gv_mask(&q->speller, api, false, first_positions(q->arena, kept.count)));
}

void gv_mask_vendor_apis(const struct proposal *p, struct view *view)
{
    api_list apis = gv_apis();
    EACH (const struct api, api, apis)
        if (api->mask.name) mask_api(p, view, api);
}

static void shield(const struct proposal *p, struct view *view, const struct api *api)
{
    const struct inquiry *q = p->q;
    size_t count = 0;
    bool may_have_devices = false;
    EACH (const struct route, route, p->e->routes) count += route->api == api;
    EACH (const struct adapter, adapter, p->e->adapters)
        may_have_devices |= adapter->vendor == api->vendor;
    EACH (const struct standing, standing, p->e->standings)
        may_have_devices |= standing->api == api;
    if (!may_have_devices) return;

    /* The program may bring a runtime that gpuvet has not seen. A list ends at its first bad index.
     */
    position_list all = first_positions(q->arena, count ? count : UNKNOWN_COUNT);
    const char *theirs = gv_inherited(q, api->mask.fallback);
    if (theirs)
        gv_set(q->arena, &view->setup.edits, api->mask.name, gv_text_or(theirs, api->mask.none));
    else
        view->setup.edits =
            gv_edited(q->arena, view->setup.edits, gv_mask(&q->speller, api, false, all));
}

/* HIP reads CUDA's variable when its own is unset, and would lose its devices to it. */
void gv_shield_fallbacks(const struct proposal *p, struct view *view)
{
    api_list apis = gv_apis();
    EACH (const struct api, api, apis)
        if (api->mask.fallback && gv_variable(view->setup.edits, api->mask.fallback) &&
            !gv_variable(view->setup.edits, api->mask.name) && !gv_inherited(p->q, api->mask.name))
            shield(p, view, api);
}

void gv_mask_amd_opencl(const struct proposal *p, struct view *view)
{
    const struct inquiry *q = p->q;
    EACH (const struct standing, icd, p->e->standings) {
        if (q->bundling || !is_amd_opencl(icd) || view->hidden_drivers[icd->number]) continue;
        route_list kept = {0};
        bool narrowed = false;
        EACH (const struct route, route, p->e->routes) {
            struct route_view *its = &view->routes[route->number];
            if (route->native != icd) continue;
            its->hidden = its->hiding == HIDE;
            narrowed |= its->hidden;
            if (!its->hidden) APPEND(q->arena, kept, route);
        }
        position_list keep = positions_of(q->arena, gv_sort_routes(kept, by_position));
        /* The early mask renumbers them. A listing shows what is left for the filter. */
        if (narrowed && !gv_variable(view->setup.edits, gv_api("hip")->mask.early))
            gv_set(q->arena, &view->setup.edits, AMD_OPENCL_MASK,
                   gv_narrowed_list(&q->speller, AMD_OPENCL_MASK, keep));
    }
}

void gv_follow_shared_masks(const struct proposal *p, struct view *view)
{
    EACH (const struct route, route, p->e->routes) {
        struct route_view *its = &view->routes[route->number];
        if (route->api->loader != LOADER_OPENCL || its->hiding == KEEP ||
            gv_is_second_choice(route->seen.driver_name))
            continue;
        EACH_ROUTE (other, route->device->routes)
            its->hidden |= other->api->mask.is_shared && view->routes[other->number].hidden;
    }
}
