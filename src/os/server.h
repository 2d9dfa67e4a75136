/* For a probe child: a server that it starts and talks to. These functions are in the executable,
 * not in the library. The server ends with the child, at the latest. */
#ifndef GPUVET_OS_SERVER_H
#define GPUVET_OS_SERVER_H

#include "model/setup.h"
#include "os/process.h"

/* Where a server can listen that no other user can use. */
struct address {
    const char *name; /* a socket's path or, with a port, the loopback address */
    unsigned port;
    const char *key; /* with a port, what each request has to show */
};

/* `folders` are private to this user, best first. Gives NULL, or why there is no such place. */
const char *gv_new_address(struct arena *arena, text_list folders, struct address *address);

/* For a server that has no sockets but TCP's, and takes no key. Other users can reach it. */
const char *gv_new_port(struct arena *arena, struct address *address);

/* With no input. Gives NULL and the OS's words if it cannot be started. */
struct server *gv_server_start(struct arena *arena, const struct start *start,
                               const struct address *address, const char **problem);
/* Of its stdout and stderr. Never blocks; 0 if there is nothing to read now. */
size_t gv_server_log(struct server *server, char *bytes, size_t room);
/* Never blocks. NULL while it runs, else how it ended; `exited` if it did so by itself. */
const char *gv_server_end(struct arena *arena, struct server *server, bool *exited);
/* Kills it, waits until its memory is free, and removes its socket. */
void gv_server_stop(struct server *server);

/* Connects and sends. False if nothing listens there yet. */
bool gv_server_send(struct server *server, const char *bytes, size_t size);
enum { SERVER_SILENT = 0, SERVER_HUNG_UP = -1 };
/* Waits a few milliseconds, or less if there is something in the log. Gives one of the above or a
 * count of bytes. */
long gv_server_receive(struct server *server, char *bytes, size_t room);

#endif
