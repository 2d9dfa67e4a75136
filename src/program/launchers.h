/* A command that only leads to the program to vet: a script, or a launcher such as numactl. */
#ifndef GPUVET_PROGRAM_LAUNCHERS_H
#define GPUVET_PROGRAM_LAUNCHERS_H

#include "model/setup.h"

/* `gpuvet START_ARGUMENT FILE WORD...` starts a file with these words, from argv[0] on. Behind a
 * launcher, that is how a program in a mirror keeps the name that it was typed by. */
#define START_ARGUMENT "--internal-start"

enum command_form {
    COMMAND_DIRECT,   /* it is the program */
    COMMAND_LAUNCHED, /* well-known launchers start the program */
    COMMAND_WRAPPED,  /* the user says which program it leads to */
};

struct command_line {
    enum command_form form;
    /* The edits of a leading `env`. gpuvet does its work, so that the plan's edits come last. */
    variable_list given;
    text_list words;     /* what is to be started: all that follows that `env` */
    text_list vetted;    /* the program, and as many of the last words as are its arguments */
    const char *warning; /* why a launcher was not looked through */
};

/* `words` is not empty. `named` is the program that they lead to, or NULL to find it. */
struct command_line gv_read_command_line(struct arena *arena, text_list words, const char *named,
                                         variable_list environment);
/* What is to be started, with the arguments of `planned`, which a plan has made of `vetted`. */
text_list gv_planned_words(struct arena *arena, const struct command_line *line, text_list planned);
/* For a launched program that is to be started from `file`. `gpuvet` may be absent. */
text_list gv_redirected_words(struct arena *arena, const struct command_line *line,
                              text_list planned, const char *file, const char *gpuvet);

/* Whether it starts its operand on this machine, in the environment that it was given. */
bool gv_is_launcher(const char *word);
/* The file that a launcher would start if this word were its operand, or NULL. */
const char *gv_launched_file(struct arena *arena, const char *word, const char *search_path);

#endif
