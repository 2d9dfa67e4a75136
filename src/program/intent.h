/* What a program's own arguments and variables say about devices. */
#ifndef GPUVET_PROGRAM_INTENT_H
#define GPUVET_PROGRAM_INTENT_H

#include "program/family.h"

/* One use of an option: in a variable, or at a position of the command. */
struct use {
    const struct option_row *option;
    const char *value;
    size_t argument;       /* 0 for a variable */
    const char *ruled_out; /* an API whose device it names, which --api or --compute rules out */
};
typedef LIST(struct use) use_list;

struct intent {
    const struct family *family;
    const struct program *program;
    text_list command;
    use_list uses;      /* in the order in which the program applies them */
    use_list left_over; /* variables that would stop it, by naming a device that is ruled out */
    text_list ruled_out_apis;

    const char *devices;   /* the user's own list, which wins */
    bool computes_nothing; /* on a GPU: it prints something and ends, or is told to use none */
    bool counts_devices;   /* by ggml's names for them, or by position */
    bool loads_plugins;    /* an option makes even a linked build look for plugins */
    bool takes_all;        /* an option skips the default choice */
    bool is_steerable;     /* its family's variable can be relied on to choose its devices */
};

/* Of the inventory, only the program has to be complete. */
struct intent gv_read_intent(struct arena *arena, const struct inventory *inventory,
                             const struct request *request, variable_list variables);
/* The value of the last use with this meaning, or NULL. */
const char *gv_intended(const struct intent *intent, enum meaning meaning);
/* Whether its value holds ggml's names of devices. */
bool gv_holds_labels(const struct use *use);
/* The API of a name in the list, if --api or --compute rules that API out. */
const char *gv_ruled_out_api(struct arena *arena, const struct intent *intent, const char *list);

#endif
