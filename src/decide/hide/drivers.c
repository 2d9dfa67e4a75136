/* Hiding whole drivers: ICDs from their loaders, and backends from ggml. */
#include "decide/evidence/loaders.h"
#include "decide/hide/means.h"

#define EXTRA_BACKEND "GGML_BACKEND_PATH"

/* Whether the driver has routes, and all are to be hidden at least this far. */
static bool all_routes_go(const struct proposal *p, const struct view *view,
                          const struct standing *standing, enum hiding least)
{
    bool any = false;
    EACH (const struct route, route, p->e->routes) {
        if (!gv_goes_through(route, standing)) continue;
        if (view->routes[route->number].hiding < least) return false;
        any = true;
    }
    return any;
}

/* A mask cannot be relied on to pick between two copies of one Vulkan driver. */
static bool is_spare_copy(const struct proposal *p, const struct view *view,
                          const struct standing *icd)
{
    if (!all_routes_go(p, view, icd, HIDE_FROM_GGML)) return false;
    EACH (const struct route, route, p->e->routes)
        EACH_ROUTE (other, route->device->routes)
            if (route->native == icd && other->api == icd->api &&
                view->routes[other->number].hiding == KEEP &&
                gv_looks_same(&route->seen, &other->seen))
                return true;
    return false;
}

static bool has_route_in_use(const struct proposal *p, const struct standing *icd)
{
    EACH (const struct route, route, p->e->routes)
        if (route->native == icd && gv_is_in_use(p, route)) return true;
    return false;
}

/* Each manifest that names a library makes the loader list its devices once more. */
static bool is_second_manifest(const struct proposal *p, const struct standing *icd)
{
    if (p->q->has_engine || p->q->intent.counts_devices || has_route_in_use(p, icd)) return false;
    EACH (const struct standing, other, p->e->standings)
        if (other != icd && gv_same(other->driver->library, icd->driver->library) &&
            other->api == icd->api && other->verdict.outcome.status == STATUS_OK &&
            !gv_must_go(p, other) && (other < icd || has_route_in_use(p, other)))
            return true;
    return false;
}

static void hide_icds(const struct proposal *p, struct view *view, const struct api *api)
{
    const struct standing *backend = gv_backend_for(p->e, api->name);
    /* ggml has a mask for Vulkan. Its OpenCL backend is silenced by giving it no driver. */
    bool has_mask = backend && api->loader == LOADER_VULKAN;
    bool starve = backend && !has_mask && !gv_is_withheld(&view->setup, backend) &&
                  (gv_must_go(p, backend) || all_routes_go(p, view, backend, HIDE));
    EACH (const struct standing, icd, p->e->standings)
        if (gv_is_icd(icd, api->loader))
            view->hidden_drivers[icd->number] =
                gv_can_hide_icd(p->q, icd) &&
                (starve || gv_must_go(p, icd) || is_second_manifest(p, icd) ||
                 (has_mask ? is_spare_copy(p, view, icd) : all_routes_go(p, view, icd, HIDE)));
    view->setup = gv_without_icds(p->q, p->e, view->setup, api->loader, view->hidden_drivers,
                                  p->resorts.mirror);
    EACH (const struct route, route, p->e->routes)
        if (route->api == api &&
            (route->native ? view->hidden_drivers[route->native->number] : starve))
            view->routes[route->number].hidden = true;
    if (starve) view->hidden_drivers[backend->number] = true;
}

void gv_hide_vulkan_drivers(const struct proposal *p, struct view *view)
{
    hide_icds(p, view, gv_api("vulkan"));
}

void gv_hide_opencl_drivers(const struct proposal *p, struct view *view)
{
    hide_icds(p, view, gv_api("opencl"));
}

static bool has_icd_that_cannot_go(const struct proposal *p, const struct standing *backend)
{
    EACH (const struct standing, icd, p->e->standings)
        if (p->q->inventory->elevated && backend->api->loader == LOADER_VULKAN &&
            gv_is_icd(icd, LOADER_VULKAN) && gv_is_deadly(p->e, icd))
            return true;
    return false;
}

/* Whether the program has to start without this backend, because no variable would do. */
static bool needs_withholding(const struct proposal *p, const struct view *view,
                              const struct standing *backend)
{
    const struct api *api = backend->api;
    bool has_lever = api->loader || gv_can_mask(&p->q->speller, api);
    if (has_icd_that_cannot_go(p, backend)) return true;
    if (gv_must_go(p, backend)) {
        if (gv_goes_unblamed(p, backend)) return !has_lever || p->resorts.mirror;
        bool lever_cures =
            api->loader ? backend->verdict.outcome.stage != STAGE_LOAD : backend->mask_cures;
        return backend->outscored || !lever_cures;
    }
    if (all_routes_go(p, view, backend, HIDE)) return !has_lever;
    /* Some programs can be told which devices to take. The others take what they find. */
    bool hides_from_ggml_alone = has_lever && api->loader != LOADER_OPENCL;
    return !hides_from_ggml_alone && !p->q->intent.is_steerable &&
           all_routes_go(p, view, backend, HIDE_FROM_GGML);
}

bool gv_is_withheld(const struct setup *setup, const struct standing *backend)
{
    return backend->driver->form == FORM_EXTRA
               ? gv_variable(setup->edits, EXTRA_BACKEND) != NULL
               : gv_list_has(setup->withheld, backend->driver->library);
}

static void withhold(const struct proposal *p, struct view *view, const struct standing *backend)
{
    struct arena *arena = p->q->arena;
    const struct program *program = &p->q->inventory->program;
    const struct driver *driver = backend->driver;
    /* The variable may also name a plugin that ggml finds anyway. */
    if (driver->form == FORM_EXTRA ||
        gv_same(gv_base_name(gv_inherited(p->q, EXTRA_BACKEND)), gv_base_name(driver->library)))
        gv_set(arena, &view->setup.edits, EXTRA_BACKEND, NULL);
    if (driver->form == FORM_PLUGIN && program->path &&
        gv_same(gv_folder_of(arena, driver->library), program->folder))
        gv_add_once(arena, &view->setup.withheld, driver->library);
    if (!gv_is_withheld(&view->setup, backend)) return;
    view->hidden_drivers[backend->number] = true;
    EACH (const struct route, route, p->e->routes)
        view->routes[route->number].hidden |= route->backend == backend;
    EACH (const struct standing, icd, p->e->standings)
        view->hidden_drivers[icd->number] |=
            icd->api == backend->api && has_icd_that_cannot_go(p, backend);
}

void gv_withhold_backends(const struct proposal *p, struct view *view)
{
    EACH (const struct standing, backend, p->e->standings) {
        if (p->q->bundling || !gv_is_backend(backend->driver) ||
            !needs_withholding(p, view, backend))
            continue;
        withhold(p, view, backend);
        /* Else ggml would take the next best variant, which has not been checked for this. */
        EACH (const struct standing, variant, p->e->standings)
            if (variant->outscored && !backend->outscored &&
                gv_same(variant->driver->api, backend->driver->api))
                withhold(p, view, variant);
    }
}
