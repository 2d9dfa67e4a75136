/* How a family's programs name a model, and how gpuvet has it served for a check. */
#ifndef GPUVET_PROGRAM_SERVING_H
#define GPUVET_PROGRAM_SERVING_H

#include "model/inventory.h"

/* A command's arguments and its variables. */
struct invocation_parts {
    text_list arguments;
    variable_list variables;
};

enum run_kind {
    RUN_AS_PLANNED,
    RUN_ALONE,     /* on one device, without the options that place the model */
    RUN_REFERENCE, /* on the CPU */
    RUN_NOISE,     /* the same with another rounding, to see how far sound answers stray */
};

struct run_wish {
    enum run_kind kind;
    const char *label; /* of the one device */
    uint32_t context;  /* of the run that a reference is for; 0 if that is unknown */
    bool is_timed;     /* so without what speculates or logs */
};

/* A command and its edits under a cure. */
struct cured_command {
    text_list command;
    variable_list edits;
    text_list overridden; /* the user's own options, as they were given */
    bool changes_nothing;
};

/* What the server's log says. */
struct log_facts {
    uint32_t layers, offloaded;
    bool can_fit;
    const char *runners_end; /* the signal, where a child of the server has died of one */
};

/* A line of the program's own list of devices. */
struct own_device {
    const char *label, *name;
    uint64_t memory_bytes, free_bytes;
};
typedef LIST(struct own_device) own_device_list;

struct serving {
    /* For a program with ggml built into it. It is asked for its devices only if its file has all
     * the marks, or the server's own name. The command is empty if asking would have side effects.
     */
    const char *const *marks;
    bool (*is_server)(const char *path);
    text_list (*lister)(struct arena *arena, const struct program *program,
                        variable_list environment);
    /* False if the lines hold no such list. */
    bool (*read_devices)(struct arena *arena, text_list lines, own_device_list *devices);

    const struct text_api *text_api; /* if its models are in a store */
    /* From the command, its variables and the files that they name. */
    struct model (*find)(struct arena *arena, const struct program *program, text_list command,
                         variable_list environment);
    /* What a check takes of a planned command and its edits. */
    struct invocation_parts (*run)(struct arena *arena, const struct model *model,
                                   text_list command, variable_list edits, struct run_wish wish);
    uint32_t (*micro_batch)(const struct model *model);
    struct cured_command (*cure)(struct arena *arena, const struct model *model, text_list command,
                                 variable_list edits, variable_list cure);
    /* The user's option that places the model by hand, or NULL. */
    const char *(*placed_by_hand)(const struct model *model);
    /* The one that keeps the program from fitting the model into the free memory, or NULL. */
    const char *(*stops_fitting)(const struct model *model);
    bool (*limits_layers)(const struct model *model);
    /* Optional: those of its options without which a measured speed says nothing. */
    text_list (*pace_options)(struct arena *arena, const struct model *model, bool on_cpu);

    const char *const *example; /* how a command starts, for a report */
    /* A pattern for the family's variables. A check gets none but those of its order. */
    const char *const *own_variables;
    const char *parser_library; /* a pattern for the one that reads them, if the program does not */
    /* What makes the server listen there and nowhere else. Without a port it is a socket's path. */
    struct invocation_parts (*listen)(struct arena *arena, const char *address, unsigned port,
                                      const char *key);
    void (*read_log)(const char *line, struct log_facts *facts);
};

extern const struct serving gv_llama_serving, gv_ollama_serving;

#endif
