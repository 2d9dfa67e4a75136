/* A private Ollama for checking a model: its variables, its requests and its log. */
#include "program/ollama.h"
#include "program/ollama_store.h"
#include "program/serving.h"
#include "program/text_api.h"

#include <stdlib.h>
#include <string.h>

enum { USUAL_BATCH = 512, REFERENCE_CONTEXT = 4352, MOST_LIKELIEST = 20 };

/* Its command names none. */
static struct model find(struct arena *arena, const struct program *program, text_list command,
                         variable_list environment)
{
    (void)arena, (void)program, (void)command, (void)environment;
    return (struct model){0};
}

/* ---- Variables ---- */

static uint32_t micro_batch(const struct model *model)
{
    (void)model;
    return USUAL_BATCH;
}

static void set_up_reference(struct arena *arena, struct run_wish wish, variable_list *variables)
{
    uint32_t context =
        wish.context && wish.context < REFERENCE_CONTEXT ? wish.context : REFERENCE_CONTEXT;
    gv_set(arena, variables, OLLAMA_LIBRARY, "cpu");
    gv_set(arena, variables, OLLAMA_CONTEXT, gv_format(arena, "%u", context));
    gv_set(arena, variables, OLLAMA_PARALLEL, "1");
    /* Its default depends on the model, and the two runs on the CPU have to round otherwise. */
    bool is_off = gv_ollama_means_off(gv_value(*variables, OLLAMA_ATTENTION));
    gv_set(arena, variables, OLLAMA_ATTENTION, is_off == (wish.kind == RUN_NOISE) ? "1" : "0");
    if (wish.kind == RUN_NOISE) gv_set(arena, variables, OLLAMA_CACHE_TYPE, "f16");
}

static struct invocation_parts run(struct arena *arena, const struct model *model,
                                   text_list command, variable_list edits, struct run_wish wish)
{
    (void)command;
    struct invocation_parts parts = {.variables = gv_edited(arena, model->settings, edits)};
    if (wish.kind >= RUN_REFERENCE)
        set_up_reference(arena, wish, &parts.variables);
    else if (!wish.is_timed) /* or only the card with most room would be checked */
        gv_set(arena, &parts.variables, "OLLAMA_SCHED_SPREAD", "1");
    return parts;
}

static bool is_in_force(const struct variable *setting, const char *now)
{
    if (gv_same(setting->name, OLLAMA_CACHE_TYPE)) now = gv_text_or(now, "f16");
    return gv_same_any_case(now, setting->value) ||
           (gv_ollama_means_off(now) && gv_ollama_means_off(setting->value));
}

static struct cured_command cure(struct arena *arena, const struct model *model, text_list command,
                                 variable_list edits, variable_list settings)
{
    struct cured_command cured = {command, gv_edited(arena, edits, (variable_list){0}),
                                  .changes_nothing = true};
    variable_list now = gv_edited(arena, model->settings, edits);
    EACH (const struct variable, setting, settings) {
        const char *theirs = gv_value(model->settings, setting->name);
        if (setting->value && is_in_force(setting, gv_value(now, setting->name))) continue;
        if (theirs)
            APPEND(arena, cured.overridden, gv_format(arena, "%s=%s", setting->name, theirs));
        gv_set(arena, &cured.edits, setting->name, setting->value);
        cured.changes_nothing = false;
    }
    return cured;
}

/* Ollama places every model itself. */
static const char *no_option(const struct model *model)
{
    (void)model;
    return NULL;
}

static bool limits_layers(const struct model *model)
{
    (void)model;
    return false;
}

static struct invocation_parts listen_at(struct arena *arena, const char *address, unsigned port,
                                         const char *key)
{
    (void)key;
    struct invocation_parts parts = {0};
    gv_set(arena, &parts.variables, "OLLAMA_HOST", gv_format(arena, "%s:%u", address, port));
    gv_set(arena, &parts.variables, "OLLAMA_NO_CLOUD", "1");
    gv_set(arena, &parts.variables, "OLLAMA_NOPRUNE", "1");
    gv_set(arena, &parts.variables, "OLLAMA_MAX_LOADED_MODELS", "1");
    return parts;
}

