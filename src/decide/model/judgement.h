/* Running the model under a plan, and judging its answers. */
#ifndef GPUVET_DECIDE_MODEL_JUDGEMENT_H
#define GPUVET_DECIDE_MODEL_JUDGEMENT_H

#include "decide/rehearse/loop.h"
#include "program/serving.h"

/* A decision, and how it would start the program. */
struct stand {
    struct decision decision;
    struct plan plan;
    const struct stand *usual; /* of a first stand: the one without a bench, so that all its sets
                                  share their references */
};

/* What all runs of one search share. */
struct testbed {
    const struct inquiry *q;
    const struct model *model;
    const struct serving *serving;
    const struct stand
        *first; /* the references run under its usual setup, which hides what is deadly */
    const char *room;
    bool needs_verdict; /* since a run has not passed; then the CPU gets what time it takes */
};

enum finding_kind {
    FOUND_NOTHING, /* the run could not be had, or cannot be judged */
    FOUND_CORRECT,
    FOUND_FAULT,
    FOUND_NO_ROOM,
    FOUND_FAULT_ON_CPU_TOO,
};

struct judgement {
    enum finding_kind kind;
    const struct trial *trial;
    struct outcome outcome; /* with why nothing was found, or the fault */
    bool cpu_works;         /* so a fault is not the model's own */
    bool is_compared;       /* and then, in millionths: */
    uint32_t distance, limit;
};

/* For a run of the model through `routes`, under a plan that uses them. A reference has none. */
struct order gv_model_order(const struct inquiry *q, const struct evidence *e,
                            const struct plan *plan, route_list routes, struct run_wish wish);

/* `command` and `edits` are the stand's, perhaps under a cure. With a label, it is a run on that
 * device alone. */
struct judgement gv_judge_model(const struct testbed *bed, const struct stand *stand,
                                text_list command, variable_list edits, const char *label);

#endif
