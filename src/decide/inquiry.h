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
    bool no_retries;    /* see gv_retrying */
};

struct inquiry {
    struct arena *arena;
    const struct survey *survey;
    const struct inventory *inventory;
    const struct request *request;
    rule_list rules;
    struct intent intent;
    struct speller speller;
    /* Its devices are those of backends: of its ggml, its bundle, or a framework that is all that
     * it computes with. Otherwise it may use any API. */
    bool has_engine;
    bool is_static; /* inside the program, which then lists its devices itself */
    bool has_model; /* the command loads a model as it starts, so a busy device is of no use */
    const struct bundling *bundling; /* if its ggml is a bundle */
    const char *ggml_version;
    variable_list amends; /* to the user's variables, in every trial */
    struct needs *needs;
};

const struct trial *gv_need(const struct inquiry *q, struct order order);
/* The same inquiry, whose outstanding trials keep nothing else waiting, nor wait for anything. */
const struct inquiry *gv_aside(const struct inquiry *q);
/* The inquiry for trials that may well hang as `hung` did. They are asked for aside, so that they
 * share a round, and not at all after a trial that spun or once three rounds have hung. */
const struct inquiry *gv_retrying(const struct inquiry *q, const struct trial *hung);
/* Whether trials are outstanding or memory has run out, so that going on would be guesswork. */
bool gv_waiting(const struct inquiry *q);
/* Whether the plan is for a program, and not just a report on the machine. */
bool gv_is_for_a_program(const struct inquiry *q);
/* The value that the user gave a variable, or NULL. */
const char *gv_inherited(const struct inquiry *q, const char *name);
/* "A=1, B unset" */
const char *gv_describe_edits(const struct inquiry *q, variable_list edits);

#endif
