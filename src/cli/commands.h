/* The commands. Each prints through the session, and gives the exit status. */
#ifndef GPUVET_CLI_COMMANDS_H
#define GPUVET_CLI_COMMANDS_H

#include "cli/session.h"

int gv_scan_command(struct session *session);
int gv_run_command(struct session *session);
int gv_env_command(struct session *session);
int gv_explain_command(struct session *session);
int gv_record_command(struct session *session);
int gv_check_command(struct session *session);
int gv_rules_command(struct session *session);
int gv_cache_command(struct session *session);
int gv_help_command(struct session *session);

/* What `check` adds when it could not judge, so that no stale verdict stands. */
void gv_check_failed(struct session *session);

#endif
