/* Spells edits of variables for each shell, so that any value stays text. */
#ifndef GPUVET_CLI_QUOTING_H
#define GPUVET_CLI_QUOTING_H

#include "base/text.h"

struct spelt_edit {
    const char *line;    /* with its line break; absent if the edit cannot be spelt */
    const char *warning; /* why not, or what to beware of; follows the variable's name */
};

struct shell;
/* NULL, and `*problem` set, if there is no such shell. */
const struct shell *gv_find_shell(struct arena *arena, const char *name, const char **problem);
/* No value removes the variable. */
struct spelt_edit gv_spell_edit(struct arena *arena, const struct shell *shell, const char *name,
                                const char *value);
/* A command for sh under some edits: "NAME=VALUE", or "NAME" to remove one. */
const char *gv_spell_command(struct arena *arena, text_list edits, text_list words);

#endif
