/* A start script is beyond gpuvet's plan, but its text can show that the plan will not hold. */
#ifndef GPUVET_CLI_SCRIPT_H
#define GPUVET_CLI_SCRIPT_H

#include "cli/invocation.h"

/* Warns if the command's text chooses devices behind the plan's back, or starts a llama.cpp that
 * was not vetted. */
void gv_warn_of_script(struct invocation *invocation);

#endif
