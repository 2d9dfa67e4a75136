/* The watcher's companion, which sleeps in its process group. It has two jobs that the watcher
 * cannot do itself: to end the program and all that it started if the watcher is killed outright,
 * and to tell whether a signal went to the whole group, so that the program has it already. */
#ifndef GPUVET_OS_POSIX_PROBE_GUARD_H
#define GPUVET_OS_POSIX_PROBE_GUARD_H

#include "os/posix/child.h"

struct guard {
    pid_t process;
    int socket;
    const char *mark; /* a variable that the program's processes have, wherever they have gone */
};

/* To be called with all signals blocked. False with errno on failure. */
bool gv_start_guard(struct arena *arena, struct guard *guard);
/* 0 for no program, and -1 for one that has ended and may have left processes behind. */
void gv_guard(const struct guard *guard, pid_t program);
/* Each signal is owned up to once. A sender that goes from process to process needs patience. */
bool gv_guard_has_had(const struct guard *guard, int signal_number, bool is_patient);
void gv_end_guard(const struct guard *guard);

/* Kills the program, unless it is 0, and the marked processes, with their descendants. */
void gv_kill_marked(pid_t program, const char *mark);

/* ---- From os/linux/probe or os/macos/probe ---- */

/* Where the system can tell: those that were started with this variable. */
pid_list gv_marked_processes(struct arena *arena, const char *mark);
/* Where the system can: keeps a signal that is sent to gpuvet by its name from this process. */
void gv_take_guards_name(struct arena *arena);
/* Where the system can: unmaps the code that has run so far, which comes back as it is needed. */
void gv_shed_code(void);

#endif
