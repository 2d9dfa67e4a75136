#include "os/server.h"

#include "os/file.h"
#include "os/host.h"
#include "os/posix/child.h"
#include "os/posix/posix.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WAIT_MS = 10, STOP_WAIT_MS = 10000 };

struct server {
    pid_t process;
    int log, connection, status;
    bool has_ended;
    struct sockaddr_un address;
    unsigned port; /* in place of that */
};

/* A probe that was killed leaves its server's socket, which is named after the probe. */
static void remove_left_over(struct arena *arena, const char *folder)
{
    text_list names = gv_list_matching(arena, folder, "*.sock");
    EACH (const char *, name, names) {
        long owner = strtol(*name, NULL, 10);
        if (owner > 0 && kill((pid_t)owner, 0) != 0 && errno == ESRCH)
            unlink(gv_format(arena, "%s/%s", folder, *name));
    }
}

const char *gv_new_address(struct arena *arena, text_list folders, struct address *address)
{
    EACH (const char *, folder, folders) {
        const char *path = gv_format(arena, "%s/%ld-%04x.sock", *folder, (long)getpid(),
                                     (unsigned)(gv_random_seed() & 0xffff));
        /* A server may take a comma for the start of a second address. */
        if (strlen(path) >= sizeof((struct sockaddr_un){0}).sun_path || strchr(path, ',') ||
            access(*folder, W_OK) != 0)
            continue;
        remove_left_over(arena, *folder);
        *address = (struct address){.name = path};
        return NULL;
    }
    return "no private folder has a path short enough for a socket";
}

static struct sockaddr_in loopback(unsigned port)
{
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)port),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

const char *gv_new_port(struct arena *arena, struct address *address)
{
    (void)arena;
    struct sockaddr_in any = loopback(0);
    socklen_t size = sizeof any;
    int finder = socket(AF_INET, SOCK_STREAM, 0);
    bool found = finder >= 0 && bind(finder, (struct sockaddr *)&any, size) == 0 &&
                 getsockname(finder, (struct sockaddr *)&any, &size) == 0;
    if (finder >= 0) close(finder);
    *address = (struct address){"127.0.0.1", .port = ntohs(any.sin_port)};
    return found ? NULL : "no local port is free";
}

struct server *gv_server_start(struct arena *arena, const struct start *start,
                               const struct address *address, const char **problem)
{
    struct server *server = NEW(arena, struct server);
    char **arguments = gv_vector(arena, start->arguments);
    char **environment = gv_vector(arena, start->environment);
    int log[2];
    posix_spawn_file_actions_t actions;
    *problem = "out of memory or descriptors";
    if (!server || !arguments || !environment || !gv_make_pipe(log) ||
        posix_spawn_file_actions_init(&actions) != 0)
        return NULL;
    int error = posix_spawn_file_actions_adddup2(&actions, log[1], STDOUT_FILENO);
    if (!error) error = posix_spawn_file_actions_adddup2(&actions, log[1], STDERR_FILENO);
    if (!error)
        error = posix_spawn(&server->process, start->executable, &actions, NULL, arguments,
                            environment);
    posix_spawn_file_actions_destroy(&actions);
    close(log[1]);
    if (error) {
        *problem = gv_error_text(arena, error);
        return NULL;
    }
    fcntl(log[0], F_SETFL, O_NONBLOCK);
    server->log = log[0];
    server->connection = -1;
    server->address.sun_family = AF_UNIX;
    server->port = address->port;
    if (!address->port) memcpy(server->address.sun_path, address->name, strlen(address->name));
    return server;
}

size_t gv_server_log(struct server *server, char *bytes, size_t room)
{
    ssize_t size = server->log < 0 ? -1 : read(server->log, bytes, room);
    if (size == 0) {
        close(server->log);
        server->log = -1;
    }
    return size > 0 ? (size_t)size : 0;
}

static bool has_ended(struct server *server)
{
    server->has_ended =
        server->has_ended || waitpid(server->process, &server->status, WNOHANG) != 0;
    return server->has_ended;
}

const char *gv_server_end(struct arena *arena, struct server *server, bool *exited)
{
    if (!has_ended(server)) return NULL;
    *exited = WIFEXITED(server->status);
    return gv_ending_text(arena, server->status);
}

void gv_server_stop(struct server *server)
{
    if (!has_ended(server)) kill(server->process, SIGKILL);
    for (uint64_t began = gv_now_ms(); !has_ended(server) && gv_now_ms() - began < STOP_WAIT_MS;)
        gv_sleep_ms(1);
    if (!server->port) unlink(server->address.sun_path);
}

static void hang_up(struct server *server)
{
    if (server->connection >= 0) close(server->connection);
    server->connection = -1;
}

bool gv_server_send(struct server *server, const char *bytes, size_t size)
{
    hang_up(server);
    server->connection = socket(server->port ? AF_INET : AF_UNIX, SOCK_STREAM, 0);
    struct sockaddr_in local = loopback(server->port);
    bool open = server->port
                    ? connect(server->connection, (struct sockaddr *)&local, sizeof local) == 0
                    : connect(server->connection, (struct sockaddr *)&server->address,
                              sizeof server->address) == 0;
    while (open && size) {
        ssize_t sent = send(server->connection, bytes, size, MSG_NOSIGNAL);
        open = sent > 0 || errno == EINTR;
        if (sent > 0) bytes += sent, size -= (size_t)sent;
    }
    if (!open) hang_up(server);
    return open;
}

long gv_server_receive(struct server *server, char *bytes, size_t room)
{
    struct pollfd polled[] = {{server->connection, POLLIN, 0}, {server->log, POLLIN, 0}};
    if (poll(polled, COUNT(polled), WAIT_MS) <= 0 || !polled[0].revents) return SERVER_SILENT;
    ssize_t size = read(server->connection, bytes, room);
    if (size > 0) return (long)size;
    hang_up(server);
    return SERVER_HUNG_UP;
}
