#include "survey/runner.h"

#include "launch/launch.h"
#include "model/message.h"
#include "model/shapes.h"
#include "os/host.h"
#include "survey/sighting.h"
#include "survey/surroundings.h"

enum {
    MAX_WORKING = 8,
    MAX_WORKING_BESIDE_JOBS = 2,
    CLAIM_POLL_MS = 20,
    KILL_WAIT_MS = 1000,
    READ_BYTES = 16 * 1024,
    READS_PER_TURN = 80, /* empties any pipe, yet a flood cannot keep the watchdog away */
};

struct job {
    size_t index;
    struct child *child;
    struct lease lease;
    struct transcript transcript;
    struct watchdog watchdog;
    uint64_t started_ms, watched_ms;
    bool had_company, is_retry;

    const char *condemned; /* why it was killed */
    uint64_t killed_ms;
};

struct runner {
    struct surveyor *surveyor;
    const struct runner_hooks *hooks;
    order_list orders;
    variable_list environment;
    size_t *unstarted, unstarted_count; /* positions in `orders` */
    struct job **jobs;
    struct child **children; /* room for those of the jobs */
    size_t running;
    uint64_t began_ms;
    bool exhausted; /* a start failed, which may mend when a child ends */
    bool is_shared; /* another launch is running some of the orders */
    LIST(size_t) retries;
};

static bool must_stop(const struct runner *runner)
{
    return runner->surveyor->cancelled || runner->surveyor->arena->failed;
}

/* ---- Starting ---- */

/* Gives NULL, or why there is no child. */
static const char *start_child(struct runner *runner, const struct order *order,
                               struct arena *scratch, struct job *job)
{
    const struct surveyor *surveyor = runner->surveyor;
    const struct inventory *inventory = &surveyor->survey->inventory;
    if (!surveyor->probe)
        return "the gpuvet executable was not found beside the program or on PATH";

    struct launch launch = {.arena = scratch,
                            .setup = &order->setup,
                            .program = &inventory->program,
                            .environment = runner->environment,
                            .surroundings = gv_surroundings(scratch, surveyor, order)};
    struct start start = gv_launch_probe(&launch, surveyor->probe, gv_starts_program(order));
    struct briefing briefing = {PROTOCOL_VERSION, *order, *inventory};
    const char *line = gv_encode(scratch, &gv_briefing_shape, &briefing);
    /* The trial would not be of the order that it is kept under. */
    const char *refusal = scratch->failed         ? "out of memory"
                          : launch.problems.count ? launch.problems.at[0]
                          : launch.remarks.count  ? launch.remarks.at[0]
                                                  : NULL;
    const char *problem = NULL;
    if (!refusal) job->child = gv_child_start(surveyor->arena, &start, line, &problem);
    job->lease = start.lease;
    if (job->child) return NULL;
    gv_end_lease(start.lease);
    if (refusal) return refusal;
    return gv_format(scratch, "cannot start %s: %s", surveyor->probe,
                     gv_text_or(problem, "no reason"));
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
    const char *problem = gv_copy(arena, start_child(runner, order, &scratch, job));
    arena->failed |= scratch.failed;
    gv_arena_free(&scratch);

