#include "survey/surveyor.h"

#include "os/host.h"
#include "survey/variables.h"

enum { FIRST_LINE_MS = 5000, NEXT_LINE_MS = 60000, NOTABLE_WAIT_MS = 1000 };

static void log_wait(struct surveyor *surveyor, const char *waiting_for, bool may_compile,
                     uint64_t now)
{
    uint64_t waited = now - surveyor->began_ms;
    if (surveyor->logged_ms ? now - surveyor->logged_ms < NEXT_LINE_MS : waited < FIRST_LINE_MS)
        return;
    surveyor->logged_ms = now;
    gv_log(surveyor, LEVEL_INFO, "after %u s, still waiting for %s%s", (unsigned)(waited / 1000),
           waiting_for,
           may_compile ? "; a driver can take minutes to compile kernels at first" : "");
}

void gv_tell_progress(struct surveyor *surveyor, const char *waiting_for, bool may_compile,
                      uint64_t milliseconds)
{
    const struct observer *observer = surveyor->observer;
    uint64_t now = gv_now_ms();
    if (milliseconds >= NOTABLE_WAIT_MS) log_wait(surveyor, waiting_for, may_compile, now);
    if (!observer->progress || surveyor->cancelled) return;
    if (surveyor->has_waited && now - surveyor->told_ms < TICK_MS * 9 / 10) return;
    surveyor->has_waited = true;
    surveyor->told_ms = now;
    struct arena scratch = {0};
    surveyor->cancelled = observer->progress(observer->user, gv_printable(&scratch, waiting_for),
                                             (double)milliseconds / 1000) != 0;
    gv_arena_free(&scratch);
}

void gv_end_progress(struct surveyor *surveyor)
{
    if (!surveyor->has_waited) return;
    surveyor->has_waited = false;
    surveyor->cancelled |= surveyor->observer->progress(surveyor->observer->user, NULL, 0) != 0;
}

void gv_log(const struct surveyor *surveyor, enum level level, const char *format, ...)
{
    const struct observer *observer = surveyor->observer;
    if (!observer->log) return;
    struct arena scratch = {0};
    va_list values;
    va_start(values, format);
    const char *line = gv_printable(&scratch, gv_vformat(&scratch, format, values));
    va_end(values);
    if (!scratch.failed && !surveyor->arena->failed) observer->log(observer->user, level, line);
    gv_arena_free(&scratch);
}

const char *gv_order_subject(struct arena *arena, const struct inventory *inventory,
                             const struct order *order)
{
    if (order->action == ACTION_COMMAND) return "the --check command";
    if (order->action == ACTION_ASK) return "the program's own list of devices";
    if (order->action == ACTION_MEASURE)
        return order->run.moment ? "the cards' load" : "free memory";
    if (order->action == ACTION_MODEL && order->run.moment)
        return gv_format(arena, "the timing of %s", order->run.moment);
    if (order->action == ACTION_MODEL)
        return gv_format(arena, "%s on %s", gv_text_or(inventory->program.model.name, "the model"),
                         order->run.is_reference ? "the CPU" : "the GPU");
    if (order->together && order->drivers.count > 1)
        return gv_format(arena, "%zu drivers together", order->drivers.count);
    text_list names = {0};
    EACH (const char *, id, order->drivers) {
        const struct driver *driver = gv_find_driver(inventory, *id);
        APPEND(arena, names, gv_base_name(driver ? driver->library : *id));
    }
    return gv_text_or(gv_join(arena, names, " on "), "no driver");
}

static const char *outcome_words(struct arena *arena, struct outcome outcome)
{
    const char *words = gv_status_words[outcome.status];
    if (outcome.stage != STAGE_NONE)
        words = gv_format(arena, "%s in %s", words,
                          gv_text_or(outcome.check, gv_stage_words[outcome.stage]));
    return outcome.detail ? gv_format(arena, "%s (%s)", words, outcome.detail) : words;
}

static const char *setup_words(struct arena *arena, const struct setup *setup)
{
    text_list words = {0};
    EACH (const struct variable, edit, setup->edits) {
        if (!edit->value)
            APPEND(arena, words, gv_format(arena, "no %s", edit->name));
        else if (!gv_is_discovery_variable(edit->name))
            APPEND(arena, words, gv_format(arena, "%s=%s", edit->name, edit->value));
    }
    return words.count ? gv_format(arena, " with %s", gv_join(arena, words, ", ")) : "";
}

/* A bench takes a while, so each set is told of as it ends. */
static void log_timing(const struct surveyor *surveyor, const struct trial *trial)
{
    unsigned long long prompt = trial->answers.prompt.mean,
                       generation = trial->answers.generation.mean;
    const char *moment = trial->order.run.moment;
    if (generation)
        gv_log(surveyor, LEVEL_INFO, "%s: reads %llu and generates %llu.%llu tokens a second",
               moment, prompt / 1000, generation / 1000, generation % 1000 / 100);
    else if (prompt)
        gv_log(surveyor, LEVEL_INFO, "%s: reads %llu tokens a second", moment, prompt / 1000);
}

void gv_log_trial(const struct surveyor *surveyor, const struct trial *trial)
{
    static const char *const verbs[] = {
        [ACTION_LIST] = "listed", [ACTION_CHECK] = "checked",   [ACTION_COMMAND] = "ran",
        [ACTION_MODEL] = "ran",   [ACTION_SEARCH] = "searched", [ACTION_MEASURE] = "measured",
        [ACTION_ASK] = "read"};
    if (!surveyor->observer->log) return;
    if (trial->order.run.moment) log_timing(surveyor, trial);
    struct arena scratch = {0};
    const struct order *order = &trial->order;
    text_list results = {0};
    if (trial->outcome.status != STATUS_OK || !trial->sightings.count)
        APPEND(&scratch, results, outcome_words(&scratch, trial->outcome));
    EACH (const struct sighting, sighting, trial->sightings) {
        const char *words = sighting->name;
        if (sighting->outcome.status != STATUS_UNTESTED || sighting->outcome.detail)
            words =
                gv_format(&scratch, "%s: %s", words, outcome_words(&scratch, sighting->outcome));
        APPEND(&scratch, results, words);
    }
    const char *subject = gv_order_subject(&scratch, &surveyor->survey->inventory, order);
    const char *setup = setup_words(&scratch, &order->setup);
    const char *time = trial->cached ? "cached" : gv_format(&scratch, "%u ms", trial->milliseconds);
    const char *result = gv_join(&scratch, results, "; ");
    if (!scratch.failed)
        gv_log(surveyor, LEVEL_DETAIL, "%s %s%s (%s): %s", verbs[order->action], subject, setup,
               time, result);
    gv_arena_free(&scratch);
}
