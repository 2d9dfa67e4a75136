/* os/file.h, and the user's folders. */
#include "folder.h"

#include "os/file.h"
#include "os/host.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static void files_are_replaced_whole_and_private(void **state)
{
    put_file(*state, "a/b/file", "old and long", 0666);
    assert_false(gv_file_facts("a/b/file").is_private);
    assert_null(gv_write_file(*state, "a/b/file", "new", 3));
    assert_string_equal(file_text(*state, "a/b/file"), "new");
    assert_true(gv_file_facts("a/b/file").is_private && gv_file_facts("a").is_private);
    assert_int_equal(gv_list_folder(*state, "a/b").count, 1);
    assert_non_null(gv_make_folder(*state, "a/b/file"));
    assert_non_null(gv_write_file(*state, "a/b", "", 0));
}

static void a_size_limit_is_an_error_and_no_signal(void **state)
{
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, before.rlim_max});
    const char *problem = gv_write_file(*state, "file", "12345", 5);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_string_equal(problem, strerror(EFBIG));
    assert_int_equal(gv_list_folder(*state, ".").count, 0);
}

static void reading_is_bounded(void **state)
{
    const char *bytes = NULL;
    size_t size = 0;
    put_file(*state, "file", "12345", 0600);
    assert_null(gv_read_file(*state, "file", 5, &bytes, &size));
    assert_string_equal(gv_read_file(*state, "file", 4, &bytes, &size), strerror(EFBIG));
    assert_non_null(gv_read_file(*state, "/dev/zero", 100, &bytes, &size));
    assert_string_equal(gv_read_file(*state, ".", 100, &bytes, &size), strerror(EISDIR));
    assert_int_equal(mkfifo("fifo", 0600), 0);
    uint64_t length = 0;
    assert_null(gv_open_file(*state, "fifo", &length));

    char part[3] = "";
    struct open_file *file = gv_open_file(*state, "file", &length);
    assert_true(gv_read_part(file, 3, part, 2));
    assert_string_equal(part, "45");
    assert_false(gv_read_part(file, 4, part, 2) || gv_read_part(file, UINT64_MAX, part, 2));
    gv_close_file(file);
}

static void a_pipe_is_read_to_its_end(void **state)
{
    int ends[2];
    char *letters = gv_alloc(*state, 10001, 1);
    memset(letters, 'x', 10000);
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], letters, 10000), 10000);
    close(ends[1]);
    assert_string_equal(file_text(*state, gv_format(*state, "/dev/fd/%d", ends[0])), letters);
    close(ends[0]);
}

static void removing_follows_no_link(void **state)
{
    put_file(*state, "kept/file", "kept", 0600);
    put_file(*state, "doomed/inner/file", "", 0600);
    assert_null(gv_link(*state, gv_real_path(*state, "kept"), "doomed/link", false));
    assert_null(gv_remove(*state, "doomed"));
    assert_false(gv_file_facts("doomed").exists);
    assert_string_equal(file_text(*state, "kept/file"), "kept");
}

static void a_file_that_cannot_be_linked_is_copied(void **state)
{
    /* Wherever the test's folder is, this is on another file system. */
    const char *elsewhere = gv_format(*state, "/dev/shm/gpuvet-test-%d", getpid());
    if (access("/dev/shm", W_OK) != 0) skip();
    put_file(*state, elsewhere, "content", 0600);
    const char *problem = gv_link(*state, elsewhere, "copy", true);
    unlink(elsewhere);
    assert_null(problem);
    assert_string_equal(file_text(*state, "copy"), "content");
}

static void a_lock_excludes_its_own_process_too(void **state)
{
    struct open_file *first = NULL, *second = NULL;
    assert_int_equal(gv_try_lock(*state, "lock", &first), LOCK_TAKEN);
    assert_int_equal(gv_try_lock(*state, "lock", &second), LOCK_HELD);
    gv_close_file(first);
    assert_int_equal(gv_try_lock(*state, "lock", &second), LOCK_TAKEN);
    gv_close_file(second);
    assert_int_equal(gv_try_lock(*state, "no/lock", &second), LOCK_UNAVAILABLE);
}

static void relative_user_folders_are_ignored(void **state)
{
    variable_list environment = {0};
    gv_set(*state, &environment, "HOME", "/home/u");
    gv_set(*state, &environment, "XDG_CONFIG_HOME", "here");
    gv_set(*state, &environment, "XDG_CACHE_HOME", "/fast");
    assert_string_equal(gv_user_folder(*state, environment, FOLDER_SETTINGS), "/home/u/.config");
    assert_string_equal(gv_user_folder(*state, environment, FOLDER_CACHE), "/fast");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(files_are_replaced_whole_and_private),
        FOLDER_TEST(a_size_limit_is_an_error_and_no_signal),
        FOLDER_TEST(reading_is_bounded),
        FOLDER_TEST(a_pipe_is_read_to_its_end),
        FOLDER_TEST(removing_follows_no_link),
        FOLDER_TEST(a_file_that_cannot_be_linked_is_copied),
        FOLDER_TEST(a_lock_excludes_its_own_process_too),
        FOLDER_TEST(relative_user_folders_are_ignored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
