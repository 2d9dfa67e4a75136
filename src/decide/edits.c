#include "decide/edits.h"

#include "decide/device_masks.h"
#include "decide/hiding.h"
#include "decide/layers.h"
#include "decide/masks.h"
#include "decide/vulkan.h"

#define EXTRA_BACKEND "GGML_BACKEND_PATH"

static bool is_icd_of(const struct standing *standing, const char *api)
{
    return gv_is_api(standing->api, api) && !gv_is_backend(standing->driver);
}

/* Offers the loader those of its drivers that are not marked hidden, if any is. */
static void offer_the_rest(struct decision *d, const char *api, struct setup *setup)
{
    bool is_vulkan = gv_same(api, "vulkan"), narrowed = false;
    text_list rest = {0};
    EACH (struct standing, icd, d->standings) {
        if (!is_icd_of(icd, api)) continue;
        const struct driver *driver = icd->driver;
        /* The loader passes over these by itself. A 32-bit program may still want one. */
        icd->hidden &= driver->problem.status == STATUS_UNTESTED;
        if (is_vulkan && d->inventory->elevated) icd->hidden = false;
        narrowed |= icd->hidden;
        if (!icd->hidden && driver->problem.status != STATUS_ERROR)
            APPEND(d->arena, rest,
                   is_vulkan ? gv_or(driver->manifest, driver->id) : driver->library);
    }
    if (narrowed) (is_vulkan ? gv_offer_vulkan : gv_offer_opencl)(d, rest, setup);
}

static void hide_fatal(struct decision *d, const char *api, struct setup *setup)
{
    EACH (struct standing, icd, d->standings)
        if (is_icd_of(icd, api)) icd->hidden = icd->unwanted || gv_is_deadly(d, icd);
    offer_the_rest(d, api, setup);
}

void gv_hide_fatal_vulkan(struct decision *d, struct setup *setup)
{
    hide_fatal(d, "vulkan", setup);
}

void gv_hide_fatal_icds(struct decision *d, struct setup *setup)
{
    hide_fatal(d, "vulkan", setup);
    hide_fatal(d, "opencl", setup);
}

/* A mask cannot be relied on to pick between two copies of one Vulkan driver. */
static bool is_spare_copy(const struct decision *d, const struct standing *icd)
{
    if (!gv_all_routes_go(d, icd, HIDE_FROM_GGML)) return false;
    EACH (struct route *, route, d->routes)
        EACH (struct route *, other, (*route)->device->routes)
            if ((*route)->native == icd && (*other)->api == icd->api && (*other)->hiding == KEEP &&
                gv_looks_same(&(*route)->seen, &(*other)->seen))
                return true;
    return false;
}

static void hide_icds(struct decision *d, const char *api, struct setup *setup)
{
    const struct standing *backend = gv_backend_for(d, gv_api(api));
    /* ggml has a mask for Vulkan. Its OpenCL backend is silenced by giving it no driver. */
    bool has_mask = backend && gv_same(api, "vulkan");
    bool starve = backend && !has_mask && !gv_is_withheld(setup, backend) &&
                  (gv_must_go(d, backend) || gv_all_routes_go(d, backend, HIDE));
    EACH (struct standing, icd, d->standings)
        if (is_icd_of(icd, api))
            icd->hidden = starve || gv_must_go(d, icd) ||
                          (has_mask ? is_spare_copy(d, icd) : gv_all_routes_go(d, icd, HIDE));
    offer_the_rest(d, api, setup);
    EACH (struct route *, route, d->routes)
        if (gv_is_api((*route)->api, api) && ((*route)->native ? (*route)->native->hidden : starve))
            (*route)->hidden = true;
    EACH (struct standing, standing, d->standings)
        if (standing == backend && starve) standing->hidden = true;
}

static bool has_icd_that_cannot_go(const struct decision *d, const struct standing *backend)
{
    EACH (const struct standing, icd, d->standings)
        if (d->inventory->elevated && gv_is_api(backend->api, "vulkan") &&
            is_icd_of(icd, "vulkan") && gv_is_deadly(d, icd))
            return true;
    return false;
}

