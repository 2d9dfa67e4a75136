#include "api/handles.h"

#include "launch/files.h"
#include "model/codec.h"
#include "model/plan_json.h"
#include "os/host.h"
#include "survey/probe_path.h"

#include <stdlib.h>
#include <string.h>

void gpuvet_plan_free(gpuvet_plan *plan)
{
    if (!plan) return;
    gv_close_kernel_log(plan->hearing.kernel_log);
    gv_arena_free(&plan->decided);
    gv_arena_free(&plan->arena);
    free(plan);
}

/* ---- Reading ---- */

static const struct plan_device *device_at(const gpuvet_plan *plan, size_t index)
{
    return index < gpuvet_plan_device_count(plan) ? &plan->plan.devices.at[index] : NULL;
}

static const struct plan_route *chosen_route(const struct plan_device *device)
{
    EACH (const struct plan_route, route, device->routes)
        if (device->selected && route->selected) return route;
    return NULL;
}

size_t gpuvet_plan_device_count(const gpuvet_plan *plan)
{
    return plan ? plan->plan.devices.count : 0;
}

const char *gpuvet_plan_device_text(const gpuvet_plan *plan, size_t device, gpuvet_field field)
{
    const struct plan_device *found = device_at(plan, device);
    if (!found) return NULL;
    const struct plan_route *route = chosen_route(found);
    switch (field) {
    case GPUVET_DEVICE_ID: return gv_text_or(found->id, "");
    case GPUVET_DEVICE_NAME: return gv_text_or(found->name, "");
    case GPUVET_DEVICE_KIND: return gv_kind_words[found->kind];
    case GPUVET_DEVICE_REASON: return gv_text_or(found->reason, "");
    case GPUVET_DEVICE_API: return route ? route->api : NULL;
    case GPUVET_DEVICE_LABEL: return route ? route->label : NULL;
    }
    return NULL;
}

uint64_t gpuvet_plan_device_memory(const gpuvet_plan *plan, size_t device)
{
    const struct plan_device *found = device_at(plan, device);
    return found ? found->memory_bytes : 0;
}

const char *gpuvet_plan_backend(const gpuvet_plan *plan, size_t index)
{
    return plan && index < plan->plan.backends.count ? plan->plan.backends.at[index] : NULL;
}

const char *gpuvet_plan_error(const gpuvet_plan *plan)
{
    if (!plan) return "there is no plan";
    if (plan->arena.failed) return "out of memory";
    return gv_text_or(plan->error, "");
}

/* ---- Carrying out ---- */

/* Makes the file, and has the plan name it in place of the user's. */
static void provide_copy(struct plan *plan, struct launch *launch)
{
    struct arena *arena = launch->arena;
    const struct file_copy copy = plan->copy;
    struct contents contents = {.kind = "options", .exact = true};
    APPEND(arena, contents.entries,
           (struct entry){"translated.ini", .bytes = copy.text, .size = strlen(copy.text)});
    const char *problem = NULL, *folder = gv_provide(launch, &contents, &problem);
    if (!folder) {
        APPEND(arena, launch->problems,
               gv_format(arena,
                         "cannot make the copy for %s (%s), so the program reads your file, "
                         "in which devices may now mean others. " FILES_ADVICE,
                         copy.flag, problem));
        return;
    }
    const char *path = gv_format(arena, "%s/translated.ini", folder);
    plan->copy.text = NULL;
    if (copy.argument) {
        APPEND(arena, plan->renamings,
               (struct renaming){copy.flag, plan->command.at[copy.argument], path});
        plan->command.at[copy.argument] = path;
    } else {
        gv_set(arena, &plan->setup.edits, copy.variable, path);
    }
}

static struct launch launch_of(gpuvet_plan *plan)
{
    variable_list environment =
        gv_edited(&plan->arena, gv_host_environment(&plan->arena), plan->way_in.line.given);
    struct launch launch = {.arena = &plan->arena,
                            .setup = &plan->plan.setup,
                            .program = &plan->survey.inventory.program,
                            .environment = environment,
                            .dry = plan->replayed};
    if (plan->plan.copy.text && !plan->arena.failed) provide_copy(&plan->plan, &launch);
    return launch;
}

/* The plan's edits, over those of a leading `env`. */
static variable_list all_edits(const gpuvet_plan *plan, struct launch *launch)
{
    return gv_edited(launch->arena, plan->way_in.line.given, gv_launch_edits(launch));
}

