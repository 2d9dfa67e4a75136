/* When a kept trial is due to be tried again. */
#include "survey/cache_entry.h"
#include "unit.h"

enum { SECOND = 1000, MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, START_MS = 5000000 };

/* The seconds to wait after a trial of this cost, whose like was first seen `lasted` before. */
static uint64_t interval(enum status status, uint32_t cost_ms, uint64_t lasted)
{
    struct cache_entry entry = {.since_ms = START_MS, .made_ms = START_MS + lasted * SECOND};
    entry.trial = (struct trial){.outcome.status = status, .milliseconds = cost_ms};
    uint64_t seconds = 0;
    while (seconds <= DAY && !gv_is_due(&entry, entry.made_ms + seconds * SECOND)) seconds++;
    return seconds;
}

static void cheap_failures_are_tried_sooner(void **state)
{
    (void)state;
    assert_int_equal(interval(STATUS_CRASHED, 50, 0), 10);
    assert_int_equal(interval(STATUS_NO_DEVICES, 50, 0), 10);
    assert_int_equal(interval(STATUS_TIMEOUT, 15000, 0), 5 * MINUTE);
    assert_true(interval(STATUS_OK, 50, 0) > DAY);
}

static void intervals_grow_up_to_a_bound(void **state)
{
    (void)state;
    assert_int_equal(interval(STATUS_CRASHED, 50, 10), 20);
    assert_int_equal(interval(STATUS_CRASHED, 50, 90), 180);
    assert_int_equal(interval(STATUS_CRASHED, 50, DAY), 10 * MINUTE);
    assert_int_equal(interval(STATUS_TIMEOUT, 300000, DAY), DAY);
    assert_int_equal(interval(STATUS_NO_DEVICES, 50, DAY), DAY);
}

static void a_failure_from_the_future_is_due(void **state)
{
    struct cache_entry entry = {.since_ms = START_MS, .made_ms = START_MS};
    APPEND(*state, entry.trial.sightings, (struct sighting){.pinned = STATUS_WRONG_RESULT});
    assert_false(gv_is_due(&entry, START_MS));
    assert_true(gv_is_due(&entry, START_MS - 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(cheap_failures_are_tried_sooner),
        ARENA_TEST(intervals_grow_up_to_a_bound),
        ARENA_TEST(a_failure_from_the_future_is_due),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
