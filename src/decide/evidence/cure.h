/* A rule's remedy as something to try, and whether the program's build has it. */
#ifndef GPUVET_DECIDE_EVIDENCE_CURE_H
#define GPUVET_DECIDE_EVIDENCE_CURE_H

#include "decide/evidence/evidence.h"

struct cure {
    const struct rule *rule;
    variable_list edits;
    bool is_switch; /* of a backend or a driver; else it is one of the program's options */
    bool overrides; /* an option of the user's */
};
typedef LIST(struct cure) cure_list;

/* Whether one of the edits is an option of the program's. */
bool gv_is_an_option(const struct inquiry *q, variable_list edits);
/* ggml's own switches come and go. Those of a driver are in files that gpuvet does not know. */
bool gv_is_backend_switch(const struct cure *cure);
/* The cures, but for the switches that these routes' backends lack. */
cure_list gv_in_this_build(const struct inquiry *q, route_list routes, cure_list cures);
/* The edits that give the program these options, where no run of it can show their effect. None
 * unless it will surely obey them. */
variable_list gv_as_obeyed(const struct inquiry *q, variable_list options);
cure_list gv_without_cure(struct arena *arena, cure_list cures, const struct rule *rule);

#endif
