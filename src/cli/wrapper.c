#include "cli/wrapper.h"

#include "cli/items.h"
#include "os/file.h"
#include "os/host.h"
#include "os/process.h"

#include <string.h>

/* These start their operand on this machine, in the environment that they were given. */
static bool is_launcher(const char *word)
{
    static const char *const names[] = {"chrt",   "env",     "ionice",  "nice",
                                        "nohup",  "numactl", "prlimit", "setsid",
                                        "stdbuf", "taskset", "time",    "timeout"};
    for (size_t i = 0; i < COUNT(names); i++)
        if (gv_same(gv_base_name(word), names[i])) return true;
    return false;
}

/* On Windows, getenv would lose what the ANSI code page cannot spell. */
const char *gv_find_program(struct arena *arena, const char *name)
{
    return gv_find_executable(arena, name, gv_value(gv_host_environment(arena), "PATH"));
}

static bool is_program(struct arena *arena, const char *word)
{
    const char *path = *word == '-' ? NULL : gv_find_program(arena, word);
    return path && gv_file_facts(path).is_executable;
}

/* Where the program stands in `env [-u NAME]... [NAME=VALUE]... PROGRAM`; 0 for any other form. */
static size_t read_env(struct arena *arena, text_list command, variable_list *edits)
{
    const char *name = command.count ? command.at[0] : NULL;
    if (!gv_same(name, "env") && !gv_same(name, "/usr/bin/env") && !gv_same(name, "/bin/env"))
        return 0;
    size_t at = 1;
    for (; at + 1 < command.count && gv_same(command.at[at], "-u"); at += 2)
        gv_set(arena, edits, command.at[at + 1], NULL);
    for (; at < command.count && *command.at[at] != '-'; at++) {
        const char *word = command.at[at], *sign = strchr(word, '=');
        if (!sign) return at;
        gv_set(arena, edits, gv_copy_bytes(arena, word, (size_t)(sign - word)), sign + 1);
    }
    return 0;
}

int gv_stand_in_for_env(struct invocation *invocation)
{
    text_list *command = &invocation->arguments.program;
    variable_list edits = {0};
    for (size_t skipped; (skipped = read_env(invocation->arena, *command, &edits)) != 0;) {
        if (invocation->arena->failed) break;
        EACH (const struct variable, edit, edits)
            if (!gv_host_set_variable(edit->name, edit->value))
                return gv_gave_up(invocation, "env: cannot set the variable '%s'", edit->name);
        size_t count = command->count - skipped;
        *command = (text_list){command->at + skipped, count, count};
    }
    return 0;
}

static const char *launched_program(struct invocation *invocation)
{
    text_list command = invocation->arguments.program;
    const char *launcher = NULL, *edit = NULL;
    EACH (const char *, word, command) {
        if (is_launcher(*word)) {
            launcher = gv_base_name(*word);
        } else if (!launcher) {
            break;
        } else if (is_program(invocation->arena, *word)) {
            if (!edit) return *word;
            /* The plan would be made for another environment than the program gets. */
            gv_say(invocation, GPUVET_WARNING,
                   "env is given %s, so the libraries of %s are not checked; set variables in "
                   "front of gpuvet instead",
                   edit, *word);
            break;
        } else if (gv_same(launcher, "env") && !gv_same(*word, "--")) {
            edit = gv_or(edit, *word);
        }
    }
    return NULL;
}

const char *gv_wrapped_program(struct invocation *invocation)
{
    text_list command = invocation->arguments.program;
    const char *named = gv_flag_value(&invocation->arguments, "for");
    if (gv_empty(named)) return launched_program(invocation);
    return command.count && !gv_same(named, command.at[0]) ? named : NULL;
}

/* `gpuvet run` with this one's options, to take its verdicts from the cache and not repeat them. */
static void add_own_command(struct invocation *invocation, const char *self, text_list *command)
{
    struct arena *arena = invocation->arena;
    APPEND(arena, *command, self);
    APPEND(arena, *command, "run");
    EACH (const struct given, given, invocation->arguments.flags) {
        const struct flag *flag = given->flag;
        if (flag->role == FLAG_OWN) continue;
        const char *negation = gv_same(given->value, "no") ? "no-" : "";
        APPEND(arena, *command,
               flag->value ? gv_format(arena, "--%s=%s", flag->name, given->value)
                           : gv_format(arena, "--%s%s", negation, flag->name));
    }
    APPEND(arena, *command, "--no-fresh");
    APPEND(arena, *command, "--quiet");
    APPEND(arena, *command, "--");
}

/* Only what starts the program can withhold a plugin from it, so gpuvet moves behind the launcher.
 * Empty if there is no need, or no launcher. */
static text_list command_with_gpuvet_inside(struct invocation *invocation, text_list planned)
{
    struct arena *arena = invocation->arena;
    text_list command = {0};
    const char *self = gv_host_executable(arena);
    bool is_named = !gv_empty(gv_flag_value(&invocation->arguments, "for"));
    /* env would take a path with "=" in it for a variable. */
    if (!gv_member_count(invocation->item, "withheld") || is_named || !self || strchr(self, '='))
        return command;
    for (size_t i = 0; i < planned.count; i++) {
        if (invocation->arguments.program.at[i] == invocation->wrapped)
            add_own_command(invocation, self, &command);
        APPEND(arena, command, planned.at[i]);
    }
    return command;
}

gpuvet_result gv_run_wrapper(struct invocation *invocation, uint32_t *exit_code)
{
    if (gv_open_item(invocation, gpuvet_plan_item(invocation->plan))) return GPUVET_NO_MEMORY;
    text_list planned = gv_planned_command(invocation);
    text_list command = command_with_gpuvet_inside(invocation, planned);
    if (command.count)
        invocation->most_level = -1; /* the second gpuvet does what variables cannot */
    else
        command = planned;
    APPEND(invocation->arena, command, NULL);
    if (invocation->arena->failed) return GPUVET_NO_MEMORY;
    return gpuvet_plan_exec_wrapper(invocation->plan, command.at, exit_code);
}
