/* How long a child may stall, stay busy or keep reporting. */
#include "reports.h"
#include "survey/watchdog.h"
#include "unit.h"

struct behaviour {
    const char *first, *again; /* what it reports at the start, and each second */
    uint64_t percent;          /* of a processor */
    uint64_t busy_ms;          /* after which it uses none; 0 for never */
    bool runnable;             /* for that long */
    uint64_t others_percent;
    const char *api;
    enum sentence *sentence; /* where to put it, if anywhere */
};

/* The seconds until it is condemned. */
static uint64_t lifetime(struct arena *arena, struct request request, struct behaviour behaviour)
{
    struct transcript transcript = {.arena = arena};
    struct inventory inventory = {0};
    struct order order = {0};
    APPEND(arena, inventory.drivers, (struct driver){.id = "driver", .api = behaviour.api});
    APPEND(arena, order.drivers, "driver");
    struct watchdog watchdog = {.limits = gv_order_limits(&request, &inventory, &order)};
    say(&transcript, behaviour.first);
    for (uint64_t now = 100;; now += 100) {
        if (behaviour.again && now % 1000 == 0) say(&transcript, behaviour.again);
        uint64_t used = behaviour.busy_ms && now > behaviour.busy_ms ? behaviour.busy_ms : now;
        uint64_t ticks = used * behaviour.percent / 1000;
        struct look look = {100, ticks * 10, behaviour.runnable && used == now,
                            behaviour.others_percent};
        const char *reason = gv_watch(&watchdog, &transcript, look);
        if (behaviour.sentence) *behaviour.sentence = watchdog.sentence;
        if (reason) return now / 1000;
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

static void a_busy_child_has_longer(void **state)
{
    assert_int_equal(LIFETIME(.first = LISTING, .percent = 100), 30);
    assert_int_equal(LIFETIME(.first = THREE_DEVICES MULTIPLYING, .percent = 100), 300);
    assert_in_range(LIFETIME(.first = THREE_DEVICES MULTIPLYING, .percent = 6), 300, 315);
}

static void time_lost_to_other_programs_does_not_count(void **state)
{
    enum sentence sentence;
    /* It waits for a minute, gets through its work, and then hangs. */
    assert_in_range(LIFETIME(.first = LISTING, .runnable = true, .percent = 1, .busy_ms = 60000),
                    74, 75);
    assert_in_range(
        LIFETIME(.first = LISTING, .runnable = true, .percent = 10, .sentence = &sentence), 150,
        151);
    assert_int_equal(sentence, SENTENCE_SPUN);
    assert_int_equal(LIFETIME(.first = LISTING, .runnable = true, .sentence = &sentence), 300);
    assert_int_equal(sentence, SENTENCE_STARVED);
}

static void children_that_starve_each_other_share_one_busy_timeout(void **state)
{
    enum sentence sentence;
    assert_int_equal(LIFETIME(.first = LISTING, .runnable = true, .percent = 1,
                              .others_percent = 199, .sentence = &sentence),
                     30);
    assert_int_equal(sentence, SENTENCE_SPUN);
}

static void metal_may_wait_for_its_compiler(void **state)
{
    assert_int_equal(LIFETIME(.first = LISTING, .api = "metal"), 60);
    assert_int_equal(LIFETIME(.first = LISTING, .api = "metal", .percent = 100), 300);
    struct behaviour asleep = {.first = LISTING, .api = "metal"};
    assert_int_equal(lifetime(*state, (struct request){.timeout_ms = 2000}, asleep), 2);
}

static void a_child_may_queue_while_others_get_through(void **state)
{
    struct transcript transcript = {.arena = *state};
    struct watchdog watchdog = {.limits = gv_limits(&(struct request){.timeout_ms = 4000})};
    uint64_t now = 100;
    for (; !gv_watch(&watchdog, &transcript, (struct look){.passed_ms = 100}); now += 100)
        if (now <= 10000 && now % 500 == 0) gv_note_others_end(&watchdog, &transcript);
    assert_int_equal(now, 11000);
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
    struct watchdog watchdog = {.limits = gv_limits(&(struct request){.timeout_ms = 1000})};
    assert_null(gv_watch(&watchdog, &transcript, (struct look){.passed_ms = 3600000}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_stalled_child_has_15_seconds),
        ARENA_TEST(a_busy_child_has_longer),
        ARENA_TEST(time_lost_to_other_programs_does_not_count),
        ARENA_TEST(children_that_starve_each_other_share_one_busy_timeout),
        ARENA_TEST(metal_may_wait_for_its_compiler),
        ARENA_TEST(a_child_may_queue_while_others_get_through),
        ARENA_TEST(the_users_timeouts_replace_the_defaults),
        ARENA_TEST(reporting_for_ever_is_bounded),
        ARENA_TEST(teardown_has_two_seconds),
        ARENA_TEST(time_in_which_gpuvet_was_stopped_does_not_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
