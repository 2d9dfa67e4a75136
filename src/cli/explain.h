/* What explain.c shares with the parts of `gpuvet explain` about the user's model and deaths. */
#ifndef GPUVET_CLI_EXPLAIN_H
#define GPUVET_CLI_EXPLAIN_H

#include "cli/items.h"

void gv_print_model(struct invocation *invocation);
/* Of one device, or of all if `id` is NULL. */
void gv_print_deaths(struct invocation *invocation, const char *id);
/* Not wrapped, because people search for these lines as they are. */
void gv_print_last_words(struct invocation *invocation, const char *output);

#endif
