#include "program/llama_files.h"

#include "os/file.h"
#include "os/host.h"
#include "program/family.h"
#include "program/llama.h"
#include "program/llama_held.h"
#include "program/llama_hub.h"
#include "program/llama_options.h"
#include "program/option_files.h"

#include <string.h>

enum { MOST_SHARDS = 9999, LONGEST_CONFIGURATION = 1 << 20, LARGEST_TOOL = 16 << 20 };

/* So that another working folder gives the same check. Links stay, since shards lie beside them. */
static const char *from_root(struct arena *arena, const char *path)
{
    const char *here = gv_is_absolute(path) ? NULL : gv_host_current_folder(arena);
    return here ? gv_format(arena, "%s/%s", here, path) : path;
}

/* A split model's first file ends in -00001-of-00003.gguf. */
static text_list shards_of(struct arena *arena, const char *path)
{
    const size_t tail = strlen("-00001-of-00003.gguf"), size = strlen(path);
    const char *end = size > tail ? path + size - tail : "";
    uint64_t count = 0;
    text_list shards = {0};
    APPEND(arena, shards, path);
    if (gv_matches(end, "-00001-of-*.gguf"))
        gv_parse_number(gv_copy_bytes(arena, end + strlen("-00001-of-"), 5), &count);
    for (unsigned i = 2; i <= count && count <= MOST_SHARDS; i++)
        APPEND(
            arena, shards,
            gv_format(arena, "%.*s-%05u%s", (int)(size - tail), path, i, end + strlen("-00001")));
    return shards;
}

/* Gives their bytes. */
static uint64_t add_files(struct arena *arena, struct model *model, const char *flag,
                          const char *path)
{
    uint64_t bytes = 0;
    text_list shards = shards_of(arena, path);
    EACH (const char *, shard, shards) {
        struct file_facts facts = gv_quick_file_facts(*shard);
        /* Records keep this, so it names the option and not the path. */
        if (!facts.is_regular)
            model->problem =
                gv_format(arena, "%s names %s", flag,
                          shards.count > 1 ? "a model with a part missing" : "no file that exists");
        bytes += facts.size;
        APPEND(arena, model->files, *shard);
    }
    return bytes;
}

static void add_companion(struct arena *arena, struct model *model, const char *flag,
                          const char *trait, const char *path)
{
    if (gv_empty(path)) return;
    APPEND(arena, model->companions, flag);
    APPEND(arena, model->companions, from_root(arena, path));
    APPEND(arena, model->traits, trait);
    add_files(arena, model, flag, from_root(arena, path));
}

/* An adapter's option holds paths with commas between them, each perhaps with a colon and a scale.
 */
static void add_private_option(struct arena *arena, struct model *model, text_list command,
                               const struct given_option *given)
{
    for (size_t i = 0; i < given->words; i++)
        APPEND(arena, model->server, command.at[given->at + i]);
    text_list paths = gv_split(arena, command.at[given->at + 1], ',');
    EACH (const char *, path, paths) {
        const char *scale = gv_ends(command.at[given->at], "scaled") ? strrchr(*path, ':') : NULL;
        const char *file = scale && given->words == 2
                               ? gv_copy_bytes(arena, *path, (size_t)(scale - *path))
                               : *path;
        if (!gv_has_flag(given->option, "--override-kv"))
            add_files(arena, model, command.at[given->at], from_root(arena, file));
    }
}

static bool is_binary(struct arena *arena, const char *path)
{
    uint64_t size;
    char start[2] = "";
    struct open_file *file =
        gv_file_facts(path).is_executable ? gv_open_file(arena, path, &size) : NULL;
    bool has_start = file && gv_read_part(file, 0, start, sizeof start);
    gv_close_file(file);
    /* ELF, PE, and Mach-O for one processor or for several. */
    EACH_WORD (magic, WORDS("\177E", "MZ", "\317\372", "\312\376"))
        if (has_start && memcmp(start, *magic, sizeof start) == 0) return true;
    return false;
}

