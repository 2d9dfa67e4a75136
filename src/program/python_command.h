/* Which Python a command starts, and with what. Only files are read. */
#ifndef GPUVET_PROGRAM_PYTHON_COMMAND_H
#define GPUVET_PROGRAM_PYTHON_COMMAND_H

#include "model/setup.h"

struct python_command {
    /* Links are not resolved, as they make a virtual environment. Absent if it is no Python. */
    const char *interpreter;
    const char *flags;                  /* the letters of those that bear on its search path */
    const char *script, *module, *code; /* one at most */
    const char *folder;                 /* in which it starts, if that is another */
    const char *problem;                /* why its environment cannot be told */
    bool only_prints;                   /* its version or its help */
};

struct python_command gv_python_command(struct arena *arena, text_list command,
                                        variable_list environment);

/* The start of a regular file, without a byte order mark; else NULL. A pipe is left unread. */
const char *gv_leading_text(struct arena *arena, const char *path, size_t most);

#endif
