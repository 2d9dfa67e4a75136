/* Why the program would not use a GPU: the one answer, and its lines. */
#ifndef GPUVET_DECIDE_EXPLAIN_ANSWER_H
#define GPUVET_DECIDE_EXPLAIN_ANSWER_H

#include "decide/explain/account.h"
#include "decide/explain/obstacle.h"

struct answer {
    struct obstacle obstacle; /* has no cause if the best GPU is used */
    bool on_cpu;
};

/* Whether the program may take a route that was to be hidden. */
bool gv_stays_in_reach(const struct account *a, const struct route *route);
struct answer gv_answer(const struct account *a);
/* The plan with its `why_not`, and with the refusal if that is asked for. */
struct plan gv_answered(const struct inquiry *q, struct plan plan, struct answer answer);
/* "REASON; NEXT STEP: COMMAND" */
const char *gv_why_not_words(struct arena *arena, const struct why_not *why_not);

#endif
