/* llama.cpp, and other programs that use its libllama. */
#include "program/llama.h"

#include "program/ggml.h"

#define DEVICES_VARIABLE "LLAMA_ARG_DEVICE"

const struct option_row gv_llama_options[] = {
    {MEANS_DEVICES, "--device", "-dev", DEVICES_VARIABLE},
    {MEANS_OTHER_DEVICES, "--device-draft", "-devd", NULL},
    {MEANS_OTHER_DEVICES, "--spec-draft-device", NULL, NULL},
    {MEANS_BUFFER_TYPES, "--override-tensor", "-ot", "LLAMA_ARG_OVERRIDE_TENSOR"},
    {MEANS_BUFFER_TYPES, "--override-tensor-draft", "-otd", NULL},
    {MEANS_BUFFER_TYPES, "--spec-draft-override-tensor", NULL, NULL},
    {MEANS_POSITION, "--main-gpu", "-mg", "LLAMA_ARG_MAIN_GPU"},
    {MEANS_SHARES, "--tensor-split", "-ts", "LLAMA_ARG_TENSOR_SPLIT"},
    {MEANS_MARGINS, "--fit-target", "-fitt", "LLAMA_ARG_FIT_TARGET"},
    {MEANS_PRESETS, "--models-preset", NULL, "LLAMA_ARG_MODELS_PRESET"},
    {MEANS_SPLIT_MODE, "--split-mode", "-sm", "LLAMA_ARG_SPLIT_MODE"},
    {MEANS_REMOTE, "--rpc", NULL, "LLAMA_ARG_RPC"},
    {MEANS_LISTING, "--list-devices", NULL, NULL},
    {0},
};

static bool recognises(const struct traits *traits)
{
    return gv_listed(traits->libraries, "llama");
}

/* Such are llama-bench, llama-simple, and other projects' programs. The parser is in
 * libllama-common, or else linked in, where it alone calls the second function. */
static bool ignores_variables(const struct traits *traits)
{
    return traits->shows_calls && !traits->calls(traits, "common_params_parse") &&
           !traits->calls(traits, "llama_chat_builtin_templates");
}

/* Each GPU once, and integrated ones only if it has no other. */
static offer_list own_choice(struct arena *arena, offer_list listed, bool takes_all)
{
    offer_list others = {0}, integrated = {0};
    if (takes_all) return listed;
    EACH (const struct offer, offer, listed) {
        offer_list *taken = offer->kind == KIND_INTEGRATED ? &integrated : &others;
        bool repeated = false;
        EACH (const struct offer, earlier, *taken) repeated |= earlier->device == offer->device;
        if (!repeated) APPEND(arena, *taken, *offer);
    }
    return others.count ? others : integrated;
}

const struct family gv_llama_family = {
    .name = "llama.cpp",
    .tools = WORDS("llama-server", "llama-cli", "llama-completion", "llama-bench"),
    .recognises = recognises,
    .engine_folders = gv_own_folder,
    .options = gv_llama_options,
    .ignores_variables = ignores_variables,
    .runs_each_list = "llama-bench",
    .own_choice = own_choice,
    .devices_variable = DEVICES_VARIABLE,
};
