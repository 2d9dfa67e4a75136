#include "survey/runner.h"

#include "launch/launch.h"
#include "model/message.h"
#include "model/shapes.h"
#include "os/host.h"
#include "survey/cache_entry.h"
#include "survey/sighting.h"

enum {
    MAX_WORKING = 8,
    MAX_WORKING_BESIDE_JOBS = 2,
    RUNNING_PER_WORKING = 4, /* the others are stalled, and cost next to nothing */
    MAX_RUNNING = MAX_WORKING * RUNNING_PER_WORKING,
    ASLEEP_MS = 500,
    STALLED_MS = 2000,
    KILL_WAIT_MS = 1000,
    READ_BYTES = 16 * 1024,
    READS_PER_TURN = 80, /* empties any pipe, yet a flood cannot keep the watchdog away */
};

struct job {
    size_t index;
    struct child *child;
    struct transcript transcript;
    struct watchdog watchdog;
    uint64_t started_ms, watched_ms;
    bool had_company;

    const char *condemned; /* why it was killed */
    uint64_t killed_ms;
};

struct runner {
    struct surveyor *surveyor;
    const struct runner_hooks *hooks;
    order_list orders;
    variable_list environment, library_environment;
    struct job *jobs[MAX_RUNNING];
    size_t running;
    bool exhausted; /* a start failed, which may mend when a child ends */
    LIST(size_t) retries;
};

static bool must_stop(const struct runner *runner)
{
    return runner->surveyor->cancelled || runner->surveyor->arena->failed;
}

/* ---- Starting ---- */

/* The child is not the program, so it has to be told where the program finds its libraries. */
static variable_list with_program_folders(struct arena *arena, variable_list environment,
                                          const struct program *program)
{
    if (!program->search_first.count && !program->search_last.count) return environment;
    const char *name = gv_os_names.library_path, *inherited = gv_value(environment, name);
    const char separator[] = {gv_os_names.list_separator, '\0'};
    text_list folders = {0};
    EACH (const char *, folder, program->search_first)
        if (!gv_empty(*folder)) APPEND(arena, folders, *folder);
    if (!gv_empty(inherited)) APPEND(arena, folders, inherited);
    EACH (const char *, folder, program->search_last)
        if (!gv_empty(*folder)) APPEND(arena, folders, *folder);
    variable_list edited = gv_edited(arena, environment, (variable_list){0});
    gv_set(arena, &edited, name, gv_join(arena, folders, separator));
    return edited;
}

static void prepare_environments(struct runner *runner)
{
    const struct surveyor *surveyor = runner->surveyor;
    runner->environment = gv_edited(surveyor->arena, surveyor->environment, (variable_list){0});
    /* Or ggml would start a debugger on each abort. */
    gv_set(surveyor->arena, &runner->environment, "GGML_NO_BACKTRACE", "1");
    runner->library_environment = with_program_folders(surveyor->arena, runner->environment,
                                                       &surveyor->survey->inventory.program);
}

/* Gives NULL, or why there is no child. */
static const char *start_child(struct runner *runner, const struct order *order,
                               struct arena *scratch, struct child **child)
{
    const struct surveyor *surveyor = runner->surveyor;
    const struct inventory *inventory = &surveyor->survey->inventory;
    if (!surveyor->probe)
        return "the gpuvet executable was not found beside the program or on PATH";

    /* A user's command finds its own libraries, and the program's could break it. */
    struct launch launch = {.arena = scratch,
                            .setup = &order->setup,
                            .program = &inventory->program,
                            .environment = order->action == ACTION_COMMAND
                                               ? runner->environment
                                               : runner->library_environment};
    struct start start = gv_launch_probe(&launch, surveyor->probe, order->action == ACTION_COMMAND);
    struct briefing briefing = {PROTOCOL_VERSION, *order, *inventory};
    const char *line = gv_encode(scratch, &gv_briefing_shape, &briefing);
    if (scratch->failed) return "out of memory";
    /* The trial would not be of the order that it is kept under. */
    if (launch.problems.count) return launch.problems.at[0];
    if (launch.remarks.count) return launch.remarks.at[0];

