/* The options of llama.cpp's that a check of the model may use. It gets no others, so that it
 * downloads nothing, writes no file of the user's, and opens no port. */
#ifndef GPUVET_PROGRAM_LLAMA_OPTIONS_H
#define GPUVET_PROGRAM_LLAMA_OPTIONS_H

#include "model/setup.h"

enum role {
    ROLE_COMPUTES,
    ROLE_PLACES,    /* says what goes on which device */
    ROLE_ATTENDS,   /* flash attention and the cache's types */
    ROLE_SIZES,     /* the context, which a reference keeps small */
    ROLE_ASSISTS,   /* bears on a draft model or a projector */
    ROLE_PRIVATE,   /* computes, and holds a path or other text of the user's */
    ROLE_COMPANION, /* the file of a draft model or a projector */
    ROLE_SOURCE,    /* says where the model is */
};

struct model_option {
    const char *flags;    /* with a space before and after each */
    const char *variable; /* without LLAMA_ARG_ */
    enum role role;
    unsigned values;
};

/* One use of such an option in a command. */
struct given_option {
    const struct model_option *option;
    size_t at, words; /* the flag's position, and how many words it has with its values */
};
typedef LIST(struct given_option) given_list;

#define LLAMA_VARIABLE(name) "LLAMA_ARG_" name

given_list gv_given_options(struct arena *arena, text_list command);
/* The option that a variable stands for, or NULL. */
const struct model_option *gv_model_option_in(const char *variable);
/* The variable that does what this key in a file does, or NULL. */
const char *gv_variable_for_key(struct arena *arena, const char *key);
/* The last value that the arguments or else the variables give to the option with this flag: "" for
 * a switch, NULL for none. */
const char *gv_option_value(text_list arguments, variable_list variables, const char *flag);
bool gv_has_flag(const struct model_option *option, const char *flag);
/* Whether llama.cpp takes this value of a switch for "off". */
bool gv_means_off(const char *value);

#endif
