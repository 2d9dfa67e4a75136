/* Text helpers and the JSON codec. */
#include "base/device_names.h"
#include "model/shapes.h"
#include "model/survey.h"
#include "unit.h"

#include <stdio.h>
#include <string.h>

static void control_characters_are_spelt_out(void **state)
{
    assert_string_equal(gv_printable(*state, "a\x1b[2J\n\xc2\x9b\xff \xc3\xa9"),
                        "a\\x1b[2J\\x0a\\xc2\\x9b\\xff \xc3\xa9");
}

static void a_format_gives_what_printf_does_at_any_length(void **state)
{
    char text[300] = "", expected[400];
    for (size_t size = 0; size < sizeof text - 1; text[size++] = 'x') {
        (void)snprintf(expected, sizeof expected, "<%s/%s>", text, "%d");
        assert_string_equal(gv_format(*state, "<%s/%s>", text, "%d"), expected);
        (void)snprintf(expected, sizeof expected, "%s %d%% %.1s", text, 7, "ab");
        assert_string_equal(gv_format(*state, "%s %d%% %.1s", text, 7, "ab"), expected);
    }
}

static void patterns_ignore_case_and_backtrack(void **state)
{
    (void)state;
    assert_true(gv_matches("gfx1151", "GFX11*1"));
    assert_true(gv_matches("aab", "*ab"));
    assert_false(gv_matches("gfx1036", "gfx11*"));
    assert_false(gv_matches(NULL, "*"));
}

static void pci_addresses_have_one_spelling(void **state)
{
    assert_string_equal(gv_pci_address(*state, "00000000:C2:00.0"), "0000:c2:00.0");
    assert_string_equal(gv_pci_address(*state, "3:0.1"), "0000:03:00.1");
    assert_null(gv_pci_address(*state, "0000:03:00.0-v1"));
    assert_null(gv_pci_address(*state, "0000:03:00"));
    assert_null(gv_pci_address(*state, ""));
}

static void any_bytes_survive_json(void **state)
{
    struct trial before = {.output = "caf\xe9 \xef\x9e\x80 \xed\xa0\x80\n"}, after = {0};
    const char *line = gv_encode(*state, &gv_trial_shape, &before);
    assert_null(strchr(line, '\n'));
    assert_null(gv_decode(*state, &gv_trial_shape, line, strlen(line), &after));
    assert_string_equal(after.output, before.output);
}

static void a_bad_value_is_named_by_its_path(void **state)
{
    struct trial trial = {0};
    const char *text = "{\"Order\":{\"action\":\" LIST \"},\"sightings\":[{\"api\":\"hip\"}]}";
    assert_string_equal(gv_decode(*state, &gv_trial_shape, text, strlen(text), &trial),
                        "sightings[0].name: is missing");
}

static void what_is_shared_outlasts_its_first_owner(void **state)
{
    struct arena first = {0}, second = {0};
    const char *text = gv_copy(&first, "kept");
    gv_arena_share(&second, &first);
    gv_arena_free(&first);
    /* This would get the same block, had it been freed. */
    gv_copy(*state, "lost");
    assert_string_equal(text, "kept");
    gv_arena_free(&second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(control_characters_are_spelt_out),
        ARENA_TEST(a_format_gives_what_printf_does_at_any_length),
        ARENA_TEST(patterns_ignore_case_and_backtrack),
        ARENA_TEST(pci_addresses_have_one_spelling),
        ARENA_TEST(any_bytes_survive_json),
        ARENA_TEST(a_bad_value_is_named_by_its_path),
        ARENA_TEST(what_is_shared_outlasts_its_first_owner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
