/* Splits the text of an sh script into simple commands, and gives the values of plain words.
 * Nothing is run. */
#ifndef GPUVET_PROGRAM_SHELL_SYNTAX_H
#define GPUVET_PROGRAM_SHELL_SYNTAX_H

#include "model/setup.h"

/* A block is whatever may be passed over: a branch, a loop, a function, a subshell, or the rest of
 * a list after && or ||. */
struct shell_command {
    text_list words; /* as written, without redirections */
    size_t depth;    /* how many blocks it stands in */
    size_t shared;   /* how many of those also hold the command before it */
    bool is_apart;   /* in a pipeline or the background, so what it sets is lost */
    bool runs_later; /* in a function or a loop, so also after commands that follow it */
};
typedef LIST(struct shell_command) shell_command_list;

/* False if the text is not understood; then there are no commands. */
bool gv_parse_shell(struct arena *arena, const char *text, shell_command_list *commands);

struct expander {
    struct arena *arena;
    /* Gives false if the value is not known. An unset variable has none. */
    bool (*look_up)(void *user, const char *name, const char **value);
    void *user;
    size_t room; /* how many more bytes variables may bring in, since `A=$A$A` doubles */
};

/* A word without its quotes and with its variables filled in; NULL if only a shell could tell.
 * `own` is the variable that the word is assigned to, or NULL. */
const char *gv_expand_word(struct expander *expander, const char *word, const char *own);
/* The word whose value is this text. It is an assignment if the text is one. */
const char *gv_quote_word(struct arena *arena, const char *text);

#endif
