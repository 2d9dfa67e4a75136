/* Choosing devices, and a route to each. */
#ifndef GPUVET_DECIDE_CHOOSE_CHOICE_H
#define GPUVET_DECIDE_CHOOSE_CHOICE_H

#include "decide/choose/wishes.h"

struct pick {
    const struct device *device;
    const struct route *route; /* absent if the device is left */
    const char *reason;        /* absent for an adapter that no API lists */
    bool over_limit;           /* it works, but no more devices can be taken */
};

struct selection {
    LIST(struct pick) picks; /* one for each device, best first */
    const struct pick **of_device;
};

struct selection gv_choose(const struct inquiry *q, const struct evidence *e,
                           const struct wishes *wishes);
struct selection gv_choose_only(const struct inquiry *q, const struct evidence *e,
                                const struct route *route);
/* What the program's own options make of a selection. `gets_work` is for each route. */
struct selection gv_at_work(struct arena *arena, const struct selection *offered,
                            const bool *gets_work, const char *why_not);

/* The route by which a device is used, or NULL. */
const struct route *gv_chosen(const struct selection *selection, const struct device *device);
/* How many devices are used. Their picks stand first. */
size_t gv_count_used(const struct selection *selection);
bool gv_is_selected(const struct selection *selection, const struct route *route);

#endif
