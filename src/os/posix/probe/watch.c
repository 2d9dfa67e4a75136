/* The program stays in the watcher's process group, so terminals and shells reach it directly. */
#include "os/watch.h"

#include "os/host.h"
#include "os/posix/posix.h"
#include "os/posix/probe/guard.h"
#include "os/posix/probe/keeper.h"
#include "os/posix/probe/notices.h"
#include "os/posix/probe/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OUTPUT, ERRORS, RELAYS };
/* A program may take Ctrl-C or a hang-up for something else, and live on. */
enum { OBEYED_WITHIN_MS = 30 * 1000, GRACE_MS = 10 * 1000 };
/* More than a pipe holds: what follows is from processes that the program has left behind. */
enum { LAST_BYTES = 2 << 20 };

struct watcher {
    struct arena *arena;
    struct watch_hooks hooks;
    struct guard guard;
    int alarm_clock; /* a pipe that each signal writes to */
    int notices;     /* a socket, or -1 */
    sigset_t inherited_mask, inherited_ignores;
    struct relay relays[RELAYS];
    off_t input_start; /* of the last start; negative unless standard input is a file */

    pid_t program;
    int status;
    bool has_news, has_ended;
    size_t last_bytes;
    int stop_signal;
    uint64_t stop_ms;
};

/* ---- Signals ---- */

static volatile sig_atomic_t caught[NSIG], bell = -1;

static void note_signal(int number)
{
    int error = errno;
    /* Stopping and continuing cancel each other, as they do while the kernel holds them. */
    if (number == SIGCONT) caught[SIGTSTP] = caught[SIGTTIN] = caught[SIGTTOU] = 0;
    if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU) caught[SIGCONT] = 0;
    caught[number] = 1;
    if (write(bell, "", 1) < 0) errno = error;
}

static void set_action(int number, void (*handler)(int))
{
    /* A write to the terminal from the background would be tried again without end. */
    struct sigaction action = {.sa_flags = number == SIGTTOU ? 0 : SA_RESTART};
    action.sa_handler = handler;
    sigemptyset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

static bool is_own_fault(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
           number == SIGTRAP || number == SIGSYS;
}

static void take_signals(struct watcher *watcher)
{
    sigemptyset(&watcher->inherited_ignores);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (is_own_fault(number) || sigaction(number, NULL, &action) != 0) continue;
        if (action.sa_handler == SIG_IGN) sigaddset(&watcher->inherited_ignores, number);
        set_action(number, number == SIGPIPE || number == SIGXFSZ ? SIG_IGN : note_signal);
    }
}

static bool was_ignored(const struct watcher *watcher, int number)
{
    return sigismember(&watcher->inherited_ignores, number) == 1;
}

static void restore_signals(const struct watcher *watcher)
{
    for (int number = 1; number < NSIG; number++)
        if (!is_own_fault(number))
            set_action(number, was_ignored(watcher, number) ? SIG_IGN : SIG_DFL);
    sigprocmask(SIG_SETMASK, &watcher->inherited_mask, NULL);
}

static void block_signals(bool block, sigset_t *before)
{
    sigset_t set;
    (void)(block ? sigfillset(&set) : sigemptyset(&set));
    sigprocmask(SIG_SETMASK, &set, before);
}

static void suffer(int number)
{
    set_action(number, SIG_DFL);
    (void)raise(number);
    set_action(number, note_signal);
}

/* A server that gets SIGTERM twice ends without tidying up, so it must get it exactly once. */
static void pass_signal(struct watcher *watcher, int number)
{
    bool was_shared = false;
    while (gv_guard_has_had(&watcher->guard, number, !was_shared)) {
        was_shared = true;
        caught[number] = 0;
    }
    if (!was_shared && !caught[number]) return;
    if (!was_shared) caught[number] = 0;

    bool asks_to_end =
        number == SIGTERM || number == SIGINT || number == SIGHUP || number == SIGQUIT;
    if (asks_to_end && !was_ignored(watcher, number) && watcher->stop_signal != SIGTERM) {
        watcher->stop_signal = number;
        watcher->stop_ms = gv_now_ms();
    }
    /* The program may have asked for the new size before its terminal had it. */
    for (int i = 0; i < RELAYS && (number == SIGWINCH || number == SIGCONT); i++) {
        gv_resize_relay(&watcher->relays[i]);
        was_shared &= number == SIGCONT || !watcher->relays[i].is_terminal;
    }
    if (watcher->program && (!was_shared || getpgid(watcher->program) != getpgrp()))
        kill(watcher->program, number);
    else if (!watcher->program && number == SIGTSTP && !was_ignored(watcher, number))
        suffer(number);
}

