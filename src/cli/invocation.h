/* One use of the command: its arguments, the library's handles, and what it prints. */
#ifndef GPUVET_CLI_INVOCATION_H
#define GPUVET_CLI_INVOCATION_H

#include "cli/arguments.h"
#include "gpuvet.h"

enum { NOT_EXECUTABLE_STATUS = 126, NOT_FOUND_STATUS = 127 };
#define MESSAGE_PREFIX "gpuvet: "

struct invocation {
    struct arena *arena;
    struct arguments arguments;

    gpuvet_request *request;
    gpuvet_survey *survey;
    gpuvet_plan *plan;
    const gpuvet_item *item; /* the plan, the rules or the cache: what the command shows */

    text_list output;  /* for stdout, written at the end so that it is whole or absent */
    const char *error; /* what ended the command, as printable text */
    int most_level;    /* of the library's lines that are shown; -1 for none */
    size_t progress_columns;
    bool is_within_line; /* a watched program has left its last line unfinished */
};

/* Adds to stdout as it is: untrusted text must have been made printable. */
PRINTF_LIKE(2, 3) void gv_print(struct invocation *invocation, const char *format, ...);
/* Adds JSON from the library, which is NULL if memory ran out. Gives the exit status. */
int gv_print_json(struct invocation *invocation, const char *json);
/* One line on stderr, made printable, unless --quiet or the lack of --verbose drops it. */
PRINTF_LIKE(3, 4)
void gv_say(struct invocation *invocation, gpuvet_level level, const char *format, ...);
/* The same as the library's log callback, whose `user` is the invocation. */
void gv_show_log(void *user, gpuvet_level level, const char *line);
/* For the line of progress, which is drawn so often that it has an arena of its own. */
void gv_write_errors(struct arena *arena, const char *text);
void gv_end_line(struct invocation *invocation, struct arena *arena);
void gv_clear_progress(struct invocation *invocation, struct arena *arena);

/* These note the error and give the command's exit status for it. */
PRINTF_LIKE(2, 3) int gv_misused(struct invocation *invocation, const char *format, ...);
PRINTF_LIKE(2, 3) int gv_gave_up(struct invocation *invocation, const char *format, ...);
/* 0 for GPUVET_OK. */
int gv_status_for(struct invocation *invocation, gpuvet_result result, const char *message);
int gv_request_status(struct invocation *invocation, gpuvet_result result);

/* Writes the output and any error, frees the handles, and gives the final exit status. */
int gv_close_invocation(struct invocation *invocation, int status);

#endif