/* The single executable has subcommands. Other tools have the server beside them, or are it. */
static text_list find_server(struct arena *arena, const struct program *program)
{
    const char *name = gv_base_name(program->path), *ending = gv_os_names.executable;
    const char *beside = gv_format(arena, "%s/llama-server%s", program->folder, ending);
    const char *single = gv_format(arena, "%s/llama%s", program->folder, ending);
    text_list server = {0};
    if (gv_matches(name, "*llama-server*")) {
        APPEND(arena, server, program->path);
    } else if (!gv_same_any_case(name, gv_base_name(single)) && is_binary(arena, beside)) {
        APPEND(arena, server, beside);
    } else if (gv_same(program->path, single) ||
               (gv_starts(name, "llama-") && is_binary(arena, single))) {
        APPEND(arena, server, single);
        APPEND(arena, server, "server");
    }
    return server;
}

static bool has_side_effect(const char *key)
{
    return gv_matches_any(key,
                          WORDS("*log?file", "*log-file", "*log_file", "log-prompts*", "*rpc",
                                "hf*", "*_hf_*", "*-hf*", "mu", "*url", "*docker*", "*connect*",
                                "*tools*", "*mcp*", "*agent", "*api-*", "*api_*", "*ssl*",
                                "*models-*", "*models_*", "*-default", "*cache-dynamic"));
}

/* The server reads these before its arguments, and no option stops it. */
static void add_configuration(struct arena *arena, struct model *model, variable_list environment)
{
    text_list paths = gv_llama_family.config_files(arena, environment);
    EACH (const char *, each, paths) {
        const char *path = *each, *text;
        size_t size;
        if (gv_read_file(arena, path, LONGEST_CONFIGURATION, &text, &size)) continue;
        APPEND(arena, model->files, path);
        text_list lines = gv_split(arena, text, '\n');
        EACH (const char *, line, lines) {
            const char *key = gv_trim(arena, gv_copy_bytes(arena, *line, strcspn(*line, "=;#")));
            if (strchr(*line, '=') && has_side_effect(key))
                model->problem = gv_format(
                    arena, "its config.ini sets %.40s, which a check could not leave out", key);
        }
    }
}

bool gv_has_harmless_configuration(struct arena *arena, variable_list environment)
{
    struct model model = {0};
    add_configuration(arena, &model, environment);
    return !model.problem;
}

static enum model_task task_of(const struct program *program, text_list command,
                               variable_list environment)
{
    if (gv_option_value(command, environment, "--rerank") ||
        gv_same(gv_option_value(command, environment, "--pooling"), "rank"))
        return TASK_RANK;
    bool embeds = gv_option_value(command, environment, "--embedding") ||
                  gv_matches(gv_base_name(program->path), "*embedding*") ||
                  gv_matches(gv_base_name(program->path), "*retrieval*");
    return embeds ? TASK_EMBED : TASK_GENERATE;
}

static void add_options(struct arena *arena, struct model *model, text_list command,
                        variable_list environment)
{
    given_list given = gv_given_options(arena, command);
    EACH (const struct given_option, one, given) {
        if (one->option->role == ROLE_PRIVATE) add_private_option(arena, model, command, one);
        for (size_t i = 0; one->option->role < ROLE_PRIVATE && i < one->words; i++)
            APPEND(arena, model->options, command.at[one->at + i]);
    }
    EACH (const struct variable, variable, environment) {
        const struct model_option *option = gv_model_option_in(variable->name);
        if (option && option->role < ROLE_PRIVATE) gv_put(arena, &model->settings, *variable);
    }
}

/* A variable does what the file's key does, and the user's own variables override both. */
static variable_list over_configuration(struct arena *arena, variable_list environment)
{
    variable_list variables = {0};
    stored_list keys = gv_read_config_keys(arena, &gv_llama_family, environment);
    EACH (const struct stored_option, key, keys) {
        const char *name = gv_variable_for_key(arena, key->flag);
        if (name) gv_set(arena, &variables, name, key->value);
    }
    return gv_edited(arena, variables, environment);
}