    const char *problem = NULL;
    *child = gv_child_start(surveyor->arena, &start, line, &problem);
    if (*child) return NULL;
    return gv_format(scratch, "cannot start %s: %s", surveyor->probe, gv_or(problem, "no reason"));
}

static void add_job(struct runner *runner, struct job *job)
{
    job->started_ms = job->watched_ms = gv_now_ms();
    runner->jobs[runner->running++] = job;
    if (runner->running == 1) return;
    for (size_t i = 0; i < runner->running; i++) runner->jobs[i]->had_company = true;
}

/* Gives false if the order has to wait for another child's end. */
static bool start_job(struct runner *runner, size_t index)
{
    struct arena *arena = runner->surveyor->arena, scratch = {0};
    const struct order *order = &runner->orders.at[index];
    struct job *job = NEW(arena, struct job);
    if (!job) return false;
    const char *problem = gv_copy(arena, start_child(runner, order, &scratch, &job->child));
    arena->failed |= scratch.failed;
    gv_arena_free(&scratch);

    if (job->child) {
        job->index = index;
        job->transcript.arena = arena;
        job->transcript.trial.order = *order;
        add_job(runner, job);
    } else if (runner->running) {
        runner->exhausted = true;
        return false;
    } else if (!arena->failed) {
        struct trial trial = {.order = *order, .outcome = {.detail = problem}};
        runner->hooks->finished(runner->hooks->user, index, &trial, (text_list){0});
    }
    return true;
}

static bool has_room(const struct runner *runner)
{
    const struct surveyor *surveyor = runner->surveyor;
    bool monitors = surveyor->request->purpose == PURPOSE_MONITOR;
    size_t most = monitors ? MAX_WORKING_BESIDE_JOBS : MAX_WORKING, working = 0;
    for (size_t i = 0; i < runner->running; i++) {
        /* One that gets only a little processor time may be starved, and more would starve it more.
         */
        const struct watchdog *watchdog = &runner->jobs[i]->watchdog;
        if (watchdog->asleep_ms < ASLEEP_MS && watchdog->quiet_ms < STALLED_MS) working++;
    }
    return !runner->exhausted && working < most && runner->running < most * RUNNING_PER_WORKING;
}

/* ---- Watching ---- */

static void listen_to(struct job *job)
{
    static const enum child_stream streams[] = {STREAM_REPORTS, STREAM_OUTPUT, STREAM_LOADED};
    char bytes[READ_BYTES];
    for (size_t i = 0; i < COUNT(streams); i++) {
        for (int turn = 0; turn < READS_PER_TURN; turn++) {
            size_t size = gv_child_read(job->child, streams[i], bytes, sizeof bytes);
            if (!size) break;
            gv_transcript_feed(&job->transcript, streams[i], bytes, size);
        }
    }
}

static void watch(const struct runner *runner, struct job *job, uint64_t now)
{
    uint64_t passed = now - job->watched_ms;
    if (job->transcript.overflowed) {
        job->condemned = "it reported without end";
    } else if (passed >= TICK_MS * 9 / 10) {
        /* Adding up a family's processor time is not cheap, and a child that reports is alive. */
        bool reported = job->transcript.stages != job->watchdog.stages;
        uint64_t cpu_ms = reported ? job->watchdog.cpu_ms : gv_child_cpu_ms(job->child);
        job->condemned =
            gv_watch(&job->watchdog, &runner->surveyor->limits, &job->transcript, passed, cpu_ms);
        job->watched_ms = now;
    }
    if (!job->condemned) return;
    job->killed_ms = now;
    gv_child_kill(job->child);
}

/* Gives whether the job is over, in which case its trial is complete. */
static bool attend(const struct runner *runner, struct job *job)
{
    struct transcript *transcript = &job->transcript;
    struct child_end end = {0};
    bool ended = gv_child_ended(transcript->arena, job->child, &end);
    listen_to(job);
    uint64_t now = gv_now_ms();
    if (!ended && !job->condemned) watch(runner, job, now);
    if (!ended && (!job->condemned || now - job->killed_ms < KILL_WAIT_MS)) return false;

    if (job->condemned)
        gv_transcript_end(transcript, STATUS_TIMEOUT, job->condemned);
    else
        gv_transcript_end(transcript, end.clean ? STATUS_OK : STATUS_CRASHED,
                          gv_or(end.how, "it ended"));
    uint64_t taken = now - job->started_ms;
    transcript->trial.milliseconds = taken < UINT32_MAX ? (uint32_t)taken : UINT32_MAX;
    return true;
}

