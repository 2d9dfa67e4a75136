/* The two processes of a probe child; os/posix/child.h describes them. */
#ifndef GPUVET_OS_POSIX_PROBE_KEEPER_H
#define GPUVET_OS_POSIX_PROBE_KEEPER_H

#include "os/posix/child.h"

/* Whether a keeper has started this process. To be asked once. */
bool gv_is_worker(void);
/* Forks, and starts the executable anew in the copy, with these arguments after PROBE_ARGUMENT. It
 * returns only in a copy that has to be the worker as it is. */
void gv_fork_worker(struct arena *arena, text_list arguments);

/* ---- From os/linux/probe or os/macos/probe ---- */

/* Where posix_spawn could not do it. */
void gv_close_descriptors_from(int first);
/* Where the system can: orphans among this process's descendants become its children. */
void gv_adopt_orphans(void);
/* Where the system can: this process is killed when its parent ends. */
void gv_die_with_parent(void);

/* These two may be called in a signal handler. */

/* Keeps a dying process from crash collectors that ignore the limit on core files. */
void gv_forbid_core_dump(void);
/* Sends the paths of a process's libraries to a socket, one a line, without ever blocking on it. */
void gv_send_libraries(pid_t process, int socket);

#endif
