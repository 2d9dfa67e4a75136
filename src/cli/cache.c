#include "base/spelling.h"
#include "cli/commands.h"
#include "cli/items.h"

#include <time.h>

enum { AGE_WIDTH = 10, STATUS_WIDTH = 15 };

static const char *age_words(struct arena *arena, uint64_t saved)
{
    uint64_t now = (uint64_t)time(NULL);
    unsigned long minutes = (unsigned long)(now > saved ? (now - saved) / 60 : 0);
    if (minutes < 120) return gv_format(arena, "%lu min", minutes);
    unsigned long hours = minutes / 60;
    return hours < 48 ? gv_format(arena, "%lu h", hours) : gv_format(arena, "%lu days", hours / 24);
}

static void print_trial(struct invocation *invocation, const gpuvet_item *trial)
{
    struct arena *arena = invocation->arena;
    const gpuvet_item *order = gpuvet_item_get(trial, "order"), *worst = trial;
    EACH_IN (sighting, trial, "sightings")
        if (gpuvet_item_failed(sighting) && !gpuvet_item_failed(worst)) worst = sighting;
    text_list drivers = gv_printable_texts(arena, order, "drivers");
    EACH (const char *, driver, drivers) *driver = gv_base_name(*driver);
    const char *what = gv_format(
        arena, "%s %s%s", gv_text_or(gv_printable_text(arena, order, "action"), "list"),
        gv_join(arena, drivers, ", "), gpuvet_item_number(order, "together") ? " together" : "");
    text_list edits = {0};
    EACH_IN (edit, order, "edits") {
        const char *name = gv_printable_text(arena, edit, "name");
        /* These only single out the driver that has been named already. */
        if (!gv_same(name, "VK_DRIVER_FILES") && !gv_same(name, "VK_ICD_FILENAMES"))
            APPEND(arena, edits,
                   gv_format(arena, "%s=%s", gv_text_or(name, ""),
                             gv_text_or(gv_printable_text(arena, edit, "value"), "")));
    }
    if (edits.count) what = gv_format(arena, "%s with %s", what, gv_join(arena, edits, " "));
    PRINT_ROW(invocation,
              {age_words(arena, (uint64_t)gpuvet_item_number(trial, "saved")), AGE_WIDTH, PLAIN},
              {gv_printable_text(arena, worst, "status"), STATUS_WIDTH, gv_status_style(worst)},
              {what, 0, PLAIN});
}

static void print_cache(struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    const gpuvet_item *cache = invocation->item;
    const char *folder = gv_printable_text(arena, cache, "folder");
    size_t trials = gv_member_count(cache, "trials"),
           unusable = (size_t)gpuvet_item_number(cache, "unusable");
    gv_print_field(invocation, 0, "Folder",
                   gv_text_or(folder, "none; set GPUVET_CACHE_DIR to have one"));
    gv_print_field(invocation, 0, "Holds",
                   gv_format(arena, "%s in %s", gv_counted(arena, trials, "trial"),
                             gv_size_words(arena, (uint64_t)gpuvet_item_number(cache, "bytes"))));
    gv_print_field(invocation, 0, "Warning", gv_printable_text(arena, cache, "warning"));
    if (unusable && !gpuvet_item_text(cache, "warning"))
        gv_print_field(invocation, 0, "Ignored",
                       gv_format(arena, "%s, damaged or from another build",
                                 gv_counted(arena, unusable, "file")));
    if (!trials) return;
    gv_print(invocation, "\n");
    PRINT_ROW(invocation, {"AGE", AGE_WIDTH, FAINT}, {"STATUS", STATUS_WIDTH, FAINT},
              {"TRIAL", 0, FAINT});
    EACH_IN (trial, cache, "trials") print_trial(invocation, trial);
}

static int show_cache(struct invocation *invocation)
{
    if (gv_flag_on(&invocation->arguments, "json")) {
        const char *json = NULL;
        gpuvet_cache_describe(invocation->request, &json);
        return gv_print_json(invocation, json);
    }
    int status = gv_open_item(invocation, gpuvet_cache_item(invocation->request));
    if (!status) print_cache(invocation);
    return status;
}

int gv_cache_command(struct invocation *invocation)
{
    static const char *const table[] = {"show", "clear", NULL};
    struct arena *arena = invocation->arena;
    text_list operands = invocation->arguments.operands, actions = gv_list_of_words(arena, table);
    const char *action = operands.count ? gv_lower(arena, operands.at[0]) : "show";
    if (!gv_list_has(actions, action))
        return gv_misused(invocation, "%s",
                          gv_not_one_of(arena, action, "something to do with the cache", actions));

    /* No setting bears on the cache, so a mistake in the settings is no obstacle. */
    invocation->request = gpuvet_request_new();
    if (!invocation->request) return gv_request_status(invocation, GPUVET_NO_MEMORY);
    if (gv_same(action, "show")) return show_cache(invocation);
    int status = gv_request_status(invocation, gpuvet_cache_clear(invocation->request));
    if (!status)
        gv_say(invocation, GPUVET_INFO,
               "the cache is cleared; `gpuvet forget` clears what outlasts it");
    return status;
}
