/* Telling a faulty implicit layer from a faulty Vulkan driver. */
#ifndef GPUVET_DECIDE_EVIDENCE_LAYERS_H
#define GPUVET_DECIDE_EVIDENCE_LAYERS_H

#include "decide/evidence/exam.h"

/* An exam of one driver that can be taken under any layers. */
struct examiner {
    const struct inquiry *q;
    const struct evidence *e;
    const struct standing *icd;
    struct exam (*examine)(const struct examiner *examiner, layer_list off);
};

struct layered_exam {
    struct exam exam;         /* the one that counts */
    struct bad_layers layers; /* those of the evidence, and any that this one has found */
};

/* Examines the driver without the layers in `off`, and without more if it does better so. */
struct layered_exam gv_examine_with_layers(const struct examiner *examiner, layer_list off);

/* Whether something is known to pass with those layers off. */
typedef bool layer_test(const struct inquiry *q, const void *subject, layer_list off);
/* The known layers, and those that are behind a failure of several drivers together. */
struct bad_layers gv_blame_layers(const struct inquiry *q, struct bad_layers known,
                                  struct verdict failure, layer_test *test, const void *subject);

#endif
