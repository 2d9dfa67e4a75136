/* A device's kind and memory, settled once from all its routes and the OS. */
#ifndef GPUVET_DECIDE_EVIDENCE_FACTS_H
#define GPUVET_DECIDE_EVIDENCE_FACTS_H

#include "decide/evidence/evidence.h"

struct plan_device gv_settled_facts(const struct inquiry *q, const struct device *device);

#endif
