/* How long a child may stall, stay busy or keep reporting. */
#include "reports.h"
#include "survey/watchdog.h"
#include "unit.h"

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
        ARENA_TEST(a_stalled_child_has_15_seconds),
        ARENA_TEST(a_busy_child_has_longer_even_if_starved),
        ARENA_TEST(the_users_timeouts_replace_the_defaults),
        ARENA_TEST(reporting_for_ever_is_bounded),
        ARENA_TEST(teardown_has_two_seconds),
        ARENA_TEST(time_in_which_gpuvet_was_stopped_does_not_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
