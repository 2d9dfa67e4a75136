/* What follows for the evidence where the program's ggml is a bundle (see program/bundle.h). */
#ifndef GPUVET_DECIDE_EVIDENCE_BUNDLE_H
#define GPUVET_DECIDE_EVIDENCE_BUNDLE_H

#include "decide/evidence/exam.h"
#include "program/bundle.h"

struct bundle_user gv_bundle_user(const struct inquiry *q);
/* The name of the subfolder that holds a backend, or NULL. */
const char *gv_part_of(const struct inquiry *q, const struct standing *backend);
/* The rules, with their remedies in the program's own variables. */
rule_list gv_translated_rules(const struct inquiry *q);

/* The backend, knowing how it stands to its API's builds in other subfolders. `exams` is for each
 * standing. */
struct standing gv_among_parts(const struct evidence *e, const struct exam *exams,
                               struct standing backend);
/* The backend's outcome. A bundle has parts for every vendor, which load only beside its driver. */
struct outcome gv_outcome_given_vendors(const struct inquiry *q, const struct evidence *e,
                                        const struct standing *backend);
/* Has no variable if the program takes the route unasked. */
struct admission gv_admission(const struct inquiry *q, const struct route *route);
/* The route, ruled out if the program would pass it over whatever gpuvet sets. */
struct route gv_as_admitted(const struct inquiry *q, struct route route);

#endif
