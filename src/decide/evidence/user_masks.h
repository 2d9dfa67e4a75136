/* Whoever gives a job some of a vendor's cards means the others for someone else, in every API. */
#ifndef GPUVET_DECIDE_EVIDENCE_USER_MASKS_H
#define GPUVET_DECIDE_EVIDENCE_USER_MASKS_H

#include "decide/evidence/evidence.h"

struct allotment {
    const char *mask;    /* the user's variable */
    LIST(size_t) others; /* the numbers of the devices that it leaves out */
    const char *doubt;   /* a warning, if gpuvet cannot tell which those are */
};

struct allotment gv_allotment(const struct inquiry *q, const struct evidence *e,
                              const struct api *api);

#endif
