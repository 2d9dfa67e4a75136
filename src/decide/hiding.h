/* What the program is to be kept from, given the choice. How is edits.h's matter. */
#ifndef GPUVET_DECIDE_HIDING_H
#define GPUVET_DECIDE_HIDING_H

#include "decide/decision.h"

/* Sets each route's `hiding`. */
void gv_mark_hiding(struct decision *d);

bool gv_goes_through(const struct route *route, const struct standing *standing);
/* Whether the route is selected, and not left out of the setup that is being tried. */
bool gv_is_in_use(const struct route *route);
/* Whether loading the driver or listing its devices kills a process that gpuvet would start. */
bool gv_is_deadly(const struct decision *d, const struct standing *standing);
/* Whether the program should not get to any of the driver's devices. */
bool gv_must_go(const struct decision *d, const struct standing *standing);
/* Whether the driver has routes, and all are to be hidden at least this far. */
bool gv_all_routes_go(const struct decision *d, const struct standing *standing, enum hiding least);

#endif