/* Whether the program has to start without this backend, because no variable would do. */
static bool needs_withholding(const struct decision *d, const struct standing *backend)
{
    bool has_lever = backend->api->loader || gv_can_mask(d, backend->api);
    if (has_icd_that_cannot_go(d, backend)) return true;
    if (gv_must_go(d, backend)) {
        if (backend->unwanted || backend->left_out || backend->clashes)
            return !has_lever || d->resorts.mirror;
        bool lever_cures = backend->api->loader ? backend->verdict.outcome.stage != STAGE_LOAD
                                                : backend->mask_cures;
        return backend->outscored || !lever_cures;
    }
    if (!has_lever && gv_all_routes_go(d, backend, HIDE)) return true;
    /* Most of llama.cpp can be told which devices to take. Other programs take what they find. */
    bool hides_from_ggml_alone = has_lever && !gv_is_api(backend->api, "opencl");
    return !hides_from_ggml_alone && !gv_is_steerable(&d->inventory->program) &&
           gv_all_routes_go(d, backend, HIDE_FROM_GGML) && !gv_all_routes_go(d, backend, HIDE);
}

bool gv_is_withheld(const struct setup *setup, const struct standing *backend)
{
    return backend->driver->form == FORM_EXTRA
               ? gv_variable(setup->edits, EXTRA_BACKEND) != NULL
               : gv_listed(setup->withheld, backend->driver->library);
}

static void withhold(struct decision *d, struct standing *backend, struct setup *setup)
{
    const struct program *program = &d->inventory->program;
    const struct driver *driver = backend->driver;
    /* The variable may also name a plugin that ggml finds anyway. */
    if (driver->form == FORM_EXTRA ||
        gv_same(gv_base_name(gv_inherited(d, EXTRA_BACKEND)), gv_base_name(driver->library)))
        gv_set(d->arena, &setup->edits, EXTRA_BACKEND, NULL);
    if (driver->form == FORM_PLUGIN && program->path &&
        gv_same(gv_folder_of(d->arena, driver->library), program->folder))
        gv_add_once(d->arena, &setup->withheld, driver->library);
    if (!gv_is_withheld(setup, backend)) return;
    backend->hidden = true;
    EACH (struct route *, route, d->routes) (*route)->hidden |= (*route)->backend == backend;
    EACH (struct standing, icd, d->standings)
        icd->hidden |= icd->api == backend->api && has_icd_that_cannot_go(d, backend);
}

static void withhold_backends(struct decision *d, struct setup *setup)
{
    EACH (struct standing, backend, d->standings) {
        if (!gv_is_backend(backend->driver) || !needs_withholding(d, backend)) continue;
        withhold(d, backend, setup);
        /* Else ggml would take the next best variant, which has not been checked for this. */
        EACH (struct standing, variant, d->standings)
            if (variant->outscored && !backend->outscored &&
                gv_same(variant->driver->api, backend->driver->api))
                withhold(d, variant, setup);
    }
}

struct edits gv_make_edits(struct decision *d)
{
    struct edits edits = {.setup.edits = gv_layer_edits(d)};
    struct setup *setup = &edits.setup;
    gv_mark_hiding(d);
    EACH (struct standing, standing, d->standings) standing->hidden = false;
    EACH (struct route *, route, d->routes) {
        (*route)->hidden = false;
        (*route)->label = gv_is_api((*route)->api, "vulkan") ? NULL : (*route)->user_label;
    }

    /* Vulkan comes first, so that the listing for its mask does not depend on other edits. */
    hide_icds(d, "vulkan", setup);
    edits.failed_listing = gv_mask_vulkan_devices(d, setup);
    withhold_backends(d, setup);
    hide_icds(d, "opencl", setup);
    gv_mask_vendor_devices(d, setup);

    EACH (struct route *, each, d->routes) {
        struct route *route = *each;
        if (route->hidden) route->label = NULL;
        if (route->remedy.count && !route->hidden && route->hiding == KEEP)
            setup->edits = gv_edited(d->arena, setup->edits, route->remedy);
    }
    return edits;
}
