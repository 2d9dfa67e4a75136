/* llama-server's commands for checking a model, and a llama.cpp command under a cure. */
#include "program/llama_files.h"
#include "program/llama_listing.h"
#include "program/llama_options.h"
#include "program/serving.h"

#include <stdlib.h>
#include <string.h>

enum {
    USUAL_MICRO_BATCH = 512,
    USUAL_BATCH = 2048,
    /* Some models turn their positions otherwise in a context of more than 4,096 tokens. */
    REFERENCE_CONTEXT = 4352,
    CONTEXT_STEP = 256,
};

static const char *given(const struct model *model, const char *flag)
{
    return gv_option_value(model->options, model->settings, flag);
}

static uint32_t number_or(const char *text, uint32_t otherwise)
{
    uint64_t number;
    return gv_parse_number(text, &number) && number && number <= INT32_MAX ? (uint32_t)number
                                                                           : otherwise;
}

static uint32_t micro_batch(const struct model *model)
{
    uint32_t batch = number_or(given(model, "-b"), USUAL_BATCH);
    uint32_t micro = number_or(given(model, "-ub"), USUAL_MICRO_BATCH);
    return micro < batch ? micro : batch;
}

static bool is_taken(enum role role, struct run_wish wish)
{
    enum run_kind kind = wish.kind;
    switch (role) {
    case ROLE_COMPUTES: return true;
    case ROLE_PLACES: return kind == RUN_AS_PLANNED;
    case ROLE_ATTENDS: return kind != RUN_NOISE;
    case ROLE_SIZES: return kind == RUN_AS_PLANNED || kind == RUN_ALONE;
    case ROLE_ASSISTS: return kind == RUN_AS_PLANNED && !wish.is_timed;
    default: return false;
    }
}

static bool is_plain_cache(const char *type)
{
    return !type || gv_same(type, "f16");
}

static void set_up_reference(struct arena *arena, const struct model *model, struct run_wish wish,
                             variable_list *variables)
{
    uint32_t context = micro_batch(model) + CONTEXT_STEP;
    if (context < REFERENCE_CONTEXT) context = REFERENCE_CONTEXT;
    if (wish.context && wish.context < context) context = wish.context;
    gv_set(arena, variables, LLAMA_VARIABLE("CTX_SIZE"), gv_format(arena, "%u", context));
    gv_set(arena, variables, LLAMA_VARIABLE("N_PARALLEL"), "1");
    gv_set(arena, variables, LLAMA_VARIABLE("DEVICE"), "none");
    gv_set(arena, variables, LLAMA_VARIABLE("FIT"), "off");
    if (wish.kind != RUN_NOISE) return;
    /* Whether flash attention is on by default depends on the build, but the cache's type always
     * changes the rounding. Encoders have no cache. */
    bool is_plain = is_plain_cache(given(model, "-ctk")) && is_plain_cache(given(model, "-ctv"));
    gv_set(arena, variables, LLAMA_VARIABLE("CACHE_TYPE_K"), is_plain ? "f32" : "f16");
    gv_set(arena, variables, LLAMA_VARIABLE("CACHE_TYPE_V"), is_plain ? "f32" : "f16");
    gv_set(arena, variables, LLAMA_VARIABLE("FLASH_ATTN"),
           gv_means_off(given(model, "-fa")) ? "1" : "off");
}