/* A shell knows only of the watcher. But whoever stops the program by its number, outside a
 * terminal, will not think of waking another. */
static void stop_likewise(int number)
{
    int terminal = number == SIGSTOP ? open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (terminal >= 0) close(terminal);
    if (number != SIGSTOP || terminal >= 0) suffer(number);
}

/* A container's first process inherits every orphan. */
static void reap(struct watcher *watcher)
{
    int status;
    for (pid_t process; (process = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
        if (process != watcher->program) continue;
        if (WIFSTOPPED(status)) {
            stop_likewise(WSTOPSIG(status));
            continue;
        }
        gv_guard(&watcher->guard, -1);
        watcher->program = 0;
        watcher->status = status;
        watcher->has_ended = true;
    }
}

static void attend_to_signals(struct watcher *watcher)
{
    char rings[64];
    while (read(watcher->alarm_clock, rings, sizeof rings) > 0) continue;
    for (int number = 1; number < NSIG; number++)
        if (caught[number] && number != SIGCHLD) pass_signal(watcher, number);
    reap(watcher);
}

/* ---- Starting ---- */

struct watcher *gv_open_watcher(struct arena *arena, struct watch_hooks hooks, const char **problem)
{
    struct watcher *watcher = NEW(arena, struct watcher);
    *problem = "out of memory";
    if (!watcher) return NULL;
    watcher->arena = arena;
    watcher->hooks = hooks;
    /* A closed stream stays so for the program, and none of the watcher's takes its number. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0) (void)open("/dev/null", O_RDWR | O_CLOEXEC);
    watcher->input_start = -1;
    watcher->notices = -1;

    int ends[2];
    block_signals(true, &watcher->inherited_mask);
    take_signals(watcher);
    if (!gv_start_guard(arena, &watcher->guard) || !gv_make_pipe(ends)) {
        *problem = gv_error_text(arena, errno);
        restore_signals(watcher);
        return NULL;
    }
    for (int i = 0; i < 2; i++) fcntl(ends[i], F_SETFL, O_NONBLOCK);
    watcher->alarm_clock = ends[0];
    bell = ends[1];
    block_signals(false, NULL);
    return watcher;
}

static bool is_inherited(int stream)
{
    return fcntl(stream, F_GETFD) == 0;
}

static bool is_one_stream(void)
{
    struct stat output, errors;
    return fstat(STDOUT_FILENO, &output) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
           output.st_dev == errors.st_dev && output.st_ino == errors.st_ino &&
           is_inherited(STDOUT_FILENO) && is_inherited(STDERR_FILENO);
}

/* systemd names the process that its sockets and its watchdog are for. */
static void take_over_variable(const char *name, pid_t from)
{
    char number[24];
    (void)snprintf(number, sizeof number, "%ld", (long)from);
    if (!gv_same(getenv(name), number)) return;
    (void)snprintf(number, sizeof number, "%ld", (long)getpid());
    gv_host_set_variable(name, number);
}

static _Noreturn void become_program(const struct watcher *watcher, pid_t parent, bool shares)
{
    gv_die_with_parent();
    if (getppid() != parent) _exit(EXIT_FAILURE);
    gv_guard(&watcher->guard, getpid());
    for (const struct relay *relay = watcher->relays; relay < watcher->relays + RELAYS; relay++)
        if (relay->is_open) dup2(relay->programs_end, relay->target);
    if (shares) dup2(STDERR_FILENO, STDOUT_FILENO);
    gv_host_set_variable(watcher->guard.mark, "1");
    take_over_variable("LISTEN_PID", parent);
    take_over_variable("WATCHDOG_PID", parent);
    take_over_variable("SYSTEMD_EXEC_PID", parent);
    gv_redirect_notices(watcher->notices);
    restore_signals(watcher);
    _exit(watcher->hooks.start(watcher->hooks.user));
}

/* Whoever is at the other end is to see it when the program closes its own. */
static void let_go_of_streams(const struct watcher *watcher)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing < 0) return;
    dup2(nothing, STDIN_FILENO);
    if (!watcher->relays[OUTPUT].is_open) dup2(nothing, STDOUT_FILENO);
    close(nothing);
}

