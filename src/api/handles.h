/* What stands behind the handles of gpuvet.h. Each comes from calloc, and owns its arena. */
#ifndef GPUVET_API_HANDLES_H
#define GPUVET_API_HANDLES_H

#include "api/hearing.h"
#include "gpuvet.h"
#include "model/item.h"
#include "model/plan.h"
#include "model/request.h"
#include "model/rule.h"
#include "program/script.h"

/* The command around the program that a request is for. Zeroed, it is only that program. */
struct way_in {
    struct command_line line;
    struct script script; /* with only the variables that can matter */
};

struct gpuvet_request {
    struct arena arena;
    struct request request;
    struct way_in way_in;
    rule_list rules;   /* all that are in force, built-in ones first */
    text_list given;   /* the options that the caller has set, as opposed to stored defaults */
    const char *error; /* printable; NULL for none */

    void (*log)(void *user, gpuvet_level level, const char *line);
    void *log_user;
    int (*progress)(void *user, const char *waiting_for, double seconds);
    void *progress_user;
};

struct gpuvet_survey {
    struct arena arena;
    struct survey survey;
    bool replayed;      /* read from a record */
    const char *record; /* made when first asked for */
};

struct gpuvet_plan {
    struct arena arena;
    struct arena decided; /* what `plan` itself lives in */
    struct survey survey; /* which `plan` points into, as into the request; `arena` shares both */
    struct plan plan;
    struct request request;
    struct way_in way_in;
    bool replayed;
    rule_list rules;
    struct hearing hearing;
    text_list warned;        /* what has been logged about its files */
    const gpuvet_item *item; /* made when first asked for */
    const char *json;        /* the same */
    const char *error;       /* printable; NULL for none */

    void (*log)(void *user, gpuvet_level level, const char *line);
    void *log_user;
};

#define NULL_ARGUMENT "an argument that the call needs is NULL"

/* The variables that the program would get without any plan. */
variable_list gv_program_environment(struct arena *arena, const gpuvet_request *request);

/* The item in a place of its own in the arena; NULL if that has failed. */
const gpuvet_item *gv_hand_over_item(struct arena *arena, gpuvet_item item);

/* The host's, without what a plan has edited. */
variable_list gv_users_environment(struct arena *arena);

/* Passes a line to the request's log, made printable in `arena`. */
void gv_tell_caller(struct arena *arena, const gpuvet_request *request, gpuvet_level level,
                    const char *text);

/* Ends a call that took the request. `problem` counts unless the result is GPUVET_OK. */
gpuvet_result gv_conclude(gpuvet_request *request, gpuvet_result result, const char *problem);
/* Ends a call that was given NULL for a handle, or for the place of its result. */
gpuvet_result gv_lacks_argument(gpuvet_request *request);

#endif
