/* The lines that `gpuvet run` prints: one for each thing skipped, one for what is used. */
#ifndef GPUVET_DECIDE_EXPLAIN_NOTICES_H
#define GPUVET_DECIDE_EXPLAIN_NOTICES_H

#include "decide/explain/account.h"
#include "decide/explain/obstacle.h"

/* `plan` lacks only these. Its devices stand as the selection's picks do. */
notice_list gv_notices(const struct account *a, const struct plan *plan,
                       const struct obstacle *obstacle);

#endif
