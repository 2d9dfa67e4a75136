/* Finds the options with which llama.cpp chooses devices, in its variables and its arguments. */
#ifndef GPUVET_DECIDE_LLAMA_OPTIONS_H
#define GPUVET_DECIDE_LLAMA_OPTIONS_H

#include "model/inventory.h"

#define LLAMA_DEVICE_VARIABLE "LLAMA_ARG_DEVICE"

enum meaning {
    DEVICES,
    OTHER_DEVICES,
    BUFFER_TYPES,
    POSITION,
    SHARES,
    MARGINS,
    PRESETS,
    SPLIT_MODE,
    RPC,
    LISTS
};

struct llama_option {
    enum meaning meaning;
    const char *flag, *short_flag, *variable;
};

/* One use of an option: in a variable, or at a position of the command. */
struct use {
    const struct llama_option *option;
    const char *value;
    size_t argument; /* 0 for a variable */
};
typedef LIST(struct use) use_list;

/* In the order that llama.cpp applies them. None for a program that cannot be llama.cpp. */
use_list gv_llama_uses(struct arena *arena, const struct program *program, text_list command,
                       variable_list variables);
/* The long spelling of one of these options, or NULL. */
const char *gv_llama_flag(struct arena *arena, const char *argument);
/* Whether the variable is one of theirs. No trial reads those. */
bool gv_is_llama_variable(const char *name);
/* Whether its value holds ggml's names of devices. */
bool gv_holds_labels(const struct use *use);
/* Whether llama.cpp loads plugins to make sense of any of them, whatever its build. */
bool gv_uses_load_plugins(use_list uses);

#endif