const char *gv_watch_start(struct watcher *watcher, bool hears_output)
{
    struct relay *relays = watcher->relays;
    /* Two ways into one log would mix its order up. A terminal is better left to the program. */
    bool shares = is_one_stream() && (hears_output || !isatty(STDOUT_FILENO));
    const bool is_heard[] = {[OUTPUT] = hears_output && !shares, [ERRORS] = true};
    int error = 0;
    for (int i = 0; i < RELAYS && !error; i++)
        if (is_heard[i] && is_inherited(STDOUT_FILENO + i) &&
            !gv_open_relay(&relays[i], STDOUT_FILENO + i))
            error = errno;

    /* A program that starts again needs the input that it had read. */
    if (watcher->input_start >= 0) lseek(STDIN_FILENO, watcher->input_start, SEEK_SET);
    watcher->input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    watcher->notices = gv_open_notices();
    pid_t self = getpid();
    block_signals(true, NULL);
    pid_t program = error ? -1 : fork();
    if (program == 0) become_program(watcher, self, shares);
    if (program < 0 && !error) error = errno;
    block_signals(false, NULL);
    for (int i = 0; i < RELAYS; i++)
        if (relays[i].is_open) close(relays[i].programs_end);
    if (error) return gv_error_text(watcher->arena, error);
    watcher->program = program;
    watcher->last_bytes = 0;
    if (!watcher->hooks.starts_again) let_go_of_streams(watcher);
    gv_shed_code(); /* most of it was for planning */
    return NULL;
}

const char *gv_watch_lost_input(const struct watcher *watcher)
{
    enum { SHELLS_DESCRIPTORS = 64 }; /* as for <(COMMAND) */
    for (int input = STDIN_FILENO; input < SHELLS_DESCRIPTORS; input++) {
        struct stat facts;
        if (!is_inherited(input) || fstat(input, &facts) != 0) continue;
        if (input == STDIN_FILENO && (S_ISFIFO(facts.st_mode) || S_ISSOCK(facts.st_mode)))
            return "the pipe on standard input";
        if (S_ISFIFO(facts.st_mode) && (fcntl(input, F_GETFL) & O_ACCMODE) == O_RDONLY)
            return gv_format(watcher->arena, "the pipe /dev/fd/%d", input);
    }
    return NULL;
}

/* ---- Waiting ---- */

static bool is_sending(const struct watcher *watcher)
{
    return gv_relay_wish(&watcher->relays[OUTPUT]).events == POLLOUT ||
           gv_relay_wish(&watcher->relays[ERRORS]).events == POLLOUT;
}

/* Gives whether anything happened. */
static bool take_turn(struct watcher *watcher, int milliseconds)
{
    struct pollfd wishes[] = {[RELAYS] = {watcher->alarm_clock, POLLIN, 0},
                              {watcher->notices, POLLIN, 0}};
    for (int i = 0; i < RELAYS; i++) wishes[i] = gv_relay_wish(&watcher->relays[i]);
    if (poll(wishes, COUNT(wishes), milliseconds) == 0) return false;
    for (int i = 0; i < RELAYS; i++) {
        size_t size = wishes[i].revents ? gv_advance_relay(&watcher->relays[i]) : 0;
        if (!size) continue;
        watcher->has_news |=
            watcher->hooks.hear(watcher->hooks.user, watcher->relays[i].bytes, size);
        if (!watcher->program) watcher->last_bytes += size;
    }
    if (wishes[RELAYS + 1].revents) gv_pass_notices(watcher->notices, watcher->program);
    if (wishes[RELAYS].revents) attend_to_signals(watcher);
    return true;
}

