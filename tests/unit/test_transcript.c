/* From a child's bytes to a trial. */
#include "reports.h"
#include "survey/sighting.h"
#include "unit.h"

#include <string.h>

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
    const char *output = "first\nlibyyjson.so.0: cannot open\n";
    gv_transcript_feed(&transcript, STREAM_OUTPUT, output, strlen(output));
    gv_transcript_end(&transcript, STATUS_CRASHED, "exit status 127");
    assert_int_equal(transcript.trial.outcome.status, STATUS_UNTESTED);
    assert_string_equal(transcript.trial.outcome.detail,
                        "the probe did not start (exit status 127): libyyjson.so.0: cannot open");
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
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
