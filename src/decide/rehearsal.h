/* One rehearsal: a child loads all that the program will, under the setup that the present choice
 * gives, and the chosen devices have to be there and compute. */
#ifndef GPUVET_DECIDE_REHEARSAL_H
#define GPUVET_DECIDE_REHEARSAL_H

#include "decide/decision.h"

enum rehearsal_result { REHEARSAL_UNKNOWN, REHEARSAL_PASSED, REHEARSAL_FAILED };

struct rehearsal {
    enum rehearsal_result result;
    struct setup setup;
    const struct trial *trial; /* absent if none was needed or none is there */
    struct outcome failure;
    struct route *missing;  /* a chosen route that was not listed */
    struct route *busy;     /* one that another job has taken since it was checked */
    bool vulkan_unforeseen; /* ggml's own choice of Vulkan devices was not the expected one */
};

/* Also corrects the routes' `hidden` and `label` by what the child saw. */
struct rehearsal gv_rehearse(struct decision *d);
/* Whether the program loads this driver, unless it is hidden. */
bool gv_gets_loaded(const struct decision *d, const struct standing *standing);

#endif
