/* Choosing devices, and a route to each. */
#ifndef GPUVET_DECIDE_CHOICE_H
#define GPUVET_DECIDE_CHOICE_H

#include "decide/decision.h"

int gv_rank_api(const struct decision *d, const struct route *route);
/* Best first, in an order that no listing's order affects where devices differ at all. */
void gv_sort_routes(route_list routes);

/* Whether the program will load the route's backend without being made to. */
bool gv_surely_loaded(const struct decision *d, const struct route *route);
/* Whether the route can be chosen without being named. */
bool gv_can_choose(const struct route *route);

/* Sets `chosen`, `selected` and the reasons, and sorts the devices best first. */
void gv_choose(struct decision *d);

#endif
