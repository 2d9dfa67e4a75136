/* Carrying out a setup: edits to variables, vendors folders and mirrors. */
#include "folder.h"

#include "launch/launch.h"
#include "os/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define VENDORS "OCL_ICD_VENDORS"

struct scene {
    struct setup setup;
    struct program program;
    struct launch launch;
};

static const char *absolute(struct arena *arena, const char *name)
{
    return gv_format(arena, "%s/%s", gv_real_path(arena, "."), name);
}

static struct scene *new_scene(struct arena *arena)
{
    struct scene *scene = NEW(arena, struct scene);
    scene->launch =
        (struct launch){.arena = arena, .setup = &scene->setup, .program = &scene->program};
    gv_make_folder(arena, "tmp");
    gv_set(arena, &scene->launch.environment, "GPUVET_CACHE_DIR", absolute(arena, "cache"));
    gv_set(arena, &scene->launch.environment, "GPUVET_STATE_DIR", absolute(arena, "state"));
    gv_set(arena, &scene->launch.environment, "TMPDIR", absolute(arena, "tmp"));
    return scene;
}

static const char *spelt(struct arena *arena, variable_list variables)
{
    text_list lines = {0};
    EACH (struct variable, each, variables)
        APPEND(arena, lines,
               each->value ? gv_format(arena, "%s=%s", each->name, each->value) : each->name);
    return gv_join(arena, lines, " ");
}

static void apply(struct launch *launch)
{
    launch->environment = gv_edited(launch->arena, launch->environment, gv_launch_edits(launch));
}

/* ---- Edits ---- */

static void planning_under_a_plan_gives_the_same_edits(void **state)
{
    char every_byte[256] = "";
    for (int i = 1; i < 256; i++) every_byte[i - 1] = (char)i;
    struct scene *scene = new_scene(*state);
    struct launch *launch = &scene->launch;
    gv_set(*state, &launch->environment, "ODD", every_byte);
    gv_set(*state, &launch->environment, "EMPTY", "");
    gv_set(*state, &launch->environment, "REMOVED", "-");
    const char *before = spelt(*state, launch->environment);
    gv_set(*state, &scene->setup.edits, "ODD", "0,1");
    gv_set(*state, &scene->setup.edits, "EMPTY", every_byte);
    gv_set(*state, &scene->setup.edits, "REMOVED", NULL);
    gv_set(*state, &scene->setup.edits, "ADDED", "");

    variable_list first = gv_launch_edits(launch);
    assert_null(strpbrk(gv_value(first, ORIGINAL_VARIABLE), " \t\r\n\"'`$%!^&|<>()\\#;*?[]{}~="));
    apply(launch);
    assert_string_equal(spelt(*state, gv_launch_edits(launch)), spelt(*state, first));
    assert_string_equal(spelt(*state, gv_original_environment(*state, launch->environment)),
                        before);
}

static void a_later_plan_undoes_only_what_is_still_gpuvets(void **state)
{
    struct scene *scene = new_scene(*state);
    assert_int_equal(gv_launch_edits(&scene->launch).count, 0);
    gv_set(*state, &scene->launch.environment, "A", "user");
    gv_set(*state, &scene->setup.edits, "A", "1");
    gv_set(*state, &scene->setup.edits, "B", "1");
    gv_set(*state, &scene->setup.edits, "C", "1");
    apply(&scene->launch);
    gv_set(*state, &scene->launch.environment, "C", "changed since");

    scene->setup.edits = (variable_list){0};
    assert_string_equal(spelt(*state, gv_launch_edits(&scene->launch)), "A=user B GPUVET_ORIGINAL");
    gv_set(*state, &scene->setup.edits, "C", "2");
    assert_string_equal(spelt(*state, gv_launch_edits(&scene->launch)),
                        "A=user B C=2 GPUVET_ORIGINAL=C:+changed@20since:+2");
}

static void a_damaged_original_restores_only_its_sound_entries(void **state)
{
    struct scene *scene = new_scene(*state);
    gv_set(*state, &scene->launch.environment, ORIGINAL_VARIABLE,
           ",:,::,:+x:-,A;reboot:+x:-,1A:+x:-,B:+@:-,C:+@4:-,D:+@00:-,E:+a b:-,F:x:-,G:+x:-:-,"
           "GPUVET_ORIGINAL:+x:-,SOUND:+@41:-");
    assert_string_equal(spelt(*state, gv_launch_edits(&scene->launch)), "GPUVET_ORIGINAL SOUND=A");
}