static struct invocation_parts run(struct arena *arena, const struct model *model,
                                   text_list command, variable_list edits, struct run_wish wish)
{
    struct invocation_parts parts = {0};
    given_list options = gv_given_options(arena, command);
    EACH (const struct given_option, one, options)
        for (size_t i = 0; is_taken(one->option->role, wish) && i < one->words; i++)
            APPEND(arena, parts.arguments, command.at[one->at + i]);
    variable_list variables = gv_edited(arena, model->settings, edits);
    EACH (const struct variable, variable, variables) {
        const struct model_option *option = gv_model_option_in(variable->name);
        if (option ? variable->value && is_taken(option->role, wish)
                   : !gv_starts(variable->name, "LLAMA_"))
            APPEND(arena, parts.variables, *variable);
    }
    if (model->task == TASK_EMBED)
        gv_set(arena, &parts.variables, LLAMA_VARIABLE("EMBEDDINGS"), "1");
    if (model->task == TASK_RANK) gv_set(arena, &parts.variables, LLAMA_VARIABLE("RERANKING"), "1");
    if (wish.kind == RUN_ALONE)
        gv_set(arena, &parts.variables, LLAMA_VARIABLE("DEVICE"), wish.label);
    if (wish.is_timed) {
        gv_set(arena, &parts.variables, "LLAMA_LOG_VERBOSITY", "1");
        gv_set(arena, &parts.variables, LLAMA_VARIABLE("LOG_VERBOSITY"), "1");
    }
    if (wish.kind >= RUN_REFERENCE) set_up_reference(arena, model, wish, &parts.variables);
    return parts;
}

/* Whether the user's value, or the default, already does what the cure would. */
static bool is_in_force(const struct model *model, const struct model_option *option,
                        const char *theirs, const char *ours)
{
    if (gv_has_flag(option, "-ub")) return micro_batch(model) <= number_or(ours, 0);
    if (gv_has_flag(option, "-ctk") || gv_has_flag(option, "-ctv"))
        return gv_same(gv_text_or(theirs, "f16"), ours);
    if (gv_has_flag(option, "-ngl")) return gv_same(gv_text_or(theirs, "auto"), ours);
    return gv_same(theirs, ours) || (gv_means_off(theirs) && gv_means_off(ours));
}

/* An argument beats a variable, so it has to change. */
static text_list with_argument(struct arena *arena, text_list command,
                               const struct model_option *option, const char *value,
                               struct cured_command *cured)
{
    text_list result = {0};
    given_list options = gv_given_options(arena, command);
    size_t next = 0;
    EACH (const struct given_option, one, options) {
        if (one->option != option) continue;
        while (next < one->at) APPEND(arena, result, command.at[next++]);
        next += one->words;
        gv_add_once(arena, &cured->overridden,
                    gv_join(arena, (text_list){command.at + one->at, one->words, 0}, " "));
        if (one->words != 2) continue;
        APPEND(arena, result, command.at[one->at]);
        APPEND(arena, result, value);
    }
    while (next < command.count) APPEND(arena, result, command.at[next++]);
    return result;
}

static struct cured_command cure(struct arena *arena, const struct model *model, text_list command,
                                 variable_list edits, variable_list settings)
{
    struct cured_command cured = {command, gv_edited(arena, edits, (variable_list){0}),
                                  .changes_nothing = true};
    EACH (const struct variable, setting, settings) {
        const struct model_option *option =
            setting->value ? gv_model_option_in(setting->name) : NULL;
        const char *value = setting->value;
        const char *inherited =
            gv_value(gv_edited(arena, model->settings, cured.edits), setting->name);
        if (option && gv_has_flag(option, "-ot")) {
            /* Overrides add up, and the first that matches a tensor wins. */
            if (!gv_empty(inherited)) value = gv_format(arena, "%s,%s", value, inherited);
        } else if (option) {
            const char *flag =
                gv_copy_bytes(arena, option->flags + 1, strcspn(option->flags + 1, " "));
            if (option->values && is_in_force(model, option, given(model, flag), value)) continue;
            cured.command = with_argument(arena, cured.command, option, value, &cured);
            const char *theirs = gv_value(model->settings, setting->name);
            if (theirs)
                gv_add_once(arena, &cured.overridden,
                            gv_format(arena, "%s=%s", setting->name, theirs));
        }
        gv_set(arena, &cured.edits, setting->name, value);
        cured.changes_nothing = false;
    }
    return cured;
}

static const char *first_given(const struct model *model, const char *const *flags)
{
    EACH_WORD (flag, flags)
        if (given(model, *flag)) return *flag;
    return NULL;
}

