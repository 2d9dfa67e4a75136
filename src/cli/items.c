#include "cli/items.h"

#include "cli/invocation.h"

const char *gv_printable_text(struct arena *arena, const gpuvet_item *item, const char *key)
{
    return gv_printable(arena, gpuvet_item_text(item, key));
}

text_list gv_printable_texts(struct arena *arena, const gpuvet_item *item, const char *key)
{
    text_list texts = {0};
    if (gpuvet_item_text(item, key)) APPEND(arena, texts, gv_printable_text(arena, item, key));
    EACH_IN (member, item, key) APPEND(arena, texts, gv_printable_text(arena, member, NULL));
    return texts;
}

bool gv_text_equals(const gpuvet_item *item, const char *key, const char *text)
{
    return gv_same(gpuvet_item_text(item, key), text);
}

size_t gv_member_count(const gpuvet_item *item, const char *key)
{
    size_t count = 0;
    while (gpuvet_item_at(item, key, count)) count++;
    return count;
}

bool gv_has_status(const gpuvet_item *item, const char *status)
{
    return gv_text_equals(item, "status", status);
}

enum style gv_status_style(const gpuvet_item *item)
{
    if (gv_has_status(item, "ok")) return GREEN;
    if (gv_has_status(item, "no-devices") || gv_has_status(item, "masked")) return FAINT;
    return gpuvet_item_failed(item) ? RED : YELLOW;
}

const char *gv_outcome_words(struct arena *arena, const gpuvet_item *item)
{
    if (!gv_empty(gpuvet_item_text(item, "summary")))
        return gv_printable_text(arena, item, "summary");
    const char *words = gv_text_or(gpuvet_item_text(item, "status"), "untested");
    const char *stage = gpuvet_item_text(item, "stage"), *detail = gpuvet_item_text(item, "detail");
    const char *place =
        gv_text_or(gpuvet_item_text(item, "check"), gv_same(stage, "none") ? NULL : stage);
    if (place && !gv_has_status(item, "ok")) words = gv_format(arena, "%s at %s", words, place);
    if (!gv_empty(detail)) words = gv_format(arena, "%s: %s", words, detail);
    return gv_printable(arena, words);
}

const char *gv_driver_name(struct arena *arena, const gpuvet_item *driver)
{
    const char *path =
        gv_text_or(gpuvet_item_text(driver, "library"), gpuvet_item_text(driver, "manifest"));
    return gv_printable(arena, gv_text_or(gv_base_name(path), "(unnamed)"));
}

bool gv_is_notable(const gpuvet_item *driver)
{
    /* Without a detail, "untested" means that nobody asked for this driver. */
    if (gv_has_status(driver, "untested")) return gpuvet_item_text(driver, "detail") != NULL;
    return !gv_has_status(driver, "ok") && !gv_has_status(driver, "no-devices");
}

bool gv_has_kept_trials(const struct invocation *invocation)
{
    bool any = false;
    EACH_IN (driver, invocation->item, "drivers")
        EACH_IN (attempt, driver, "attempts") any |= gpuvet_item_number(attempt, "cached") != 0;
    return any && !gv_flag_value(&invocation->arguments, "replay");
}

void gv_print_why_not(struct invocation *invocation, size_t indent)
{
    struct arena *arena = invocation->arena;
    const gpuvet_item *why_not = gpuvet_item_get(invocation->item, "why_not");
    const char *name = gv_printable_text(arena, why_not, "name"),
               *reason = gv_printable_text(arena, why_not, "reason"),
               *command = gv_printable_text(arena, why_not, "command");
    gv_print_field(invocation, indent, "Cause",
                   name && !indent ? gv_format(arena, "%s is not used: %s", name, reason) : reason);
    gv_print_field(invocation, indent, "Next step", gv_printable_text(arena, why_not, "next_step"));
    /* On one line, to be copied. */
    if (command) gv_print(invocation, "    %s\n", command);
}

void gv_print_warnings(struct invocation *invocation, size_t indent)
{
    EACH_IN (notice, invocation->item, "notices") {
        const char *text = gv_printable_text(invocation->arena, notice, "text");
        const char *topic = gpuvet_item_text(notice, "topic");
        bool is_repeat = gv_same(topic, "skipped") || gv_same(topic, "choice");
        if (gv_text_equals(notice, "level", "warning") && !is_repeat)
            gv_print_field(invocation, indent, "Warning", text);
    }
}
