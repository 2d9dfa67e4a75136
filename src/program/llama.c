/* llama.cpp, and other programs that use its libllama. */
#include "program/llama.h"

#include "os/host.h"
#include "program/ggml.h"
#include "program/serving.h"

#define DEVICES_VARIABLE "LLAMA_ARG_DEVICE"

const struct option_row gv_llama_options[] = {
    {MEANS_DEVICES, "--device", "-dev", .variable = DEVICES_VARIABLE},
    {MEANS_OTHER_DEVICES, "--device-draft", "-devd", .other_flag = "--spec-draft-device"},
    {MEANS_OTHER_DEVICES, "--mmproj-device", "-mmdev", .variable = "MTMD_BACKEND_DEVICE"},
    {MEANS_BUFFER_TYPES, "--override-tensor", "-ot", "LLAMA_ARG_OVERRIDE_TENSOR", .adds_up = true},
    {MEANS_BUFFER_TYPES, "--override-tensor-draft", "-otd",
     .other_flag = "--spec-draft-override-tensor", .adds_up = true},
    {MEANS_POSITION, "--main-gpu", "-mg", .variable = "LLAMA_ARG_MAIN_GPU"},
    {MEANS_SHARES, "--tensor-split", "-ts", "LLAMA_ARG_TENSOR_SPLIT", .fallback = "0"},
    {MEANS_MARGINS, "--fit-target", "-fitt", "LLAMA_ARG_FIT_TARGET", .fallback = "1024"},
    {MEANS_SPLIT_MODE, "--split-mode", "-sm", "LLAMA_ARG_SPLIT_MODE", .fallback = "layer"},
    {MEANS_LAYERS, "--n-gpu-layers", "-ngl", "LLAMA_ARG_N_GPU_LAYERS",
     .other_flag = "--gpu-layers"},
    {MEANS_PRESETS, "--models-preset", NULL, "LLAMA_ARG_MODELS_PRESET", .only_for = "*serve*"},
    {MEANS_REMOTE, "--rpc", "-rpc", "LLAMA_ARG_RPC", .adds_up = true},
    {MEANS_SECOND_MODEL, "--mmproj", .short_flag = "-mm"},
    {MEANS_SECOND_MODEL, "--model-draft", "-md", .other_flag = "--spec-draft-model"},
    {MEANS_LISTING, .flag = "--list-devices"},
    {MEANS_PRINTING, "--help", "-h", .other_flag = "--usage"},
    {MEANS_PRINTING, .flag = "--version"},
    {MEANS_PRINTING, .flag = "--license"},
    {MEANS_PRINTING, "--cache-list", .short_flag = "-cl"},
    {MEANS_PRINTING, .flag = "--completion-bash"},
    {0},
};

const char *const gv_llama_tools[] = {"llama-server", "llama-cli", "llama-completion",
                                      "llama-bench", NULL};
const char *const gv_llama_idle_tools[] = {
    "llama-help",     "llama-version", "llama-licenses", "llama-credits",    "llama-update",
    "llama-download", "llama-get",     "llama-quantize", "llama-gguf-split", NULL};

static bool recognises(const struct traits *traits)
{
    return gv_list_has(traits->libraries, "llama");
}

static bool may_be_static(const struct traits *traits)
{
    const char *name = gv_base_name(traits->path);
    return gv_matches(name, "llama") || gv_matches(name, "llama.exe") ||
           gv_matches(name, "llama-*");
}

/* Such are llama-bench, llama-simple, and other projects' programs. The parser is in
 * libllama-common, or else linked in, where it alone calls the second function. */
static bool ignores_variables(const struct traits *traits)
{
    return traits->shows_calls && !traits->calls(traits, "common_params_parse") &&
           !traits->calls(traits, "llama_chat_builtin_templates");
}

/* `llama bench` is llama-bench. */
const char *gv_llama_tool(struct arena *arena, text_list command)
{
    const char *name = gv_own_name(arena, command);
    if (!gv_same(name, "llama") || command.count < 2) return name;
    const char *word = command.at[1] + (gv_starts(command.at[1], "--") ? 2 : 0);
    return gv_format(arena, "llama-%s", gv_same(word, "serve") ? "server" : word);
}

text_list gv_llama_config_files(struct arena *arena, variable_list environment)
{
    const char *system = "/etc", *user = gv_value(environment, "XDG_CONFIG_HOME");
    if (gv_same(gv_os_names.os, "windows")) {
        system = user = NULL;
        EACH (const struct variable, variable, environment) {
            if (gv_same_any_case(variable->name, "PROGRAMDATA")) system = variable->value;
            if (gv_same_any_case(variable->name, "APPDATA")) user = variable->value;
        }
    } else if (gv_empty(user)) {
        const char *home = gv_user_folder(arena, environment, FOLDER_HOME);
        user = home ? gv_format(arena, "%s/.config", home) : NULL;
    }
    const char *folders[] = {system, user};
    text_list files = {0};
    for (size_t i = 0; i < COUNT(folders); i++)
        if (!gv_empty(folders[i]))
            APPEND(arena, files, gv_format(arena, "%s/llama.cpp/config.ini", folders[i]));
    return files;
}

/* Each GPU once, and integrated ones only if it has no other. Releases differ in how many of those
 * they take, and backends in whether they give the address by which a GPU is known again. */
struct own_choice gv_llama_choice(struct arena *arena, offer_list listed, bool takes_all)
{
    if (takes_all) return (struct own_choice){listed, false};
    struct own_choice others = {0}, integrated = {0};
    EACH (const struct offer, offer, listed) {
        bool is_integrated = offer->kind == KIND_INTEGRATED, is_left = false;
        struct own_choice *choice = is_integrated ? &integrated : &others;
        EACH (const struct offer, earlier, choice->taken)
            is_left |= is_integrated ? earlier->backend != offer->backend
                                     : earlier->device == offer->device ||
                                           (offer->pci && gv_same(earlier->pci, offer->pci));
        choice->varies |= is_left || (is_integrated && choice->taken.count);
        if (!is_left) APPEND(arena, choice->taken, *offer);
    }
    return others.taken.count ? others : integrated;
}

const struct family gv_llama_family = {
    .name = "llama.cpp",
    .tools = gv_llama_tools,
    .recognises = recognises,
    .may_be_static = may_be_static,
    .engine_folders = gv_own_folder,
    LLAMA_COMMAND_LINE,
    .ignores_variables = ignores_variables,
    .router = "llama-server",
    .devices_variable = DEVICES_VARIABLE,
    .serving = &gv_llama_serving,
};
