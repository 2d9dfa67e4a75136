/* Why an API does not lead to a GPU. */
#ifndef GPUVET_DECIDE_EXPLAIN_ABSENCE_H
#define GPUVET_DECIDE_EXPLAIN_ABSENCE_H

#include "decide/explain/obstacle.h"

/* For a device that is not used. Without a device, for one that nothing has shown. With
 * `for_program`, only the APIs that the program has count, and there may be no cause. */
struct obstacle gv_explain_absence(const struct inquiry *q, const struct evidence *e,
                                   const struct device *device, bool for_program);
/* With the next step of the first rule that has one for it. */
struct obstacle gv_advised(const struct inquiry *q, struct obstacle obstacle);
/* Its next step with the command, or NULL. */
const char *gv_next_step_words(struct arena *arena, const struct obstacle *obstacle);

#endif
