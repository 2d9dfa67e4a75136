#include "base/spelling.h"
#include "cli/commands.h"
#include "cli/reply.h"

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

static void print_trial(struct invocation *invocation, const json_t *trial)
{
    struct arena *arena = invocation->arena;
    const json_t *order = json_object_get(trial, "order"), *worst = trial;
    EACH_IN (sighting, trial, "sightings")
        if (gv_is_faulty(sighting) && !gv_is_faulty(worst)) worst = sighting;
    text_list drivers = gv_shown_list(arena, json_object_get(order, "drivers"));
    EACH (const char *, driver, drivers) *driver = gv_base_name(*driver);
    const char *what =
        gv_format(arena, "%s %s%s", gv_or(gv_shown(arena, order, "action"), "list"),
                  gv_join(arena, drivers, ", "), gv_is(order, "together") ? " together" : "");
    text_list edits = {0};
    EACH_IN (edit, order, "edits") {
        const char *name = gv_shown(arena, edit, "name");
        /* These only single out the driver that has been named already. */
        if (!gv_same(name, "VK_DRIVER_FILES") && !gv_same(name, "VK_ICD_FILENAMES"))
            APPEND(arena, edits,
                   gv_format(arena, "%s=%s", gv_or(name, ""),
                             gv_or(gv_shown(arena, edit, "value"), "")));
    }
    if (edits.count) what = gv_format(arena, "%s with %s", what, gv_join(arena, edits, " "));
    PRINT_ROW(invocation, {age_words(arena, gv_number(trial, "saved")), AGE_WIDTH, PLAIN},
              {gv_shown(arena, worst, "status"), STATUS_WIDTH, gv_status_style(worst)},
              {what, 0, PLAIN});
}

static void print_cache(struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    const json_t *cache = invocation->json;
    const char *folder = gv_shown(arena, cache, "folder");
    size_t trials = gv_length(cache, "trials"), unusable = (size_t)gv_number(cache, "unusable");
    gv_print_field(invocation, 0, "Folder",
                   gv_or(folder, "none; set GPUVET_CACHE_DIR to have one"));
    gv_print_field(invocation, 0, "Holds",
                   gv_format(arena, "%s in %s", gv_counted(arena, trials, "trial"),
                             gv_size_words(arena, gv_number(cache, "bytes"))));
    gv_print_field(invocation, 0, "Warning", gv_shown(arena, cache, "warning"));
    if (unusable && !gv_raw(cache, "warning"))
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
    const char *json = NULL;
    int status = gv_request_status(invocation, gpuvet_cache_describe(invocation->request, &json));
    if (!status) status = gv_parse_reply(invocation, json);
    if (status) return status;
    if (gv_flag_on(&invocation->arguments, "json"))
        gv_print_json(invocation, json);
    else
        print_cache(invocation);
    return 0;
}

int gv_cache_command(struct invocation *invocation)
{
    static const char *const table[] = {"show", "clear", NULL};
    struct arena *arena = invocation->arena;
    text_list operands = invocation->arguments.operands, actions = gv_words(arena, table);
    const char *action = operands.count ? gv_lower(arena, operands.at[0]) : "show";
    if (!gv_listed(actions, action))
        return gv_misused(invocation, "%s",
                          gv_not_one_of(arena, action, "something to do with the cache", actions));

    /* No setting bears on the cache, so a mistake in the settings is no obstacle. */
    invocation->request = gpuvet_request_new();
    if (!invocation->request) return gv_request_status(invocation, GPUVET_NO_MEMORY);
    if (gv_same(action, "show")) return show_cache(invocation);
    int status = gv_request_status(invocation, gpuvet_cache_clear(invocation->request));
    if (!status) gv_say(invocation, GPUVET_INFO, "the cache is cleared");
    return status;
}
