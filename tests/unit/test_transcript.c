/* From a child's bytes to a trial, and the watchdog that goes by them. */
#include "survey/sighting.h"
#include "survey/watchdog.h"
#include "unit.h"

#include <string.h>

#define STAGE(position, rest) "{\"type\":\"stage\",\"position\":" #position "," rest "}\n"
#define SIGHTING(position, rest)                                                                   \
    "{\"type\":\"sighting\",\"position\":" #position                                               \
    ",\"sighting\":{\"api\":\"hip\",\"name\":\"GPU " #position "\"" rest "}}\n"
#define LOADING STAGE(-1, "\"stage\":\"load\"")
#define LISTED "{\"type\":\"outcome\",\"position\":-1,\"status\":\"ok\"}\n"
#define DONE "{\"type\":\"done\",\"position\":-1}\n"
#define THREE_DEVICES LOADING SIGHTING(0, "") SIGHTING(1, "") SIGHTING(2, "") LISTED
#define MULTIPLYING STAGE(1, "\"stage\":\"compute\",\"check\":\"multiply\"")

static void say(struct transcript *transcript, const char *text)
{
    gv_transcript_feed(transcript, STREAM_REPORTS, text, strlen(text));
}

static struct trial trial_of(struct arena *arena, const char *reports, enum status ending)
{
    struct transcript transcript = {.arena = arena};
    for (; *reports; reports++) gv_transcript_feed(&transcript, STREAM_REPORTS, reports, 1);
    gv_transcript_end(&transcript, ending, "SIGSEGV");
    return transcript.trial;
}

static void a_death_goes_to_the_device_being_checked(void **state)
{
    struct trial trial = trial_of(
        *state, THREE_DEVICES SIGHTING(0, ",\"status\":\"ok\"") MULTIPLYING, STATUS_CRASHED);
    assert_int_equal(trial.outcome.status, STATUS_OK);
    assert_int_equal(trial.sightings.at[0].outcome.status, STATUS_OK);
    struct outcome death = trial.sightings.at[1].outcome;
    assert_int_equal(death.status, STATUS_CRASHED);
    assert_int_equal(death.stage, STAGE_COMPUTE);
    assert_string_equal(death.check, "multiply");
    assert_string_equal(death.detail, "SIGSEGV");
    assert_int_equal(trial.sightings.at[2].outcome.status, STATUS_UNTESTED);
}

static void what_the_child_said_before_it_died_stands(void **state)
{
    struct trial trial = trial_of(
        *state, THREE_DEVICES MULTIPLYING SIGHTING(1, ",\"status\":\"busy\""), STATUS_CRASHED);
    assert_int_equal(trial.sightings.at[1].outcome.status, STATUS_BUSY);
}

static void an_early_exit_with_0_is_a_crash(void **state)
{
    struct trial trial = trial_of(*state, LOADING, STATUS_OK);
    assert_int_equal(trial.outcome.status, STATUS_CRASHED);
    assert_int_equal(trial.outcome.stage, STAGE_LOAD);
    assert_string_equal(trial.outcome.detail, "exit status 0");
}

static void nothing_counts_after_the_last_report(void **state)
{
    struct trial trial = trial_of(*state, THREE_DEVICES DONE SIGHTING(3, ""), STATUS_CRASHED);
    assert_int_equal(trial.outcome.status, STATUS_OK);
    assert_int_equal(trial.sightings.count, 3);
    assert_string_equal(trial.teardown, "SIGSEGV");
}

static void a_child_that_never_spoke_condemns_nothing(void **state)
{
    struct transcript transcript = {.arena = *state};
    const char *output = "first\nlibjansson.so.4: cannot open\n";
    gv_transcript_feed(&transcript, STREAM_OUTPUT, output, strlen(output));
    gv_transcript_end(&transcript, STATUS_CRASHED, "exit status 127");
    assert_int_equal(transcript.trial.outcome.status, STATUS_UNTESTED);
    assert_string_equal(transcript.trial.outcome.detail,
                        "the probe did not start (exit status 127): libjansson.so.4: cannot open");
}

static void nonsense_is_passed_over(void **state)
{
    struct trial trial = trial_of(
        *state,
        LOADING "\n[1]\n{}\n" SIGHTING(7, "") SIGHTING(-1, "") STAGE(0, "\"stage\":\"compute\"")
            STAGE(-2, "\"stage\":\"compute\"") "junk \xff {" SIGHTING(
                0, ",\"index\":99999,\"pci\":\"3:0.0\",\"uuid\":\"nope\""),
        STATUS_CRASHED);
    assert_int_equal(trial.outcome.stage, STAGE_LOAD);
    assert_int_equal(trial.sightings.count, 1);
    assert_int_equal(trial.sightings.at[0].index, -1);
    assert_string_equal(trial.sightings.at[0].pci, "0000:03:00.0");
    assert_null(trial.sightings.at[0].uuid);
}

static void lines_texts_and_counts_are_bounded(void **state)
{
    struct transcript transcript = {.arena = *state};
    const char *format = "{\"type\":\"sighting\",\"position\":%d,\"sighting\":{\"api\":\"hip\","
                         "\"name\":\"%0*d\"}}\n";
    say(&transcript, gv_format(*state, format, 0, 1000000, 0));
    assert_int_equal(transcript.trial.sightings.count, 0);
    for (int i = 0; i < 2 * MAX_SIGHTINGS; i++)
        say(&transcript, gv_format(*state, format, i, 999, 0));
    assert_int_equal(transcript.trial.sightings.count, MAX_SIGHTINGS);
    assert_int_equal(strlen(transcript.trial.sightings.at[0].name), MAX_NAME_BYTES);

    const char *flood = gv_format(*state, "%01000000d", 0);
    for (int i = 0; i < 40; i++) say(&transcript, flood);
    assert_true(transcript.overflowed);
}

