/* Telling a fault of a driver from one that the user's own variables bring about. */
#ifndef GPUVET_DECIDE_EVIDENCE_VARIABLES_H
#define GPUVET_DECIDE_EVIDENCE_VARIABLES_H

#include "decide/evidence/evidence.h"

/* Gives the evidence of an inquiry, or NULL while that is waiting. */
typedef struct evidence *gatherer(const struct inquiry *q);

/* `e`, with advice for what the user's variables spoil; or the evidence as it is once they are
 * amended, if that costs nothing that worked. */
const struct evidence *gv_with_variables_judged(const struct inquiry *q, const struct evidence *e,
                                                gatherer *gather);

#endif
