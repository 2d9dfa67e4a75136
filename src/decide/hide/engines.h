/* What hiding has to heed in a program with a framework, which may have a ggml too. */
#ifndef GPUVET_DECIDE_HIDE_ENGINES_H
#define GPUVET_DECIDE_HIDE_ENGINES_H

#include "decide/evidence/framework.h"
#include "decide/hide/proposal.h"

/* The engine's way to the best device that it has, or NULL. That need not be a chosen route. */
const struct route *gv_route_of_engine(const struct proposal *p, enum engine engine);
/* Whether the route was not chosen, and one engine needs it since the chosen ones serve the other.
 */
bool gv_is_kept_for_engine(const struct proposal *p, const struct route *route);

/* Most programs use a framework's first device only. Moves the best to the front of `kept`, which
 * is in the order of positions, and gives whether that changed it. */
bool gv_put_best_first(const struct proposal *p, const struct api *api, route_list kept);
/* Whether the route is one that a framework passes over only while it has a better one. */
bool gv_is_unchecked_reserve(const struct proposal *p, const struct route *route);

#endif
