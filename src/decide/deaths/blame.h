/* Whether a device ended the program, and which. */
#ifndef GPUVET_DECIDE_DEATHS_BLAME_H
#define GPUVET_DECIDE_DEATHS_BLAME_H

#include "model/ending.h"
#include "model/plan.h"
#include "model/rule.h"

/* What there is to go by. The texts are untrusted, and may be absent. */
struct testimony {
    const struct inventory *inventory;
    const struct plan *plan; /* that the program ran under */
    rule_list rules;
    struct ending ending;
    const char *last_words, *kernel_log;
};

struct blame {
    /* SIGN_FAULT, SIGN_FULL or SIGN_INNOCENT; before the check also SIGN_ABORT or SIGN_NONE. */
    enum sign sign;
    struct death death;
};

/* Unless it is SIGN_INNOCENT, a fresh check may tell more. */
struct blame gv_blame(struct arena *arena, const struct testimony *testimony);
/* `fresh` is the plan from such a check, or NULL if there was none. */
struct blame gv_blame_after_check(struct arena *arena, const struct testimony *testimony,
                                  struct blame blame, const struct plan *fresh);

/* The program's and the drivers' files, with whose change a death stops counting. */
text_list gv_files_of_death(struct arena *arena, const struct testimony *testimony,
                            const struct death *death);

#endif
