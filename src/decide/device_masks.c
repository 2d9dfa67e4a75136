#include "decide/device_masks.h"

#include "decide/hiding.h"
#include "decide/masks.h"
#include "decide/vulkan.h"

enum { UNKNOWN_COUNT = 16 };

static int by_position(const void *a, const void *b)
{
    return (*(struct route *const *)a)->position - (*(struct route *const *)b)->position;
}

static int by_user_place(const void *a, const void *b)
{
    return (*(struct route *const *)a)->user_place - (*(struct route *const *)b)->user_place;
}

static void give_labels(struct decision *d, route_list visible)
{
    EACH (struct route *, route, visible)
        if ((*route)->api->label && ((*route)->api->mask.name || (*route)->api->loader))
            (*route)->label =
                gv_format(d->arena, "%s%d", (*route)->api->label, (int)(route - visible.at));
}

/* ---- Vulkan ---- */

static bool is_offered(const struct decision *d, const struct route *route)
{
    return gv_inherited(d, VULKAN_MASK) ? route->user_label != NULL : gv_ggml_takes(route);
}

static bool stays(const struct decision *d, const struct route *route)
{
    if (route->hiding != KEEP || route->hidden) return false;
    return is_offered(d, route) || (d->has_ggml && route->selected);
}

/* A mask turns off ggml's own merging, so it must not hold one device twice. */
static bool yields_to_twin(const struct decision *d, const struct route *route)
{
    if (route->selected || route->mentioned || gv_inherited(d, VULKAN_MASK)) return false;
    bool passed = false;
    EACH (struct route *, other, route->device->routes) {
        passed |= *other == route;
        if (*other != route && (*other)->api == route->api && stays(d, *other) &&
            (!passed || (*other)->selected))
            return true;
    }
    return false;
}

static route_list staying(struct decision *d)
{
    route_list listing = gv_vulkan_listing(d), kept = {0};
    EACH (struct route *, route, listing)
        if (stays(d, *route) && !yields_to_twin(d, *route)) APPEND(d->arena, kept, *route);
    return gv_inherited(d, VULKAN_MASK) ? gv_sort_by(kept, by_user_place) : kept;
}

static bool default_differs(const struct decision *d, route_list kept)
{
    EACH (struct route *, route, d->routes)
        if (gv_is_api((*route)->api, "vulkan") && (*route)->native && !(*route)->hidden &&
            stays(d, *route) != is_offered(d, *route))
            return true;
    /* ggml takes cards with one UUID for one card. */
    EACH (struct route *, a, kept)
        for (struct route **b = kept.at; b < a; b++)
            if (d->has_ggml && (*a)->seen.uuid && gv_same((*a)->seen.uuid, (*b)->seen.uuid))
                return true;
    return false;
}

static bool is_renumbered(const struct decision *d)
{
    EACH (const struct standing, standing, d->standings)
        if (gv_is_api(standing->api, "vulkan") && standing->hidden &&
            standing->verdict.outcome.status != STATUS_NO_DEVICES && !gv_is_deadly(d, standing))
            return true;
    return false;
}

static bool needs_vulkan_mask(const struct decision *d, route_list kept)
{
    bool any_left = false;
    EACH (struct route *, route, d->routes)
        any_left |= gv_is_api((*route)->api, "vulkan") && (*route)->native && !(*route)->hidden;
    if (!any_left || (d->knows_ggml && !gv_backend_for(d, gv_api("vulkan")))) return false;
    if (d->resorts.vulkan_mask || default_differs(d, kept)) return true;
    return gv_inherited(d, VULKAN_MASK) && kept.count && is_renumbered(d);
}

const struct trial *gv_mask_vulkan_devices(struct decision *d, struct setup *setup)
{
    const struct trial *failed_listing = NULL;
    EACH (struct route *, route, d->routes) /* an earlier setup may have hidden its driver */
        if ((*route)->raw_index < 0) (*route)->raw_index = (*route)->position;
    route_list kept = staying(d);
    if (needs_vulkan_mask(d, kept)) {
        if (kept.count) failed_listing = gv_number_vulkan(d, setup);
        kept = staying(d);
        text_list indices = {0};
        EACH (struct route *, route, kept)
            APPEND(d->arena, indices, gv_format(d->arena, "%d", (*route)->raw_index));
        const char *mask = gv_or(gv_join(d->arena, indices, ","), ",");
        if (!gv_same(mask, gv_inherited(d, VULKAN_MASK)))
            gv_set(d->arena, &setup->edits, VULKAN_MASK, mask);
    }
    give_labels(d, kept);
    EACH (struct route *, route, d->routes)
        if (gv_is_api((*route)->api, "vulkan") && (*route)->hiding != KEEP && d->has_ggml)
            (*route)->hidden = true;
    return failed_listing;
}

/* ---- The vendors' own APIs ---- */

/* NVIDIA's OpenCL obeys CUDA's mask, and Intel's OpenCL and SYCL obey Level Zero's. */
static bool rests_on(const struct route *route, const struct api *api)
{
    return api->mask.is_shared && gv_is_in_use(route) && route->api != api &&
           route->seen.vendor == api->vendor && !gv_is_api(route->api, "vulkan") &&
           !gv_is_second_choice(route->seen.driver_name);
}

static bool whole_api_goes(const struct decision *d, const struct api *api)
{
    const struct standing *backend = gv_backend_for(d, api);
    bool goes = false;
    EACH (struct route *, route, d->routes)
        if (rests_on(*route, api)) return false;
    EACH (const struct standing, standing, d->standings) {
        if (standing->api != api || standing->outscored || standing->hidden ||
            (backend && !gv_is_backend(standing->driver)) ||
            standing->driver->problem.status != STATUS_UNTESTED ||
            standing->verdict.outcome.status == STATUS_MASKED)
            continue;
        bool for_its_own_failure = !standing->unwanted && !standing->left_out && !standing->clashes;
        if (!gv_must_go(d, standing) || (for_its_own_failure && !standing->mask_cures))
            return false;
        goes = true;
    }
    return goes;
}

