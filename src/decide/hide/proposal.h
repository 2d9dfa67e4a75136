/* A way to start the program, and what that is to keep from it. How is the matter of view.h. */
#ifndef GPUVET_DECIDE_HIDE_PROPOSAL_H
#define GPUVET_DECIDE_HIDE_PROPOSAL_H

#include "decide/choose/choice.h"

/* Stronger means of hiding, each taken up only when a rehearsal shows the need. */
struct resorts {
    bool vulkan_mask; /* write it although ggml's default should do */
    bool mirror;      /* for the OpenCL filter, and for plugins that a mask does not silence */
};

/* For asking what would happen without some things. Either may be NULL. */
struct omissions {
    const bool *drivers, *routes;
};

struct proposal {
    const struct inquiry *q;
    const struct evidence *e;
    const struct wishes *wishes;
    struct selection selection;
    struct resorts resorts;
    struct omissions left_out;
};

/* How far the program is to be kept from a route. */
enum hiding { KEEP, HIDE_FROM_GGML, HIDE };

/* For each route, by its number. NULL if memory ran out. */
const enum hiding *gv_hidings(const struct proposal *p);
/* Whether the route is selected, and not left out. */
bool gv_is_in_use(const struct proposal *p, const struct route *route);
/* Whether the driver has to go for another reason than a failure of its own. */
bool gv_goes_unblamed(const struct proposal *p, const struct standing *standing);
/* Whether the program should not get to any of the driver's devices. */
bool gv_must_go(const struct proposal *p, const struct standing *standing);

#endif
