/* Parsing while memory runs out, which jansson does not survive unaided. */
#include "base/json.h"
#include "base/text.h"
#include "unit.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD_BYTES = 64, LONGEST = 140 };

static long allocations, first_failing, last_failing;
static bool overrun;

/* A block holds its size in front, and ends with a guard whose last byte stops a runaway string. */
static void *guarded_malloc(size_t size)
{
    if (++allocations >= first_failing && allocations <= last_failing) {
        errno = ENOMEM;
        return NULL;
    }
    char *block = malloc(size + (size_t)2 * GUARD_BYTES);
    if (!block) return NULL;
    memcpy(block, &size, sizeof size);
    memset(block + GUARD_BYTES, '#', size + GUARD_BYTES);
    block[size + GUARD_BYTES + GUARD_BYTES / 2] = '"';
    return block + GUARD_BYTES;
}

static void guarded_free(void *memory)
{
    size_t size = 0;
    char *block = (char *)memory - GUARD_BYTES;
    memcpy(&size, block, sizeof size);
    overrun |= block[GUARD_BYTES + size] != '#';
    free(block);
}

/* False once the allocation to fail is past the last one. */
static bool load_failing(const char *text, const char *value, long first, long count)
{
    struct arena arena = {0};
    json_error_t error;
    allocations = 0, first_failing = first, last_failing = first + count - 1;
    json_t *json = gv_load(&arena, text, strlen(text), 0, &error);
    if (!arena.failed) assert_string_equal(json_string_value(json_array_get(json, 1)), value);
    json_decref(json);
    assert_false(overrun);
    return allocations >= first;
}

static void a_string_of_any_length_is_whole_or_the_arena_has_failed(void **state)
{
    json_set_alloc_funcs(guarded_malloc, guarded_free);
    for (int length = 0; length < LONGEST; length++) {
        const char *value = gv_format(*state, "%*s\"", length, "");
        const char *text = gv_format(*state, "[12, \"%*s\\\"\", 34]", length, "");
        for (long first = 1; load_failing(text, value, first, 1); first++)
            load_failing(text, value, first, 3);
    }
    json_set_alloc_funcs(malloc, free);
}

static void what_is_no_single_document_is_still_refused(void **state)
{
    static const char *const texts[] = {"", "{},{}", "{}]", "1", "\"a\"", "[\"a"};
    for (size_t i = 0; i < COUNT(texts); i++) {
        json_error_t error;
        assert_null(gv_load(*state, texts[i], strlen(texts[i]), 0, &error));
        assert_true(error.text[0] && !((struct arena *)*state)->failed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_string_of_any_length_is_whole_or_the_arena_has_failed),
        ARENA_TEST(what_is_no_single_document_is_still_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
