/* What explain.c shares with the part of `gpuvet explain` that is about the user's model. */
#ifndef GPUVET_CLI_EXPLAIN_H
#define GPUVET_CLI_EXPLAIN_H

#include "cli/items.h"

void gv_print_model(struct invocation *invocation);
/* Not wrapped, because people search for these lines as they are. */
void gv_print_last_words(struct invocation *invocation, const char *output);

#endif