/* Other probes may have held the lock, the memory or the exclusive device that it needed. */
static const char *reason_to_retry(const struct runner *runner, const struct job *job)
{
    const struct transcript *transcript = &job->transcript;
    if (!job->had_company) return NULL;
    if (job->condemned && !transcript->done)
        return runner->surveyor->request->purpose == PURPOSE_MONITOR ? NULL : job->condemned;
    if (!transcript->stages && !transcript->done) return "the probe did not start";
    if (gv_failed_in_passing(&transcript->trial)) return "it was short of something";
    return gv_trial_has(&transcript->trial, STATUS_BUSY) ? "a device was busy" : NULL;
}

static void conclude(struct runner *runner, const struct job *job)
{
    struct surveyor *surveyor = runner->surveyor;
    const struct trial *trial = &job->transcript.trial;
    const char *reason = reason_to_retry(runner, job);
    if (surveyor->arena->failed) return;
    if (!reason) {
        runner->hooks->finished(runner->hooks->user, job->index, trial, job->transcript.loaded);
        return;
    }
    gv_log(surveyor, LEVEL_DETAIL, "trying %s again, alone: %s",
           gv_order_subject(surveyor->arena, &surveyor->survey->inventory, &trial->order), reason);
    APPEND(surveyor->arena, runner->retries, job->index);
}

static void tell_progress(const struct runner *runner)
{
    static const char *const doing[] = {"starting",  "loading",   "listing devices", "opening",
                                        "compiling", "computing", "closing"};
    struct surveyor *surveyor = runner->surveyor;
    if (!runner->running || !surveyor->observer->progress) return;
    const struct job *oldest = runner->jobs[0];
    const struct transcript *transcript = &oldest->transcript;
    const struct sighting *device = gv_transcript_current(transcript);
    struct arena scratch = {0};
    const char *subject =
        gv_order_subject(&scratch, &surveyor->survey->inventory, &transcript->trial.order);
    if (device && !transcript->done)
        subject = gv_format(&scratch, "%s through %s", device->name, subject);
    if (transcript->trial.order.action != ACTION_COMMAND)
        subject = gv_format(&scratch, "%s (%s)", subject,
                            doing[transcript->done ? STAGE_TEARDOWN : transcript->stage]);
    gv_tell_progress(surveyor, subject, gv_now_ms() - oldest->started_ms);
    gv_arena_free(&scratch);
}

static void take_turn(struct runner *runner)
{
    tell_progress(runner);
    if (must_stop(runner)) return;
    struct child *children[MAX_RUNNING];
    for (size_t i = 0; i < runner->running; i++) children[i] = runner->jobs[i]->child;
    gv_children_wait(children, runner->running, TICK_MS);

    size_t left = 0;
    for (size_t i = 0; i < runner->running; i++) {
        struct job *job = runner->jobs[i];
        if (!attend(runner, job)) {
            runner->jobs[left++] = job;
            continue;
        }
        gv_child_close(job->child);
        runner->exhausted = false;
        conclude(runner, job);
    }
    runner->running = left;
    runner->hooks->still_running(runner->hooks->user);
}

void gv_run_orders(struct surveyor *surveyor, order_list orders, const struct runner_hooks *hooks)
{
    struct runner runner = {.surveyor = surveyor, .hooks = hooks, .orders = orders};
    prepare_environments(&runner);
    size_t started = 0, retried = 0;
    while (!must_stop(&runner)) {
        if (started < orders.count && has_room(&runner)) {
            if (start_job(&runner, started)) started++;
        } else if (runner.running) {
            take_turn(&runner);
        } else if (retried < runner.retries.count) {
            start_job(&runner, runner.retries.at[retried++]);
        } else {
            break;
        }
    }
    for (size_t i = 0; i < runner.running; i++) gv_child_kill(runner.jobs[i]->child);
    for (size_t i = 0; i < runner.running; i++) gv_child_close(runner.jobs[i]->child);
}
