/* Examining one listing: a first trial, and after a failure each device by itself. */
#ifndef GPUVET_DECIDE_EXAM_H
#define GPUVET_DECIDE_EXAM_H

#include "decide/decision.h"

/* One device of the listing. */
struct finding {
    struct sighting seen;
    bool listed; /* false if asking for it kills the listing, so that only its position is known */
    int position;
    struct order alone;
    struct verdict verdict;
};

struct exam {
    const struct api *api;
    struct order order;
    text_list vulkan_indices; /* for ggml's Vulkan backend: its mask's entry for each position */
    route_list routes;        /* and the route that each stands for */

    struct verdict verdict; /* of loading and listing */
    LIST(struct finding) findings;
    bool mask_cures, needs_rocr; /* as in struct standing */
};

/* An exam of one driver by itself, yet to be taken. */
struct exam gv_exam_of(struct decision *d, const struct standing *standing, enum action action);
void gv_examine(struct decision *d, struct exam *exam);
/* How much failed, for comparing two exams of one driver. */
size_t gv_harm(const struct exam *exam);

/* The device that a trial of `alone` was about, or NULL if it was not listed. */
const struct sighting *gv_checked_alone(struct decision *d, const struct trial *trial);

#endif
