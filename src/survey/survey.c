#include "survey/survey.h"

#include "decide/decide.h"
#include "model/shapes.h"
#include "os/host.h"
#include "survey/cache.h"
#include "survey/inventory.h"
#include "survey/inventory/strays.h"
#include "survey/kept_models.h"
#include "survey/lessons.h"
#include "survey/probe_path.h"
#include "survey/runner.h"
#include "survey/variables.h"

enum { MAX_ROUNDS = 64, MAX_BENCH_ROUNDS = 1024 };

/* The trials of one round stand in the survey in the order in which they were wanted, whichever
 * ends first and whichever is cached. */
struct round {
    struct surveyor *surveyor;
    struct survey *survey;
    struct cache *cache;
    LIST(size_t) missing; /* positions in the survey's trials */
    LIST(struct cache_ticket) tickets;
};

static enum claim claim_trial(void *user, size_t index, struct order *order)
{
    struct round *round = user;
    struct trial *trial = &round->survey->trials.at[round->missing.at[index]];
    enum claim claim = gv_cache_claim(round->cache, &round->tickets.at[index], trial);
    *order = trial->order;
    if (claim != CLAIM_NEEDLESS) return claim;
    gv_release_trial_lock(&round->tickets.at[index].lock);
    gv_log_trial(round->surveyor, trial);
    return claim;
}

static void trial_finished(void *user, size_t index, const struct trial *trial, text_list loaded)
{
    struct round *round = user;
    round->survey->trials.at[round->missing.at[index]] = *trial;
    gv_cache_keep(round->cache, &round->tickets.at[index], trial, loaded);
    gv_release_trial_lock(&round->tickets.at[index].lock);
    gv_log_trial(round->surveyor, trial);
}

static void still_running(void *user)
{
    struct round *round = user;
    EACH (struct cache_ticket, ticket, round->tickets) gv_pulse_trial_lock(&ticket->lock);
}

static void take_from_cache(struct round *round)
{
    size_t left = 0;
    EACH (const size_t, position, round->missing) {
        struct trial *trial = &round->survey->trials.at[*position];
        if (gv_cache_find(round->cache, trial))
            gv_log_trial(round->surveyor, trial);
        else
            round->missing.at[left++] = *position;
    }
    round->missing.count = left;
}

static void run_missing(struct round *round)
{
    struct arena *arena = round->surveyor->arena;
    order_list orders = {0};
    EACH (const size_t, position, round->missing) {
        APPEND(arena, orders, round->survey->trials.at[*position].order);
        APPEND(arena, round->tickets, (struct cache_ticket){0});
    }
    struct runner_hooks hooks = {claim_trial, trial_finished, still_running, round};
    if (orders.count) gv_run_orders(round->surveyor, orders, &hooks);
    EACH (struct cache_ticket, ticket, round->tickets) gv_release_trial_lock(&ticket->lock);
}

/* A monitor has a deadline of its own. It waits for a hung driver once, and once more for the sake
 * of the devices that missed their turn. */
static bool is_given_up(const struct round *round, const struct order *order)
{
    if (round->surveyor->request->purpose != PURPOSE_MONITOR || order->action == ACTION_COMMAND)
        return false;
    EACH (const char *const, id, order->drivers) {
        size_t hangs = 0;
        EACH (const struct trial, trial, round->survey->trials)
            hangs += gv_list_has(trial->order.drivers, *id) && gv_trial_has(trial, STATUS_TIMEOUT);
        if (hangs >= 2) return true;
    }
    return false;
}

/* Gives false if nothing new was wanted. */
static bool take_round(struct round *round, order_list wanted)
{
    struct arena *arena = round->surveyor->arena;
    struct survey *survey = round->survey;
    size_t before = survey->trials.count;
    EACH (const struct order, order, wanted) {
        if (gv_find_trial(survey, order)) continue;
        struct trial trial = {.order = *order};
        gv_copy_fields(arena, &gv_order_shape, &trial.order, NULL, NULL);
        if (is_given_up(round, order)) trial.outcome.detail = "its driver has hung twice";
        if (APPEND(arena, survey->trials, trial) && !trial.outcome.detail)
            APPEND(arena, round->missing, survey->trials.count - 1);
    }
    if (survey->trials.count == before || arena->failed) return false;
    take_from_cache(round);
    run_missing(round);
    gv_end_round(survey, before);
    gv_add_strays(arena, round->surveyor->environment, survey, before);
    return true;
}