static void the_end_of_the_output_is_kept(void **state)
{
    struct transcript transcript = {.arena = *state};
    for (int i = 0; i < 10000; i++) gv_transcript_feed(&transcript, STREAM_OUTPUT, "no\0ise\n", 7);
    gv_transcript_feed(&transcript, STREAM_OUTPUT, "last words\n", 11);
    gv_transcript_end(&transcript, STATUS_OK, NULL);
    assert_true(gv_starts(transcript.trial.output, "no ise\n"));
    assert_true(gv_ends(transcript.trial.output, "\nlast words"));
    assert_in_range(strlen(transcript.trial.output), 2000, OUTPUT_TAIL_BYTES);
}

/* ---- The watchdog ---- */

struct behaviour {
    const char *first, *again; /* what it reports at the start, and each second */
    uint64_t percent;          /* of a processor */
    uint64_t busy_ms;          /* after which it uses none; 0 for never */
};

/* The seconds until it is condemned. */
static uint64_t lifetime(struct arena *arena, struct request request, struct behaviour behaviour)
{
    struct transcript transcript = {.arena = arena};
    struct watchdog watchdog = {0};
    struct limits limits = gv_limits(&request);
    say(&transcript, behaviour.first);
    for (uint64_t now = 100;; now += 100) {
        if (behaviour.again && now % 1000 == 0) say(&transcript, behaviour.again);
        uint64_t used = behaviour.busy_ms && now > behaviour.busy_ms ? behaviour.busy_ms : now;
        uint64_t ticks = used * behaviour.percent / 1000;
        if (gv_watch(&watchdog, &limits, &transcript, 100, ticks * 10)) return now / 1000;
        assert_true(now < UINT64_C(24) * 3600 * 1000);
    }
}

#define LIFETIME(...) lifetime(*state, (struct request){0}, (struct behaviour){__VA_ARGS__})
#define LISTING STAGE(-1, "\"stage\":\"enumerate\"")

static void a_stalled_child_has_15_seconds(void **state)
{
    assert_int_equal(LIFETIME(.first = LISTING), 15);
    assert_int_equal(LIFETIME(.first = LISTING, .percent = 2), 15);
    assert_int_equal(LIFETIME(.first = LISTING, .percent = 100, .busy_ms = 4000), 19);
    assert_int_equal(LIFETIME(.first = LOADING), 15 * gv_load_stall_factor);
}

static void a_busy_child_has_longer_even_if_starved(void **state)
{
    assert_int_equal(LIFETIME(.first = LISTING, .percent = 100), 30);
    assert_int_equal(LIFETIME(.first = THREE_DEVICES MULTIPLYING, .percent = 100), 300);
    assert_in_range(LIFETIME(.first = THREE_DEVICES MULTIPLYING, .percent = 6), 300, 315);
}

static void the_users_timeouts_replace_the_defaults(void **state)
{
    struct request request = {.timeout_ms = 100000, .busy_timeout_ms = 7000};
    assert_int_equal(lifetime(*state, request, (struct behaviour){.first = LOADING}), 100);
    struct behaviour computing = {.first = THREE_DEVICES MULTIPLYING, .percent = 100};
    assert_int_equal(lifetime(*state, request, computing), 7);
}

static void reporting_for_ever_is_bounded(void **state)
{
    assert_int_equal(LIFETIME(.first = LISTING, .again = LISTING), 45);
    const char *changing = LISTING STAGE(-1, "\"stage\":\"context\"");
    assert_in_range(LIFETIME(.first = LISTING, .again = changing), 3000, 3100);
}

static void teardown_has_two_seconds(void **state)
{
    assert_int_equal(LIFETIME(.first = THREE_DEVICES DONE, .percent = 100), 2);
}

static void time_in_which_gpuvet_was_stopped_does_not_count(void **state)
{
    struct transcript transcript = {.arena = *state};
    struct watchdog watchdog = {0};
    struct limits limits = gv_limits(&(struct request){.timeout_ms = 1000});
    assert_null(gv_watch(&watchdog, &limits, &transcript, 3600000, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_death_goes_to_the_device_being_checked),
        ARENA_TEST(what_the_child_said_before_it_died_stands),
        ARENA_TEST(an_early_exit_with_0_is_a_crash),
        ARENA_TEST(nothing_counts_after_the_last_report),
        ARENA_TEST(a_child_that_never_spoke_condemns_nothing),
        ARENA_TEST(nonsense_is_passed_over),
        ARENA_TEST(lines_texts_and_counts_are_bounded),
        ARENA_TEST(the_end_of_the_output_is_kept),
        ARENA_TEST(a_stalled_child_has_15_seconds),
        ARENA_TEST(a_busy_child_has_longer_even_if_starved),
        ARENA_TEST(the_users_timeouts_replace_the_defaults),
        ARENA_TEST(reporting_for_ever_is_bounded),
        ARENA_TEST(teardown_has_two_seconds),
        ARENA_TEST(time_in_which_gpuvet_was_stopped_does_not_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
