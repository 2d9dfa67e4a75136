/* The checks that an order can list. */
#ifndef GPUVET_MODEL_CHECKS_H
#define GPUVET_MODEL_CHECKS_H

#include "model/inventory.h"
#include "model/request.h"

/* Through ggml, in groups; probe/ggml/operations.c has their members. Natively there are
 * CHECK_KERNEL and CHECK_BLAS. Each group costs further kernels, which take seconds to compile. */
#define CHECKS_BRIEF "brief" /* enough to show that a device still computes */
#define CHECKS_COMMON "common-operations"
/* These two stand in for the user's model. */
#define CHECKS_BATCHES "batch-operations"
#define CHECKS_MODELS "model-operations"
#define CHECKS_MORE "more-operations"

#define CHECK_ATTENTION "flash-attention"
#define CHECK_EXPERTS "experts"
/* A rule's word for the failures that gv_is_in_one_operation accepts. */
#define CHECK_OPERATION "operation"

/* Whether the user's own model is to be run before the launch. */
bool gv_checks_model(const struct request *request, const struct program *program);
/* What a request asks of the devices of a driver that is loaded by itself. */
text_list gv_checks_for(struct arena *arena, const struct request *request,
                        const struct program *program, const struct driver *driver);
/* What a rehearsal asks of the chosen devices. */
text_list gv_rehearsal_checks(struct arena *arena, const struct program *program);

/* Whether a device failed at one of ggml's operations, having computed another. */
bool gv_is_in_one_operation(struct outcome failure);

bool gv_has_checks(text_list checks, text_list wanted);
/* A new list with the checks of both. */
text_list gv_with_checks(struct arena *arena, text_list checks, text_list more);

#endif
