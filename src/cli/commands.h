/* The commands. Each prints through the invocation, and gives the exit status. */
#ifndef GPUVET_CLI_COMMANDS_H
#define GPUVET_CLI_COMMANDS_H

#include "cli/opening.h"

int gv_scan_command(struct invocation *invocation);
int gv_run_command(struct invocation *invocation);
int gv_watch_command(struct invocation *invocation);
int gv_env_command(struct invocation *invocation);
int gv_explain_command(struct invocation *invocation);
int gv_record_command(struct invocation *invocation);
int gv_check_command(struct invocation *invocation);
int gv_bench_command(struct invocation *invocation);
int gv_rules_command(struct invocation *invocation);
int gv_cache_command(struct invocation *invocation);
int gv_forget_command(struct invocation *invocation);
int gv_help_command(struct invocation *invocation);

/* What `check` adds when it could not judge, so that no stale verdict stands. */
void gv_check_failed(struct invocation *invocation);

#endif
