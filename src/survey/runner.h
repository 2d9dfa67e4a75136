/* Carries out orders in children, several at a time, and watches them. */
#ifndef GPUVET_SURVEY_RUNNER_H
#define GPUVET_SURVEY_RUNNER_H

#include "survey/surveyor.h"

struct runner_hooks {
    /* Asked when there is room for the order at `index`, and again for as long as it cannot start.
     * It may change the order. */
    enum claim (*claim)(void *user, size_t index, struct order *order);
    /* The order at `index` has been carried out. Both lie in the surveyor's arena. */
    void (*finished)(void *user, size_t index, const struct trial *trial, text_list loaded);
    void (*still_running)(void *user);
    void *user;
};

/* Returns when all have finished, the caller has cancelled or memory has run out. No child is left.
 */
void gv_run_orders(struct surveyor *surveyor, order_list orders, const struct runner_hooks *hooks);

#endif
