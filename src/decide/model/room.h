/* The memory that is free now, which no cached trial can tell. */
#ifndef GPUVET_DECIDE_MODEL_ROOM_H
#define GPUVET_DECIDE_MODEL_ROOM_H

#include "decide/evidence/evidence.h"

struct room {
    const struct evidence *e; /* with the cards that other programs have filled as busy */
    /* How much is free, roughly, on cards where it may be too little; absent if there is none. A
     * run that passed with more does not count. */
    const char *words;
};

struct room gv_measure_room(const struct inquiry *q, const struct evidence *e);

#endif
