/* The options: one table for the library, the command line, the settings file and the variables. */
#ifndef GPUVET_CONFIG_OPTIONS_H
#define GPUVET_CONFIG_OPTIONS_H

#include "model/request.h"
#include "model/rule.h"

/* What options change. */
struct settings {
    struct arena *arena;
    struct request *request;
    rule_list *rules;
    text_list *warnings; /* about what was ignored */
};

enum option_form {
    OPTION_WORDS,
    OPTION_SWITCH,
    OPTION_PATH,    /* in a file, relative to that file */
    OPTION_PROGRAM, /* a path, or a name to look for */
    OPTION_RULES,   /* a path; each one adds to those before */
    OPTION_PROSE,
    OPTION_CALLERS, /* for the library's caller, never for the user's defaults */
};

struct option {
    const char *name;
    enum option_form form;
    /* Gives NULL, or what is wrong, and then changes nothing. `value` must last as long as the
     * arena. An empty one restores the default. */
    const char *(*set)(const struct settings *settings, const char *value);
};

/* `name` may be in any spelling that gv_plain_word mends. NULL if there is no such option. */
const struct option *gv_find_option(struct arena *arena, const char *name);
/* The options that a user can give defaults for. */
text_list gv_option_names(struct arena *arena);

/* Turns what a user calls an API into gpuvet's name for it. Gives NULL, or what is wrong. */
const char *gv_parse_api(struct arena *arena, const char *text, const char **api);

#endif
