/* What reading JSON refuses, and how it says so. */
#include "base/json.h"
#include "model/shapes.h"
#include "model/survey.h"
#include "unit.h"

#include <string.h>

static const char *refusal(struct arena *arena, const char *text)
{
    struct trial trial = {0};
    return gv_text_or(gv_decode(arena, &gv_trial_shape, text, strlen(text), &trial), "");
}

static const char *with(struct arena *arena, const char *member)
{
    return refusal(arena, gv_format(arena, "{\"order\": {\"action\": \"list\"}, %s}", member));
}

static void bad_syntax_is_no_lack_of_memory(void **state)
{
    static const char *const texts[] = {"\n", "\n{},{}", "{\n}]", "[\n\"a", "[\n\"\xe9\"]"};
    for (size_t i = 0; i < COUNT(texts); i++) {
        struct json_input json = gv_parse_json(*state, texts[i], strlen(texts[i]), 0);
        assert_true(!json.root && json.problem && !((struct arena *)*state)->failed);
        if (i) assert_int_equal(json.line, 2);
        gv_free_json(&json);
    }
}

static void no_value_is_read_as_another(void **state)
{
    assert_string_equal(with(*state, "\"score\": -2147483648, \"milliseconds\": 4294967295"), "");
    assert_string_equal(with(*state, "\"score\": 18446744073709551615"), "score: is out of range");
    assert_string_equal(with(*state, "\"milliseconds\": -1"), "milliseconds: is out of range");
    assert_string_equal(with(*state, "\"score\": 1.5"), "score: must be a whole number");
    assert_string_equal(with(*state, "\"output\": \"a\\u0000b\""), "output: must not hold a NUL");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(bad_syntax_is_no_lack_of_memory),
        ARENA_TEST(no_value_is_read_as_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
