/* What a program's own arguments, variables and files say about devices. */
#ifndef GPUVET_PROGRAM_INTENT_H
#define GPUVET_PROGRAM_INTENT_H

#include "program/family.h"

/* Each overrides those before it. */
enum origin { FROM_CONFIG, FROM_VARIABLE, FROM_PRESETS, FROM_ARGUMENT };

/* One use of an option. Where a tool runs once for each value in an argument, each is a use. */
struct use {
    const struct option_row *option;
    const char *value;
    enum origin origin;
    size_t argument;                    /* where its value stands in the command */
    const struct stored_option *stored; /* or in a file */
    const char *ruled_out; /* an API whose device it names, which --api or --compute rules out */
    bool is_heeded;        /* in some run. The program checks the names in the others too */
};
typedef LIST(struct use) use_list;

/* The uses that hold as a model is loaded. Most programs have one run; a router has another for
 * each preset, and a benchmark one for each combination of its values. */
struct run {
    LIST(const struct use *) uses;
    const struct stored_option *preset; /* one of its own preset's options, if it has a preset */
};

struct intent {
    const struct family *family;
    const struct program *program;
    text_list command;
    const char *tool;     /* see the family's `tool_of` */
    bool is_own_tool;     /* of its family's, so that its options surely mean what they do there */
    bool reads_variables; /* those of its options */
    bool runs_each_value;

    use_list uses;      /* in the order in which the program applies them */
    use_list left_over; /* variables that would stop it, by naming a device that is ruled out */
    LIST(struct run) runs;
    bool has_more_runs; /* than gpuvet follows */
    text_list ruled_out_apis;

    const char *devices;      /* the user's own list, which wins; only if every run has one */
    struct cpu_only cpu_only; /* see the family's `keeps_to_cpu` */
    bool only_prints;         /* such as its help */
    bool computes_nothing;    /* on a GPU: it only prints, or is told to use none */
    bool counts_devices;      /* by ggml's names for them, or by position */
    bool loads_plugins;       /* an option makes even a linked build look for plugins */
    bool takes_all;           /* an option skips the default choice */
    bool is_steerable;        /* its family's variable can be relied on to choose its devices */
};

/* Of the inventory, only the program has to be complete. */
struct intent gv_read_intent(struct arena *arena, const struct inventory *inventory,
                             const struct request *request, variable_list variables);
/* The value of the last use with this meaning, or NULL. */
const char *gv_intended(const struct intent *intent, enum meaning meaning);
/* The same for one run. */
const char *gv_in_run(const struct run *run, enum meaning meaning);
/* The run's own list of devices, or NULL if the choice is the program's. */
const char *gv_own_list(const struct run *run);
bool gv_splits_by(const struct run *run, const char *mode);
/* Whether its value holds ggml's names of devices. */
bool gv_holds_labels(const struct use *use);
/* The API of a name in the list, if --api or --compute rules that API out. */
const char *gv_ruled_out_api(struct arena *arena, const struct intent *intent, const char *list);

/* A value cut into names and what stands between them. */
struct piece {
    const char *text;
    bool is_name; /* of an accelerator, so not "CPU", "none" or "auto" */
};
typedef LIST(struct piece) piece_list;
piece_list gv_cut(struct arena *arena, const struct use *use);

#endif