static void a_plain_scan_searches_no_relative_folder(void **state)
{
    struct scene *scene = new_scene(*state);
    gv_set(*state, &scene->launch.environment, "LD_LIBRARY_PATH", ":/a:.:lib:/b:");
    text_list entries = gv_launch_probe(&scene->launch, "gpuvet", false).environment;
    assert_true(gv_list_has(entries, "LD_LIBRARY_PATH=/a:/b"));
    scene->program.path = "/bin/program";
    entries = gv_launch_probe(&scene->launch, "gpuvet", false).environment;
    assert_true(gv_list_has(entries, "LD_LIBRARY_PATH=:/a:.:lib:/b:"));
}

/* ---- Vendors folders ---- */

static const char *vendors(struct scene *scene, const char *libraries)
{
    gv_put(scene->launch.arena, &scene->setup.edits, (struct variable){VENDORS, libraries, true});
    return gv_value(gv_launch_edits(&scene->launch), VENDORS);
}

static const char *icds(struct arena *arena, const char *folder)
{
    assert_true(gv_file_facts(folder).is_private);
    text_list names = gv_list_folder(arena, folder), texts = {0};
    EACH (const char *, name, names) {
        assert_true(gv_ends(*name, ".icd"));
        APPEND(arena, texts, file_text(arena, gv_format(arena, "%s/%s", folder, *name)));
    }
    return gv_join(arena, texts, "");
}

static void vendors_folders_are_named_by_content(void **state)
{
    struct scene *scene = new_scene(*state);
    scene->launch.dry = true;
    const char *named = vendors(scene, "/b.so\n/a.so");
    assert_false(gv_file_facts("state").exists);
    scene->launch.dry = false;
    assert_string_equal(vendors(scene, "/b.so\n/a.so"), named);
    assert_string_equal(icds(*state, vendors(scene, "")), "");
    assert_string_equal(icds(*state, named), "/b.so\n/a.so\n");
    assert_int_equal(gv_list_matching(*state, "state/files", "vendors-*").count, 2);
}

static void age(const char *path, uint64_t seconds)
{
    struct timespec then = {.tv_sec = time(NULL) - (time_t)seconds};
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){then, then}, 0), 0);
}

static const char *aged_vendors(struct scene *scene, const char *libraries, uint64_t seconds)
{
    struct arena *arena = scene->launch.arena;
    const char *folder = gv_real_path(arena, vendors(scene, libraries));
    age(folder, seconds);
    age(gv_format(arena, "state/files/leases/%s", gv_base_name(folder)), seconds);
    return folder;
}

static void a_vendors_folder_goes_when_it_has_long_been_unused(void **state)
{
    const uint64_t day = UINT64_C(24) * 3600, long_ago = gv_seconds_since_boot() + 40 * day;
    struct scene *scene = new_scene(*state);
    const char *recent = aged_vendors(scene, "/recent.so", 20 * day);
    const char *reused = aged_vendors(scene, "/reused.so", long_ago);
    vendors(scene, "/reused.so");
    const char *old = aged_vendors(scene, "/old.so", long_ago);
    vendors(scene, "/new.so");
    assert_true(gv_file_facts(recent).exists && gv_file_facts(reused).exists);
    assert_false(gv_file_facts(old).exists);
    assert_int_equal(gv_list_folder(*state, "state/files/leases").count, 3);
}

static void a_folder_that_was_changed_is_left_and_not_used(void **state)
{
    struct scene *scene = new_scene(*state);
    const char *first = vendors(scene, "/a.so");
    put_file(*state, gv_format(*state, "%s/bad.icd", first), "/bad.so\n", 0600);
    const char *second = vendors(scene, "/a.so");
    assert_string_equal(icds(*state, second), "/a.so\n");
    put_file(*state, gv_format(*state, "%s/000.icd", second), "/b.so\n", 0600);
    assert_string_equal(icds(*state, vendors(scene, "/a.so")), "/a.so\n");
    assert_string_equal(icds(*state, first), "/a.so\n/bad.so\n");
}

