#include "survey/watchdog.h"

enum {
    STALL_MS = 15000,
    BUSY_MS = 30000,
    LONG_BUSY_MS = 300000,
    TEARDOWN_MS = 2000,
    /* A longer gap between two looks means that gpuvet was stopped or starved, and very likely the
     * child with it. */
    LONGEST_STEP_MS = 250,
    /* A thread that only polls stays under 3% of a processor. A child is at work each time that it
     * has got this far ahead of that rate. */
    IDLE_US_PER_MS = 30,
    WORK_US = 30000,
    LONGEST_BURST_MS = 1000,
    LONG_STAGES_PER_DEVICE = 10,
};

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

struct limits gv_limits(const struct request *request)
{
    struct limits limits = {STALL_MS, (uint64_t)STALL_MS * gv_load_stall_factor, BUSY_MS,
                            LONG_BUSY_MS};
    if (request->timeout_ms) limits.stall = limits.load_stall = request->timeout_ms;
    if (request->busy_timeout_ms) limits.busy = limits.long_busy = request->busy_timeout_ms;
    return limits;
}

static void count_work(struct watchdog *watchdog, uint64_t passed_ms, uint64_t cpu_ms)
{
    /* The total can fall, when a descendant ends. */
    if (cpu_ms > watchdog->cpu_ms) {
        watchdog->work_us += (cpu_ms - watchdog->cpu_ms) * 1000;
        watchdog->asleep_ms = 0;
    }
    watchdog->cpu_ms = cpu_ms;
    watchdog->work_us -= least(watchdog->work_us, passed_ms * IDLE_US_PER_MS);
    if (watchdog->work_us < WORK_US) return;
    watchdog->busy_ms += least(watchdog->quiet_ms, LONGEST_BURST_MS);
    watchdog->work_us = watchdog->quiet_ms = 0;
}

static void count_reports(struct watchdog *watchdog, const struct transcript *transcript)
{
    if (transcript->reports != watchdog->reports) watchdog->quiet_ms = watchdog->asleep_ms = 0;
    if (transcript->stages != watchdog->stages || transcript->done != watchdog->done)
        watchdog->stage_ms = watchdog->busy_ms = 0;
    watchdog->reports = transcript->reports;
    watchdog->stages = transcript->stages;
    watchdog->done = transcript->done;
}

static const char *after(struct arena *arena, const char *what, uint64_t milliseconds)
{
    return gv_format(arena, "%s %.10g s", what, (double)milliseconds / 1000);
}

const char *gv_watch(struct watchdog *watchdog, const struct limits *limits,
                     const struct transcript *transcript, uint64_t passed_ms, uint64_t cpu_ms)
{
    passed_ms = least(passed_ms, LONGEST_STEP_MS);
    watchdog->total_ms += passed_ms;
    watchdog->stage_ms += passed_ms;
    watchdog->quiet_ms += passed_ms;
    watchdog->asleep_ms += passed_ms;
    count_work(watchdog, passed_ms, cpu_ms);
    count_reports(watchdog, transcript);

    struct arena *arena = transcript->arena;
    enum stage stage = transcript->stage;
    uint64_t stall = stage <= STAGE_LOAD ? limits->load_stall : limits->stall;
    uint64_t busy =
        stage == STAGE_COMPILE || stage == STAGE_COMPUTE ? limits->long_busy : limits->busy;
    if (transcript->done) {
        uint64_t grace = least(TEARDOWN_MS, limits->stall);
        return watchdog->stage_ms >= grace ? after(arena, "still running after", grace) : NULL;
    }
    if (watchdog->quiet_ms >= stall) return after(arena, "no progress for", stall);
    if (watchdog->busy_ms >= busy || watchdog->stage_ms >= busy + stall)
        return after(arena, "still busy after", busy);
    uint64_t whole = limits->load_stall + limits->long_busy * LONG_STAGES_PER_DEVICE *
                                              (transcript->trial.sightings.count + 1);
    return watchdog->total_ms >= whole ? after(arena, "not finished after", whole) : NULL;
}
