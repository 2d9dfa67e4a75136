#include "decide/llama_options.h"

#include "base/spelling.h"

static const struct llama_option options[] = {
    {DEVICES, "--device", "-dev", LLAMA_DEVICE_VARIABLE},
    {OTHER_DEVICES, "--device-draft", "-devd", NULL},
    {OTHER_DEVICES, "--spec-draft-device", NULL, NULL},
    {BUFFER_TYPES, "--override-tensor", "-ot", "LLAMA_ARG_OVERRIDE_TENSOR"},
    {BUFFER_TYPES, "--override-tensor-draft", "-otd", NULL},
    {BUFFER_TYPES, "--spec-draft-override-tensor", NULL, NULL},
    {POSITION, "--main-gpu", "-mg", "LLAMA_ARG_MAIN_GPU"},
    {SHARES, "--tensor-split", "-ts", "LLAMA_ARG_TENSOR_SPLIT"},
    {MARGINS, "--fit-target", "-fitt", "LLAMA_ARG_FIT_TARGET"},
    {PRESETS, "--models-preset", NULL, "LLAMA_ARG_MODELS_PRESET"},
    {SPLIT_MODE, "--split-mode", "-sm", "LLAMA_ARG_SPLIT_MODE"},
    {RPC, "--rpc", NULL, "LLAMA_ARG_RPC"},
    {LISTS, "--list-devices", NULL, NULL},
};

/* llama.cpp takes `_` for `-` in a long option. */
static const struct llama_option *option_of(struct arena *arena, const char *argument,
                                            bool long_flags)
{
    const char *flag =
        long_flags && gv_starts(argument, "--") ? gv_plain_word(arena, argument) : NULL;
    for (size_t i = 0; i < COUNT(options); i++)
        if (gv_same(argument, options[i].short_flag) || gv_same(flag, options[i].flag))
            return &options[i];
    return NULL;
}

use_list gv_llama_uses(struct arena *arena, const struct program *program, text_list command,
                       variable_list variables)
{
    use_list uses = {0};
    /* A static build or a script shows no libllama, and may be llama.cpp all the same. */
    if (!program->is_llama && program->ggml_base) return uses;
    for (size_t i = 0; i < COUNT(options) && !program->ignores_variables; i++) {
        const char *value = options[i].variable ? gv_value(variables, options[i].variable) : NULL;
        if (value) APPEND(arena, uses, (struct use){&options[i], value, 0});
    }
    for (size_t at = 1; at < command.count; at++) {
        /* Many programs have a --device. */
        bool long_flags = program->is_llama || gv_mentions(gv_base_name(command.at[0]), "llama");
        const struct llama_option *option = option_of(arena, command.at[at], long_flags);
        if (option && (option->meaning == LISTS || ++at < command.count))
            APPEND(arena, uses, (struct use){option, command.at[at], at});
    }
    return uses;
}

const char *gv_llama_flag(struct arena *arena, const char *argument)
{
    const struct llama_option *option = option_of(arena, argument, true);
    return option ? option->flag : NULL;
}

bool gv_is_llama_variable(const char *name)
{
    for (size_t i = 0; i < COUNT(options); i++)
        if (gv_same(name, options[i].variable)) return true;
    return false;
}

bool gv_holds_labels(const struct use *use)
{
    return use->option->meaning <= BUFFER_TYPES;
}

bool gv_uses_load_plugins(use_list uses)
{
    EACH (const struct use, use, uses)
        if (gv_holds_labels(use) || use->option->meaning == LISTS) return true;
    return false;
}
