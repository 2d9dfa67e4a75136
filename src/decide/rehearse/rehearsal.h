/* One rehearsal: a child loads all that the program will, under a proposal's setup, and the chosen
 * devices have to be there and compute. */
#ifndef GPUVET_DECIDE_REHEARSE_REHEARSAL_H
#define GPUVET_DECIDE_REHEARSE_REHEARSAL_H

#include "decide/hide/view.h"

enum rehearsal_result { REHEARSAL_UNKNOWN, REHEARSAL_PASSED, REHEARSAL_FAILED };

struct rehearsal {
    enum rehearsal_result result;
    struct view view;          /* corrected by what the child saw */
    const struct trial *trial; /* absent if none was needed or none is there */
    struct outcome failure;
    const struct route *missing; /* a chosen route that was not listed */
    const struct route *busy;    /* one that another job has taken since it was checked */
    bool vulkan_unforeseen;      /* ggml's own choice of Vulkan devices was not the expected one */
};

struct rehearsal gv_rehearse(const struct proposal *p);
/* The same under `q`, without waiting for the other trials that `q` lacks. */
struct rehearsal gv_rehearse_among_others(const struct inquiry *q, struct proposal p);
/* Why a rehearsal failed, and in which trial. */
struct verdict gv_verdict_of(const struct rehearsal *failed);

#endif
