/* Which routes lead to one device. */
#ifndef GPUVET_DECIDE_EVIDENCE_IDENTITY_H
#define GPUVET_DECIDE_EVIDENCE_IDENTITY_H

#include "decide/evidence/evidence.h"

/* The devices that the routes lead to, with their names and ids. */
device_list gv_identify_devices(const struct inquiry *q, const struct evidence *e);
/* Whether two devices that could not be proved one may still share hardware, as a card does with
 * its tiles. Only one of them should be used. */
bool gv_may_overlap(const struct device *a, const struct device *b);

#endif
