/* Judges a machine's health from its plan. docs/fleets.md has the criteria. */
#ifndef GPUVET_CLI_HEALTH_H
#define GPUVET_CLI_HEALTH_H

#include "base/text.h"

#include <jansson.h>

/* These are check's exit statuses. */
enum health_status { HEALTH_OK, HEALTH_DEGRADED, HEALTH_NOTHING_USABLE, HEALTH_UNKNOWN };

struct health {
    enum health_status status;
    const char *reason; /* one printable line */
    size_t usable, busy;
    size_t expected;           /* 0 if the user gave no number */
    text_list faults, unknown; /* printable lines */
};

struct health gv_judge_health(struct arena *arena, const json_t *plan, size_t expected);
/* Whether a device is one that the health is about. */
bool gv_is_watched(const json_t *device);
/* Whether it has a route that works or is merely busy. */
bool gv_is_usable(const json_t *device);

/* Prometheus's text format. `plan` is NULL if there is none. */
const char *gv_metrics(struct arena *arena, const struct health *health, const json_t *plan);

#endif
