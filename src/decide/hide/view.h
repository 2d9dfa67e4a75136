/* From a proposal to its setup, and to what the program sees under that. */
#ifndef GPUVET_DECIDE_HIDE_VIEW_H
#define GPUVET_DECIDE_HIDE_VIEW_H

#include "decide/hide/proposal.h"

struct route_view {
    enum hiding hiding;    /* what was to be achieved */
    bool is_moved_first;   /* by its API's mask */
    bool hidden;           /* and whether it was */
    const char *why_stays; /* if it is not, and a filter was the means */
    const char *label;     /* its name under the setup; absent if ggml will not list it */
    int loader_place;      /* Vulkan: in the loader's listing, as far as that is known */
};

struct view {
    struct setup setup;
    bool *hidden_drivers;
    struct route_view *routes;
    bool vulkan_is_filtered; /* then the places are those of a listing under the filter */
    const struct trial *failed_listing; /* the Vulkan drivers that stay cannot be listed together */
};

/* Its arrays are absent if memory ran out. */
struct view gv_hide(const struct proposal *p);
bool gv_is_backend_in_use(const struct proposal *p, const struct standing *backend);
/* Whether the route is chosen and goes by its place, which under the view is another card's. */
bool gv_has_lost_its_place(const struct proposal *p, const struct view *view,
                           const struct route *route);
/* The routes as the program is offered them under the view. */
offer_list gv_offers_in_view(const struct proposal *p, const struct view *view);

#endif