static void warn_once(gpuvet_plan *plan, text_list warnings)
{
    EACH (const char *, warning, warnings) {
        if (gv_list_has(plan->warned, *warning)) continue;
        APPEND(&plan->arena, plan->warned, *warning);
        const char *line = gv_printable(&plan->arena, *warning);
        if (plan->log && !plan->arena.failed) plan->log(plan->log_user, GPUVET_WARNING, line);
    }
}

static void warn_of_launch(gpuvet_plan *plan, const struct launch *launch)
{
    warn_once(plan, launch->problems);
    warn_once(plan, launch->remarks);
}

/* Ends a call: with `failure` if there is a problem. */
static gpuvet_result conclude(gpuvet_plan *plan, const char *problem, gpuvet_result failure)
{
    plan->error = gv_printable(&plan->arena, problem);
    if (plan->arena.failed) return GPUVET_NO_MEMORY;
    return problem ? failure : GPUVET_OK;
}

static gpuvet_result permission(gpuvet_plan *plan)
{
    if (!plan) return GPUVET_BAD_REQUEST;
    const char *replay = "a plan from a record can be read, but not carried out";
    return conclude(plan, plan->replayed ? replay : plan->plan.refusal, GPUVET_REFUSED);
}

const gpuvet_item *gpuvet_plan_item(gpuvet_plan *plan)
{
    if (!plan) return NULL;
    if (plan->item) return plan->item;
    struct launch launch = launch_of(plan);
    variable_list edits = all_edits(plan, &launch);
    warn_of_launch(plan, &launch);
    struct plan shown = plan->plan;
    shown.command = gv_planned_words(&plan->arena, &plan->way_in.line, shown.command);
    gpuvet_item item = gv_plan_item(&plan->arena, &shown, &plan->survey.inventory, edits);
    return plan->item = gv_hand_over_item(&plan->arena, item);
}

const char *gpuvet_plan_json(gpuvet_plan *plan)
{
    const gpuvet_item *item = gpuvet_plan_item(plan);
    if (!item) return NULL;
    if (plan->json) return plan->json;
    const char *text = gv_item_json(&plan->arena, item, JSON_INDENTED_ASCII);
    return plan->json = plan->arena.failed ? NULL : text;
}

/* All or nothing, as far as possible: half a plan may show devices that neither state would. */
static const char *set_variables(struct arena *arena, variable_list edits, variable_list before)
{
    for (size_t i = 0; i < edits.count; i++) {
        const char *name = edits.at[i].name;
        if (gv_host_set_variable(name, edits.at[i].value)) continue;
        while (i--) gv_host_set_variable(edits.at[i].name, gv_value(before, edits.at[i].name));
        return gv_format(arena, "cannot set %s", name);
    }
    return NULL;
}

gpuvet_result gpuvet_plan_apply(gpuvet_plan *plan)
{
    gpuvet_result result = permission(plan);
    if (result != GPUVET_OK) return result;
    struct launch launch = launch_of(plan);
    variable_list edits = all_edits(plan, &launch);
    warn_of_launch(plan, &launch);
    text_list runtimes =
        gv_split(&plan->arena, gv_value(plan->plan.setup.edits, HIDDEN_LIBRARIES), ';');
    EACH (const char *, path, runtimes)
        *path = gv_format(&plan->arena,
                          "cannot hide %s from this process, only from those that it starts; put "
                          "gpuvet run in front of it",
                          *path);
    warn_once(plan, runtimes);
    variable_list before = gv_host_environment(&plan->arena);
    if (plan->arena.failed) return GPUVET_NO_MEMORY;
    return conclude(plan, set_variables(&plan->arena, edits, before), GPUVET_SYSTEM_ERROR);
}

static gpuvet_result hand_over_entries(gpuvet_plan *plan, struct launch *launch, text_list list,
                                       const char *const **entries)
{
    if (!entries) return conclude(plan, NULL_ARGUMENT, GPUVET_BAD_REQUEST);
    APPEND(&plan->arena, list, NULL);
    warn_of_launch(plan, launch);
    warn_once(plan, gv_beyond_variables(launch));
    if (!plan->arena.failed) *entries = list.at;
    return conclude(plan, NULL, GPUVET_OK);
}

gpuvet_result gpuvet_plan_edits(gpuvet_plan *plan, const char *const **entries)
{
    if (entries) *entries = NULL;
    gpuvet_result result = plan && plan->replayed ? GPUVET_OK : permission(plan);
    if (result != GPUVET_OK) return result;
    struct launch launch = launch_of(plan);
    variable_list edits = all_edits(plan, &launch);
    text_list list = {0};
    EACH (const struct variable, edit, edits)
        APPEND(&plan->arena, list,
               edit->value ? gv_format(&plan->arena, "%s=%s", edit->name, edit->value)
                           : edit->name);
    return hand_over_entries(plan, &launch, list, entries);
}

