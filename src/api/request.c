#include "api/handles.h"

#include "base/spelling.h"
#include "config/defaults.h"
#include "config/rules.h"
#include "launch/launch.h"
#include "os/host.h"
#include "program/family.h"
#include "survey/variables.h"

#include <stdlib.h>

const char *gpuvet_version(void)
{
    return GPUVET_VERSION;
}

gpuvet_request *gpuvet_request_new(void)
{
    gpuvet_request *request = calloc(1, sizeof *request);
    if (!request) return NULL;
    if (!gv_built_in_rules(&request->arena, &request->rules) && !request->arena.failed)
        return request;
    gpuvet_request_free(request);
    return NULL;
}

void gpuvet_request_free(gpuvet_request *request)
{
    if (!request) return;
    gv_arena_free(&request->arena);
    free(request);
}

const char *gpuvet_request_error(const gpuvet_request *request)
{
    if (!request || request->arena.failed) return "out of memory";
    return gv_text_or(request->error, "");
}

gpuvet_result gv_conclude(gpuvet_request *request, gpuvet_result result, const char *problem)
{
    request->error = result == GPUVET_OK ? NULL : gv_printable(&request->arena, problem);
    if (result != GPUVET_NO_MEMORY && !request->arena.failed) return result;
    request->error = "out of memory";
    return GPUVET_NO_MEMORY;
}

variable_list gv_users_environment(struct arena *arena)
{
    return gv_original_environment(arena, gv_host_environment(arena));
}

void gv_tell_caller(struct arena *arena, const gpuvet_request *request, gpuvet_level level,
                    const char *text)
{
    const char *line = gv_printable(arena, text);
    if (request->log && !arena->failed) request->log(request->log_user, level, line);
}

gpuvet_result gv_lacks_argument(gpuvet_request *request)
{
    if (request) request->error = NULL_ARGUMENT;
    return GPUVET_BAD_REQUEST;
}

static struct settings settings_of(gpuvet_request *request, text_list *warnings)
{
    return (struct settings){&request->arena, &request->request, &request->rules, warnings};
}

static void log_warnings(gpuvet_request *request, text_list warnings)
{
    EACH (const char *, warning, warnings)
        gv_tell_caller(&request->arena, request, GPUVET_WARNING, *warning);
}

/* A stored default must not undo what is asked for now. */
static void overrule_defaults(gpuvet_request *request)
{
    struct request *asked = &request->request;
    text_list given = request->given;
    bool names_devices = gv_list_has(given, "device") && asked->devices.count;
    asked->exclusions_yield = names_devices && !gv_list_has(given, "exclude");
    if (names_devices && !gv_list_has(given, "compute")) asked->compute = 0;
    if (gv_list_has(given, "compute") && asked->compute == COMPUTE_CPU &&
        !gv_list_has(given, "require-gpu"))
        asked->require_gpu = false;
}

/* The option "for" replaces the whole command. */
static void forget_replaced_command(gpuvet_request *request)
{
    if (request->way_in.line.vetted.at == request->request.command.at) return;
    request->way_in = (struct way_in){0};
    request->request.own_variables = (text_list){0};
    request->request.names_server = false;
}

gpuvet_result gpuvet_request_set(gpuvet_request *request, const char *option, const char *value)
{
    if (!request) return GPUVET_BAD_REQUEST;
    struct arena *arena = &request->arena;
    const char *name = gv_text_or(option, "");
    const struct option *found = gv_find_option(arena, name);
    if (!found)
        return gv_conclude(request, GPUVET_BAD_REQUEST,
                           gv_not_one_of(arena, name, "an option", gv_option_names(arena)));

    text_list warnings = {0};
    struct settings settings = settings_of(request, &warnings);
    const char *problem = found->set(&settings, gv_copy(arena, gv_text_or(value, "")));
    forget_replaced_command(request);
    if (!problem) gv_add_once(arena, &request->given, found->name);
    overrule_defaults(request);
    log_warnings(request, warnings);
    if (found->form == OPTION_RULES)
        return gv_conclude(request, problem ? GPUVET_BAD_FILE : GPUVET_OK, problem);
    if (problem) problem = gv_format(arena, "%s: %s", found->name, problem);
    return gv_conclude(request, problem ? GPUVET_BAD_REQUEST : GPUVET_OK, problem);
}

/* Undoes what an earlier plan has translated, so that it is not translated twice. */
static void restore_names(struct arena *arena, text_list command)
{
    variable_list environment = command.count > 2 ? gv_host_environment(arena) : (variable_list){0};
    for (size_t at = 2; at < command.count; at++) {
        const struct option_row *option = gv_program_option(arena, command.at[at - 1]);
        if (option)
            command.at[at] = gv_original_argument(arena, environment, option->flag, command.at[at]);
    }
}

static bool can_matter(gpuvet_request *request, const char *name, const char *value)
{
    struct variable variable = {.name = name, .value = gv_text_or(value, "")};
    const struct inventory no_layers = {0};
    variable_list one = {&variable, 1, 1};
    return gv_is_bundle_variable(name) ||
           gv_relevant_variables(&request->arena, one, &no_layers, request->rules).count > 0;
}

