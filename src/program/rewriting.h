/* Giving a program other values for its options, wherever they stand. No file is edited. */
#ifndef GPUVET_PROGRAM_REWRITING_H
#define GPUVET_PROGRAM_REWRITING_H

#include "model/notice.h"
#include "program/intent.h"

/* A value that one preset needs in place of the one that it inherits. */
struct exception {
    const struct stored_option *preset;
    const char *flag, *value;
};

struct new_values {
    const char **of_use; /* by its place in the intent; absent where it stays as it is */
    LIST(struct exception) exceptions;
};

struct rewriting {
    text_list command;
    renaming_list renamings;
    variable_list edits;
    struct file_copy copy;
    notice_list notices;
};

/* An empty value takes a variable away. */
struct rewriting gv_rewrite(struct arena *arena, const struct intent *intent,
                            const struct new_values *values);

#endif
