/* Making routes from exams: a check through ggml is evidence about a route, not a second route. */
#ifndef GPUVET_DECIDE_EVIDENCE_ROUTES_H
#define GPUVET_DECIDE_EVIDENCE_ROUTES_H

#include "decide/evidence/exam.h"

struct standing gv_after_exam(struct standing standing, const struct exam *exam);

/* A route from the finding of a native driver, or of a backend that alone lists it. */
struct route gv_new_route(const struct inquiry *q, const struct standing *lister,
                          const struct finding *finding);
/* The route with what the program's backend found of it. */
struct route gv_with_ggml_finding(struct arena *arena, struct route route,
                                  const struct standing *backend, const struct finding *finding);
/* The route with why the program's backend, which may be NULL, gave no finding for it. */
struct route gv_without_ggml_finding(const struct inquiry *q, struct route route,
                                     const struct standing *backend);
/* The number of the native route that a backend's finding is about; SIZE_MAX if there is none. */
size_t gv_native_twin(struct arena *arena, const struct evidence *e, const struct standing *backend,
                      const struct finding *finding);

#endif