/* The others, such as TMPDIR, may name what the script has yet to make. */
static struct script with_relevant_variables(gpuvet_request *request, struct script script)
{
    struct script relevant = script;
    relevant.sure = (variable_list){0};
    relevant.unsure = (text_list){0};
    EACH (const struct variable, edit, script.sure)
        if (can_matter(request, edit->name, edit->value))
            APPEND(&request->arena, relevant.sure, *edit);
    EACH (const char *, name, script.unsure)
        if (can_matter(request, *name, NULL)) APPEND(&request->arena, relevant.unsure, *name);
    return relevant;
}

static variable_list environment_behind(struct arena *arena, const struct command_line *line)
{
    return gv_original_environment(arena,
                                   gv_edited(arena, gv_host_environment(arena), line->given));
}

variable_list gv_program_environment(struct arena *arena, const gpuvet_request *request)
{
    const struct way_in *way_in = &request->way_in;
    variable_list edited =
        gv_edited(arena, environment_behind(arena, &way_in->line), way_in->script.sure);
    variable_list environment = {0};
    EACH (const struct variable, variable, edited)
        if (variable->value) APPEND(arena, environment, *variable);
    return environment;
}

gpuvet_result gpuvet_request_set_wrapper(gpuvet_request *request, const char *const *command,
                                         const char *program)
{
    if (!request) return GPUVET_BAD_REQUEST;
    if (!command || !*command)
        return gv_conclude(request, GPUVET_BAD_REQUEST, "the command names no program");
    struct arena *arena = &request->arena;
    text_list words = {0};
    for (; *command; command++) APPEND(arena, words, gv_copy(arena, *command));
    if (arena->failed) return GPUVET_NO_MEMORY;

    struct command_line line = gv_read_command_line(
        arena, words, gv_text_or(gv_copy(arena, program), NULL), gv_host_environment(arena));
    restore_names(arena, line.vetted);
    struct script script = gv_read_script(arena, &line, environment_behind(arena, &line));
    const bool hands_on = script.server ? script.hands_on : gv_is_server(line.words.at[0], NULL);
    if (script.server && gv_empty(program) && !line.warning) {
        line = gv_read_command_line(arena, words, script.server, gv_host_environment(arena));
        script = gv_read_script(arena, &line, environment_behind(arena, &line));
    }
    /* Unless they are handed on, a word such as `run` is the wrapper's own. */
    if (line.form == COMMAND_WRAPPED && gv_is_server(line.vetted.at[0], NULL) && !hands_on)
        line.vetted.count = 1;
    request->way_in = (struct way_in){line, with_relevant_variables(request, script)};
    request->request.command = line.vetted;
    request->request.own_variables = gv_own_variables(arena, &request->way_in.script);
    request->request.names_server = gv_names_server(arena, &script);
    if (line.warning) log_warnings(request, (text_list){&line.warning, 1, 1});
    return gv_conclude(request, GPUVET_OK, NULL);
}

gpuvet_result gpuvet_request_set_command(gpuvet_request *request, const char *const *command)
{
    return gpuvet_request_set_wrapper(request, command, NULL);
}

gpuvet_result gpuvet_request_load_defaults(gpuvet_request *request)
{
    if (!request) return GPUVET_BAD_REQUEST;
    struct arena *arena = &request->arena;
    text_list warnings = {0};
    struct settings settings = settings_of(request, &warnings);
    variable_list environment = gv_host_environment(arena);
    const char *problem = gv_apply_user_files(&settings, environment);
    if (problem) return gv_conclude(request, GPUVET_BAD_FILE, problem);

    problem = gv_apply_variables(&settings, environment);
    /* Or a command that starts gpuvet would be run again and again. */
    if (gv_value(environment, INSIDE_CHECK_VARIABLE)) request->request.check = NULL;
    forget_replaced_command(request);
    log_warnings(request, warnings);
    return gv_conclude(request, problem ? GPUVET_BAD_REQUEST : GPUVET_OK, problem);
}

void gpuvet_request_on_log(gpuvet_request *request,
                           void (*log)(void *user, gpuvet_level level, const char *line),
                           void *user)
{
    if (!request) return;
    request->log = log;
    request->log_user = user;
}

void gpuvet_request_on_progress(gpuvet_request *request,
                                int (*progress)(void *user, const char *waiting_for,
                                                double seconds),
                                void *user)
{
    if (!request) return;
    request->progress = progress;
    request->progress_user = user;
}

gpuvet_result gpuvet_request_rules(gpuvet_request *request, const char **json)
{
    if (json) *json = NULL;
    if (!request || !json) return gv_lacks_argument(request);
    const char *text = gv_rules_json(&request->arena, request->rules);
    gpuvet_result result = gv_conclude(request, GPUVET_OK, NULL);
    *json = result == GPUVET_OK ? text : NULL;
    return result;
}
