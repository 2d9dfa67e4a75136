/* gpuvet run --watch, and --restart. */
#include "os/watch.h"
#include "cli/commands.h"
#include "os/host.h"

/* Enough to set two devices aside. A program that has run for an hour starts a new count. */
enum { MOST_RESTARTS = 6, PAUSE_STEP_MS = 1000, SETTLED_MS = 60 * 60 * 1000 };
enum { LAST_WORDS_MS = 500 };

struct watch {
    struct invocation *invocation;
    struct watcher *watcher;
    bool restarts;
    unsigned count; /* of the restarts so far */
};

static int start_program(void *user)
{
    struct invocation *invocation = ((struct watch *)user)->invocation;
    uint32_t exit_code = 0;
    gpuvet_result result = gpuvet_plan_exec(invocation->plan, &exit_code);
    if (result == GPUVET_OK) return (int)exit_code;
    int status = gv_status_for(invocation, result, gpuvet_plan_error(invocation->plan));
    gv_write_errors(invocation->arena,
                    gv_format(invocation->arena, MESSAGE_PREFIX "%s\n", invocation->error));
    invocation->error = NULL;
    return status;
}

static bool hear(void *user, const char *bytes, size_t size)
{
    struct invocation *invocation = ((struct watch *)user)->invocation;
    if (size) invocation->is_within_line = bytes[size - 1] != '\n';
    return gpuvet_plan_hear(invocation->plan, bytes, size) != 0;
}

/* The program may be running while the probes do. */
static int keep_watching(void *user, const char *waiting_for, double seconds)
{
    struct watch *watch = user;
    gv_watch_attend(watch->watcher);
    gv_show_progress(watch->invocation, waiting_for, seconds);
    return gv_watch_told_to_stop(watch->watcher) != 0;
}

static gpuvet_cause report(struct watch *watch, int64_t status)
{
    struct invocation *invocation = watch->invocation;
    gpuvet_cause cause = GPUVET_CAUSE_OTHER;
    if (gv_watch_told_to_stop(watch->watcher)) return cause;
    gpuvet_result result =
        gpuvet_report_death(invocation->request, invocation->plan, status, &cause);
    gv_clear_progress(invocation, invocation->arena);
    if (result != GPUVET_OK && result != GPUVET_CANCELLED)
        gv_say(invocation, GPUVET_WARNING, "cannot tell what ended the program: %s",
               gpuvet_request_error(invocation->request));
    return cause;
}

/* Waits until the program has ended, or has to for the sake of a new plan. */
static gpuvet_cause follow(struct watch *watch)
{
    for (uint64_t started = gv_now_ms();;) {
        enum watch_event event = gv_watch_wait(watch->watcher, UNTIL_AN_EVENT);
        /* The engine's last words may come later than the news, and the program may end too. */
        for (uint64_t now, end = gv_now_ms() + LAST_WORDS_MS;
             event == WATCH_NEWS && (now = gv_now_ms()) < end;)
            event = gv_watch_wait(watch->watcher, (uint32_t)(end - now));
        if (gv_now_ms() - started >= SETTLED_MS) watch->count = 0;
        if (event == WATCH_ENDED) return report(watch, gv_watch_status(watch->watcher));
        /* A program that starts its engines also sees to their room. */
        if (report(watch, GPUVET_STILL_RUNNING) != GPUVET_CAUSE_DEVICE) continue;
        if (watch->restarts && watch->count < MOST_RESTARTS) return GPUVET_CAUSE_DEVICE;
        gv_say(watch->invocation, GPUVET_WARNING,
               "the program goes on under its old plan; start it anew to get the next");
    }
}

/* False if there is to be no restart. */
static bool pause_for_restart(struct watch *watch)
{
    struct invocation *invocation = watch->invocation;
    if (gv_watch_told_to_stop(watch->watcher)) return false;
    if (watch->count == MOST_RESTARTS) {
        gv_say(invocation, GPUVET_WARNING, "giving up after %d restarts", MOST_RESTARTS);
        return false;
    }
    uint32_t pause = ++watch->count * PAUSE_STEP_MS;
    gv_say(invocation, GPUVET_WARNING, "restarting in %u s (%u of at most %d)",
           (unsigned)pause / 1000, watch->count, MOST_RESTARTS);
    gv_watch_clear(watch->watcher);
    gv_watch_wait(watch->watcher, pause);
    return true;
}

/* Gives the exit status for a failure. */
static int make_plan(struct watch *watch, const char **refusal)
{
    struct invocation *invocation = watch->invocation;
    gpuvet_plan_free(invocation->plan);
    invocation->plan = NULL;
    gpuvet_result result = gpuvet_decide(invocation->request, &invocation->plan);
    gv_clear_progress(invocation, invocation->arena);
    gv_watch_attend(watch->watcher);
    if (gv_watch_told_to_stop(watch->watcher)) return 0;
    int status = gv_request_status(invocation, result);
    if (!status) status = gv_open_item(invocation, gpuvet_plan_item(invocation->plan));
    *refusal = status ? NULL : gpuvet_item_text(invocation->item, "refusal");
    return status;
}

static int64_t run_watched(struct watch *watch)
{
    struct invocation *invocation = watch->invocation;
    for (gpuvet_cause cause = GPUVET_CAUSE_OTHER;;) {
        const char *refusal = NULL;
        int failure = gv_watch_told_to_stop(watch->watcher) ? 0 : make_plan(watch, &refusal);
        if (gv_watch_told_to_stop(watch->watcher)) return gv_watch_told_to_stop(watch->watcher);
        if (failure) return failure;
        /* Under --require-gpu there is nothing to do but wait for room. */
        if (refusal && cause == GPUVET_CAUSE_FULL_DEVICE && pause_for_restart(watch)) continue;
        if (refusal) return start_program(watch);

        const char *lost = watch->count == 1 ? gv_watch_lost_input(watch->watcher) : NULL;
        if (lost)
            gv_say(invocation, GPUVET_WARNING,
                   "%s cannot be read twice, so the program starts without what it had read from "
                   "there; give it a file to have that read again",
                   lost);
        gpuvet_plan_hear(invocation->plan, NULL, 0);
        const char *problem = gv_watch_start(
            watch->watcher, gpuvet_item_number(invocation->item, "engines_use_stdout") != 0);
        if (problem) return gv_gave_up(invocation, "cannot start the program: %s", problem);
        cause = follow(watch);
        if (!cause || !watch->restarts) return gv_watch_status(watch->watcher);
        if (!pause_for_restart(watch) && !gv_watch_told_to_stop(watch->watcher))
            return gv_watch_status(watch->watcher);
    }
}

int gv_watch_command(struct invocation *invocation)
{
    struct watch watch = {invocation, .restarts = gv_flag_on(&invocation->arguments, "restart")};
    int status = gv_open_request(invocation);
    if (status) return status;
    const char *problem = NULL;
    const struct watch_hooks hooks = {start_program, hear, &watch, watch.restarts};
    watch.watcher = gv_open_watcher(invocation->arena, hooks, &problem);
    if (!watch.watcher) return gv_gave_up(invocation, "cannot watch the program: %s", problem);
    gpuvet_request_on_progress(invocation->request, keep_watching, &watch);
    return gv_close_watcher(watch.watcher, run_watched(&watch));
}
