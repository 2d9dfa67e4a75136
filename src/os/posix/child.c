/* The parent's side of a probe child. */
#include "os/posix/child.h"

#include "os/host.h"
#include "os/posix/posix.h"
#include "os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The parent's descriptors: one for each child_stream, and this one. */
enum { LINK_KEEPER = STREAM_LOADED + 1, LINKS };
enum { MOST_POLLED = 512, GLANCE_MS = 5, AFTER_KILL_MS = 250 };
enum { STATUS_UNKNOWN = WORKER_ABANDONED - 1 };

const uint32_t gv_load_stall_factor = 1;

struct child {
    pid_t keeper;
    int links[LINKS]; /* -1 after the end of the stream */
    const char *unsent;
    size_t unsent_size;
    struct keeper_news news;
    size_t news_size;
    bool gone;         /* the keeper has been reaped, so its pid may be another's by now */
    int keeper_status; /* STATUS_UNKNOWN if the host reaped it */
    uint64_t cpu_ms, killed_ms;
};

static void close_link(int *descriptor)
{
    if (*descriptor >= 0) close(*descriptor);
    *descriptor = -1;
}

/* ---- Starting ---- */

/* Keeps clear of the child's numbers, and of standard streams that the host has closed. */
static bool move_up(int *descriptor)
{
    if (*descriptor >= FIRST_FREE_DESCRIPTOR) return true;
    int moved = fcntl(*descriptor, F_DUPFD_CLOEXEC, FIRST_FREE_DESCRIPTOR);
    if (moved < 0) return false;
    close(*descriptor);
    *descriptor = moved;
    return true;
}

static int make_links(int ours[LINKS], int theirs[LINKS])
{
    for (int i = 0; i < LINKS; i++) {
        /* Output is a pipe, because a socket cannot be opened as /dev/stderr. */
        int ends[2];
        if (!(i == STREAM_OUTPUT ? gv_make_pipe(ends) : gv_make_socket_pair(ends))) return errno;
        ours[i] = ends[0];
        theirs[i] = ends[1];
        if (!move_up(&ours[i]) || !move_up(&theirs[i])) return errno == EINVAL ? EMFILE : errno;
        if (fcntl(ours[i], F_SETFL, O_NONBLOCK) != 0) return errno;
    }
    return 0;
}

static int place_descriptors(posix_spawn_file_actions_t *actions, const int theirs[LINKS])
{
    static const struct {
        int link, descriptor;
    } places[] = {
        {STREAM_OUTPUT, STDOUT_FILENO},       {STREAM_OUTPUT, STDERR_FILENO},
        {STREAM_REPORTS, CHANNEL_DESCRIPTOR}, {STREAM_LOADED, LOADED_DESCRIPTOR},
        {LINK_KEEPER, KEEPER_DESCRIPTOR},
    };
    int error = posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    for (size_t i = 0; i < COUNT(places) && !error; i++)
        error =
            posix_spawn_file_actions_adddup2(actions, theirs[places[i].link], places[i].descriptor);
    return error ? error : gv_spawn_close_from(actions, FIRST_FREE_DESCRIPTOR);
}

/* A session of its own keeps the terminal and its signals from the child. */
static int isolate(posix_spawnattr_t *attributes)
{
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    int flags = POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
    int error = posix_spawnattr_setflags(attributes, (short)(flags | gv_spawn_flags));
    if (!error) error = posix_spawnattr_setsigmask(attributes, &none);
    return error ? error : posix_spawnattr_setsigdefault(attributes, &all);
}

