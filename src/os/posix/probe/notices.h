/* What a program tells systemd. A service's manager listens only to the main process, which is the
 * watcher, so the program gets a socket of the watcher's in place of NOTIFY_SOCKET. */
#ifndef GPUVET_OS_POSIX_PROBE_NOTICES_H
#define GPUVET_OS_POSIX_PROBE_NOTICES_H

#include <sys/types.h>

/* From os/linux/probe or os/macos/probe. Gives the socket, or -1 where there is no manager. */
int gv_open_notices(void);
/* In the program's process. */
void gv_redirect_notices(int socket);
/* Passes on all that wait, if they are from the program or from this user. */
void gv_pass_notices(int socket, pid_t program);

#endif
