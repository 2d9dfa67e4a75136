/* A family of programs is one file and one row: how it is recognised, where its engines are, what
 * its arguments ask for, what it would choose by itself, and how it is steered. */
#ifndef GPUVET_PROGRAM_FAMILY_H
#define GPUVET_PROGRAM_FAMILY_H

#include "model/inventory.h"

/* What files show of a program. */
struct traits {
    const char *path, *folder; /* absent where only a folder of libraries is vetted */
    bool is_binary;            /* and imports something */
    bool has_packages;         /* it leads to an interpreter that has engines installed */
    bool is_native;            /* a binary for this machine, though it may import nothing */
    /* The stems of the libraries that it imports or, if ggml is not among those, of those beside
     * the ggml that it may open. */
    text_list libraries;
    bool shows_calls;                                                 /* `calls` can tell */
    bool (*calls)(const struct traits *traits, const char *function); /* in its own code */
    const void *files;                                                /* for `calls` */
};

enum meaning {
    MEANS_DEVICES,       /* ggml's names of those to use */
    MEANS_OTHER_DEVICES, /* the same, for a second model */
    MEANS_BUFFER_TYPES,  /* such names, each after an `=` */
    MEANS_POSITION,      /* of the main device among those taken */
    MEANS_SHARES,        /* a number for each position */
    MEANS_MARGINS,       /* the same, or one for all */
    MEANS_SPLIT_MODE,    /* "none" for the main device alone, "tensor" for all that are listed */
    MEANS_LAYERS,        /* how much of the model goes to devices */
    MEANS_PRESETS,       /* a file with further options for each of several models */
    MEANS_REMOTE,        /* other machines, whose devices come first */
    MEANS_SECOND_MODEL,  /* which may go to a device whatever the first does */
    /* These take no value. The program prints something, and ends. */
    MEANS_LISTING, /* the names of devices */
    MEANS_PRINTING
};

struct option_row {
    enum meaning meaning;
    const char *flag, *short_flag, *variable, *other_flag;
    const char *fallback; /* what stands for an entry that is left out, or for a mode that fails */
    bool adds_up;         /* else the last use takes the place of the others */
    const char *only_for; /* a pattern for the tools that heed it in a variable or a file */
};

#define EACH_OPTION(option, family)                                                                \
    for (const struct option_row *option = (family)->options; (option) && (option)->flag;          \
         (option)++)

/* A route, as a program that uses ggml comes to see it. */
struct offer {
    size_t number; /* its place among all offers */
    const char *name, *pci;
    uint64_t memory_bytes;
    size_t device;                /* equal for the routes to one device */
    const struct driver *backend; /* in the inventory, where they stand in loading order */
    enum kind kind;               /* as ggml says */
    const char *user_label;       /* its name without gpuvet */
    const char *label;            /* and under the plan; absent if ggml will not list it */
    size_t behind_label;          /* the offer that its user_label should lead to */
    bool is_counted;              /* ggml always uses an accelerator, which cannot be named */
    bool is_software, reachable, surely_loaded, selected, hidden;
};
typedef LIST(struct offer) offer_list;

/* What a program takes of the devices that ggml lists. */
struct own_choice {
    offer_list taken;
    bool varies; /* from one release or build to another */
};

struct family {
    const char *name;
    const char *const *tools; /* the file names of its best-known programs */
    bool (*recognises)(const struct traits *traits);
    /* Whether a program with no ggml to open goes by one of the family's names. */
    bool (*may_be_static)(const struct traits *traits);
    /* Where its ggml is if it imports none, and that ggml's plugins. */
    text_list (*engine_folders)(struct arena *arena, const struct traits *traits);

    const struct bundling *bundling; /* in place of that, if its ggml is a bundle */
    /* For an interpreter: what the command's environment holds. Zeroed for any other command. */
    struct installed (*find_installed)(struct arena *arena, const struct traits *traits,
                                       text_list command, variable_list environment);
    /* What probe/framework.c has that interpreter run, and patterns for the variables it heeds. */
    const char *check_script;
    const char *const *check_variables;

    /* Those that bear on devices; they end with a row that has no flag. */
    const struct option_row *options;
    /* If the family is only a guess, a part of the names of the programs whose long flags count. */
    const char *guessed_from;
    /* Whether this program lacks what makes the others read the options' variables. */
    bool (*ignores_variables)(const struct traits *traits);
    /* The file name of the program that does what this command does. Absent, it is its own. */
    const char *(*tool_of)(struct arena *arena, text_list command);
    /* A tool that reads only its arguments, and runs once for each of their values. */
    const char *runs_each_value;
    /* A tool that, given no model, starts engines and writes their words to its standard output. */
    const char *router;
    /* The first arguments that start its server, if a plan for an unknown program can harm that.
     * A script that starts it is then planned for as if --for had named it. */
    const char *const *serves_on;
    /* Tools that use no device. */
    const char *const *idle_tools;
    /* The files from which some builds read options before any others, and a text in those builds.
     */
    text_list (*config_files)(struct arena *arena, variable_list environment);
    const char *config_mark;

    /* The option or setting, outside `options`, by which this command uses no GPU. */
    struct cpu_only (*keeps_to_cpu)(struct arena *arena, const struct program *program,
                                    text_list command);
    /* A text in those of its builds that hold ggml themselves, and so import each API that they
     * have. */
    const char *static_mark;

    /* Unless it is told. Absent if it takes all, or if that is unknown. */
    struct own_choice (*own_choice)(struct arena *arena, offer_list listed, bool takes_all);
    /* The variable by which it is told. */
    const char *devices_variable;

    const struct serving *serving; /* absent if gpuvet cannot check its models */
};

extern const struct family gv_rpc_server_family, gv_llama_family, gv_ggml_family, gv_plain_family;

extern const struct family gv_ollama_family;
extern const struct family gv_python_family, gv_whisper_family;

struct installed gv_find_installed(struct arena *arena, const struct traits *traits,
                                   text_list command, variable_list environment);
const struct family *gv_recognise(const struct traits *traits);
/* The family of a program that has no ggml to open, as far as its name tells; or NULL. */
const struct family *gv_static_family(const struct traits *traits);
/* The program with its family's name in it. */
struct program gv_in_family(struct program program, const struct family *family);
const struct family *gv_family_of(const struct program *program);

/* The option that a family reads from this variable, or NULL. No trial reads those. */
const struct option_row *gv_option_in_variable(const char *name);
/* The option of a family that a key in a file gives: a flag without its dashes, or a variable. */
const struct option_row *gv_option_in_key(const struct family *family, const char *key);
/* As much of an option's value as a record may hold. */
const char *gv_public_value(struct arena *arena, const struct option_row *option,
                            const char *value);
/* The option of any family that an argument gives, or NULL. */
const struct option_row *gv_program_option(struct arena *arena, const char *argument);
/* Whether a file of this name has `serves_on`, with this argument among them unless it is NULL. */
bool gv_is_server(const char *path, const char *argument);
/* Whether it is among the `variables` of any family's bundling. */
bool gv_is_bundle_variable(const char *name);
/* The `tools` of all families. */
text_list gv_program_names(struct arena *arena);
/* The option of a family that an argument gives, or NULL. */
const struct option_row *gv_option_in_argument(struct arena *arena, const struct family *family,
                                               const char *argument, bool long_flags);

#endif