static void an_unfit_cache_gives_way_to_a_temporary_folder(void **state)
{
    struct scene *scene = new_scene(*state);
    put_file(*state, "state", "", 0600);
    assert_true(gv_starts(vendors(scene, "/a.so"), absolute(*state, "cache/")));
    assert_null(gv_remove(*state, "cache"));
    assert_true(mkdir("cache", 0700) == 0 && chmod("cache", 0777) == 0);
    const char *folder = vendors(scene, "/a.so");
    assert_true(gv_starts(folder, absolute(*state, "tmp/")));
    assert_string_equal(vendors(scene, "/a.so"), folder);
    assert_int_equal(gv_list_folder(*state, "cache").count, 0);

    const char *root = gv_folder_of(*state, gv_real_path(*state, folder));
    assert_true(rename(root, "moved") == 0 && symlink(absolute(*state, "moved"), root) == 0);
    folder = vendors(scene, "/a.so");
    assert_false(gv_starts(folder, gv_format(*state, "%s/", root)));
    assert_string_equal(icds(*state, folder), "/a.so\n");
    assert_int_equal(scene->launch.problems.count, 0);
}

static void with_no_place_for_files_variables_name_the_drivers(void **state)
{
    struct scene *scene = new_scene(*state);
    put_file(*state, "cache", "", 0600);
    put_file(*state, "state", "", 0600);
    assert_int_equal(rmdir("tmp"), 0);
    assert_string_equal(vendors(scene, "/a.so\n/b.so"), "/a.so");
    assert_string_equal(gv_value(gv_launch_edits(&scene->launch), "OCL_ICD_FILENAMES"),
                        "/a.so:/b.so");
    assert_int_equal(scene->launch.remarks.count, 1);
    assert_mentions(scene->launch.remarks.at[0], absolute(*state, "cache"));
}

/* ---- Mirrors ---- */

static struct scene *installed_program(struct arena *arena)
{
    struct scene *scene = new_scene(arena);
    put_file(arena, "opt/app/bin/program", "one", 0700);
    put_file(arena, "opt/app/bin/libggml-good.so", "good", 0600);
    put_file(arena, "opt/app/bin/libggml-bad.so.1", "bad", 0600);
    assert_int_equal(symlink("libggml-bad.so.1", "opt/app/bin/libggml-bad.so"), 0);
    put_file(arena, "opt/app/lib/libggml.so", "near", 0600);
    put_file(arena, "opt/lib/libfar.so", "far", 0600);
    scene->program.path = absolute(arena, "opt/app/bin/program");
    APPEND(arena, scene->setup.withheld, absolute(arena, "opt/app/bin/libggml-bad.so.1"));
    return scene;
}

static struct start start_of(struct scene *scene, const char *command)
{
    return gv_launch_program(&scene->launch, gv_split(scene->launch.arena, command, ' '));
}

static const char *beside(struct arena *arena, struct start start, const char *name)
{
    const char *origin = gv_folder_of(arena, gv_real_path(arena, start.executable));
    return file_text(arena, gv_format(arena, "%s/%s", origin, name));
}

static void a_mirror_lacks_only_what_is_withheld(void **state)
{
    struct scene *scene = installed_program(*state);
    APPEND(*state, scene->program.search_last, absolute(*state, "opt/lib"));
    struct start start = start_of(scene, "typed -x");
    assert_string_equal(gv_join(*state, start.arguments, " "), "typed -x");
    assert_null(beside(*state, start, "libggml-bad.so"));
    assert_string_equal(beside(*state, start, "libggml-good.so"), "good");
    assert_string_equal(beside(*state, start, "../lib/libggml.so"), "near");
    assert_string_equal(beside(*state, start, "../../lib/libfar.so"), "far");
    assert_int_equal(gv_list_folder(*state, "opt/app/bin").count, 4);
}

static void a_mirror_is_renewed_and_one_in_use_stays(void **state)
{
    struct scene *scene = installed_program(*state);
    struct start first = start_of(scene, "program");
    put_file(*state, "opt/app/notes", "notes", 0600);
    assert_string_equal(start_of(scene, "program").executable, first.executable);
    assert_string_equal(beside(*state, first, "../notes"), "notes");

    put_file(*state, "opt/app/bin/libggml-new.so", "new", 0600);
    assert_string_equal(beside(*state, start_of(scene, "program"), "libggml-new.so"), "new");
    put_file(*state, "opt/app/bin/program", "other", 0700);
    assert_string_equal(beside(*state, start_of(scene, "program"), "program"), "other");
    assert_string_equal(beside(*state, first, "program"), "one");
}