static const char *placed_by_hand(const struct model *model)
{
    return first_given(model, WORDS("-dev", "-ts", "-mg", "-sm", "-ot", "-ngl", "-fitt", "-fit",
                                    "-devd", "-mmdev"));
}

static bool limits_layers(const struct model *model)
{
    return !gv_same(gv_text_or(given(model, "-ngl"), "auto"), "auto");
}

static const char *stops_fitting(const struct model *model)
{
    if (gv_means_off(given(model, "--fit"))) return "--fit off";
    return limits_layers(model) ? "-ngl"
                                : first_given(model, WORDS("-ts", "-ot", "-cmoe", "-ncmoe"));
}

/* On a GPU, those that leave work to the CPU. People write -ngl 99 for all layers. */
static text_list pace_options(struct arena *arena, const struct model *model, bool on_cpu)
{
    const char *const *flags =
        on_cpu ? WORDS("-t", "-tb") : WORDS("-ngl", "-ot", "-cmoe", "-ncmoe", "-ncffn");
    text_list options = {0};
    EACH_WORD (flag, flags) {
        const char *value = given(model, *flag);
        bool means_all =
            gv_same(*flag, "-ngl") && !gv_same(value, "0") && number_or(value, 99) >= 99;
        if (value && !means_all) APPEND(arena, options, gv_format(arena, "%s %s", *flag, value));
    }
    return options;
}

/* Variables, because a build passes over those that it does not know. */
static struct invocation_parts listen_at(struct arena *arena, const char *address, unsigned port,
                                         const char *key)
{
    static const char *const settings[][2] = {{"LLAMA_OFFLINE", "1"},
                                              {LLAMA_VARIABLE("OFFLINE"), "1"},
                                              {"LLAMA_LOG_VERBOSITY", "4"},
                                              {LLAMA_VARIABLE("LOG_VERBOSITY"), "4"},
                                              {LLAMA_VARIABLE("CACHE_RAM"), "0"}};
    struct invocation_parts parts = {0};
    APPEND(arena, parts.arguments, "--host");
    APPEND(arena, parts.arguments, address);
    for (size_t i = 0; i < COUNT(settings); i++)
        gv_set(arena, &parts.variables, settings[i][0], settings[i][1]);
    if (port) gv_set(arena, &parts.variables, LLAMA_VARIABLE("PORT"), gv_format(arena, "%u", port));
    if (key) gv_set(arena, &parts.variables, "LLAMA_API_KEY", key);
    return parts;
}

static void read_log(const char *line, struct log_facts *facts)
{
    const char *offloaded = strstr(line, ": offloaded ");
    facts->can_fit |= strstr(line, "fitting params") != NULL;
    /* Fitting loads the model on trial, and a draft model follows it. */
    if (strstr(line, "fitting params to free memory took")) facts->layers = 0;
    if (!offloaded || facts->layers || !strstr(offloaded, " layers to GPU")) return;
    char *end;
    facts->offloaded = (uint32_t)strtoul(offloaded + strlen(": offloaded "), &end, 10);
    if (*end == '/') facts->layers = (uint32_t)strtoul(end + 1, NULL, 10);
}

const struct serving gv_llama_serving = {
    .marks = WORDS("Available devices:", "GGML_BACKEND_PATH"),
    .is_server = gv_is_llama_server,
    .lister = gv_llama_lister,
    .read_devices = gv_read_llama_devices,
    .find = gv_find_llama_model,
    .run = run,
    .micro_batch = micro_batch,
    .cure = cure,
    .placed_by_hand = placed_by_hand,
    .stops_fitting = stops_fitting,
    .limits_layers = limits_layers,
    .pace_options = pace_options,
    .example = WORDS("llama-server", "-m", "MODEL.gguf"),
    .own_variables = WORDS("LLAMA_*", "HF_TOKEN"),
    .parser_library = "*llama-common*",
    .listen = listen_at,
    .read_log = read_log,
};
