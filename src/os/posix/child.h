/* How a probe child is put together on POSIX systems.
 *
 * The process that the parent starts forks once. The original is the keeper, which runs no driver
 * code; the copy starts the executable anew, and is the worker. The keeper ends the worker and all
 * its descendants when the worker has ended, or the parent asks or goes away. It tells the parent
 * how the worker ended, so the parent needs neither SIGCHLD nor waitpid, which belong to the
 * library's host.
 *
 * The arguments after PROBE_ARGUMENT are the start's `lent_folders`, then its `preloaded`. */
#ifndef GPUVET_OS_POSIX_CHILD_H
#define GPUVET_OS_POSIX_CHILD_H

#include "base/text.h"

#include <spawn.h>
#include <sys/types.h>

/* A child's descriptors after the standard three. All are stream sockets. */
enum {
    CHANNEL_DESCRIPTOR = 3, /* the briefing, and the worker's reports */
    LOADED_DESCRIPTOR,      /* STREAM_LOADED */
    KEEPER_DESCRIPTOR,      /* keeper_news; the parent shuts it down to have the worker killed */
    FIRST_FREE_DESCRIPTOR
};

/* The keeper sends `worker` after the fork, and `status` when it has cleaned up. */
struct keeper_news {
    pid_t worker;
    int status; /* as from waitpid, or WORKER_ABANDONED */
};
enum { WORKER_ABANDONED = -1 };

/* How long a keeper waits for the processes that it has killed. */
enum { KEEPER_PATIENCE_MS = 2000 };

typedef LIST(pid_t) pid_list;

pid_list gv_descendants(struct arena *arena, pid_t ancestor);
/* A status from waitpid in words: "SIGSEGV", "exit status 3". */
const char *gv_ending_text(struct arena *arena, int status);

/* ---- From os/linux or os/macos ---- */

/* Both ends close on exec. False with errno on failure. */
bool gv_make_pipe(int ends[2]);
bool gv_make_socket_pair(int ends[2]);
/* Whatever means posix_spawn has here of keeping the host's descriptors from a child. */
extern const short gv_spawn_flags;
int gv_spawn_close_from(posix_spawn_file_actions_t *actions, int first);

pid_list gv_children_of(struct arena *arena, pid_t parent);
/* The processor time of all its threads, and that of the children which it has waited for. */
uint64_t gv_cpu_time_ms(struct arena *arena, pid_t process);
bool gv_is_runnable(struct arena *arena, pid_t process);
/* The processes in which the system compiles kernels for others. */
pid_list gv_compiler_services(struct arena *arena);

#endif
