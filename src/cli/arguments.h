/* The command line's grammar: its commands, its flags, and what a given line says. */
#ifndef GPUVET_CLI_ARGUMENTS_H
#define GPUVET_CLI_ARGUMENTS_H

#include "base/text.h"

/* A bit for each command. */
enum {
    SCAN = 1 << 0,
    RUN = 1 << 1,
    ENV = 1 << 2,
    EXPLAIN = 1 << 3,
    RECORD = 1 << 4,
    CHECK = 1 << 5,
    RULES = 1 << 6,
    CACHE = 1 << 7,
    FORGET = 1 << 8,
    BENCH = 1 << 9,
    PLANNERS = SCAN | RUN | ENV | EXPLAIN | RECORD | CHECK | BENCH,
    ALL_COMMANDS = PLANNERS | RULES | CACHE | FORGET,
};

struct command {
    const char *name;
    unsigned bit;
    const char *purpose; /* the library's option of that name */
    size_t fewest_operands, most_operands;
    int usage_status, failure_status;
    const char *operands, *summary, *description; /* for --help */
};
extern const struct command gv_commands[]; /* ends with one that has no name */

enum flag_role {
    FLAG_REQUEST,      /* passed to the library under the same name */
    FLAG_REQUEST_LIST, /* the same, but repeating it adds to the list */
    FLAG_OWN,
};

struct flag {
    const char *name;
    const char *value; /* what --help calls its value; absent for a switch */
    enum flag_role role;
    unsigned commands;
    const char *help;
    char letter;
};
extern const struct flag gv_flags[]; /* ends with one that has no name */

struct given {
    const struct flag *flag;
    const char *value; /* "yes" or "no" for a switch */
};

struct arguments {
    const struct command *command; /* scan, if none is named */
    bool command_named;
    LIST(struct given) flags;
    text_list operands;
    text_list program;   /* with its arguments */
    const char *problem; /* the first thing that is wrong */
};

struct arguments gv_parse_arguments(struct arena *arena, text_list words);
/* The last value that a flag was given, or NULL. */
const char *gv_flag_value(const struct arguments *arguments, const char *name);
bool gv_flag_on(const struct arguments *arguments, const char *name);

#endif
