/* The OS's view: adapters that no API lists. */
#ifndef GPUVET_DECIDE_EVIDENCE_ADAPTERS_H
#define GPUVET_DECIDE_EVIDENCE_ADAPTERS_H

#include "decide/evidence/evidence.h"

device_list gv_unlisted_devices(const struct inquiry *q, const struct evidence *e);
/* A runtime that may not open its device node just says that there is no device. */
struct outcome gv_outcome_given_permissions(const struct inquiry *q, const struct evidence *e,
                                            const struct standing *standing);

#endif
