/* Creating a process, for children and programs alike. */
#ifndef GPUVET_OS_WINDOWS_SPAWN_H
#define GPUVET_OS_WINDOWS_SPAWN_H

#include "os/process.h"
#include "os/windows/win32.h"

struct spawn {
    const char *executable, *command_line;
    const text_list *environment; /* NULL for this process's own */
    const char *dll_folder;
    DWORD flags;
    HANDLE input, output, errors; /* inheritable */
    /* If there are any, the only handles that it inherits. */
    HANDLE *inherited;
    size_t inherited_count;
    HANDLE job;     /* joined before any of its code runs */
    bool needs_job; /* else it may run outside, where Windows refuses */
};

/* Gives 0 or the error. The caller closes both handles of `process`. */
DWORD gv_spawn(struct arena *arena, const struct spawn *spawn, PROCESS_INFORMATION *process);
/* Starts it with this process's standard streams and waits for it. Gives 0 or the error. */
DWORD gv_spawn_and_wait(struct arena *arena, struct spawn spawn, DWORD *exit_code);

/* Sets the JOB_OBJECT_LIMIT flags. */
bool gv_limit_job(HANDLE job, DWORD limits);
/* A copy that children can inherit, or NULL. */
HANDLE gv_inheritable(HANDLE handle);

/* The line that a C runtime splits into exactly these arguments. */
const char *gv_command_line(struct arena *arena, text_list arguments);
/* What makes cmd.exe run `command` as it stands, whatever the registry says. */
struct spawn gv_shell_spawn(struct arena *arena, const char *command);
/* A command for gv_shell_spawn that runs a batch file, and in which no argument can act as syntax.
 * `arguments` begin with argv[0]. NULL if one holds a line break, which cmd cannot pass. */
const char *gv_batch_command(struct arena *arena, const char *script, text_list arguments);

#endif
