/* The keys of a rule: how each is read, and how it is spelt again. */
#ifndef GPUVET_CONFIG_RULE_KEYS_H
#define GPUVET_CONFIG_RULE_KEYS_H

#include "model/rule.h"

enum key_role { KEY_ABOUT, KEY_CONDITION, KEY_EFFECT };

struct rule_key {
    const char *name;
    enum key_role role;
    const struct key_form *form;
    size_t offset; /* of its field in struct rule; 0 where the form works on the whole rule */
};

struct key_form {
    /* Gives NULL, or what is wrong. `value` is not empty, and lasts as long as the arena. */
    const char *(*read)(struct arena *arena, const char *value, void *field);
    /* Nothing if the rule lacks the key. */
    text_list (*spell)(struct arena *arena, const void *field);
    bool is_list, is_prose;
};

extern const struct rule_key gv_rule_keys[]; /* ends with a key that has no name */

#endif
