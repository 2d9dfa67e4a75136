#include "decide/choose/offers.h"
#include "decide/hide/means.h"

/* The means of hiding. Each takes on what those before it have left. Vulkan's come first, so that
 * the listing for its mask does not depend on other edits. */
static means *const all_means[] = {
    gv_switch_off_parts,    /* a program's own switch for one backend of its bundle */
    gv_hide_vulkan_drivers, /* the loader's list of manifests */
    gv_filter_vulkan,       /* the loader's filter of ids, or gpuvet's layer */
    gv_mask_ggml_vulkan,    /* GGML_VK_VISIBLE_DEVICES */
    gv_withhold_backends,   /* a mirror of the program's folder, or no GGML_BACKEND_PATH */
    gv_hide_opencl_drivers, /* a folder of .icd files, or the filter */
    gv_mask_vendor_apis,    /* CUDA_VISIBLE_DEVICES and its like */
    gv_mask_amd_opencl,     /* GPU_DEVICE_ORDINAL */
    gv_shield_fallbacks,    /* one API's mask, against another's */
    gv_follow_shared_masks, /* OpenCL drivers that obey their vendor's mask */
    gv_filter_opencl,       /* the filter, for single devices */
    gv_filter_runtimes,     /* a library that the dynamic loader does not find */
    gv_filter_npus,         /* likewise, their driver */
    gv_leave_one_part,      /* its variable for one subfolder alone */
    gv_admit_devices,       /* and those without which it would pass over a chosen device */
};

struct view gv_hide(const struct proposal *p)
{
    const struct evidence *e = p->e;
    struct arena *arena = p->q->arena;
    const enum hiding *hidings = arena->failed ? NULL : gv_hidings(p);
    struct view view = {.setup.edits = gv_edited(arena, e->variables.amends,
                                                 gv_layers_off(&p->q->speller, e->layers.off)),
                        .hidden_drivers = gv_alloc(arena, e->standings.count, sizeof(bool)),
                        .routes = gv_alloc(arena, e->routes.count, sizeof(struct route_view))};
    if (!hidings || !view.hidden_drivers || !view.routes) return (struct view){0};
    EACH (const struct route, route, e->routes)
        view.routes[route->number] =
            (struct route_view){.hiding = hidings[route->number],
                                .label = gv_is_vulkan(route) ? NULL : route->user_label,
                                .loader_place = route->loader_place};

    /* While one waits for a trial, what the later ones would ask for is guesswork. */
    const size_t misses = p->q->needs->misses;
    for (size_t i = 0; i < COUNT(all_means) && p->q->needs->misses == misses; i++)
        all_means[i](p, &view);

    EACH (const struct route, route, e->routes) {
        struct route_view *its = &view.routes[route->number];
        if (its->hidden) its->label = NULL;
        if (route->remedy.count && !its->hidden && its->hiding == KEEP)
            view.setup.edits = gv_edited(arena, view.setup.edits, route->remedy);
    }
    return view;
}

offer_list gv_offers_in_view(const struct proposal *p, const struct view *view)
{
    offer_list offers = gv_offers(p->q, p->e);
    for (size_t i = 0; i < offers.count; i++) {
        offers.at[i].selected = gv_is_selected(&p->selection, &p->e->routes.at[i]);
        offers.at[i].hidden = view->routes[i].hidden;
        offers.at[i].label = view->routes[i].label;
    }
    return offers;
}
