/* Making a program's own options and defaults come out as the plan has it. */
#ifndef GPUVET_PROGRAM_STEERING_H
#define GPUVET_PROGRAM_STEERING_H

#include "program/lineup.h"
#include "program/rewriting.h"

/* What the program's own options make of the chosen devices. */
struct workload {
    bool *gets_work;         /* for each offer */
    const char *why_not;     /* for one that is chosen */
    const char *caveat;      /* a clause for the line that says what is used */
    const char *kept_to_cpu; /* the option that keeps all of the model off them: "-ngl 0" */
    bool has_remote;         /* other machines' devices may get work too */
};

struct steering {
    struct rewriting rewriting;
    struct workload workload;
};

struct steering gv_steer(struct arena *arena, const struct intent *intent,
                         const struct outlook *outlook);
/* The edits for a command that is to use this offer alone, whatever devices it inherits. */
variable_list gv_point_at(struct arena *arena, const struct intent *intent,
                          const struct offer *offer, variable_list inherited);

#endif
