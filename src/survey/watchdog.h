/* Tells a stalled child from a busy one. It is given the times, and reads no clock itself. */
#ifndef GPUVET_SURVEY_WATCHDOG_H
#define GPUVET_SURVEY_WATCHDOG_H

#include "model/request.h"
#include "survey/transcript.h"

/* How long a child may take, in milliseconds. */
struct limits {
    uint64_t stall, load_stall; /* with no report and no use of the processor */
    uint64_t busy, long_busy;   /* in one stage; the second for compiling and computing */
};
struct limits gv_limits(const struct request *request);

/* Zeroed, it is ready. Its times count only while gpuvet itself is running. */
struct watchdog {
    uint64_t total_ms, stage_ms, busy_ms, quiet_ms;
    uint64_t asleep_ms; /* like quiet_ms, but any use of the processor ends it */
    uint64_t cpu_ms, work_us;
    size_t reports, stages;
    bool done;
};

/* Accounts for `passed_ms` more, after which the child has used `cpu_ms` in all. Gives NULL, or why
 * the child is to be ended. */
const char *gv_watch(struct watchdog *watchdog, const struct limits *limits,
                     const struct transcript *transcript, uint64_t passed_ms, uint64_t cpu_ms);

#endif
