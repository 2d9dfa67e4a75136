/* Options that count devices by position. They mean what the user saw without gpuvet. */
#ifndef GPUVET_PROGRAM_POSITIONS_H
#define GPUVET_PROGRAM_POSITIONS_H

#include "program/lineup.h"
#include "program/names.h"

struct translation {
    const char *value;
    const char *warning; /* follows the option and its old value in a sentence */
    bool is_doubtful;    /* so it is unknown which devices get work */
};

/* For a use in this run. One that counts no devices keeps its value. */
struct translation gv_translate_positions(struct arena *arena, const struct intent *intent,
                                          const struct run *run, const struct use *use,
                                          const struct lineup *lineup,
                                          const struct outlook *outlook);

/* The entries of a list that get work, given the run's main position and shares, which may be
 * absent. False if that cannot be told. */
bool gv_given_work(struct arena *arena, const struct run *run, const char *position,
                   const char *shares, offer_list list, offer_list *working);
/* The offers to which the user's positions give work. */
place_list gv_counted_offers(struct arena *arena, const struct intent *intent,
                             const struct outlook *outlook);

#endif
