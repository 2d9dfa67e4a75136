/* Making a program's own options and defaults come out as the plan has it. */
#ifndef GPUVET_PROGRAM_STEERING_H
#define GPUVET_PROGRAM_STEERING_H

#include "model/notice.h"
#include "program/intent.h"

/* What the program will find under the plan. */
struct outlook {
    offer_list offers;
    bool is_complete;  /* the offers are all that its ggml lists */
    bool hides_driver; /* whose devices gpuvet may never have seen */
    bool withholds;    /* a plugin, which variables alone cannot do */
};

struct steering {
    text_list command;
    renaming_list renamings;
    variable_list edits;
    notice_list notices;
};

struct steering gv_steer(struct arena *arena, const struct intent *intent,
                         const struct outlook *outlook);
/* The edits for a command that is to use this offer alone, whatever list of devices it inherits. */
variable_list gv_point_at(struct arena *arena, const struct intent *intent,
                          const struct offer *offer, variable_list inherited);

#endif
