/* The worker's side of a probe child. */
#include "os/probe.h"

#include "os/posix/probe/keeper.h"
#include "os/posix/probe/library.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_ROOM = 16 * 1024, SIGNAL_STACK_BYTES = 128 * 1024, OUT_OF_THE_WAY = 200 };

struct channel {
    int reports, loaded;
    pid_t worker; /* a copy that a driver forks must not speak for it */
};

/* There is one for the process, and signal handlers need it. */
static struct channel the_channel;

static void send_libraries(void)
{
    if (getpid() == the_channel.worker) gv_send_libraries(the_channel.worker, the_channel.loaded);
}

static void on_fatal_signal(int number)
{
    send_libraries();
    gv_forbid_core_dump();
    /* Also when a driver's own handler has called this one. */
    signal(number, SIG_DFL);
    raise(number);
}

static void prepare_for_death(void)
{
    static const int fatal[] = {SIGABRT, SIGBUS, SIGFPE,  SIGILL,  SIGQUIT,
                                SIGSEGV, SIGSYS, SIGTRAP, SIGXCPU, SIGXFSZ};
    static char stack[SIGNAL_STACK_BYTES];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_handler = on_fatal_signal, .sa_flags = SA_ONSTACK};
    for (size_t i = 0; i < COUNT(fatal); i++) sigaction(fatal[i], &action, NULL);
    atexit(send_libraries);
}

/* One byte is too little for a file, and Linux takes it as an order not to pipe a core either. */
static void forbid_core_files(void)
{
    if (setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1}) != 0)
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

static bool is_socket(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode);
}

/* A driver that closes or writes to a descriptor by mistake is likely to pick a low one. */
static int set_aside(int descriptor)
{
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, OUT_OF_THE_WAY);
    if (moved >= 0)
        close(descriptor);
    else
        fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    return moved >= 0 ? moved : descriptor;
}

struct channel *gv_channel_open(struct arena *arena, text_list arguments)
{
    if (!gv_is_worker()) {
        for (int descriptor = CHANNEL_DESCRIPTOR; descriptor < FIRST_FREE_DESCRIPTOR; descriptor++)
            if (!is_socket(descriptor)) return NULL;
        gv_close_descriptors_from(FIRST_FREE_DESCRIPTOR);
        forbid_core_files();
        gv_fork_worker(arena, arguments);
    }
    gv_load_mathematics();
    gv_take_surroundings(arguments);
    the_channel.reports = set_aside(CHANNEL_DESCRIPTOR);
    the_channel.loaded = set_aside(LOADED_DESCRIPTOR);
    the_channel.worker = getpid();
    prepare_for_death();
    return &the_channel;
}

const char *gv_channel_receive(struct arena *arena, struct channel *channel)
{
    char *line = NULL;
    size_t size = 0, room = 0;
    while (!size || line[size - 1] != '\n') {
        if (size == room) {
            room = room ? 2 * room : FIRST_ROOM;
            char *larger = gv_alloc(arena, room, 1);
            if (!larger) return NULL;
            line = size ? memcpy(larger, line, size) : larger;
        }
        ssize_t count = read(channel->reports, line + size, room - size);
        if (count > 0)
            size += (size_t)count;
        else if (count == 0 || errno != EINTR)
            return NULL;
    }
    line[size - 1] = '\0';
    return line;
}

static bool send_all(int socket, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = send(socket, bytes + done, size - done, MSG_NOSIGNAL);
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            return false;
    }
    return true;
}

bool gv_channel_send(struct channel *channel, const char *line)
{
    if (getpid() != channel->worker) return true;
    return send_all(channel->reports, line, strlen(line)) && send_all(channel->reports, "\n", 1);
}
