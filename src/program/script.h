/* A start script is beyond gpuvet's plan, but its text can show which variables the program will
 * get, and that the plan will not hold. */
#ifndef GPUVET_PROGRAM_SCRIPT_H
#define GPUVET_PROGRAM_SCRIPT_H

#include "model/plan.h"
#include "program/launchers.h"

struct script {
    const char *name;
    text_list lines;    /* that may do something: no comments, and no messages */
    variable_list sure; /* edits that the program will get */
    text_list yielding; /* those of them that keep an inherited value */
    text_list unsure;   /* the names of other variables that it may get */
    const char *unread; /* something in it that may set any variable */
    const char *server; /* a file that it starts, and that the plan must be for */
    bool hands_on;      /* and that gets the script's own arguments */
};

/* Zeroed if the script runs gpuvet itself. `environment` is the one that it starts in. */
struct script gv_read_script(struct arena *arena, const struct command_line *line,
                             variable_list environment);

/* The names of those that it sets, surely or not, whatever they were before. */
text_list gv_own_variables(struct arena *arena, const struct script *script);
/* Whether its text has the name of one, as gv_is_server tells. */
bool gv_names_server(struct arena *arena, const struct script *script);

/* Sentences for the user, if the script sets variables or chooses devices behind the plan's back.
 */
text_list gv_script_warnings(struct arena *arena, const struct script *script,
                             const struct command_line *line, const struct plan *plan);
/* A sentence if the script seems to start a known program, which it does not name; else NULL. */
const char *gv_unvetted_tool_warning(struct arena *arena, const struct script *script);

#endif
