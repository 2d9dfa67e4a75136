/* Why no API lists an adapter. */
#ifndef GPUVET_DECIDE_EXPLAIN_ABSENCE_H
#define GPUVET_DECIDE_EXPLAIN_ABSENCE_H

#include "decide/evidence/evidence.h"

struct absence {
    const char *reason, *next_step;
    const char *evidence; /* may be absent */
    bool is_meant;        /* by the user's options, masks or set-up */
};

struct absence gv_explain_absence(const struct inquiry *q, const struct evidence *e,
                                  const struct adapter *adapter);

#endif
