/* Outcomes and next steps in words. */
#ifndef GPUVET_DECIDE_EXPLAIN_WORDING_H
#define GPUVET_DECIDE_EXPLAIN_WORDING_H

#include "decide/explain/account.h"

/* "checked through libggml-hip.so with HIP_VISIBLE_DEVICES=1" */
const char *gv_describe_order(const struct inquiry *q, const struct order *order);

/* A phrase that can follow a name: "aborted in a matrix multiply: no rocBLAS kernels for it". */
const char *gv_summary(const struct inquiry *q, const struct verdict *verdict);
const char *gv_route_summary(const struct inquiry *q, const struct route *route);
const char *gv_driver_summary(const struct inquiry *q, const struct standing *standing);

/* NULL if nothing is wrong. */
const char *gv_route_next_step(const struct inquiry *q, const struct route *route);
const char *gv_driver_next_step(const struct inquiry *q, const struct standing *standing);
/* "Radeon Graphics (hip, gfx1036)", with the id if another device has that name. */
const char *gv_title(const struct account *a, const struct route *route, const char *more);

#endif
