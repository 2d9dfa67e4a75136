/* Libraries that are missing, too old for the program, or hidden behind another copy. */
#ifndef GPUVET_DECIDE_EXPLAIN_RUNTIMES_H
#define GPUVET_DECIDE_EXPLAIN_RUNTIMES_H

#include "decide/explain/obstacle.h"

/* For a driver or a program that needs these libraries, if there are any. */
struct obstacle gv_lacking(const struct inquiry *q, const struct driver *driver, text_list names);
/* For a backend or a driver that does not load for want of a library. */
struct obstacle gv_unloadable(const struct inquiry *q, const struct standing *standing);
/* For a runtime, which may be absent, that is the wrong one of its copies. */
struct obstacle gv_shadowed(const struct inquiry *q, const struct standing *native);
/* For a driver that is too old for the program. The route or the backend may be absent. */
struct obstacle gv_outdated(const struct inquiry *q, const struct route *route,
                            const struct standing *backend);
/* The line in which a child last spoke of an error, or NULL. */
const char *gv_last_words(const struct inquiry *q, const struct verdict *verdict);

#endif
