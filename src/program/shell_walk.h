/* Follows a command through the scripts that it starts, to the variables that the program gets.
 * Nothing is run, so whatever depends on a test or on another program's output is unsure. */
#ifndef GPUVET_PROGRAM_SHELL_WALK_H
#define GPUVET_PROGRAM_SHELL_WALK_H

#include "model/setup.h"

/* A command that is no shell script, with the likeliest paths and without words that are unknown.
 */
struct started {
    text_list words; /* none where there are too many commands */
    const char *search_path;
};

struct walk_result {
    LIST(struct started) started;
    const char *first_file; /* the first script, as it was named; absent if there is none */
    text_list texts;        /* of all the scripts, in whatever language */
    variable_list sure;     /* edits that hold wherever the program may be started */
    text_list yielding;     /* those of them that keep an inherited value, as in A=${A:-1} */
    text_list unsure;       /* the names of other variables that may reach the program */
    text_list assigned;     /* the names of all, even if they do not */
    const char *unread;     /* the first thing that may set any variable: `eval`, or a file */
    const char *server;     /* the first file that is started as gv_is_server tells */
    bool hands_on;          /* its arguments may be the command's own, wherever it is started */
};

bool gv_is_shell(const char *word);

/* `program` is what the user says that the command leads to, or NULL. */
struct walk_result gv_walk_command(struct arena *arena, text_list command, const char *program,
                                   variable_list environment);

#endif
