/* Ollama. Before 0.30 its runners are its own executable, with a patched ggml that has no libggml.
 * Since then they are a llama-server in its library folder. */
#include "program/ollama.h"

#include "os/file.h"
#include "program/family.h"
#include "program/serving.h"

/* A script of that name may start an Ollama anywhere, unless it has the libraries beside it. */
static bool recognises(const struct traits *traits)
{
    bool is_named_so = gv_matches_any(
        gv_base_name(traits->path), WORDS("ollama", "ollama.exe", "ollama-linux*", "ollama-darwin*",
                                          "ollama-windows*", ".ollama-wrapped"));
    if (!is_named_so || traits->is_native) return is_named_so;
    struct arena scratch = {0};
    bool has_libraries =
        gv_quick_file_facts(gv_format(&scratch, "%s/../lib/ollama", traits->folder)).is_folder;
    gv_arena_free(&scratch);
    return has_libraries;
}

/* These only talk to a server that is running already. Any other word may be a wrapper's own. */
static const char *tool_of(struct arena *arena, text_list command)
{
    (void)arena;
    const char *const *clients =
        WORDS("run", "stop", "ps", "list", "ls", "show", "pull", "push", "create", "cp", "rm",
              "launch", "signin", "signout", "login", "logout", "help", "-v", "--version");
    return command.count > 1 && gv_is_among(command.at[1], clients) ? "ollama-client" : "ollama";
}

static bool runs_llama_server(const struct bundle_user *user)
{
    return user->program->ggml != NULL;
}

static const char *given(const struct bundle_user *user, const char *name)
{
    return gv_ollama_value(user->arena, user->inherited, name);
}

static struct admission admission(const struct bundle_user *user, struct admittee device)
{
    const struct admission none = {0};
    if (!runs_llama_server(user))
        return gv_same(device.api, "vulkan") && !given(user, OLLAMA_VULKAN)
                   ? (struct admission){OLLAMA_VULKAN, "1", "this Ollama leaves Vulkan off", false}
                   : none;
    if (!device.is_integrated || gv_same(device.api, "metal")) return none;
    const char *theirs = given(user, OLLAMA_INTEGRATED);
    bool is_default = gv_same(device.api, "cuda") ||
                      (gv_same(device.api, "hip") && gv_starts(device.architecture, "gfx1151"));
    if (theirs ? !gv_ollama_means_off(theirs) : is_default) return none;
    return (struct admission){OLLAMA_INTEGRATED, "1", "Ollama passes over most integrated GPUs",
                              .is_refused = theirs != NULL};
}

static bool switch_off(const struct bundle_user *user, const char *api, variable_list *edits)
{
    if (!gv_same(api, "vulkan")) return false;
    const char *theirs = given(user, OLLAMA_VULKAN);
    if (theirs ? !gv_ollama_means_off(theirs) : runs_llama_server(user))
        gv_set(user->arena, edits, OLLAMA_VULKAN, "0");
    return true;
}

/* Ollama gives its llama-server options of its own, which beat llama.cpp's variables. */
static variable_list translate(const struct bundle_user *user, variable_list remedy)
{
    variable_list edits = {0};
    bool is_quantised = gv_starts(gv_lower(user->arena, given(user, OLLAMA_CACHE_TYPE)), "q");
    EACH (const struct variable, edit, remedy) {
        if (!gv_starts(edit->name, "LLAMA_")) {
            gv_put(user->arena, &edits, *edit);
        } else if (gv_same(edit->name, "LLAMA_ARG_FLASH_ATTN") && gv_same(edit->value, "off")) {
            gv_set(user->arena, &edits, OLLAMA_ATTENTION, "0");
            /* A quantised cache needs flash attention. */
            if (is_quantised) gv_set(user->arena, &edits, OLLAMA_CACHE_TYPE, "f16");
        } else if (gv_starts(edit->name, "LLAMA_ARG_CACHE_TYPE_") && edit->value) {
            gv_set(user->arena, &edits, OLLAMA_CACHE_TYPE, edit->value);
        } else {
            return (variable_list){0};
        }
    }
    return edits;
}

static void warn(const struct bundle_user *user, text_list command, notice_list *notices)
{
    if (command.count > 1 && gv_same(command.at[1], "run"))
        gv_warn(
            user->arena, notices,
            "`ollama run` only talks to the server, which gpuvet cannot steer from here; start the "
            "server with `gpuvet run -- ollama serve`");
    if (!runs_llama_server(user)) return;
    if (given(user, "LLAMA_ARG_DEVICE"))
        gv_warn(user->arena, notices,
                "Ollama passes LLAMA_ARG_DEVICE on to its search for GPUs, which then fails "
                "wherever that name is unknown; unset it, and choose with --device");
    if (given(user, "GPU_DEVICE_ORDINAL") && !given(user, "ROCR_VISIBLE_DEVICES") &&
        !given(user, "HIP_VISIBLE_DEVICES"))
        gv_warn(user->arena, notices,
                "Ollama takes GPU_DEVICE_ORDINAL for a mask of ROCm's and gpuvet does not, so they "
                "may differ on AMD cards; set ROCR_VISIBLE_DEVICES in its place");
}

static const char *placing(const struct bundle_user *user)
{
    const char *spreads = given(user, "OLLAMA_SCHED_SPREAD");
    if (spreads && !gv_ollama_means_off(spreads)) return NULL;
    return "Ollama spreads a model over several GPUs only if it does not fit on one";
}

static const struct bundling bundling = {
    .find = gv_find_ollama_bundle,
    .variables = WORDS(OLLAMA_LIBRARY, OLLAMA_VULKAN, OLLAMA_INTEGRATED, OLLAMA_ATTENTION,
                       OLLAMA_CACHE_TYPE, "OLLAMA_SCHED_SPREAD"),
    .sole_part = OLLAMA_LIBRARY,
    .no_part = "cpu",
    .placing = placing,
    .admission = admission,
    .switch_off = switch_off,
    .translate = translate,
    .warn = warn,
};

static const struct option_row options[] = {
    {MEANS_PRINTING, "--help", .short_flag = "-h"},
    {0},
};

const struct family gv_ollama_family = {
    .name = "Ollama",
    .tools = WORDS("ollama"),
    .recognises = recognises,
    .bundling = &bundling,
    .serving = &gv_ollama_serving,
    .options = options,
    .tool_of = tool_of,
    .serves_on = WORDS("serve", "start"),
    .idle_tools = WORDS("ollama-client"),
};
