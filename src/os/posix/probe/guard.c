#include "os/posix/probe/guard.h"

#include "os/host.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_MS = 30, STEP_MS = 2, ANSWER_MS = 2000, KILLING_MS = 5000, KILLING_STEP_MS = 20 };

struct errand {
    int signal_number; /* 0 to name the program */
    int detail;        /* the program, or how long to wait for the signal */
};

void gv_kill_marked(pid_t program, const char *mark)
{
    /* A card's memory is free only once they are gone, and one may have forked meanwhile. */
    for (uint64_t end = gv_now_ms() + KILLING_MS;; program = 0) {
        struct arena scratch = {0};
        pid_list marked = gv_marked_processes(&scratch, mark), all = {0};
        if (program) APPEND(&scratch, marked, program);
        EACH (const pid_t, process, marked) {
            const pid_list descendants = gv_descendants(&scratch, *process);
            APPEND(&scratch, all, *process);
            EACH (const pid_t, descendant, descendants) APPEND(&scratch, all, *descendant);
        }
        EACH (const pid_t, process, all) kill(*process, SIGKILL);
        gv_arena_free(&scratch);
        if (!all.count || gv_now_ms() >= end) return;
        gv_sleep_ms(KILLING_STEP_MS);
    }
}

static bool takes_signal(int number, int patience_ms)
{
    sigset_t set;
    for (;; patience_ms -= STEP_MS) {
        if (sigpending(&set) == 0 && sigismember(&set, number) == 1) break;
        if (patience_ms <= 0) return false;
        gv_sleep_ms(STEP_MS);
    }
    /* Ignoring a signal discards it. Unlike waiting for it, that cannot block. */
    struct sigaction before, ignore = {.sa_handler = SIG_IGN};
    sigaction(number, &ignore, &before);
    sigaction(number, &before, NULL);
    return true;
}

static _Noreturn void stand_guard(struct arena *arena, int socket, const char *mark)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) close(stream);
    gv_take_guards_name(arena);
    gv_shed_code();
    pid_t program = 0;
    struct errand errand;
    for (ssize_t size; (size = recv(socket, &errand, sizeof errand, MSG_WAITALL)) != 0;) {
        if (size < 0 && errno == EINTR) continue;
        if (size != sizeof errand) break;
        if (!errand.signal_number) {
            program = errand.detail;
            continue;
        }
        const char answer = takes_signal(errand.signal_number, errand.detail) ? 'y' : 'n';
        send(socket, &answer, 1, MSG_NOSIGNAL);
    }
    if (program) gv_kill_marked(program < 0 ? 0 : program, mark);
    _exit(0);
}

bool gv_start_guard(struct arena *arena, struct guard *guard)
{
    int ends[2];
    guard->mark = gv_format(arena, "GPUVET_WATCHER_%016" PRIX64, gv_random_seed());
    if (!gv_make_socket_pair(ends)) return false;
    guard->process = fork();
    int error = errno;
    close(ends[guard->process == 0 ? 0 : 1]);
    if (guard->process == 0) stand_guard(arena, ends[1], guard->mark);
    guard->socket = ends[0];
    errno = error;
    return guard->process > 0;
}

static bool send_errand(const struct guard *guard, struct errand errand)
{
    return send(guard->socket, &errand, sizeof errand, MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

void gv_guard(const struct guard *guard, pid_t program)
{
    send_errand(guard, (struct errand){0, program});
}

bool gv_guard_has_had(const struct guard *guard, int signal_number, bool is_patient)
{
    char answer = 'n';
    while (recv(guard->socket, &answer, 1, MSG_DONTWAIT) > 0)
        continue; /* too late for their turn */
    if (!send_errand(guard, (struct errand){signal_number, is_patient ? PATIENCE_MS : 0}))
        return false;
    struct pollfd ready = {.fd = guard->socket, .events = POLLIN};
    while (poll(&ready, 1, ANSWER_MS) < 0 && errno == EINTR) continue;
    return recv(guard->socket, &answer, 1, MSG_DONTWAIT) > 0 && answer == 'y';
}

void gv_end_guard(const struct guard *guard)
{
    gv_guard(guard, 0);
    /* If it has gone already, its number may be another's. */
    if (waitpid(guard->process, NULL, WNOHANG) == 0 && kill(guard->process, SIGKILL) == 0)
        waitpid(guard->process, NULL, 0);
    close(guard->socket);
}