/* CUDA's indices depend on a guess at which card is fastest, and its UUIDs do not. */
static bool mask_by_tokens(struct decision *d, const struct api *api, route_list kept,
                           struct setup *setup)
{
    text_list tokens = {0};
    EACH (struct route *, route, kept)
        if ((*route)->seen.token) APPEND(d->arena, tokens, (*route)->seen.token);
    if (!gv_is_api(api, "cuda") || !kept.count || tokens.count < kept.count) return false;
    gv_set(d->arena, &setup->edits, api->mask.name, gv_join(d->arena, tokens, ","));
    return true;
}

static position_list positions_of(struct decision *d, route_list routes)
{
    position_list positions = {0};
    EACH (struct route *, route, routes)
        if (route == routes.at || route[-1]->position != (*route)->position)
            APPEND(d->arena, positions, (*route)->position);
    return positions;
}

static void mask_api(struct decision *d, const struct api *api, struct setup *setup)
{
    bool can_mask = gv_can_mask(d, api), all_goes = can_mask && whole_api_goes(d, api);
    bool narrowed = all_goes, rocr = false;
    route_list kept = {0};
    EACH (struct route *, each, d->routes) {
        struct route *route = *each;
        /* Level Zero's mask neither counts nor hides NPUs. */
        if (route->api != api || route->hidden ||
            (api->mask.name && route->native_kind == KIND_NPU))
            continue;
        route->hidden =
            all_goes || (can_mask && route->hiding != KEEP &&
                         !(route->device->chosen && rests_on(route->device->chosen, api)));
        narrowed |= route->hidden;
        /* Only a mask makes CUDA list a MIG slice other than its first. */
        narrowed |= can_mask && gv_is_in_use(route) && route->seen.index < 0;
        if (!route->hidden) APPEND(d->arena, kept, route);
    }
    give_labels(d, gv_sort_by(kept, by_position));
    if (!narrowed) return;
    EACH (struct standing, standing, d->standings) {
        if (standing->api != api) continue;
        rocr |= standing->needs_rocr;
        standing->hidden |=
            !kept.count && (!gv_is_deadly(d, standing) || standing->mask_cures ||
                            standing->clashes || gv_backend_for(d, api) != standing);
    }
    if (!mask_by_tokens(d, api, kept, setup))
        gv_mask(d, api, rocr, positions_of(d, kept), &setup->edits);
}

/* HIP reads CUDA's variable when its own is unset, and would lose its devices to it. */
static void shield_hip(struct decision *d, struct setup *setup)
{
    const struct api *cuda = gv_api("cuda"), *hip = gv_api("hip");
    if (!gv_variable(setup->edits, cuda->mask.name) || gv_variable(setup->edits, hip->mask.name) ||
        gv_inherited(d, hip->mask.name))
        return;
    int count = 0;
    bool may_have_devices = false;
    EACH (struct route *, route, d->routes) count += (*route)->api == hip;
    EACH (const struct adapter, adapter, d->adapters)
        may_have_devices |= adapter->vendor == VENDOR_AMD;
    EACH (const struct standing, standing, d->standings) may_have_devices |= standing->api == hip;
    if (!may_have_devices) return;

    /* The program may bring a HIP that gpuvet has not seen. Its list ends at the first bad index.
     */
    position_list all = {0};
    for (int i = 0; i < (count ? count : UNKNOWN_COUNT); i++) APPEND(d->arena, all, i);
    const char *theirs = gv_inherited(d, cuda->mask.name);
    if (theirs)
        gv_set(d->arena, &setup->edits, hip->mask.name, gv_or(theirs, hip->mask.none));
    else
        gv_mask(d, hip, false, all, &setup->edits);
}

static void mask_amd_opencl(struct decision *d, const struct standing *icd, struct setup *setup)
{
    route_list kept = {0};
    bool narrowed = false;
    EACH (struct route *, route, d->routes) {
        if ((*route)->native != icd) continue;
        (*route)->hidden = (*route)->hiding == HIDE;
        narrowed |= (*route)->hidden;
        if (!(*route)->hidden) APPEND(d->arena, kept, *route);
    }
    if (narrowed)
        gv_mask_variable(d, "GPU_DEVICE_ORDINAL", positions_of(d, gv_sort_by(kept, by_position)),
                         &setup->edits);
}

/* An OpenCL route goes with the route whose mask its driver obeys. */
static void follow_shared_masks(struct decision *d)
{
    EACH (struct route *, route, d->routes) {
        if (!gv_is_api((*route)->api, "opencl") || (*route)->hiding == KEEP) continue;
        EACH (struct route *, other, (*route)->device->routes)
            (*route)->hidden |= (*other)->api->mask.is_shared && (*other)->hidden &&
                                !gv_is_second_choice((*route)->seen.driver_name);
    }
}

void gv_mask_vendor_devices(struct decision *d, struct setup *setup)
{
    EACH (const struct standing, standing, d->standings) {
        const struct standing *first = d->standings.at;
        while (first->api != standing->api) first++;
        if (first == standing && standing->api->name && !standing->api->loader)
            mask_api(d, standing->api, setup);
        if (gv_is_api(standing->api, "opencl") && !standing->hidden &&
            gv_mentions(gv_base_name(standing->driver->library), "amdocl"))
            mask_amd_opencl(d, standing, setup);
    }
    shield_hip(d, setup);
    follow_shared_masks(d);
}
