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

static void print_edit(struct session *session, const struct shell *shell, const char *name,
                       const char *value)
{
    struct spelt_edit edit = gv_spell_edit(session->arena, shell, name, value);
    if (edit.line) gv_print(session, "%s", edit.line);
    if (edit.warning)
        gv_say(session, GPUVET_WARNING, "%s %s%s", name, edit.warning,
               edit.line ? "" : ", so it is left out; " USE_RUN);
}

static void warn_of_the_rest(struct session *session)
{
    struct arena *arena = session->arena;
    gv_warn_beyond_variables(session, USE_RUN);
    const char *planned = gv_join(arena, gv_planned_command(session), " ");
    if (!gv_same(planned, gv_join(arena, session->arguments.program, " ")))
        gv_say(session, GPUVET_WARNING,
               "these variables renumber the devices, so the command must become: %s", planned);
}

int gv_env_command(struct session *session)
{
    const char *problem = NULL, *shell_name = gv_flag_value(&session->arguments, "shell");
    const struct shell *shell = gv_find_shell(session->arena, gv_or(shell_name, "sh"), &problem);
    if (!shell) return gv_misused(session, "--shell: %s", problem);
    int status = gv_open_plan(session, true);
    if (status) return status;

    /* This makes the files that the values name, and gives the values byte for byte. */
    const char *const *entries = NULL;
    if (!gv_flag_value(&session->arguments, "replay")) {
        gpuvet_result result = gpuvet_plan_environment(session->plan, &entries);
        status = gv_status_for(session, result, gpuvet_plan_error(session->plan));
    }
    if (!status) status = gv_parse_reply(session, gpuvet_plan_json(session->plan));
    if (status) return status;

    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(session->json, "env"), name, value)
        print_edit(session, shell, name,
                   entries ? value_in(entries, name) : json_string_value(value));
    warn_of_the_rest(session);
    return 0;
}
