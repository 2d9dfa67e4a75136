/* Fills in an invocation's handles. Each function gives 0 or the exit status. */
#ifndef GPUVET_CLI_OPENING_H
#define GPUVET_CLI_OPENING_H

#include "cli/invocation.h"

/* A request with the user's defaults and the command line's options. */
int gv_open_request(struct invocation *invocation);
/* Takes the survey, or reads the one that --replay names. */
int gv_open_survey(struct invocation *invocation);
/* With `announce`, the plan's notices go to stderr; otherwise the command shows what it needs. */
int gv_open_plan(struct invocation *invocation, bool announce);
/* Takes an item from the library, which is NULL if memory ran out. */
int gv_open_item(struct invocation *invocation, const gpuvet_item *item);

/* The library's progress callback, whose `user` is the invocation. */
int gv_show_progress(void *user, const char *waiting_for, double seconds);

#endif
