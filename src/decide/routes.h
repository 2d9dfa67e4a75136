/* Making routes from exams: a check through ggml is evidence about a route, not a second route. */
#ifndef GPUVET_DECIDE_ROUTES_H
#define GPUVET_DECIDE_ROUTES_H

#include "decide/exam.h"

/* How native drivers are examined: where ggml does the checks, they only list. */
enum action gv_native_action(const struct decision *d);
void gv_take_verdict(struct standing *standing, const struct exam *exam);
/* A route from a native driver's finding; NULL if memory ran out. */
struct route *gv_add_native_route(struct decision *d, struct standing *native,
                                  const struct finding *finding);
/* Adds what ggml found to a route. */
void gv_tie(struct decision *d, struct route *route, struct standing *backend,
            const struct finding *finding);
/* Says why the program's backend gave no finding for a route. */
void gv_leave_untied(struct decision *d, struct route *route, struct standing *backend);

#endif
