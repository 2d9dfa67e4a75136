/* Finding and starting programs. */
#include "folder.h"

#include "os/file.h"
#include "os/process.h"

#include <sys/wait.h>
#include <unistd.h>

static void programs_are_found_as_a_shell_finds_them(void **state)
{
    put_file(*state, "a/tool", "", 0600);
    put_file(*state, "b/tool/inside", "", 0600);
    put_file(*state, "c/tool", "", 0700);
    put_file(*state, "here", "", 0700);
    assert_string_equal(gv_find_executable(*state, "tool", "a:b:c"), "c/tool");
    assert_string_equal(gv_find_executable(*state, "tool", "a:b"), "a/tool");
    assert_string_equal(gv_find_executable(*state, "here", "a:"), "./here");
    assert_null(gv_find_executable(*state, "here", "a"));
    assert_null(gv_find_executable(*state, "./tool", "c"));
    assert_non_null(gv_find_executable(*state, "sh", NULL));
}

/* The program's exit status, or 100 plus what gv_exec gave. */
static int status_of(struct arena *arena, const char *executable)
{
    struct start start = {.executable = executable};
    APPEND(arena, start.arguments, "name");
    APPEND(arena, start.arguments, "7");
    uint32_t code = 0;
    const char *problem = NULL;
    int status = 0;
    pid_t child = fork();
    if (child == 0) _exit(100 + (int)gv_exec(arena, &start, &code, &problem));
    assert_int_equal(waitpid(child, &status, 0), child);
    return WEXITSTATUS(status);
}

static void programs_are_started_as_env_starts_them(void **state)
{
    put_file(*state, "bare", "exit $1", 0700);
    put_file(*state, "locked", "exit $1", 0600);
    put_file(*state, "orphan", "#!/no/such/shell\n", 0700);
    gv_make_folder(*state, "inner");
    assert_int_equal(status_of(*state, "./bare"), 7);
    assert_int_equal(status_of(*state, "./locked"), 100 + EXEC_NOT_EXECUTABLE);
    assert_int_equal(status_of(*state, "./inner"), 100 + EXEC_NOT_EXECUTABLE);
    assert_int_equal(status_of(*state, "./orphan"), 100 + EXEC_NOT_FOUND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(programs_are_found_as_a_shell_finds_them),
        FOLDER_TEST(programs_are_started_as_env_starts_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
