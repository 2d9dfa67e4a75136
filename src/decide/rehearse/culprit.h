/* After a failed rehearsal: finding, by halving, the least valuable thing that makes it fail. */
#ifndef GPUVET_DECIDE_REHEARSE_CULPRIT_H
#define GPUVET_DECIDE_REHEARSE_CULPRIT_H

#include "decide/rehearse/rehearsal.h"

struct culprit {
    const struct evidence *e; /* with the culprit dropped or cured; NULL if none was found */
    bool fails_bare;          /* it fails with everything left out */
};

/* Asks for every step that the halving can take, so that those that hang share a round. */
void gv_ask_about_suspects(const struct proposal *p, const struct rehearsal *failed);
struct culprit gv_find_culprit(const struct proposal *p, const struct rehearsal *failed);

#endif
