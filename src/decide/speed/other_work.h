/* Whether other programs are using the cards, which would spoil a bench. */
#ifndef GPUVET_DECIDE_SPEED_OTHER_WORK_H
#define GPUVET_DECIDE_SPEED_OTHER_WORK_H

#include "decide/speed/sets.h"

struct other_work {
    const char **of_device; /* a sentence, or NULL */
    bool *is_unseen;        /* nothing told how busy it is */
    bool *is_crowded;       /* others hold much of its memory */
};

struct other_work gv_no_other_work(const struct contest *c);
/* Adds what shows at this moment, which no other call may name. Memory takes longer to look at. */
void gv_look_for_other_work(const struct contest *c, const char *moment, bool with_memory,
                            struct other_work work);

#endif
