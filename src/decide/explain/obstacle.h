/* What stands between the program and a GPU, by way of one API. */
#ifndef GPUVET_DECIDE_EXPLAIN_OBSTACLE_H
#define GPUVET_DECIDE_EXPLAIN_OBSTACLE_H

#include "decide/evidence/evidence.h"

struct obstacle {
    enum cause cause;
    const char *reason;              /* can follow the device's name and a colon */
    const char *next_step, *command; /* unless a rule knows better */
    const char *evidence;
    bool is_meant;      /* by the user's options, masks or set-up */
    bool stops_program; /* it will not even start */

    const char *api, *library; /* for rules to match */
    const struct device *device;
    const struct standing *driver; /* whose verdict it tells */
};

#endif
