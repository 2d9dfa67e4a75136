/* After a chosen device has gone missing under a mask: finding what the mask really counts.
 * HIP's counts cards that HIP passes over, and ggml sorts SYCL's devices by their size. */
#ifndef GPUVET_DECIDE_REHEARSE_RENUMBERING_H
#define GPUVET_DECIDE_REHEARSE_RENUMBERING_H

#include "decide/rehearse/rehearsal.h"

/* The evidence with each route at the position that shows it; NULL if that changes nothing. */
const struct evidence *gv_renumbered(const struct proposal *p, const struct rehearsal *failed);

#endif
