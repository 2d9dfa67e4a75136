#ifndef GPUVET_CLI_BENCH_TABLE_H
#define GPUVET_CLI_BENCH_TABLE_H

#include "cli/invocation.h"

typedef LIST(gpuvet_plan *) plan_list;

/* One table for the benches of all these plans, plain or in Markdown. */
void gv_print_benches(struct invocation *invocation, plan_list plans);

#endif
