/* os/process.h and os/probe.h, against puppet/puppet.c. */
#include "unit.h"

#include "os/file.h"
#include "os/host.h"
#include "os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_MS = 60000, STREAMS = STREAM_LOADED + 1 };

struct run {
    struct arena *arena;
    struct child *child;
    text_list parts[STREAMS];
    struct child_end end;
};

static struct start puppet(struct arena *arena, const char *variable)
{
    struct start start = {.executable = gv_text_or(EMULATOR, PUPPET)};
    if (*EMULATOR) APPEND(arena, start.arguments, EMULATOR);
    APPEND(arena, start.arguments, PUPPET);
    variable_list host = gv_host_environment(arena);
    EACH (struct variable, each, host)
        APPEND(arena, start.environment, gv_format(arena, "%s=%s", each->name, each->value));
    if (variable) APPEND(arena, start.environment, variable);
    return start;
}

static struct run begin_with(struct arena *arena, struct start start, const char *briefing)
{
    const char *problem = NULL;
    struct run run = {.arena = arena, .child = gv_child_start(arena, &start, briefing, &problem)};
    if (!run.child) fail_msg("%s", problem);
    return run;
}

static struct run begin(struct arena *arena, const char *briefing)
{
    return begin_with(arena, puppet(arena, NULL), briefing);
}

static const char *text(const struct run *run, enum child_stream stream)
{
    return gv_join(run->arena, run->parts[stream], "");
}

/* True once the child has ended. */
static bool step(struct run *run, uint64_t deadline)
{
    char bytes[16384];
    assert_true(gv_now_ms() < deadline);
    gv_children_wait(&run->child, 1, 20);
    bool ended = gv_child_ended(run->arena, run->child, &run->end);
    for (int stream = 0; stream < STREAMS; stream++)
        for (size_t size;
             (size = gv_child_read(run->child, (enum child_stream)stream, bytes, sizeof bytes));)
            APPEND(run->arena, run->parts[stream], gv_copy_bytes(run->arena, bytes, size));
    return ended;
}

static struct run finish(struct run run)
{
    for (uint64_t deadline = gv_now_ms() + PATIENCE_MS; !step(&run, deadline);) continue;
    gv_child_close(run.child);
    return run;
}

static pid_t await_pid(struct run *run)
{
    for (uint64_t deadline = gv_now_ms() + PATIENCE_MS; !strchr(text(run, STREAM_REPORTS), '\n');)
        step(run, deadline);
    pid_t pid = (pid_t)strtol(text(run, STREAM_REPORTS), NULL, 10);
    assert_true(pid > 0);
    return pid;
}

static bool exists(pid_t pid)
{
    return kill(pid, 0) == 0;
}

static int open_descriptors(void)
{
    int count = 0;
    for (int i = 0; i < 1024; i++) count += fcntl(i, F_GETFD) >= 0;
    return count;
}

