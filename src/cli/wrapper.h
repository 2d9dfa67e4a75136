/* A command that only leads to the program to vet: a script, or a launcher such as numactl. */
#ifndef GPUVET_CLI_WRAPPER_H
#define GPUVET_CLI_WRAPPER_H

#include "cli/invocation.h"

/* The file that would be started by this name, or NULL. */
const char *gv_find_program(struct arena *arena, const char *name);

/* Does the work of a leading `env` and drops it from the command, so that the plan is made for the
 * variables that the program gets. Gives 0 or an exit status. */
int gv_stand_in_for_env(struct invocation *invocation);

/* The program behind the command: the one that --for names, else the one that a well-known
 * launcher is given. NULL if the command is the program itself. */
const char *gv_wrapped_program(struct invocation *invocation);

/* Starts the command with the plan's variables, and with its device names translated. */
gpuvet_result gv_run_wrapper(struct invocation *invocation, uint32_t *exit_code);

#endif