/* ---- llama-bench ---- */

/* The first option with a list or a range of values, each of which gets a run of its own. */
static const char *varied_option(struct arena *arena, text_list command)
{
    given_list given = gv_given_options(arena, command);
    EACH (const struct given_option, one, given) {
        const char *value = one->at + 1 < command.count ? command.at[one->at + 1] : "";
        size_t digits = strspn(value, DIGITS);
        if (strchr(value, ',') ||
            (one->option->role != ROLE_SOURCE && digits && value[digits] == '-'))
            return command.at[one->at];
    }
    return NULL;
}

/* Until it took "auto", it had flash attention off where the server has it on. */
static bool lacks_automatic_attention(struct arena *arena, const char *path)
{
    const char *bytes, *mark = "--flash-attn <0|1>";
    size_t size;
    return !gv_read_file(arena, path, LARGEST_TOOL, &bytes, &size) &&
           gv_bytes_contain(bytes, size, mark, strlen(mark));
}

static struct model as_benchmarked(struct arena *arena, struct model model,
                                   const struct program *program, text_list command)
{
    const char *varied = varied_option(arena, command);
    if (varied) model.problem = gv_format(arena, "the command tries several values of %s", varied);
    if (lacks_automatic_attention(arena, program->path))
        gv_set(arena, &model.settings, LLAMA_VARIABLE("FLASH_ATTN"), "off");
    return model;
}

struct model gv_find_llama_model(struct arena *arena, const struct program *program,
                                 text_list command, variable_list environment)
{
    if (program->has_config) environment = over_configuration(arena, environment);
    const char *path = gv_option_value(command, environment, "--model");
    const char *repository = gv_option_value(command, environment, "--hf-repo");
    bool is_fetched = !gv_empty(gv_option_value(command, environment, "--model-url")) ||
                      !gv_empty(gv_option_value(command, environment, "--docker-repo"));
    struct model model = {.is_named = !gv_empty(path) || !gv_empty(repository) || is_fetched};
    model.held = gv_held_variables(arena, program, command, environment);
    if (!model.is_named) {
        /* A cure adds to it. */
        const char *name = LLAMA_VARIABLE("OVERRIDE_TENSOR"), *value = gv_value(environment, name);
        if (value) gv_set(arena, &model.settings, name, value);
        return model;
    }

    struct download download = {0};
    if (!gv_empty(repository))
        download = gv_find_download(arena, environment, repository,
                                    gv_option_value(command, environment, "--hf-file"));
    path = gv_text_or(download.model, gv_text_or(path, NULL));
    model.name = path ? gv_base_name(path) : gv_text_or(repository, NULL);
    model.task = task_of(program, command, environment);
    model.server = find_server(arena, program);
    bool has_server = model.server.count > 0;
    if (has_server) APPEND(arena, model.files, model.server.at[0]);
    if (path) {
        APPEND(arena, model.server, "-m");
        APPEND(arena, model.server, from_root(arena, path));
        model.bytes = add_files(arena, &model, "-m", from_root(arena, path));
    }
    bool wants_projector = !gv_option_value(command, environment, "--no-mmproj");
    add_companion(arena, &model, "--mmproj", "projector",
                  wants_projector ? gv_text_or(gv_option_value(command, environment, "--mmproj"),
                                               download.projector)
                                  : NULL);
    add_companion(arena, &model, "-md", "draft", gv_option_value(command, environment, "-md"));
    add_options(arena, &model, command, environment);
    add_configuration(arena, &model, environment);

    if (!model.bytes && (is_fetched || !gv_empty(repository)))
        model.problem = "it has not been downloaded yet, or not to where gpuvet looks";
    else if (!has_server)
        model.problem = "that needs llama-server, which is not beside the program";
    return gv_same(gv_llama_tool(arena, command), "llama-bench")
               ? as_benchmarked(arena, model, program, command)
               : model;
}
