/* What a bench measures, and what is kept of it. */
#ifndef GPUVET_MODEL_SPEED_H
#define GPUVET_MODEL_SPEED_H

#include "model/codec.h"

/* The request that sets are compared by, in tokens. A slow set is timed with fewer. */
enum { FULL_PROMPT = 512, FULL_GENERATION = 128 };

/* Zeroed, it was not measured. */
struct rate {
    uint32_t tokens, runs;
    uint64_t mean, spread; /* in thousandths of a token a second; a standard deviation */
};

/* For what part of the time a card is at work. */
struct load {
    const char *pci;
    uint32_t percent;
};
typedef LIST(struct load) load_list;

enum degree { IS_UNKNOWN, IS_SO, IS_PARTLY_SO, IS_NOT_SO };

/* One set of routes in a bench. The CPU has none. */
struct contender {
    const char *name;
    text_list routes; /* see gv_route_key */
    enum degree correct, fits;
    const char *note; /* can follow the model's name */
    bool needs_cure;
    uint32_t layers, offloaded;
    struct rate prompt, generation, overall;
    text_list conditions; /* the program's options without which its speed would be another */
    bool is_usual;        /* it is used without a bench */
    bool is_chosen;
};
typedef LIST(struct contender) contender_list;

/* The bench of one model in one build. */
struct ranking {
    contender_list contenders;
    text_list options; /* all that bear on computing */
};

struct plan_bench {
    const char *program, *model;
    struct ranking ranking;
    const char *choice; /* and why, as a sentence */
    text_list remarks;
    text_list busy; /* a sentence for each card that had other work */
    bool is_kept;
};

extern const struct shape gv_rate_shape, gv_load_shape, gv_ranking_shape, gv_bench_shape;

#endif
