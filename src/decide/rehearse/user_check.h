/* --check COMMAND: the user's own test, run for each route with everything else hidden. */
#ifndef GPUVET_DECIDE_REHEARSE_USER_CHECK_H
#define GPUVET_DECIDE_REHEARSE_USER_CHECK_H

#include "decide/choose/wishes.h"

const struct evidence *gv_with_user_check(const struct inquiry *q, const struct evidence *e,
                                          const struct wishes *wishes);

#endif
