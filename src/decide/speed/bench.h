/* A bench: the model checked and timed on each sensible set of devices, one after the other. */
#ifndef GPUVET_DECIDE_SPEED_BENCH_H
#define GPUVET_DECIDE_SPEED_BENCH_H

#include "decide/speed/sets.h"

/* Why the request's model cannot be timed, or NULL. */
const char *gv_why_no_bench(const struct inquiry *q);
/* The plan that launches will get, with the bench in it. Of no use while trials are wanted. */
struct plan gv_plan_with_bench(struct contest contest);

#endif
