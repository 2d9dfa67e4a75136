/* Sets of routes: which are worth timing, and the plan that uses just one of them. */
#ifndef GPUVET_DECIDE_SPEED_SETS_H
#define GPUVET_DECIDE_SPEED_SETS_H

#include "decide/choose/wishes.h"

/* What a decision is made from, and the plan that comes of it without a bench. */
struct contest {
    const struct inquiry *q;
    const struct evidence *e;
    const struct wishes *wishes;
    const char *room;
    struct plan (*plan_for)(const struct inquiry *q, const struct evidence *e,
                            const struct wishes *wishes, const char *room);
    struct plan usual;
};

/* A set has its routes in the order of their numbers, and none if it is the CPU. */
typedef LIST(route_list) set_list;

/* Names a route from one launch to the next: its device, its API and its driver. */
const char *gv_route_key(struct arena *arena, const struct route *route);
text_list gv_set_keys(struct arena *arena, route_list set);
/* False if a key names no route. */
bool gv_find_set(const struct contest *c, text_list keys, route_list *set);
bool gv_same_set(route_list a, route_list b);
const char *gv_set_name(const struct contest *c, route_list set);

/* Whether the program's own options say which devices get work. */
bool gv_is_placed_by_hand(const struct contest *c);
/* Whether the user's options let the program take the route, whatever its verdict. */
bool gv_may_contend(const struct contest *c, const struct route *route);
/* The usual set, each route alone, the devices of each API together, and all devices together. */
set_list gv_sensible_sets(const struct contest *c);

/* The plan that takes no other routes than these. It may have given up some of them. */
struct plan gv_plan_for_set(const struct contest *c, route_list set);
/* The routes to which a plan gives work. */
route_list gv_set_of(const struct contest *c, const struct plan *plan);
/* How a plan reports a route; NULL if memory ran out. */
const struct plan_route *gv_route_in(const struct plan *plan, const struct route *route);

#endif