/* Go reports a signal in its own process, and the server one in a llama-server. */
static void read_log(const char *line, struct log_facts *facts)
{
    static const char *const signals[][2] = {{"SIGABRT", "signal: abort"},
                                             {"SIGSEGV", "signal: segmentation fault"},
                                             {"SIGKILL", "signal: killed"}};
    for (size_t i = 0; i < COUNT(signals); i++)
        if (gv_starts(line, signals[i][0]) ||
            (strstr(line, "terminated") && strstr(line, signals[i][1])))
            facts->runners_end = gv_text_or(facts->runners_end, signals[i][0]);
    const char *offloaded = strstr(line, "offloaded ");
    if (!offloaded || !strstr(offloaded, " layers to GPU")) return;
    char *end;
    facts->offloaded = (uint32_t)strtoul(offloaded + strlen("offloaded "), &end, 10);
    if (*end == '/') facts->layers = (uint32_t)strtoul(end + 1, NULL, 10);
}

/* ---- Requests ---- */

static struct web_request request(struct arena *arena, struct query query)
{
    const char *model = gv_format(arena, "\"model\":\"" PRIVATE_NAME "\"", query.model);
    const char *placing = gv_format(arena, "%s%s", query.on_cpu ? "\"num_gpu\":0," : "",
                                    query.has_one_thread ? "\"num_thread\":1," : "");
    switch (query.kind) {
    case QUERY_PLACE: return (struct web_request){"/api/ps", NULL};
    case QUERY_UNLOAD:
        return (struct web_request){"/api/generate",
                                    gv_format(arena, "{%s,\"keep_alive\":0}", model)};
    case QUERY_EMBED:
        return (struct web_request){
            "/api/embed", gv_format(arena, "{%s,\"input\":\"%s\",\"options\":{%s\"seed\":1}}",
                                    model, query.text, placing)};
    case QUERY_CONTINUE: break;
    }
    return (struct web_request){
        "/api/generate",
        gv_format(arena,
                  "{%s,\"prompt\":\"%s\",\"raw\":true,\"stream\":false,\"logprobs\":%s,"
                  "\"top_logprobs\":%u,%s\"options\":{%s\"temperature\":0,\"stop\":[],"
                  "\"num_predict\":%u}}",
                  model, query.text, query.likeliest ? "true" : "false", query.likeliest,
                  query.is_constrained ? "\"format\":{\"type\":\"string\"}," : "", placing,
                  query.generated)};
}

static uint32_t count_at(yyjson_val *object, const char *key)
{
    uint64_t count = yyjson_get_uint(yyjson_obj_get(object, key));
    return count < UINT32_MAX ? (uint32_t)count : UINT32_MAX;
}

static struct text_reply read_reply(struct arena *arena, yyjson_val *json)
{
    yyjson_val *loaded = yyjson_arr_get_first(yyjson_obj_get(json, "models"));
    struct text_reply reply = {
        .has_text = yyjson_get_len(yyjson_obj_get(json, "response")) > 0,
        .vector = yyjson_arr_get_first(yyjson_obj_get(json, "embeddings")),
        .prompt_tokens = count_at(json, "prompt_eval_count"),
        .generated = count_at(json, "eval_count"),
        .prompt_ms = yyjson_get_num(yyjson_obj_get(json, "prompt_eval_duration")) / 1e6,
        .generation_ms = yyjson_get_num(yyjson_obj_get(json, "eval_duration")) / 1e6,
        .context = count_at(loaded, "context_length"),
        .is_on_cpu = loaded && !count_at(loaded, "size_vram")};
    yyjson_val *likeliest =
        yyjson_obj_get(yyjson_arr_get_first(yyjson_obj_get(json, "logprobs")), "top_logprobs");
    for (size_t i = 0; i < yyjson_arr_size(likeliest) && i < MOST_LIKELIEST; i++) {
        yyjson_val *entry = yyjson_arr_get(likeliest, i);
        APPEND(arena, reply.likeliest,
               (struct likely_token){yyjson_get_str(yyjson_obj_get(entry, "token")),
                                     yyjson_get_num(yyjson_obj_get(entry, "logprob"))});
    }
    return reply;
}

static const struct text_api text_api = {gv_find_ollama_models, gv_furnish_ollama_home,
                                         gv_ollama_task, request, read_reply};

const struct serving gv_ollama_serving = {
    .text_api = &text_api,
    .find = find,
    .run = run,
    .micro_batch = micro_batch,
    .cure = cure,
    .placed_by_hand = no_option,
    .stops_fitting = no_option,
    .limits_layers = limits_layers,
    .example = WORDS("ollama", "serve"),
    .own_variables = WORDS("OLLAMA_*", "LLAMA_*"),
    .parser_library = "",
    .listen = listen_at,
    .read_log = read_log,
};
