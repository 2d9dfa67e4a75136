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
    /* Of a processor. If all children together get less, other programs are starving them. */
    FAIR_PERCENT = 50,
    MOST_STARVED_MS = 300000,
    /* Metal compiles in a service of the system, for 11 to 21 s the first time. */
    METAL_STALL_MS = 60000,
    /* A timed request keeps a sound GPU at work, and the host idle, for some seconds. */
    TIMED_REQUEST_MS = 20000,
    /* A child seems stuck after these times, or these parts of its limits. */
    STUCK_ASLEEP_MS = 500,
    STUCK_QUIET_MS = 2000,
    STUCK_PART = 16,
    QUEUEING_PART = 4, /* of its limit, that is left to a stalled child after another's end */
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

struct limits gv_order_limits(const struct request *request, const struct inventory *inventory,
                              const struct order *order)
{
    struct limits limits = gv_limits(request);
    EACH (const char *const, id, order->drivers) {
        const struct driver *driver = gv_find_driver(inventory, *id);
        if (!driver || (!gv_same(driver->api, "metal") && driver->form != FORM_FRAMEWORK)) continue;
        if (!request->timeout_ms) limits.stall = limits.load_stall = METAL_STALL_MS;
        /* Both compile as they start, and a framework reads gigabytes. */
        limits.busy = limits.long_busy;
    }
    if (order->action == ACTION_MODEL && order->run.moment) limits.stall += TIMED_REQUEST_MS;
    return limits;
}

static uint64_t stall_limit(const struct watchdog *watchdog, const struct transcript *transcript)
{
    return transcript->stage <= STAGE_LOAD ? watchdog->limits.load_stall : watchdog->limits.stall;
}

static uint64_t busy_limit(const struct watchdog *watchdog, const struct transcript *transcript)
{
    bool is_long = transcript->stage == STAGE_COMPILE || transcript->stage == STAGE_COMPUTE;
    return is_long ? watchdog->limits.long_busy : watchdog->limits.busy;
}

/* Time lost to gpuvet's other children counts, or many that spin would take many timeouts. */
static void count_time(struct watchdog *watchdog, struct look look, uint64_t step_ms)
{
    uint64_t used_ms = look.cpu_ms - least(look.cpu_ms, watchdog->cpu_ms);
    watchdog->percent = look.passed_ms ? used_ms * 100 / look.passed_ms : 0;
    if (look.runnable && !watchdog->done) {
        uint64_t supply = least(watchdog->percent + look.others_percent, FAIR_PERCENT);
        uint64_t counted_ms = step_ms * supply / FAIR_PERCENT;
        watchdog->starved_ms += step_ms - counted_ms;
        watchdog->busy_ms += counted_ms;
        watchdog->asleep_ms = 0;
        step_ms = counted_ms;
    } else {
        watchdog->quiet_ms += step_ms;
        watchdog->asleep_ms += step_ms;
    }
    watchdog->total_ms += step_ms;
    watchdog->stage_ms += step_ms;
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

static const char *condemn(struct watchdog *watchdog, struct arena *arena, enum sentence sentence,
                           const char *what, uint64_t milliseconds)
{
    watchdog->sentence = sentence;
    return gv_format(arena, "%s %.10g s", what, (double)milliseconds / 1000);
}

const char *gv_watch(struct watchdog *watchdog, const struct transcript *transcript,
                     struct look look)
{
    uint64_t step_ms = least(look.passed_ms, LONGEST_STEP_MS);
    count_time(watchdog, look, step_ms);
    count_work(watchdog, step_ms, look.cpu_ms);
    count_reports(watchdog, transcript);

    struct arena *arena = transcript->arena;
    const struct limits *limits = &watchdog->limits;
    if (transcript->done) {
        uint64_t grace = least(TEARDOWN_MS, limits->stall);
        if (watchdog->stage_ms < grace) return NULL;
        return condemn(watchdog, arena, SENTENCE_STALLED, "still running after", grace);
    }
    uint64_t stall = stall_limit(watchdog, transcript), busy = busy_limit(watchdog, transcript);
    uint64_t whole = limits->load_stall + limits->long_busy * LONG_STAGES_PER_DEVICE *
                                              (transcript->trial.sightings.count + 1);
    if (watchdog->quiet_ms >= stall)
        return condemn(watchdog, arena, SENTENCE_STALLED, "no progress for", stall);
    if (watchdog->busy_ms >= busy || watchdog->stage_ms >= busy + stall)
        return condemn(watchdog, arena, SENTENCE_SPUN, "still busy after", busy);
    if (watchdog->total_ms >= whole)
        return condemn(watchdog, arena, SENTENCE_SPUN, "not finished after", whole);
    if (watchdog->starved_ms < MOST_STARVED_MS) return NULL;
    return condemn(watchdog, arena, SENTENCE_STARVED, "other programs kept the processor for",
                   MOST_STARVED_MS);
}

bool gv_seems_stuck(const struct watchdog *watchdog, const struct transcript *transcript)
{
    uint64_t stall = stall_limit(watchdog, transcript);
    return watchdog->asleep_ms > least(STUCK_ASLEEP_MS, stall / STUCK_PART) ||
           watchdog->quiet_ms > least(STUCK_QUIET_MS, 2 * stall / STUCK_PART) ||
           watchdog->busy_ms > busy_limit(watchdog, transcript) / STUCK_PART;
}

void gv_note_others_end(struct watchdog *watchdog, const struct transcript *transcript)
{
    uint64_t stall = stall_limit(watchdog, transcript);
    uint64_t forgiven =
        watchdog->quiet_ms - least(watchdog->quiet_ms, stall - stall / QUEUEING_PART);
    watchdog->quiet_ms -= forgiven;
    watchdog->stage_ms -= least(watchdog->stage_ms, forgiven);
}