/* Until all that has been written is passed on, or someone who has waited enough says so anew. */
static void drain(struct watcher *watcher)
{
    const uint64_t told_ms = watcher->stop_ms;
    while (watcher->last_bytes < LAST_BYTES &&
           (watcher->stop_ms == told_ms || !is_sending(watcher)))
        if (!take_turn(watcher, is_sending(watcher) ? -1 : 0)) break;
}

void gv_watch_attend(struct watcher *watcher)
{
    enum { MOST_TURNS = 256 };
    for (int i = 0; i < MOST_TURNS && take_turn(watcher, 0); i++) continue;
}

enum watch_event gv_watch_wait(struct watcher *watcher, uint32_t milliseconds)
{
    for (uint64_t end = gv_now_ms() + milliseconds;;) {
        if (watcher->has_ended) {
            drain(watcher);
            watcher->has_ended = watcher->has_news = false;
            return WATCH_ENDED;
        }
        if (watcher->has_news && !is_sending(watcher)) {
            watcher->has_news = false;
            return WATCH_NEWS;
        }
        uint64_t now = milliseconds == UNTIL_AN_EVENT ? 0 : gv_now_ms();
        if (now >= end || (!watcher->program && gv_watch_told_to_stop(watcher)))
            return WATCH_NOTHING;
        take_turn(watcher, milliseconds == UNTIL_AN_EVENT ? -1 : (int)(end - now));
    }
}

int64_t gv_watch_status(const struct watcher *watcher)
{
    return WIFSIGNALED(watcher->status) ? -WTERMSIG(watcher->status) : WEXITSTATUS(watcher->status);
}

int64_t gv_watch_told_to_stop(const struct watcher *watcher)
{
    bool stands =
        watcher->stop_signal == SIGTERM || gv_now_ms() - watcher->stop_ms < OBEYED_WITHIN_MS;
    return stands ? -watcher->stop_signal : 0;
}

/* ---- Ending ---- */

static void await_end(struct watcher *watcher)
{
    for (uint64_t now, end = gv_now_ms() + GRACE_MS; watcher->program && (now = gv_now_ms()) < end;)
        take_turn(watcher, (int)(end - now));
}

void gv_watch_clear(struct watcher *watcher)
{
    /* The program may say that it is stopping, but the service is not. */
    if (watcher->notices >= 0) close(watcher->notices);
    watcher->notices = -1;
    if (watcher->program) kill(watcher->program, SIGTERM);
    await_end(watcher);
    gv_kill_marked(watcher->program, watcher->guard.mark);
    await_end(watcher);
    watcher->program = 0; /* one that is stuck in its driver is abandoned */
    drain(watcher);
    for (int i = 0; i < RELAYS; i++) gv_close_relay(&watcher->relays[i]);
    watcher->has_ended = watcher->has_news = false;
}

/* What the program has left running on purpose must still be able to write. */
static void leave_relays_running(struct watcher *watcher)
{
    struct relay *relays = watcher->relays;
    if (!(relays[OUTPUT].is_open || relays[ERRORS].is_open) || fork() != 0) return;
    restore_signals(watcher);
    set_action(SIGHUP, SIG_IGN);
    let_go_of_streams(watcher);
    while (relays[OUTPUT].is_open || relays[ERRORS].is_open) {
        struct pollfd wishes[] = {gv_relay_wish(&relays[OUTPUT]), gv_relay_wish(&relays[ERRORS])};
        poll(wishes, RELAYS, -1);
        for (int i = 0; i < RELAYS; i++)
            if (wishes[i].revents) gv_advance_relay(&relays[i]);
    }
    _exit(0);
}

int gv_close_watcher(struct watcher *watcher, int64_t status)
{
    enum { SHELLS_SIGNALS = 128 };
    gv_end_guard(&watcher->guard);
    leave_relays_running(watcher);
    if (status >= 0) return (int)status;
    /* The program has left its own core. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    gv_forbid_core_dump();
    suffer((int)-status);
    return SHELLS_SIGNALS - (int)status; /* a container's first process cannot signal itself */
}