    if (job->child) {
        job->index = index;
        job->transcript.arena = arena;
        job->transcript.trial.order = *order;
        job->watchdog.limits =
            gv_order_limits(runner->surveyor->request, &runner->surveyor->survey->inventory, order);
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

/* A child that seems stuck makes room for two, so that any number of them soon wait together. */
static bool has_room(const struct runner *runner)
{
    bool monitors = runner->surveyor->request->purpose == PURPOSE_MONITOR;
    size_t room = monitors ? MAX_WORKING_BESIDE_JOBS : MAX_WORKING;
    for (size_t i = 0; i < runner->running; i++)
        if (gv_seems_stuck(&runner->jobs[i]->watchdog, &runner->jobs[i]->transcript)) room += 2;
    return !runner->exhausted && runner->running < room;
}

/* Gives whether the order is dealt with. */
static bool try_order(struct runner *runner, size_t index)
{
    if (must_stop(runner) || !has_room(runner)) return false;
    enum claim claim = runner->hooks->claim(runner->hooks->user, index, &runner->orders.at[index]);
    runner->is_shared |= claim != CLAIM_GRANTED;
    return claim == CLAIM_NEEDLESS || (claim == CLAIM_GRANTED && start_job(runner, index));
}

static void start_orders(struct runner *runner)
{
    size_t left = 0;
    for (size_t i = 0; i < runner->unstarted_count; i++)
        if (!try_order(runner, runner->unstarted[i]))
            runner->unstarted[left++] = runner->unstarted[i];
    runner->unstarted_count = left;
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

static struct look look_at(const struct runner *runner, const struct job *job, uint64_t passed_ms)
{
    struct look look = {.passed_ms = passed_ms, .cpu_ms = job->watchdog.cpu_ms};
    /* Looking at a family of processes is not cheap, and a child that reports is alive. */
    if (job->transcript.stages != job->watchdog.stages) return look;
    look.cpu_ms = gv_child_cpu_ms(job->child);
    look.runnable = gv_child_is_runnable(job->child);
    for (size_t i = 0; i < runner->running; i++)
        if (runner->jobs[i] != job) look.others_percent += runner->jobs[i]->watchdog.percent;
    return look;
}

static void watch(const struct runner *runner, struct job *job, uint64_t now)
{
    uint64_t passed = now - job->watched_ms;
    if (job->transcript.overflowed) {
        job->condemned = "it reported without end";
    } else if (passed >= TICK_MS * 9 / 10) {
        job->condemned = gv_watch(&job->watchdog, &job->transcript, look_at(runner, job, passed));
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

    enum sentence sentence = job->watchdog.sentence;
    transcript->trial.spun = sentence == SENTENCE_SPUN;
    if (job->condemned)
        gv_transcript_end(transcript,
                          sentence == SENTENCE_STARVED ? STATUS_UNTESTED : STATUS_TIMEOUT,
                          job->condemned);
    else
        gv_transcript_end(transcript, end.clean ? STATUS_OK : STATUS_CRASHED,
                          gv_text_or(end.how, "it ended"));
    uint64_t taken = now - job->started_ms;
    transcript->trial.milliseconds = taken < UINT32_MAX ? (uint32_t)taken : UINT32_MAX;
    return true;
}

/* Other probes may have held the memory, or the exclusive device, that it needed. */
static const char *reason_to_retry(const struct runner *runner, const struct job *job)
{
    const struct transcript *transcript = &job->transcript;
    if (job->is_retry || !(job->had_company || runner->is_shared)) return NULL;
    if (job->condemned && !transcript->done) return NULL;
    if (!transcript->stages && !transcript->done) return "the probe did not start";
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
    if (!runner->running) {
        gv_tell_progress(surveyor, "another gpuvet that is checking the same drivers", false,
                         gv_now_ms() - runner->began_ms);
        return;
    }
    const struct job *oldest = runner->jobs[0];
    const struct transcript *transcript = &oldest->transcript;
    const struct sighting *device = gv_transcript_current(transcript);
    struct arena scratch = {0};
    const char *subject =
        gv_order_subject(&scratch, &surveyor->survey->inventory, &transcript->trial.order);
    if (device && !transcript->done)
        subject = gv_format(&scratch, "%s through %s", device->name, subject);
    if (!gv_starts_program(&transcript->trial.order))
        subject = gv_format(&scratch, "%s (%s)", subject,
                            doing[transcript->done ? STAGE_TEARDOWN : transcript->stage]);
    if (runner->running > 1)
        subject = gv_format(&scratch, "%s and %zu more", subject, runner->running - 1);
    const struct model_run *run = &transcript->trial.order.run;
    bool may_compile = !transcript->done && !run->is_reference && !run->moment &&
                       (transcript->stage == STAGE_COMPILE || transcript->stage == STAGE_COMPUTE);
    gv_tell_progress(surveyor, subject, may_compile, gv_now_ms() - oldest->started_ms);
    gv_arena_free(&scratch);
}

static void close_job(struct job *job)
{
    gv_child_close(job->child);
    gv_end_lease(job->lease);
    job->child = NULL;
}

static void take_turn(struct runner *runner)
{
    tell_progress(runner);
    if (must_stop(runner)) return;
    for (size_t i = 0; i < runner->running; i++) runner->children[i] = runner->jobs[i]->child;
    bool awaits_others = runner->is_shared && runner->unstarted_count;
    gv_children_wait(runner->children, runner->running, awaits_others ? CLAIM_POLL_MS : TICK_MS);

    bool any_got_through = false;
    for (size_t i = 0; i < runner->running; i++) {
        struct job *job = runner->jobs[i];
        if (!attend(runner, job)) continue;
        close_job(job);
        any_got_through |= !job->condemned;
        runner->exhausted = false;
        conclude(runner, job);
    }
    size_t left = 0;
    for (size_t i = 0; i < runner->running; i++) {
        struct job *job = runner->jobs[i];
        if (job->child) runner->jobs[left++] = job;
        if (any_got_through) gv_note_others_end(&job->watchdog, &job->transcript);
    }
    runner->running = left;
    runner->hooks->still_running(runner->hooks->user);
}

static void retry_alone(struct runner *runner, size_t index)
{
    start_job(runner, index);
    if (runner->running) runner->jobs[0]->is_retry = true;
    while (runner->running && !must_stop(runner)) take_turn(runner);
}

void gv_run_orders(struct surveyor *surveyor, order_list orders, const struct runner_hooks *hooks)
{
    struct arena *arena = surveyor->arena;
    struct runner runner = {
        .surveyor = surveyor,
        .hooks = hooks,
        .orders = orders,
        .environment = gv_edited(arena, surveyor->environment, (variable_list){0}),
        .unstarted = gv_alloc(arena, orders.count, sizeof(size_t)),
        .jobs = gv_alloc(arena, orders.count, sizeof(struct job *)),
        .children = gv_alloc(arena, orders.count, sizeof(struct child *)),
        .began_ms = gv_now_ms(),
    };
    /* Or ggml would start a debugger on each abort. */
    gv_set(arena, &runner.environment, "GGML_NO_BACKTRACE", "1");
    if (!runner.unstarted || !runner.jobs || !runner.children) return;
    for (size_t i = 0; i < orders.count; i++) runner.unstarted[runner.unstarted_count++] = i;

    size_t retried = 0;
    while (!must_stop(&runner)) {
        start_orders(&runner);
        if (!runner.running && retried < runner.retries.count)
            retry_alone(&runner, runner.retries.at[retried++]);
        else if (runner.running || runner.unstarted_count)
            take_turn(&runner);
        else
            break;
    }
    for (size_t i = 0; i < runner.running; i++) gv_child_kill(runner.jobs[i]->child);
    for (size_t i = 0; i < runner.running; i++) close_job(runner.jobs[i]);
}
