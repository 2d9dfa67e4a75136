/* The first stage: from trials to evidence. */
#ifndef GPUVET_DECIDE_EVIDENCE_GATHER_H
#define GPUVET_DECIDE_EVIDENCE_GATHER_H

#include "decide/evidence/evidence.h"

/* NULL while trials are outstanding. */
const struct evidence *gv_gather_evidence(const struct inquiry *q);

#endif