gpuvet_result gpuvet_plan_environment(gpuvet_plan *plan, const char *const **entries)
{
    if (entries) *entries = NULL;
    gpuvet_result result = permission(plan);
    if (result != GPUVET_OK) return result;
    struct launch launch = launch_of(plan);
    text_list list = gv_launch_environment(&launch);
    return hand_over_entries(plan, &launch, list, entries);
}

static gpuvet_result execute(gpuvet_plan *plan, const struct start *start, uint32_t *exit_code)
{
    if (plan->arena.failed) return GPUVET_NO_MEMORY;
    uint32_t ignored = 0;
    const char *problem = "No such file or directory";
    enum exec_result end =
        start->executable ? gv_exec(&plan->arena, start, exit_code ? exit_code : &ignored, &problem)
                          : EXEC_NOT_FOUND;
    if (end == EXEC_FINISHED) return GPUVET_OK;
    problem = gv_format(&plan->arena, "cannot start %s: %s", start->arguments.at[0], problem);
    return conclude(plan, problem,
                    end == EXEC_NOT_FOUND ? GPUVET_NOT_FOUND : GPUVET_NOT_EXECUTABLE);
}

static void warn_of_script(gpuvet_plan *plan)
{
    struct arena *arena = &plan->arena;
    const struct way_in *way_in = &plan->way_in;
    text_list warnings = gv_script_warnings(arena, &way_in->script, &way_in->line, &plan->plan);
    if (way_in->line.form != COMMAND_WRAPPED && !plan->request.ggml)
        gv_add_once(arena, &warnings, gv_unvetted_tool_warning(arena, &way_in->script));
    warn_once(plan, warnings);
}

/* Only the plan's variables reach the program. */
static gpuvet_result execute_wrapper(gpuvet_plan *plan, text_list words, uint32_t *exit_code)
{
    if (plan->arena.failed) return GPUVET_NO_MEMORY;
    struct launch launch = launch_of(plan);
    launch.renamings = plan->plan.renamings;
    struct start start = gv_launch_wrapper(&launch, words);
    warn_of_launch(plan, &launch);
    warn_once(plan, gv_beyond_variables(&launch));
    return execute(plan, &start, exit_code);
}

/* Has the command's launchers make the start. */
static struct start behind_launchers(gpuvet_plan *plan, variable_list environment,
                                     struct start start)
{
    struct arena *arena = &plan->arena;
    const struct command_line *line = &plan->way_in.line;
    const char *path = gv_value(environment, "PATH");
    text_list planned = start.arguments;
    bool is_mirrored = !gv_same(start.executable, gv_find_executable(arena, planned.at[0], path));
    start.arguments = is_mirrored
                          ? gv_redirected_words(arena, line, planned, start.executable,
                                                gv_find_probe(arena, &plan->request, environment))
                          : gv_planned_words(arena, line, planned);
    start.executable = gv_find_executable(arena, line->words.at[0], path);
    return start;
}

gpuvet_result gpuvet_plan_exec(gpuvet_plan *plan, uint32_t *exit_code)
{
    if (plan) warn_of_script(plan); /* which may explain a refusal */
    gpuvet_result result = permission(plan);
    if (result != GPUVET_OK) return result;
    text_list command = plan->plan.command;
    if (!command.count) return conclude(plan, "the request names no program", GPUVET_BAD_REQUEST);
    const struct command_line *line = &plan->way_in.line;
    struct launch launch = launch_of(plan); /* which may put a copy's path in the command */
    if (line->form == COMMAND_WRAPPED)
        return execute_wrapper(plan, gv_planned_words(&plan->arena, line, command), exit_code);

    launch.renamings = plan->plan.renamings;
    struct start start = gv_launch_program(&launch, command);
    if (line->form == COMMAND_LAUNCHED) start = behind_launchers(plan, launch.environment, start);
    warn_of_launch(plan, &launch);
    return execute(plan, &start, exit_code);
}

gpuvet_result gpuvet_plan_exec_wrapper(gpuvet_plan *plan, const char *const *command,
                                       uint32_t *exit_code)
{
    gpuvet_result result = permission(plan);
    if (result != GPUVET_OK) return result;
    text_list words = {0};
    for (; command && *command; command++) APPEND(&plan->arena, words, *command);
    if (!words.count) return conclude(plan, "the command is empty", GPUVET_BAD_REQUEST);
    return execute_wrapper(plan, words, exit_code);
}
