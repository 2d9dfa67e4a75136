/* The devices that a run takes, in the order that its positions count. */
#ifndef GPUVET_PROGRAM_LINEUP_H
#define GPUVET_PROGRAM_LINEUP_H

#include "program/intent.h"

/* What the program will find under the plan. */
struct outlook {
    offer_list offers;
    bool is_complete;  /* the offers are all that its ggml lists */
    bool hides_driver; /* whose devices gpuvet may never have seen */
    /* The first backend to load that has such a driver. */
    const struct driver *unseen;
    bool withholds; /* a plugin, which variables alone cannot do */
};

/* The `number` of an entry that is no offer: another machine's device, or an unknown name. */
#define NO_OFFER SIZE_MAX

struct lineup {
    offer_list before, after; /* without gpuvet, and under the plan */
    size_t remote;            /* how many other machines come first; each has one device or more */
    bool is_own_list;         /* the user's, which gpuvet leaves in its order */
    bool is_known;            /* else the lists are empty */
};

/* The list to tell a program whose own choice could differ from the plan's. */
struct telling {
    offer_list chosen;
    bool is_needed;
};
struct telling gv_telling(struct arena *arena, const struct intent *intent, offer_list offers);

/* `told` is the list that the program obeys if the run has none, or NULL. */
struct lineup gv_lineup(struct arena *arena, const struct intent *intent, const struct run *run,
                        const struct outlook *outlook, const offer_list *told);
/* Where an offer's device stands in the list; its count if nowhere. */
size_t gv_place_of(offer_list list, const struct offer *offer);

#endif