static int spawn(struct arena *arena, const struct start *start, const int theirs[LINKS],
                 pid_t *pid)
{
    text_list words = {0};
    EACH (const char *, argument, start->arguments) APPEND(arena, words, *argument);
    APPEND(arena, words, gv_text_or(start->lent_folders, ""));
    EACH (const char *, library, start->preloaded) APPEND(arena, words, *library);
    char **arguments = gv_vector(arena, words);
    char **environment = gv_vector(arena, start->environment);
    if (arena->failed) return ENOMEM;
    if (!start->executable) return ENOENT;

    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int error = posix_spawn_file_actions_init(&actions);
    if (error) return error;
    error = posix_spawnattr_init(&attributes);
    if (!error) {
        error = place_descriptors(&actions, theirs);
        if (!error) error = isolate(&attributes);
        if (!error)
            error =
                posix_spawn(pid, start->executable, &actions, &attributes, arguments, environment);
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* A long briefing goes in parts, as the child takes it. */
static void send_briefing(struct child *child)
{
    if (!child->unsent_size) return;
    ssize_t count =
        send(child->links[STREAM_REPORTS], child->unsent, child->unsent_size, MSG_NOSIGNAL);
    if (count >= 0) {
        child->unsent += count;
        child->unsent_size -= (size_t)count;
    } else if (errno != EAGAIN && errno != EINTR && errno != ENOBUFS) {
        child->unsent_size = 0;
    }
}

struct child *gv_child_start(struct arena *arena, const struct start *start, const char *briefing,
                             const char **problem)
{
    struct child *child = NEW(arena, struct child);
    if (!child) {
        *problem = gv_error_text(arena, ENOMEM);
        return NULL;
    }
    child->unsent = gv_ends(briefing, "\n") ? gv_copy(arena, briefing)
                                            : gv_format(arena, "%s\n", gv_text_or(briefing, ""));
    child->unsent_size = strlen(child->unsent);

    int theirs[LINKS];
    for (int i = 0; i < LINKS; i++) child->links[i] = theirs[i] = -1;
    int error = make_links(child->links, theirs);
    if (!error) error = spawn(arena, start, theirs, &child->keeper);
    for (int i = 0; i < LINKS; i++) {
        close_link(&theirs[i]);
        if (error) close_link(&child->links[i]);
    }
    if (error) {
        *problem = gv_error_text(arena, error);
        return NULL;
    }
    send_briefing(child);
    return child;
}

/* ---- Watching ---- */

static size_t read_link(int *descriptor, char *bytes, size_t room)
{
    if (*descriptor < 0 || !room) return 0;
    ssize_t count = read(*descriptor, bytes, room);
    if (count > 0) return (size_t)count;
    if (count == 0 || (errno != EAGAIN && errno != EINTR)) close_link(descriptor);
    return 0;
}

size_t gv_child_read(struct child *child, enum child_stream stream, char *bytes, size_t room)
{
    send_briefing(child);
    return read_link(&child->links[stream], bytes, room);
}

static bool has_worker(const struct child *child)
{
    return child->news_size >= sizeof child->news.worker;
}

static bool has_status(const struct child *child)
{
    return child->news_size == sizeof child->news;
}

/* In this order, so that a keeper that is gone has been heard out. */
static void catch_up(struct child *child)
{
    if (!child->gone) {
        pid_t reaped = waitpid(child->keeper, &child->keeper_status, WNOHANG);
        child->gone = reaped > 0 || (reaped < 0 && errno == ECHILD);
        if (reaped <= 0) child->keeper_status = STATUS_UNKNOWN;
    }
    child->news_size +=
        read_link(&child->links[LINK_KEEPER], (char *)&child->news + child->news_size,
                  sizeof child->news - child->news_size);
}

void gv_children_wait(struct child *const *children, size_t count, uint32_t milliseconds)
{
    struct pollfd polled[MOST_POLLED];
    nfds_t used = 0;
    for (size_t i = 0; i < count; i++) {
        struct child *child = children[i];
        send_briefing(child);
        catch_up(child);
        if (has_status(child) || child->gone) return;
        bool watched = child->links[LINK_KEEPER] >= 0 && used + LINKS <= MOST_POLLED;
        if (!watched && milliseconds > GLANCE_MS) milliseconds = GLANCE_MS;
        for (int link = 0; watched && link < LINKS; link++) {
            if (child->links[link] < 0) continue;
            bool sending = link == STREAM_REPORTS && child->unsent_size;
            polled[used++] =
                (struct pollfd){child->links[link], sending ? POLLIN | POLLOUT : POLLIN, 0};
        }
    }
    if (poll(polled, used, milliseconds > INT32_MAX ? INT32_MAX : (int)milliseconds) < 0 &&
        errno != EINTR)
        gv_sleep_ms(GLANCE_MS);
}

/* The processes that work for the child; none once it has ended. */
static pid_list workers_of(struct arena *arena, struct child *child)
{
    catch_up(child);
    if (child->gone || has_status(child)) return (pid_list){0};
    pid_list processes = gv_descendants(arena, child->keeper);
    /* The worker is known even where the system will not list descendants. */
    if (!processes.count)
        APPEND(arena, processes, has_worker(child) ? child->news.worker : child->keeper);
    pid_list services = gv_compiler_services(arena);
    EACH (const pid_t, service, services) APPEND(arena, processes, *service);
    return processes;
}

uint64_t gv_child_cpu_ms(struct child *child)
{
    struct arena scratch = {0};
    pid_list processes = workers_of(&scratch, child);
    if (processes.count) child->cpu_ms = 0;
    EACH (const pid_t, process, processes) child->cpu_ms += gv_cpu_time_ms(&scratch, *process);
    gv_arena_free(&scratch);
    return child->cpu_ms;
}

bool gv_child_is_runnable(struct child *child)
{
    struct arena scratch = {0};
    pid_list processes = workers_of(&scratch, child);
    bool runnable = false;
    EACH (const pid_t, process, processes)
        runnable = runnable || gv_is_runnable(&scratch, *process);
    gv_arena_free(&scratch);
    return runnable;
}

bool gv_child_ended(struct arena *arena, struct child *child, struct child_end *end)
{
    catch_up(child);
    if (!has_status(child) && !child->gone) return false;
    int status = has_status(child) ? child->news.status : child->keeper_status;
    end->clean = status == 0;
    end->how = status == WORKER_ABANDONED ? "could not be killed"
               : status == STATUS_UNKNOWN ? "unknown exit status"
                                          : gv_ending_text(arena, status);
    return true;
}

/* ---- Ending ---- */

static void kill_keeper(struct child *child)
{
    catch_up(child);
    if (child->gone) return;
    struct arena scratch = {0};
    pid_list processes = gv_descendants(&scratch, child->keeper);
    EACH (const pid_t, process, processes) kill(*process, SIGKILL);
    gv_arena_free(&scratch);
    kill(-child->keeper, SIGKILL);
}

void gv_child_kill(struct child *child)
{
    if (child->killed_ms) return;
    child->killed_ms = gv_now_ms() + 1;
    catch_up(child);
    if (has_worker(child) && child->links[LINK_KEEPER] >= 0)
        shutdown(child->links[LINK_KEEPER], SHUT_WR);
    else if (!has_status(child))
        kill_keeper(child);
}

static bool await_keeper(struct child *child, uint64_t deadline)
{
    /* The keeper's exit follows its last message closely. */
    for (int pause_us = 50; catch_up(child), !child->gone; pause_us *= pause_us < 5000 ? 2 : 1) {
        if (gv_now_ms() >= deadline) return false;
        usleep((useconds_t)pause_us);
    }
    return true;
}

void gv_child_close(struct child *child)
{
    if (!child) return;
    gv_child_kill(child);
    if (!await_keeper(child, child->killed_ms + KEEPER_PATIENCE_MS + AFTER_KILL_MS)) {
        kill_keeper(child);
        await_keeper(child, gv_now_ms() + AFTER_KILL_MS);
    }
    for (int i = 0; i < LINKS; i++) close_link(&child->links[i]);
    child->unsent_size = 0;
}
