/* Starting, watching and ending processes: the parent's side. */
#ifndef GPUVET_OS_PROCESS_H
#define GPUVET_OS_PROCESS_H

#include "os/lease.h"

/* What to start. Paths are final: launch/ has made whatever files they name. */
struct start {
    const char *executable;
    text_list arguments;    /* from argv[0] */
    text_list environment;  /* "NAME=VALUE" */
    const char *dll_folder; /* Windows: searched for DLLs before the system's folders */
    struct lease lease;     /* on the files that it needs; gv_exec ends it if it returns */
    /* For a probe, except on Windows. The front of the library path, which is for its own loader
     * and not for the tools that a driver starts; and the libraries to load before any other. */
    const char *lent_folders;
    text_list preloaded;
};

/* ---- Probe children ---- */

enum child_stream {
    STREAM_REPORTS, /* the private channel */
    STREAM_OUTPUT,  /* stdout and stderr */
    STREAM_LOADED,  /* where the OS can tell: the libraries of a child that died, one a line */
};

struct child_end {
    bool clean;      /* it exited with 0 */
    const char *how; /* "SIGSEGV", "exit status 3", "fail-fast (0xC0000409)" */
};

/* Starts a child with no terminal and no input, and sends it `briefing` on the private channel.
 * Gives NULL and the OS's words if it cannot. The child and all that it starts end with the parent.
 */
struct child *gv_child_start(struct arena *arena, const struct start *start, const char *briefing,
                             const char **problem);
/* Returns when one of the children has something to read or has ended, or the time is up. */
void gv_children_wait(struct child *const *children, size_t count, uint32_t milliseconds);
/* Never blocks; 0 if there is nothing to read now. */
size_t gv_child_read(struct child *child, enum child_stream stream, char *bytes, size_t room);
/* The processor time used by it, its descendants and the system's compiler service, if there is
 * one. It can fall, when one of those ends. */
uint64_t gv_child_cpu_ms(struct child *child);
/* Whether one of their threads is running, or waits only for a processor. */
bool gv_child_is_runnable(struct child *child);
/* Never blocks. What the child wrote can still be read afterwards. */
bool gv_child_ended(struct arena *arena, struct child *child, struct child_end *end);
/* Ends the child and its descendants, without waiting. */
void gv_child_kill(struct child *child);
/* Kills what is left, waits briefly, and abandons a process that will not die. */
void gv_child_close(struct child *child);

/* How much longer than other stages a load may stall on this OS, for virus scanners. */
extern const uint32_t gv_load_stall_factor;

/* ---- The program ---- */

/* The file that a shell would try to start for this name, or NULL. As in a shell, it is one that
 * cannot be executed if there is no other. */
const char *gv_find_executable(struct arena *arena, const char *name, const char *search_path);

enum exec_result { EXEC_FINISHED, EXEC_NOT_FOUND, EXEC_NOT_EXECUTABLE };
/* Replaces this process where the OS can. Elsewhere it waits for the program's exit code. */
enum exec_result gv_exec(struct arena *arena, const struct start *start, uint32_t *exit_code,
                         const char **problem);

#endif
