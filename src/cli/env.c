#include "cli/commands.h"
#include "cli/items.h"
#include "cli/quoting.h"

#include <string.h>

static void print_edit(struct invocation *invocation, const struct shell *shell, const char *entry)
{
    size_t size = strcspn(entry, "=");
    const char *name = gv_copy_bytes(invocation->arena, entry, size);
    struct spelt_edit edit =
        gv_spell_edit(invocation->arena, shell, name, entry[size] ? entry + size + 1 : NULL);
    if (edit.line) gv_print(invocation, "%s", edit.line);
    if (edit.warning)
        gv_say(invocation, GPUVET_WARNING, "%s %s%s", name, edit.warning,
               edit.line ? "" : ", so it is left out; use gpuvet run instead");
}

static int warn_of_new_command(struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    int status = gv_open_item(invocation, gpuvet_plan_item(invocation->plan));
    if (status) return status;
    text_list given = invocation->arguments.program, planned = {0};
    EACH_IN (word, invocation->item, "command")
        APPEND(arena, planned, gpuvet_item_text(word, NULL));
    if (!gv_same_texts(planned, given))
        gv_say(invocation, GPUVET_WARNING, "these variables %s, so the command must become: %s",
               gv_member_count(gpuvet_item_get(invocation->item, "model"), "overridden")
                   ? "cannot override an argument"
               : planned.count < given.count ? "do the work of env"
                                             : "renumber the devices",
               gv_spell_command(arena, (text_list){0}, planned));
    return 0;
}

int gv_env_command(struct invocation *invocation)
{
    const char *problem = NULL, *shell_name = gv_flag_value(&invocation->arguments, "shell");
    const struct shell *shell =
        gv_find_shell(invocation->arena, gv_text_or(shell_name, "sh"), &problem);
    if (!shell) return gv_misused(invocation, "--shell: %s", problem);
    int status = gv_open_plan(invocation, true);
    if (status) return status;

    const char *const *entries = NULL;
    gpuvet_result result = gpuvet_plan_edits(invocation->plan, &entries);
    status = gv_status_for(invocation, result, gpuvet_plan_error(invocation->plan));
    if (status) return status;
    for (; *entries; entries++) print_edit(invocation, shell, *entries);
    return invocation->arguments.program.count > 1 ? warn_of_new_command(invocation) : 0;
}