static void a_long_briefing_arrives_and_nothing_is_left(void **state)
{
    enum { SIZE = 3 << 20 };
    char *letters = gv_alloc(*state, SIZE + 1, 1);
    for (size_t i = 0; i < SIZE; i++) letters[i] = (char)('a' + i % 23);
    int before = open_descriptors();
    struct run run = finish(begin(*state, gv_format(*state, "echo %s", letters)));
    assert_true(gv_same(text(&run, STREAM_REPORTS), gv_format(*state, "%s\n", letters)));
    assert_true(run.end.clean);
    assert_int_equal(open_descriptors(), before);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

static void the_child_inherits_nothing(void **state)
{
    sigset_t blocked, before;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    sigprocmask(SIG_BLOCK, &blocked, &before);
    signal(SIGUSR2, SIG_IGN);
    struct rlimit core;
    getrlimit(RLIMIT_CORE, &core);
    setrlimit(RLIMIT_CORE, &(struct rlimit){core.rlim_max, core.rlim_max});
    int leaky = fcntl(STDERR_FILENO, F_DUPFD, 50);

    struct run run = finish(begin(*state, "describe"));
    text_list lines = gv_split(*state, text(&run, STREAM_REPORTS), '\n');
    assert_string_equal(lines.at[0], "blocked=0 ignored=0 input=0 core=0 descriptors=5");
    assert_int_not_equal(strtol(lines.at[1], NULL, 10), getsid(0));

    close(leaky);
    setrlimit(RLIMIT_CORE, &core);
    signal(SIGUSR2, SIG_DFL);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

static void a_host_may_have_closed_its_standard_streams(void **state)
{
    int saved[3];
    for (int i = 0; i < 3; i++) saved[i] = fcntl(i, F_DUPFD_CLOEXEC, 50);
    for (int i = 0; i < 3; i++) close(i);
    struct run run = begin(*state, "shell echo out; echo err >/dev/stderr");
    bool still_closed = fcntl(0, F_GETFD) < 0 && fcntl(1, F_GETFD) < 0 && fcntl(2, F_GETFD) < 0;
    for (int i = 0; i < 3; i++) dup2(saved[i], i);
    for (int i = 0; i < 3; i++) close(saved[i]);
    run = finish(run);
    assert_true(still_closed);
    assert_string_equal(text(&run, STREAM_OUTPUT), "out\nerr\n");
    assert_string_equal(text(&run, STREAM_REPORTS), "passed\n");
}

/* Linux marks a process that has forked and not yet started an executable. */
static void the_worker_is_no_mere_copy(void **state)
{
    enum { FLAGS_FIELD = 8, FORKED_WITHOUT_EXEC = 0x40 };
    if (*EMULATOR) skip();
    struct run run = begin(*state, "hang");
    const char *stat = NULL, *path = gv_format(*state, "/proc/%d/stat", await_pid(&run));
    size_t size = 0;
    assert_null(gv_read_file(*state, path, 4096, &stat, &size));
    gv_child_close(run.child);
    unsigned long flags = strtoul(gv_split(*state, stat, ' ').at[FLAGS_FIELD], NULL, 10);
    assert_int_equal(flags & FORKED_WITHOUT_EXEC, 0);
}

static void endings_are_named(void **state)
{
    struct run run = finish(begin(*state, "exit 3"));
    assert_false(run.end.clean);
    assert_string_equal(run.end.how, "exit status 3");
    assert_string_equal(finish(begin(*state, "kill-group")).end.how, "SIGKILL");
    run = finish(begin(*state, "shell kill -TERM $$"));
    assert_string_equal(text(&run, STREAM_REPORTS), "SIGTERM\n");
}

static void a_host_may_ignore_sigchld(void **state)
{
    signal(SIGCHLD, SIG_IGN);
    struct run run = finish(begin(*state, "exit 7"));
    signal(SIGCHLD, SIG_DFL);
    assert_string_equal(run.end.how, "exit status 7");
}

static void a_host_may_reap_the_child_first(void **state)
{
    struct run run = begin(*state, "exit 7");
    assert_true(wait(NULL) > 0);
    assert_string_equal(finish(run).end.how, "exit status 7");
}

static void a_child_that_dies_names_its_libraries(void **state)
{
    static const char *const faults[][2] = {{"FAULT=segv", "SIGSEGV"},
                                            {"FAULT=abort", "SIGABRT"},
                                            {"FAULT=exit", "exit status 0"},
                                            {"FAULT=hang", "SIGKILL"}};
    for (size_t i = 0; i < COUNT(faults); i++) {
        struct run run = begin_with(*state, puppet(*state, faults[i][0]), "load " PUPPET_DRIVER);
        for (uint64_t deadline = gv_now_ms() + PATIENCE_MS; !step(&run, deadline);)
            if (gv_same(text(&run, STREAM_OUTPUT), "hanging")) gv_child_kill(run.child);
        run = finish(run);
        assert_string_equal(run.end.how, faults[i][1]);
        /* An emulator maps the libraries of its guest as data. */
        if (*EMULATOR) continue;
        text_list loaded = gv_split(*state, text(&run, STREAM_LOADED), '\n');
        assert_true(gv_list_has(loaded, gv_real_path(*state, PUPPET_DRIVER)));
    }
}

static void libraries_are_loaded_and_listed(void **state)
{
    struct run run = finish(begin(*state, "load " PUPPET_DRIVER));
    assert_true(gv_list_has(gv_split(*state, text(&run, STREAM_REPORTS), '\n'), PUPPET_DRIVER));
    run = finish(begin(*state, "load /no/such/library.so"));
    assert_true(gv_starts(text(&run, STREAM_REPORTS), "/no/such/library.so: "));
}

/* qemu-user does not pass this request on to the kernel. */
static void need_adoption_of_orphans(void)
{
    int adopts = 0;
    if (*EMULATOR && prctl(PR_GET_CHILD_SUBREAPER, &adopts) != 0) skip();
}

static void a_daemon_ends_with_the_child(void **state)
{
    need_adoption_of_orphans();
    struct run run = begin(*state, "daemon exit");
    pid_t daemon = await_pid(&run);
    run = finish(run);
    assert_true(run.end.clean);
    assert_false(exists(daemon));
    assert_null(strstr(text(&run, STREAM_REPORTS), "copy"));

    run = begin(*state, "daemon hang");
    daemon = await_pid(&run);
    gv_child_close(run.child);
    assert_false(exists(daemon));
}

/* A bystander that the host forked keeps the host's ends of all sockets open. */
static void children_end_with_a_killed_host(void **state)
{
    need_adoption_of_orphans();
    int link[2];
    pid_t pids[2] = {0};
    assert_int_equal(pipe(link), 0);
    pid_t host = fork();
    if (host == 0) {
        struct run run = begin(*state, "daemon hang");
        pids[0] = await_pid(&run);
        pids[1] = fork();
        if (pids[1] == 0 || write(link[1], pids, sizeof pids) > 0) sleep(PATIENCE_MS / 500);
        _exit(1);
    }
    close(link[1]);
    assert_int_equal(read(link[0], pids, sizeof pids), sizeof pids);
    close(link[0]);
    assert_true(exists(pids[0]) && pids[1] > 0);
    kill(host, SIGKILL);
    waitpid(host, NULL, 0);
    for (int ms = 0; ms < PATIENCE_MS && exists(pids[0]); ms += 10) gv_sleep_ms(10);
    bool outlived = exists(pids[0]);
    kill(pids[1], SIGKILL);
    assert_false(outlived);
}

static void processor_time_counts_threads_and_descendants(void **state)
{
    need_adoption_of_orphans();
    static const char *const acts[] = {"spin", "daemon spin", "shell while :; do /bin/true; done"};
    for (size_t i = 0; i < COUNT(acts); i++) {
        struct run run = begin(*state, acts[i]);
        uint64_t enough = *EMULATOR ? 800 : 200;
        for (uint64_t deadline = gv_now_ms() + PATIENCE_MS; gv_child_cpu_ms(run.child) < enough;)
            assert_false(step(&run, deadline));
        for (uint64_t deadline = gv_now_ms() + PATIENCE_MS; !gv_child_is_runnable(run.child);)
            assert_false(step(&run, deadline));
        gv_child_close(run.child);
    }
    struct run run = begin(*state, "hang");
    await_pid(&run);
    uint64_t before = gv_child_cpu_ms(run.child);
    gv_sleep_ms(300);
    assert_in_range(gv_child_cpu_ms(run.child), before, before + 20);
    for (uint64_t deadline = gv_now_ms() + PATIENCE_MS; gv_child_is_runnable(run.child);)
        assert_false(step(&run, deadline));
    gv_child_close(run.child);
}

/* A tracer that never answers holds a process at its exit, much as a wedged kernel driver does. */
static void a_child_that_will_not_die_is_abandoned(void **state)
{
    struct run run = begin(*state, "hang");
    pid_t worker = await_pid(&run);
    if (ptrace(PTRACE_SEIZE, worker, NULL, PTRACE_O_TRACEEXIT) != 0) {
        gv_child_close(run.child);
        skip();
    }
    gv_child_kill(run.child);
    run = finish(run);
    assert_string_equal(run.end.how, "could not be killed");
    assert_true(exists(worker));
    while (waitpid(worker, NULL, __WALL) == worker) ptrace(PTRACE_CONT, worker, NULL, 0);
}

static struct start shell_script(struct arena *arena, const char *script)
{
    struct start start = {.executable = "/bin/sh"};
    APPEND(arena, start.arguments, "sh");
    APPEND(arena, start.arguments, "-c");
    APPEND(arena, start.arguments, script);
    return start;
}

static void an_executable_that_is_no_probe_does_no_harm(void **state)
{
    /* Sending the rest of this to a closed socket must raise no SIGPIPE. */
    char *unread = gv_alloc(*state, 1 << 20, 1);
    memset(unread, 'x', (1 << 20) - 1);
    struct run run = finish(begin_with(*state, shell_script(*state, "exit 4"), unread));
    assert_string_equal(run.end.how, "exit status 4");

    run = begin_with(*state, shell_script(*state, "echo $$ >&3; exec /bin/sleep 600"), "");
    pid_t shell = await_pid(&run);
    gv_child_close(run.child);
    assert_false(exists(shell));
}

static void too_few_descriptors_are_reported_and_none_is_lost(void **state)
{
    struct rlimit before;
    getrlimit(RLIMIT_NOFILE, &before);
    int open_before = open_descriptors(), refused = 0, gave_up = 0, ran = 0;
    struct start start = puppet(*state, NULL);
    for (rlim_t limit = 3; !ran && limit < 200; limit++) {
        const char *problem = NULL;
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit, before.rlim_max});
        struct run run = {.arena = *state,
                          .child = gv_child_start(*state, &start, "echo ran", &problem)};
        setrlimit(RLIMIT_NOFILE, &before);
        if (run.child) run = finish(run);
        refused += gv_same(problem, strerror(EMFILE));
        gave_up += gv_starts(text(&run, STREAM_OUTPUT), "too few file descriptors");
        ran += gv_same(text(&run, STREAM_REPORTS), "ran\n");
        assert_int_equal(open_descriptors(), open_before);
    }
    assert_true(refused && gave_up && ran);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_long_briefing_arrives_and_nothing_is_left),
        ARENA_TEST(the_child_inherits_nothing),
        ARENA_TEST(a_host_may_have_closed_its_standard_streams),
        ARENA_TEST(the_worker_is_no_mere_copy),
        ARENA_TEST(endings_are_named),
        ARENA_TEST(a_host_may_ignore_sigchld),
        ARENA_TEST(a_host_may_reap_the_child_first),
        ARENA_TEST(a_child_that_dies_names_its_libraries),
        ARENA_TEST(libraries_are_loaded_and_listed),
        ARENA_TEST(a_daemon_ends_with_the_child),
        ARENA_TEST(children_end_with_a_killed_host),
        ARENA_TEST(processor_time_counts_threads_and_descendants),
        ARENA_TEST(a_child_that_will_not_die_is_abandoned),
        ARENA_TEST(an_executable_that_is_no_probe_does_no_harm),
        ARENA_TEST(too_few_descriptors_are_reported_and_none_is_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