static void decide_anew(const struct surveyor *surveyor, rule_list rules, order_list *wanted,
                        struct last_plan *last)
{
    gv_arena_free(&last->arena);
    last->plan = (struct plan){0};
    gv_decide(&last->arena, surveyor->survey, rules, surveyor->request, wanted, &last->plan);
    surveyor->arena->failed |= last->arena.failed;
}

static void take_rounds(struct surveyor *surveyor, struct survey *survey, rule_list rules,
                        struct cache *cache, struct last_plan *last)
{
    int most = surveyor->request->benches ? MAX_BENCH_ROUNDS : MAX_ROUNDS;
    for (int count = 0; count < most; count++) {
        order_list wanted = {0};
        decide_anew(surveyor, rules, &wanted, last);
        if (!wanted.count || surveyor->arena->failed) return;
        struct round round = {.surveyor = surveyor, .survey = survey, .cache = cache};
        bool advanced = take_round(&round, wanted);
        if (surveyor->cancelled || surveyor->arena->failed) return;
        if (!advanced) break;
    }
    gv_log(surveyor, LEVEL_DETAIL, "deciding from the %zu trials so far", survey->trials.count);
    decide_anew(surveyor, rules, NULL, last);
}

/* Gives whether there were any. */
static bool drop_cached_trials(struct survey *survey)
{
    size_t before = survey->trials.count, left = 0;
    EACH (const struct trial, trial, survey->trials)
        if (!trial->cached) survey->trials.at[left++] = *trial;
    survey->trials.count = left;
    return left < before;
}

/* Even a trial that passed may be why: a device can be missing from a listing. */
static void refuse_only_on_new_trials(struct surveyor *surveyor, struct survey *survey,
                                      rule_list rules, struct cache *cache, struct last_plan *last)
{
    bool refuses = last->plan.refusal || last->plan.bad_request;
    if (!refuses || surveyor->cancelled || surveyor->arena->failed || !drop_cached_trials(survey))
        return;
    gv_log(surveyor, LEVEL_DETAIL, "checking again, so as not to refuse on kept results");
    cache->only_recent = true;
    take_rounds(surveyor, survey, rules, cache, last);
}

/* That a card was full counts only for the restart that follows. */
static void add_unsaved_lessons(struct arena *arena, lesson_list unsaved, lesson_list *lessons)
{
    enum { RESTART_MS = 60 * 1000 };
    EACH (const struct lesson, lesson, unsaved) {
        if (lesson->death->is_full &&
            unsaved.at[unsaved.count - 1].time + RESTART_MS < gv_calendar_ms())
            continue;
        struct lesson copy = *lesson;
        gv_copy_fields(arena, &gv_lesson_shape, &copy, NULL, NULL);
        if (!arena->failed) APPEND(arena, *lessons, copy);
    }
}

enum survey_result gv_take_survey(struct arena *arena, const struct request *request,
                                  rule_list rules, variable_list environment,
                                  const struct observer *observer, struct survey *survey,
                                  struct last_plan *last, const char **problem)
{
    *problem = gv_take_inventory(arena, request, environment, &survey->inventory);
    if (!*problem) *problem = gv_add_stored_models(arena, request, environment, &survey->inventory);
    if (arena->failed) return SURVEY_NO_MEMORY;
    if (*problem) return SURVEY_BAD_PROGRAM;
    survey->variables = gv_relevant_variables(arena, environment, &survey->inventory, rules);

    struct surveyor surveyor = {.arena = arena,
                                .request = request,
                                .survey = survey,
                                .observer = observer,
                                .environment = environment,
                                .probe = gv_find_probe(arena, request, environment),
                                .limits = gv_limits(request),
                                .began_ms = gv_now_ms()};
    text_list warnings = {0};
    survey->lessons = gv_recall_lessons(arena, environment, &survey->inventory, &warnings);
    EACH (const char *, warning, warnings) gv_log(&surveyor, LEVEL_WARNING, "%s", *warning);
    add_unsaved_lessons(arena, request->unsaved, &survey->lessons);
    struct cache cache;
    gv_cache_open(&cache, &surveyor);
    if (!arena->failed) take_rounds(&surveyor, survey, rules, &cache, last);
    refuse_only_on_new_trials(&surveyor, survey, rules, &cache, last);
    gv_cache_close(&cache);
    gv_end_progress(&surveyor);
    if (!arena->failed && !surveyor.cancelled) gv_note_stored_model(&surveyor, &last->plan);
    if (arena->failed) return SURVEY_NO_MEMORY;
    return surveyor.cancelled ? SURVEY_CANCELLED : SURVEY_TAKEN;
}
