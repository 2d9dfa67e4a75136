#include "cli/commands.h"
#include "cli/quoting.h"
#include "cli/reply.h"

#include <string.h>

#define USE_RUN "use gpuvet run instead"

static const char *value_in(const char *const *entries, const char *name)
{
    size_t size = strlen(name);
    for (; *entries; entries++)
        if (gv_starts(*entries, name) && (*entries)[size] == '=') return *entries + size + 1;
    return NULL;
}

static void print_edit(struct invocation *invocation, const struct shell *shell, const char *name,
                       const char *value)
{
    struct spelt_edit edit = gv_spell_edit(invocation->arena, shell, name, value);
    if (edit.line) gv_print(invocation, "%s", edit.line);
    if (edit.warning)
        gv_say(invocation, GPUVET_WARNING, "%s %s%s", name, edit.warning,
               edit.line ? "" : ", so it is left out; " USE_RUN);
}

static void warn_of_the_rest(struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    gv_warn_beyond_variables(invocation, USE_RUN);
    const char *planned = gv_join(arena, gv_planned_command(invocation), " ");
    if (!gv_same(planned, gv_join(arena, invocation->arguments.program, " ")))
        gv_say(invocation, GPUVET_WARNING,
               "these variables renumber the devices, so the command must become: %s", planned);
}

int gv_env_command(struct invocation *invocation)
{
    const char *problem = NULL, *shell_name = gv_flag_value(&invocation->arguments, "shell");
    const struct shell *shell = gv_find_shell(invocation->arena, gv_or(shell_name, "sh"), &problem);
    if (!shell) return gv_misused(invocation, "--shell: %s", problem);
    int status = gv_open_plan(invocation, true);
    if (status) return status;

    /* This makes the files that the values name, and gives the values byte for byte. */
    const char *const *entries = NULL;
    if (!gv_flag_value(&invocation->arguments, "replay")) {
        gpuvet_result result = gpuvet_plan_environment(invocation->plan, &entries);
        status = gv_status_for(invocation, result, gpuvet_plan_error(invocation->plan));
    }
    if (!status) status = gv_parse_reply(invocation, gpuvet_plan_json(invocation->plan));
    if (status) return status;

    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(invocation->json, "env"), name, value)
        print_edit(invocation, shell, name,
                   entries ? value_in(entries, name) : json_string_value(value));
    warn_of_the_rest(invocation);
    return 0;
}
