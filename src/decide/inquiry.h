/* What every stage is given, and its one way to ask for more.
 *
 * A stage reads as if all trials had been run. gv_need gives NULL for one that has not, and notes
 * it; the stage then does what it can without, and the caller asks again with a fuller survey. */
#ifndef GPUVET_DECIDE_INQUIRY_H
#define GPUVET_DECIDE_INQUIRY_H

#include "decide/masks.h"
#include "model/rule.h"
#include "model/survey.h"
#include "program/intent.h"

struct needs {
    order_list *wanted; /* NULL if no more trials can be had */
    size_t misses;      /* how often a wanted trial has been asked for */
};

struct inquiry {
    struct arena *arena;
    const struct survey *survey;
    const struct inventory *inventory;
    const struct request *request;
    rule_list rules;
    struct intent intent;
    struct speller speller;
    bool has_ggml; /* the program's ggml was found */
    const char *ggml_version;
    struct needs *needs;
};

const struct trial *gv_need(const struct inquiry *q, struct order order);
/* Whether trials are outstanding or memory has run out, so that going on would be guesswork. */
bool gv_waiting(const struct inquiry *q);
/* The value that the user gave a variable, or NULL. */
const char *gv_inherited(const struct inquiry *q, const char *name);

#endif
