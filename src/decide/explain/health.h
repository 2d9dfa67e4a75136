/* Judges a machine's health from its plan. docs/fleets.md has the criteria. */
#ifndef GPUVET_DECIDE_EXPLAIN_HEALTH_H
#define GPUVET_DECIDE_EXPLAIN_HEALTH_H

#include "model/item.h"
#include "model/plan.h"

/* As gpuvet_health numbers them. */
enum health_status { HEALTH_OK, HEALTH_DEGRADED, HEALTH_CRITICAL, HEALTH_UNKNOWN };

/* A device that the health is about. */
struct watched_device {
    uint32_t index; /* among the plan's devices */
    bool usable;    /* it has a route that works or is merely busy */
};

struct health {
    enum health_status status;
    const char *reason; /* one printable line */
    uint32_t usable, busy;
    text_list faults, unknown; /* printable lines */
    LIST(struct watched_device) devices;
};
extern const struct shape gv_health_shape;

/* `expected` is 0 if the user gave no number of devices. */
struct health gv_judge_health(struct arena *arena, const struct plan *plan, size_t expected);

/* Whether something is broken: it failed, and not merely for being unsupported, which a sound
 * machine's 32-bit drivers are too. */
bool gv_is_fault(enum status status);

#endif
