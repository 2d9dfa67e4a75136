/* One use of the command: its arguments, the library's handles, and what it prints. */
#ifndef GPUVET_CLI_INVOCATION_H
#define GPUVET_CLI_INVOCATION_H

#include "cli/arguments.h"
#include "gpuvet.h"

struct invocation {
    struct arena *arena;
    struct arguments arguments;
    const char *wrapped; /* the program that is vetted, if the command only leads to it */

    gpuvet_request *request;
    gpuvet_survey *survey;
    gpuvet_plan *plan;
    const gpuvet_item *item; /* the plan, the rules or the cache: what the command shows */

    text_list output;  /* for stdout, written at the end so that it is whole or absent */
    const char *error; /* what ended the command, as printable text */
    int most_level;    /* of the library's lines that are shown; -1 for none */
    size_t progress_columns;
    text_list homes;
};

/* Adds to stdout as it is: untrusted text must have been made printable. */
PRINTF_LIKE(2, 3) void gv_print(struct invocation *invocation, const char *format, ...);
/* Adds JSON from the library, which is NULL if memory ran out. Gives the exit status. */
int gv_print_json(struct invocation *invocation, const char *json);
/* With --markdown, the text without private details; else the text itself. */
const char *gv_for_publishing(struct invocation *invocation, const char *text);
/* One line on stderr, made printable, unless --quiet or the lack of --verbose drops it. */
PRINTF_LIKE(3, 4)
void gv_say(struct invocation *invocation, gpuvet_level level, const char *format, ...);

/* These note the error and give the command's exit status for it. */
PRINTF_LIKE(2, 3) int gv_misused(struct invocation *invocation, const char *format, ...);
PRINTF_LIKE(2, 3) int gv_gave_up(struct invocation *invocation, const char *format, ...);
/* 0 for GPUVET_OK. */
int gv_status_for(struct invocation *invocation, gpuvet_result result, const char *message);
int gv_request_status(struct invocation *invocation, gpuvet_result result);

/* These fill in the invocation's handles, and give 0 or the exit status. */

/* A request with the user's defaults and the command line's options. */
int gv_open_request(struct invocation *invocation);
/* Takes the survey, or reads the one that --replay names. */
int gv_open_survey(struct invocation *invocation);
/* With `announce`, the plan's notices go to stderr; otherwise the command shows what it needs. */
int gv_open_plan(struct invocation *invocation, bool announce);
/* Takes an item from the library, which is NULL if memory ran out. */
int gv_open_item(struct invocation *invocation, const gpuvet_item *item);

/* Writes the output and any error, frees the handles, and gives the final exit status. */
int gv_close_invocation(struct invocation *invocation, int status);

#endif
