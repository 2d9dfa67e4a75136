/* Examining one listing: a first trial, and after a failure each device by itself. */
#ifndef GPUVET_DECIDE_EVIDENCE_EXAM_H
#define GPUVET_DECIDE_EVIDENCE_EXAM_H

#include "decide/evidence/evidence.h"

/* One device of the listing. */
struct finding {
    struct sighting seen;
    bool listed; /* false if asking for it kills the listing, so that only its position is known */
    int position;
    struct order alone;
    struct verdict verdict;
};

/* What ggml's Vulkan backend is to list at one position. */
struct candidate {
    const char *index; /* its entry in the mask */
    size_t route;
};

struct subject {
    const struct api *api;
    struct order order;
    LIST(struct candidate) candidates;
    bool is_framework;
};

struct exam {
    struct subject subject;
    struct verdict verdict; /* of loading and listing */
    LIST(struct finding) findings;
    bool mask_cures, needs_early_mask; /* as in struct standing */
};

/* One driver by itself. A native one only lists where ggml does the checks. */
struct subject gv_subject_of(const struct inquiry *q, const struct standing *standing);
struct exam gv_examine(const struct inquiry *q, struct subject subject);
/* The failure that limits what may be tried next: one that spun, one that hung, or else the first.
 */
const struct verdict *gv_worst(const struct exam *exam);
/* How much failed, for comparing two exams of one driver. */
size_t gv_harm(const struct exam *exam);

/* The device that a trial of `alone` was about, or NULL if it was not listed. */
const struct sighting *gv_checked_alone(struct arena *arena, const struct trial *trial);

#endif
