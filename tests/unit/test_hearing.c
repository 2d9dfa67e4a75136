/* What is kept of a program's words, and how its end is read. */
#include "api/hearing.h"
#include "config/rules.h"
#include "os/host.h"
#include "unit.h"

#include <signal.h>
#include <string.h>

static struct hearing begun(struct arena *arena)
{
    struct hearing hearing = {0};
    rule_list rules = {0};
    assert_null(gv_built_in_rules(arena, &rules));
    gv_begin_hearing(arena, &hearing, rules);
    gv_close_kernel_log(hearing.kernel_log);
    return hearing;
}

static bool tell(struct hearing *hearing, const char *text)
{
    return gv_hear(hearing, text, strlen(text));
}

static void a_line_may_come_in_pieces_and_is_given_once(void **state)
{
    struct hearing hearing = begun(*state);
    assert_false(tell(&hearing, "first\r\nmsg=\"llama runner termi"));
    assert_true(tell(&hearing, "nated\"\nlast"));
    assert_string_equal(gv_take_last_words(*state, &hearing, false),
                        "first\n\nmsg=\"llama runner terminated\"\nlast");
    assert_string_equal(gv_take_last_words(*state, &hearing, false), "");
}

static void a_flood_leaves_its_end_in_bounded_memory(void **state)
{
    struct hearing hearing = begun(*state);
    for (int i = 0; i < 30000; i++) tell(&hearing, "a line without an end ");
    for (int i = 0; i < 30000; i++) tell(&hearing, "\na line");
    tell(&hearing, "\nthe end");
    const char *words = gv_take_last_words(*state, &hearing, false);
    assert_in_range(strlen(words), 64 << 10, 128 << 10);
    assert_true(gv_ends(words, "a line\nthe end"));
}

static void words_that_were_outlived_count_only_for_a_crash(void **state)
{
    for (int has_crashed = 0; has_crashed < 2; has_crashed++) {
        struct hearing hearing = begun(*state);
        tell(&hearing, "old\n");
        hearing.heard_ms = hearing.mark_ms = gv_now_ms() - 600000;
        assert_string_equal(gv_take_last_words(*state, &hearing, has_crashed),
                            has_crashed ? "old\n" : "");
    }
}

static void a_signal_means_the_same_behind_a_shell(void **state)
{
    static const struct {
        int status;
        enum ending_kind kind;
    } ends[] = {{0, ENDING_BLAMELESS},           {1, ENDING_FAILURE},
                {255, ENDING_FAILURE},           {127, ENDING_BLAMELESS},
                {-SIGABRT, ENDING_CRASH},        {128 + SIGSEGV, ENDING_CRASH},
                {-SIGKILL, ENDING_BLAMELESS},    {128 + SIGKILL, ENDING_BLAMELESS},
                {128 + SIGINT, ENDING_BLAMELESS}};
    for (size_t i = 0; i < COUNT(ends); i++)
        assert_int_equal(gv_read_ending(*state, ends[i].status).kind, ends[i].kind);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_line_may_come_in_pieces_and_is_given_once),
        ARENA_TEST(a_flood_leaves_its_end_in_bounded_memory),
        ARENA_TEST(words_that_were_outlived_count_only_for_a_crash),
        ARENA_TEST(a_signal_means_the_same_behind_a_shell),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
