#include "os/posix/probe/keeper.h"

#include "model/message.h"
#include "os/host.h"
#include "os/posix/posix.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* What any driver may expect to be able to have. */
enum { SPARE_DESCRIPTORS = 16, SPARE_PROCESSES = 4 };
enum { PARENT_CHECK_MS = 200, REAP_CHECK_MS = 10 };

/* Holds the worker's pid while it starts, so that no inherited value can be taken for it. */
#define WORKER_VARIABLE "GPUVET_WORKER"

static const int caught_signals[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
static int wakeup[2];
static volatile sig_atomic_t told_to_stop;

/* No stage has been entered, so the parent blames no driver for this. */
static _Noreturn void give_up(const char *what)
{
    fprintf(stderr, "too few %s are left to run a probe: %s\n", what, strerror(errno));
    _exit(1);
}

/* A process that ends at once. With vfork that takes a quarter of the time; macOS has none left. */
static bool start_spare(void)
{
#ifdef __linux__
    pid_t spare = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
#else
    pid_t spare = fork();
#endif
    if (spare == 0) _exit(0);
    return spare > 0;
}

/* A driver that is starved of descriptors or threads fails, and would be blamed for it. */
static void require_room(void)
{
    int spares[SPARE_DESCRIPTORS];
    for (int i = 0; i < SPARE_DESCRIPTORS; i++)
        if ((spares[i] = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)) < 0) give_up("file descriptors");
    for (int i = 0; i < SPARE_DESCRIPTORS; i++) close(spares[i]);

    int error = 0;
    for (int i = 0; i < SPARE_PROCESSES && !error; i++)
        if (!start_spare()) error = errno;
    while (wait(NULL) > 0) continue;
    errno = error;
    if (error) give_up("processes");
}

static void on_signal(int number)
{
    int saved = errno;
    if (number != SIGCHLD) told_to_stop = 1;
    (void)!write(wakeup[1], "", 1);
    errno = saved;
}

static void catch_signals(void)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_NOCLDSTOP | SA_RESTART};
    for (size_t i = 0; i < COUNT(caught_signals); i++) sigaction(caught_signals[i], &action, NULL);
}

/* Waits for a signal. True if the descriptor `other` has become ready. */
static bool doze(int other, int milliseconds)
{
    struct pollfd polled[] = {{wakeup[0], POLLIN, 0}, {other, POLLIN, 0}};
    char bytes[64];
    if (poll(polled, COUNT(polled), milliseconds) <= 0) return false;
    if (polled[0].revents) (void)!read(wakeup[0], bytes, sizeof bytes);
    return polled[1].revents != 0;
}

/* The worker is left unreaped, so that its process group's number stays its own. */
static bool has_ended(pid_t worker)
{
    siginfo_t facts = {0};
    return waitid(P_PID, (id_t)worker, &facts, WEXITED | WNOHANG | WNOWAIT) == 0 && facts.si_pid;
}

/* False if the worker is to be killed. The socket alone does not show the parent's death, because
 * a process that the parent forked may hold its end. */
static bool await_worker(pid_t worker, pid_t parent)
{
    while (!has_ended(worker))
        if (told_to_stop || getppid() != parent || doze(KEEPER_DESCRIPTOR, PARENT_CHECK_MS))
            return false;
    return true;
}

static void kill_descendants(void)
{
    struct arena scratch = {0};
    pid_list processes = gv_descendants(&scratch, getpid());
    EACH (const pid_t, process, processes) kill(*process, SIGKILL);
    gv_arena_free(&scratch);
}

/* Gives the worker's status. */
static int end_all(pid_t worker)
{
    int worker_status = WORKER_ABANDONED;
    uint64_t deadline = gv_now_ms() + KEEPER_PATIENCE_MS;
    /* Descendants first: where orphans are not adopted, they can be found only while it lives. */
    if (!has_ended(worker)) kill_descendants();
    kill(-worker, SIGKILL);
    kill(worker, SIGKILL);
    while (gv_now_ms() < deadline) {
        int status = 0;
        pid_t reaped = waitpid(-1, &status, WNOHANG);
        if (reaped < 0) break;
        if (reaped == worker) worker_status = status;
        if (reaped > 0) continue;
        kill_descendants();
        doze(-1, REAP_CHECK_MS);
    }
    return worker_status;
}

static _Noreturn void keep(pid_t worker, pid_t parent)
{
    close(CHANNEL_DESCRIPTOR);
    catch_signals();
    struct keeper_news news = {.worker = worker};
    send(KEEPER_DESCRIPTOR, &news.worker, sizeof news.worker, MSG_NOSIGNAL);
    if (!await_worker(worker, parent)) gv_send_libraries(worker, LOADED_DESCRIPTOR);
    news.status = end_all(worker);
    send(KEEPER_DESCRIPTOR, &news.status, sizeof news.status, MSG_NOSIGNAL);
    _exit(0);
}

bool gv_is_worker(void)
{
    uint64_t pid = 0;
    bool is_named = gv_parse_number(getenv(WORKER_VARIABLE), &pid) && pid == (uint64_t)getpid();
    unsetenv(WORKER_VARIABLE);
    return is_named;
}

/* A mere copy of a process cannot reach macOS's services, such as Metal's compiler. On any system
 * it lacks the threads that a preloaded library has started. */
static void start_anew(struct arena *arena, text_list arguments)
{
    const char *executable = gv_text_or(gv_host_executable(arena), "");
    text_list words = {0};
    APPEND(arena, words, executable);
    APPEND(arena, words, PROBE_ARGUMENT);
    EACH (const char *, argument, arguments) APPEND(arena, words, *argument);
    char **vector = gv_vector(arena, words);
    const char *pid = gv_format(arena, "%ld", (long)getpid());
    errno = ENOMEM;
    if (!arena->failed && setenv(WORKER_VARIABLE, pid, 1) == 0) execv(executable, vector);
    /* Under an emulator, the kernel does not know the executable's format. */
    if (errno == ENOEXEC && gv_is_worker()) return;
    fprintf(stderr, "cannot start the probe's worker: %s\n", strerror(errno));
    _exit(1);
}

void gv_fork_worker(struct arena *arena, text_list arguments)
{
    pid_t parent = getppid(), keeper = getpid();
    require_room();
    if (!gv_make_pipe(wakeup) || fcntl(wakeup[1], F_SETFL, O_NONBLOCK) != 0)
        give_up("file descriptors");
    gv_adopt_orphans();
    pid_t worker = fork();
    if (worker < 0) give_up("processes");
    /* A group of its own, so that a driver that signals its group spares the keeper. Both sides
     * ask for it, since either may run first. */
    setpgid(worker, worker);
    if (worker > 0) keep(worker, parent);

    gv_die_with_parent();
    if (getppid() != keeper) _exit(1);
    close(wakeup[0]);
    close(wakeup[1]);
    close(KEEPER_DESCRIPTOR);
    start_anew(arena, arguments);
}
