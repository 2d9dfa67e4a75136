/* A health check in Prometheus's text format. */
#ifndef GPUVET_CLI_METRICS_H
#define GPUVET_CLI_METRICS_H

#include "base/text.h"
#include "gpuvet.h"

struct check {
    gpuvet_health status;
    const char *reason;               /* printable */
    size_t expected;                  /* 0 if the user gave no number */
    const gpuvet_item *plan, *health; /* NULL if the check could not be made */
};

const char *gv_metrics(struct arena *arena, const struct check *check);

#endif
