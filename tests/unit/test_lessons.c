#include "folder.h"

#include "os/file.h"
#include "survey/lessons.h"

#include <sys/stat.h>

static variable_list here(struct arena *arena)
{
    variable_list environment = {0};
    gv_set(arena, &environment, "GPUVET_STATE_DIR", "state");
    return environment;
}

static void keep(struct arena *arena, const struct inventory *inventory, uint64_t time,
                 struct keeping keeping)
{
    struct death death = {.program = "server", .how = "SIGABRT", .evidence = "lost"};
    APPEND(arena, death.suspects, (struct used_route){"id", "Card", "cuda", NULL});
    keeping.kind = "death";
    assert_null(gv_keep_lesson(arena, here(arena), inventory,
                               (struct lesson){.time = time, .death = &death}, keeping));
}

static lesson_list recalled(struct arena *arena, const struct inventory *inventory)
{
    text_list warnings = {0};
    lesson_list lessons = gv_recall_lessons(arena, here(arena), inventory, &warnings);
    assert_int_equal(warnings.count, 0);
    return lessons;
}

static void lessons_come_back_oldest_first_and_a_key_replaces(void **state)
{
    const struct inventory inventory = {0};
    assert_int_equal(recalled(*state, &inventory).count, 0);
    keep(*state, &inventory, 10, (struct keeping){.key = 1});
    keep(*state, &inventory, 20, (struct keeping){.key = 2});
    keep(*state, &inventory, 30, (struct keeping){.key = 1});
    lesson_list lessons = recalled(*state, &inventory);
    assert_int_equal(lessons.count, 2);
    assert_int_equal(lessons.at[0].time, 20);
    assert_string_equal(lessons.at[1].death->suspects.at->name, "Card");
}

static void a_lesson_ends_with_its_files_or_the_kernels_driver(void **state)
{
    struct adapter adapter = {.kernel_driver = "nvidia", .kernel_driver_version = "570.1"};
    const struct inventory inventory = {.adapters = {&adapter, 1, 1}}, no_card = {0};
    put_file(*state, "driver.so", "old", 0644);
    keep(*state, &inventory, 0, (struct keeping){.files = gv_split(*state, "driver.so", ',')});
    assert_int_equal(recalled(*state, &inventory).count, 1);
    assert_int_equal(recalled(*state, &no_card).count, 1);
    adapter.kernel_driver_version = "580.2";
    assert_int_equal(recalled(*state, &inventory).count, 0);
    put_file(*state, "driver.so", "newer", 0644);
    assert_int_equal(recalled(*state, &no_card).count, 0);
}

static void a_lesson_for_a_model_reaches_no_other(void **state)
{
    struct inventory one = {.program.model.server = gv_split(*state, "/server,/a.gguf", ',')},
                     other = {.program.model.server = gv_split(*state, "/server,/b.gguf", ',')};
    keep(*state, &one, 0, (struct keeping){.is_for_model = true});
    assert_int_equal(recalled(*state, &one).count, 1);
    assert_int_equal(recalled(*state, &other).count, 0);
}

static void a_file_that_cannot_be_trusted_is_named_and_passed_over(void **state)
{
    static const char *const files[][2] = {{"", "damaged"},
                                           {"{\"format\": 1, \"dea", "damaged"},
                                           {"{\"format\": 2, \"death\": 7}", "its format, 2"},
                                           {"{\"format\": 1, \"death\": 7}", "death"},
                                           {"{\"format\": 1}", "yours alone"}};
    const struct inventory inventory = {0};
    keep(*state, &inventory, 0, (struct keeping){0});
    for (size_t i = 0; i < COUNT(files); i++) {
        put_file(*state, "state/death-all-x.lesson", files[i][0], 0600);
        if (i == COUNT(files) - 1) chmod("state/death-all-x.lesson", 0666);
        text_list warnings = {0};
        assert_int_equal(gv_recall_lessons(*state, here(*state), &inventory, &warnings).count, 1);
        assert_int_equal(warnings.count, 1);
        assert_mentions(warnings.at[0], files[i][1]);
    }
}

static void forgetting_takes_what_is_named_and_no_foreign_file(void **state)
{
    const struct inventory inventory = {0};
    keep(*state, &inventory, 1, (struct keeping){.key = 1, .summary = "died on Radeon"});
    keep(*state, &inventory, 2, (struct keeping){.key = 2, .summary = "died on Arc"});
    put_file(*state, "state/my-notes.txt", "mine", 0600);
    text_list gone = {0};
    assert_null(gv_forget_lessons(*state, here(*state), "radeon", &gone));
    assert_int_equal(recalled(*state, &inventory).at->time, 2);
    assert_null(gv_forget_lessons(*state, here(*state), NULL, &gone));
    assert_string_equal(gv_join(*state, gone, "; "), "died on Radeon; died on Arc");
    assert_int_equal(gv_list_folder(*state, "state").count, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(lessons_come_back_oldest_first_and_a_key_replaces),
        FOLDER_TEST(a_lesson_ends_with_its_files_or_the_kernels_driver),
        FOLDER_TEST(a_lesson_for_a_model_reaches_no_other),
        FOLDER_TEST(a_file_that_cannot_be_trusted_is_named_and_passed_over),
        FOLDER_TEST(forgetting_takes_what_is_named_and_no_foreign_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
