/* Not every build of a server has Unix sockets here, so it gets a port and a key. */
#include <winsock2.h>

#include "os/server.h"

#include "os/windows/spawn.h"

#include <bcrypt.h>

enum { WAIT_MS = 10, STOP_WAIT_MS = 10000 };

struct server {
    HANDLE process, log;
    SOCKET connection;
    unsigned port;
};

static struct sockaddr_in loopback(unsigned port)
{
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((u_short)port),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

const char *gv_new_address(struct arena *arena, text_list folders, struct address *address)
{
    (void)folders;
    WSADATA facts;
    unsigned long long key[2];
    if (WSAStartup(MAKEWORD(2, 2), &facts) != 0 ||
        BCryptGenRandom(NULL, (PUCHAR)key, sizeof key, BCRYPT_USE_SYSTEM_PREFERRED_RNG) != 0)
        return "Windows offers no sockets";
    struct sockaddr_in any = loopback(0);
    int size = sizeof any;
    SOCKET finder = socket(AF_INET, SOCK_STREAM, 0);
    bool found = bind(finder, (struct sockaddr *)&any, size) == 0 &&
                 getsockname(finder, (struct sockaddr *)&any, &size) == 0;
    closesocket(finder);
    *address = (struct address){"127.0.0.1", ntohs(any.sin_port),
                                gv_format(arena, "%016llx%016llx", key[0], key[1])};
    return found ? NULL : "no local port is free";
}

const char *gv_new_port(struct arena *arena, struct address *address)
{
    return gv_new_address(arena, (text_list){0}, address);
}

struct server *gv_server_start(struct arena *arena, const struct start *start,
                               const struct address *address, const char **problem)
{
    struct server *server = NEW(arena, struct server);
    HANDLE pipe_end;
    *problem = "out of memory or handles";
    if (!server || !CreatePipe(&server->log, &pipe_end, NULL, 1 << 20)) return NULL;
    HANDLE log = gv_inheritable(pipe_end);
    struct spawn spawn = {.executable = start->executable,
                          .command_line = gv_command_line(arena, start->arguments),
                          .environment = &start->environment,
                          .dll_folder = start->dll_folder,
                          .flags = CREATE_NO_WINDOW,
                          .output = log,
                          .errors = log,
                          .inherited = &log,
                          .inherited_count = 1};
    PROCESS_INFORMATION process = {0};
    DWORD error = gv_spawn(arena, &spawn, &process);
    gv_close_handle(pipe_end);
    gv_close_handle(log);
    gv_close_handle(process.hThread);
    if (error) *problem = gv_error_words(arena, error);
    *server = (struct server){process.hProcess, server->log, INVALID_SOCKET, address->port};
    return error ? NULL : server;
}

size_t gv_server_log(struct server *server, char *bytes, size_t room)
{
    DWORD waiting = 0, size = 0;
    if (PeekNamedPipe(server->log, NULL, 0, NULL, &waiting, NULL) && waiting)
        ReadFile(server->log, bytes, waiting < room ? waiting : (DWORD)room, &size, NULL);
    return size;
}

const char *gv_server_end(struct arena *arena, struct server *server, bool *exited)
{
    DWORD code = 0;
    if (WaitForSingleObject(server->process, 0) == WAIT_TIMEOUT) return NULL;
    GetExitCodeProcess(server->process, &code);
    *exited = code < 3; /* which is what abort() gives */
    return gv_exit_words(arena, code);
}

void gv_server_stop(struct server *server)
{
    TerminateProcess(server->process, 1);
    WaitForSingleObject(server->process, STOP_WAIT_MS);
}

static void hang_up(struct server *server)
{
    if (server->connection != INVALID_SOCKET) closesocket(server->connection);
    server->connection = INVALID_SOCKET;
}

bool gv_server_send(struct server *server, const char *bytes, size_t size)
{
    struct sockaddr_in address = loopback(server->port);
    hang_up(server);
    server->connection = socket(AF_INET, SOCK_STREAM, 0);
    bool sent = connect(server->connection, (struct sockaddr *)&address, sizeof address) == 0 &&
                send(server->connection, bytes, (int)size, 0) == (int)size;
    if (!sent) hang_up(server);
    return sent;
}

long gv_server_receive(struct server *server, char *bytes, size_t room)
{
    WSAPOLLFD polled = {.fd = server->connection, .events = POLLRDNORM};
    if (server->connection == INVALID_SOCKET) Sleep(WAIT_MS);
    if (server->connection == INVALID_SOCKET || WSAPoll(&polled, 1, WAIT_MS) <= 0)
        return SERVER_SILENT;
    int size = recv(server->connection, bytes, (int)room, 0);
    if (size > 0) return size;
    hang_up(server);
    return SERVER_HUNG_UP;
}
