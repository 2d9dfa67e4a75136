/* Replays the fuzzers' seeds and findings. */
#include "unit.h"

#include "os/file.h"

// NOLINTNEXTLINE(bugprone-suspicious-include): the fuzzer builds this file too, without cmocka
#include "../fuzz/targets.c"

static void replay(void **state)
{
    const struct target *target = *state;
    struct arena arena = {0};
    const char *folder = gv_format(&arena, SOURCE_DIR "/tests/fuzz/cases/%s", target->name);
    text_list names = gv_list_folder(&arena, folder);
    size_t accepted = 0;
    EACH (const char *, name, names) {
        const char *bytes;
        size_t size;
        assert_null(gv_read_file(&arena, gv_format(&arena, "%s/%s", folder, *name), 1 << 20, &bytes,
                                 &size));
        accepted += run_target(target, bytes, size);
    }
    gv_arena_free(&arena);
    /* Seeds that a parser refuses would leave its fuzzer at the door. */
    assert_true(accepted > 0);
}

int main(void)
{
    struct CMUnitTest tests[COUNT(fuzz_targets) - 1];
    for (size_t i = 0; i < COUNT(tests); i++)
        tests[i] = (struct CMUnitTest){.name = fuzz_targets[i].name,
                                       .test_func = replay,
                                       .initial_state = (void *)&fuzz_targets[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
