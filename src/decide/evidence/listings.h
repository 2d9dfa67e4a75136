/* Examining every driver, natively and through the program's ggml. */
#ifndef GPUVET_DECIDE_EVIDENCE_LISTINGS_H
#define GPUVET_DECIDE_EVIDENCE_LISTINGS_H

#include "decide/evidence/evidence.h"

/* Evidence with standings and routes, but no devices yet. */
struct evidence gv_read_listings(const struct inquiry *q);

#endif
