/* Tells a stalled child from a busy or a starved one. It is given the times, and reads no clock. */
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
/* The same for one order, whose drivers may be known to take longer. */
struct limits gv_order_limits(const struct request *request, const struct inventory *inventory,
                              const struct order *order);

/* One look at a child. */
struct look {
    uint64_t passed_ms;      /* since the last */
    uint64_t cpu_ms;         /* that it has used in all */
    bool runnable;           /* it has a processor, or waits for nothing else */
    uint64_t others_percent; /* of a processor, that gpuvet's other children are getting */
};

enum sentence {
    SENTENCE_NONE,
    SENTENCE_STALLED,
    SENTENCE_SPUN,    /* it used up a busy timeout */
    SENTENCE_STARVED, /* gpuvet can wait no longer, but the child is not to blame */
};

/* Zeroed but for `limits`, it is ready. Its times count only while gpuvet itself is running. */
struct watchdog {
    struct limits limits;
    uint64_t total_ms, stage_ms, busy_ms, quiet_ms;
    uint64_t asleep_ms;  /* like quiet_ms, but any use of the processor ends it */
    uint64_t starved_ms; /* which count as none of the above */
    uint64_t cpu_ms, work_us;
    uint64_t percent; /* of a processor, since the look before the last */
    size_t reports, stages;
    bool done;
    enum sentence sentence;
};

/* Gives NULL, or why the child is to be ended. */
const char *gv_watch(struct watchdog *watchdog, const struct transcript *transcript,
                     struct look look);
/* Whether the child is likely to run into a limit, so that others should not wait for its end. */
bool gv_seems_stuck(const struct watchdog *watchdog, const struct transcript *transcript);
/* Another child has finished, and this one may have been queueing behind it for a driver's lock. */
void gv_note_others_end(struct watchdog *watchdog, const struct transcript *transcript);

#endif
