/* What the trials show: drivers, routes and devices. Nothing here depends on a choice. */
#ifndef GPUVET_DECIDE_EVIDENCE_EVIDENCE_H
#define GPUVET_DECIDE_EVIDENCE_EVIDENCE_H

#include "decide/inquiry.h"
#include "model/plan.h"

/* What one trial showed of a driver or a route. */
struct note {
    const struct trial *trial;
    struct outcome outcome;
};

/* An outcome and the trials behind it. */
struct verdict {
    struct outcome outcome;
    const struct trial *trial; /* the one that settled it */
    LIST(const struct note) notes;
    const char *advice; /* where the trials point at something that the user has set */
};

/* Drivers, routes and devices each have a `number`, which is their place in the evidence and stays
 * when that is revised. Later stages keep what they find in arrays by those numbers. */

/* What is known of one driver. */
struct standing {
    size_t number;
    const struct driver *driver;
    const struct api *api;
    struct verdict verdict;
    bool unwanted;                    /* --api or --compute rules it out */
    bool outscored;                   /* ggml will load another variant of this plugin */
    bool mask_cures;                  /* its listing fails, but not with every device masked */
    bool needs_early_mask;            /* and only the early mask is in time for that */
    bool clashes;                     /* it passes alone, but spoils what is chosen */
    const struct driver *better_copy; /* that lists devices, but which the program does not get */
    struct verdict lure; /* its failure, if it is outscored and the program may yet take it */
};

struct route {
    size_t number;
    const struct api *api;
    int rank;                                /* of its API under this request; lower is better */
    const struct standing *native, *backend; /* at least one */
    const struct device *device;
    struct sighting seen;             /* the native facts, completed by ggml's */
    enum kind native_kind, ggml_kind; /* what each of them says */
    const char *ggml_pci;             /* ggml's own, even where that is wrong */
    const char *tag;                  /* as the child that checks it will spell it */
    const char *framework_tag;        /* as a framework will, if one lists it */
    int position;                     /* under the user's masks; for Vulkan, within its driver */
    struct order alone;               /* checks it by itself */
    struct verdict verdict;

    bool reachable; /* the program has a way to use it */
    bool repeats, shares_uuid;
    bool clashes; /* it passes alone, but not beside the others */
    const struct rule *denial, *host_denial;
    variable_list remedy;
    const char *called, *otherwise; /* the remedy in words, if it is an option of the program's */
    struct verdict cured;           /* what went wrong without the remedy */

    const char *user_label; /* ggml's name for it without gpuvet */
    int user_place;         /* Vulkan: the number in that name */
    int loader_place;       /* Vulkan: in the loader's listing that the user saw, if that matters */
};
typedef LIST(const struct route *) route_list;

#define EACH_ROUTE(item, list)                                                                     \
    for (const struct route *const *item##_at = (list).at, *item = NULL;                           \
         item##_at && item##_at < (list).at + (list).count && (item = *item##_at) != NULL;         \
         item##_at++)

struct device {
    size_t number;
    struct plan_device facts;
    route_list routes; /* best first; none for an adapter that no API lists */
    const struct adapter *adapter;
    const char *outside_mask; /* the user's variable that keeps it for someone else */
};
typedef LIST(struct device) device_list;

/* The layers that are to be turned off, and what went wrong while they were on. */
struct bad_layers {
    layer_list off;
    struct verdict verdict;
};

/* The user's variables that spoil something, the edits that mend that, and what went wrong. */
struct bad_variables {
    const char *settings; /* "A=1" */
    variable_list amends;
    const char *victim;
    struct verdict verdict;
};

struct evidence {
    LIST(struct standing) standings; /* one for each driver */
    LIST(struct route) routes;       /* best first */
    device_list devices;
    LIST(struct adapter) adapters;
    struct bad_layers layers;
    struct bad_variables variables;
    struct verdict own_listing; /* of a static program; if it failed, there is no backend at all */
    bool knows_ggml;            /* gpuvet could tell what each of the program's backends does */
    bool needs_mirror; /* without one, the program's OpenCL backend does not get the filter */
    notice_list notices;
};

/* Changed copies of some routes and standings. */
struct revision {
    LIST(struct route) routes;
    LIST(struct standing) standings;
};
/* New evidence with those changes, or `e` itself if there are none or memory ran out. */
const struct evidence *gv_revised(struct arena *arena, const struct evidence *e,
                                  struct revision revision);
const struct evidence *gv_with_route(struct arena *arena, const struct evidence *e,
                                     struct route route);

/* A copy whose other members may be changed; NULL if memory ran out. */
struct evidence *gv_copy_of_evidence(struct arena *arena, const struct evidence *e);

bool gv_hung(const struct verdict *verdict);
/* The inquiry for looking into a failure: gv_retrying after a hang, else `q` itself. */
const struct inquiry *gv_after(const struct inquiry *q, const struct verdict *failure);

/* The verdict with one more trial behind it; gv_settled also makes that trial's outcome count. */
struct verdict gv_noted(struct arena *arena, struct verdict verdict, const struct trial *trial,
                        struct outcome outcome);
struct verdict gv_settled(struct arena *arena, struct verdict verdict, const struct trial *trial,
                          struct outcome outcome);
/* `later`, with the trials of `earlier` before its own. */
struct verdict gv_following(struct arena *arena, struct verdict earlier, struct verdict later);

/* The program's backend for an API, or NULL. */
const struct standing *gv_backend_for(const struct evidence *e, const char *api);
/* Whether the driver is probed at all. */
bool gv_is_examined(const struct standing *standing);
bool gv_is_icd(const struct standing *standing, enum loader_kind loader);
/* Whether loading the driver or listing its devices kills a process that gpuvet would start. */
bool gv_is_deadly(const struct evidence *e, const struct standing *standing);
/* Whether the program loads this driver, unless it is hidden. */
bool gv_gets_loaded(const struct inquiry *q, const struct evidence *e,
                    const struct standing *standing);
/* A mask hides a runtime's devices, and keeps no program from loading its library. */
bool gv_is_loaded_though_masked(const struct inquiry *q, const struct standing *standing);

/* The driver whose listing a route comes from. */
const struct standing *gv_lister(const struct route *route);
bool gv_goes_through(const struct route *route, const struct standing *standing);
bool gv_is_vulkan(const struct route *route);
/* Whether the route can be chosen without being named. */
bool gv_can_choose(const struct route *route);
/* Whether the program will load the route's backend without being made to. */
bool gv_surely_loaded(const struct inquiry *q, const struct route *route);
/* Negative if `a` is the better way to a device, by API and driver alone. */
int gv_compare_routes(const struct route *a, const struct route *b);
/* Sorts in place; `order` gets pointers to pointers to routes. Gives the list. */
route_list gv_sort_routes(route_list routes, int (*order)(const void *, const void *));

#endif
