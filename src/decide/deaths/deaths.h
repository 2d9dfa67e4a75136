/* What the remembered deaths add up to, device by device. */
#ifndef GPUVET_DECIDE_DEATHS_DEATHS_H
#define GPUVET_DECIDE_DEATHS_DEATHS_H

#include "model/survey.h"

enum { DEATHS_TO_SET_ASIDE = 3 };

enum rung {
    RUNG_LIKELY_CURE,
    RUNG_ALL_CURES, /* or another route, if the device has one */
    RUNG_LEFT_OUT,  /* so that the next death shows whether it or another is to blame */
    RUNG_SET_ASIDE,
};

struct toll {
    struct used_route last;      /* the route of its last death */
    const struct lesson *lesson; /* that death */
    size_t count, sharers;       /* the sharers are other devices that are as likely to blame */
    enum rung rung;
    used_route_list routes; /* of all its deaths */
    text_list cures;        /* that any of them points to */
};
typedef LIST(struct toll) toll_list;

/* Deaths count for the programs that share this; NULL where there is no program. */
const char *gv_build_of(const struct inventory *inventory);
/* For the survey's program, or for every program if it has none. Full cards are counted apart. */
toll_list gv_tolls(struct arena *arena, const struct survey *survey, bool of_full_cards);

/* "Radeon (hip) or Arc (vulkan)". */
const char *gv_suspects_words(struct arena *arena, const struct death *death);
/* "llama-server died on it twice, last with SIGABRT (CUDA error: ...)". */
const char *gv_toll_words(struct arena *arena, const struct toll *toll);

#endif
