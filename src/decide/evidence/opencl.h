/* ggml's OpenCL backend, which takes one platform of all that the loader offers. */
#ifndef GPUVET_DECIDE_EVIDENCE_OPENCL_H
#define GPUVET_DECIDE_EVIDENCE_OPENCL_H

#include "decide/evidence/exam.h"

struct opencl_exam {
    struct exam exam;
    bool needs_mirror;
    LIST(struct standing) clashing; /* revised: drivers whose platform the backend fails on */
};

struct opencl_exam gv_examine_opencl_backend(const struct inquiry *q, const struct evidence *e,
                                             const struct standing *backend);

#endif