/* The start of a program that has ended since, after a change to its folder. */
static struct start past_start(struct scene *scene, const char *new_file)
{
    struct arena *arena = scene->launch.arena;
    put_file(arena, gv_format(arena, "opt/app/bin/%s", new_file), "text", 0600);
    struct start start = start_of(scene, "program");
    gv_end_lease(start.lease);
    return start;
}

static void an_idle_mirror_goes_unless_the_program_wrote_to_it(void **state)
{
    struct scene *scene = installed_program(*state);
    struct start written = past_start(scene, "one");
    put_file(*state, gv_format(*state, "%s.log", written.executable), "lines", 0600);
    struct start idle = past_start(scene, "two");
    past_start(scene, "three");
    assert_false(gv_file_facts(idle.executable).exists);
    assert_string_equal(beside(*state, written, "program.log"), "lines");
    assert_int_equal(gv_list_matching(*state, "cache/files", "mirror-*").count, 2);
    assert_string_equal(file_text(*state, "opt/app/lib/libggml.so"), "near");
}

static void another_programs_mirror_stays_for_a_week(void **state)
{
    struct scene *scene = installed_program(*state);
    struct start first = past_start(scene, "one");
    const char *name = gv_list_matching(*state, "cache/files", "mirror-*").at[0];
    put_file(*state, "opt/app/bin/other", "other", 0700);
    scene->program.path = absolute(*state, "opt/app/bin/other");
    past_start(scene, "two");
    assert_true(gv_file_facts(first.executable).exists);
    age(gv_format(*state, "cache/files/%s", name), UINT64_C(8) * 24 * 3600);
    past_start(scene, "three");
    assert_false(gv_file_facts(first.executable).exists);
}

static void a_variant_in_the_current_folder_cannot_be_withheld(void **state)
{
    struct scene *scene = installed_program(*state);
    put_file(*state, "opt/app/bin/libggml-cuda-v12.so", "bad", 0600);
    APPEND(*state, scene->setup.withheld, absolute(*state, "opt/app/bin/libggml-cuda-v12.so"));
    start_of(scene, "program");
    assert_int_equal(scene->launch.problems.count, 0);
    assert_int_equal(chdir("opt/app/bin"), 0);
    assert_string_equal(beside(*state, start_of(scene, "./program"), "libggml-bad.so"), "");
    assert_int_equal(scene->launch.problems.count, 1);
    assert_mentions(scene->launch.problems.at[0], "cannot withhold libggml-cuda-v12.so,");
}

static void without_a_mirror_the_program_still_starts(void **state)
{
    struct scene *scene = installed_program(*state);
    put_file(*state, "cache", "", 0600);
    assert_int_equal(rmdir("tmp"), 0);
    assert_string_equal(start_of(scene, "opt/app/bin/program").executable, "opt/app/bin/program");
    assert_int_equal(scene->launch.problems.count, 1);
    assert_mentions(scene->launch.problems.at[0], "may load libggml-bad.so.1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(planning_under_a_plan_gives_the_same_edits),
        FOLDER_TEST(a_later_plan_undoes_only_what_is_still_gpuvets),
        FOLDER_TEST(a_damaged_original_restores_only_its_sound_entries),
        FOLDER_TEST(a_plain_scan_searches_no_relative_folder),
        FOLDER_TEST(vendors_folders_are_named_by_content),
        FOLDER_TEST(a_vendors_folder_goes_when_it_has_long_been_unused),
        FOLDER_TEST(a_folder_that_was_changed_is_left_and_not_used),
        FOLDER_TEST(an_unfit_cache_gives_way_to_a_temporary_folder),
        FOLDER_TEST(with_no_place_for_files_variables_name_the_drivers),
        FOLDER_TEST(a_mirror_lacks_only_what_is_withheld),
        FOLDER_TEST(a_mirror_is_renewed_and_one_in_use_stays),
        FOLDER_TEST(an_idle_mirror_goes_unless_the_program_wrote_to_it),
        FOLDER_TEST(another_programs_mirror_stays_for_a_week),
        FOLDER_TEST(a_variant_in_the_current_folder_cannot_be_withheld),
        FOLDER_TEST(without_a_mirror_the_program_still_starts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
