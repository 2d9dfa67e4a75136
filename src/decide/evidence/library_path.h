/* Mending the library path, where a library is off it or behind a wrong copy. */
#ifndef GPUVET_DECIDE_EVIDENCE_LIBRARY_PATH_H
#define GPUVET_DECIDE_EVIDENCE_LIBRARY_PATH_H

#include "decide/evidence/variables.h"

struct mended {
    const struct inquiry *q; /* whose `amends` are the repairs */
    const struct evidence *e;
    notice_list notices;
};

/* A repair is kept only if a device then passes its checks that could not be used before, and none
 * is lost. */
struct mended gv_mend_library_path(const struct inquiry *q, const struct evidence *e,
                                   gatherer *gather);
/* Evidence that was gathered under the repairs, made to carry them. A runtime that stays behind a
 * wrong copy gets its `better_copy`. */
const struct evidence *gv_with_repairs(const struct mended *mended, const struct evidence *e);

#endif
