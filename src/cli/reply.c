#include "cli/reply.h"

#include "base/json.h"
#include "cli/invocation.h"

const char *gv_raw(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

const char *gv_shown(struct arena *arena, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_string(value) ? gv_printable(arena, gv_text_from_json(arena, value)) : NULL;
}

text_list gv_shown_list(struct arena *arena, const json_t *value)
{
    text_list texts = {0};
    if (json_is_string(value)) APPEND(arena, texts, gv_printable(arena, json_string_value(value)));
    for (size_t i = 0; i < json_array_size(value); i++)
        APPEND(arena, texts,
               gv_printable(arena, gv_or(json_string_value(json_array_get(value, i)), "")));
    return texts;
}

bool gv_is(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

uint64_t gv_number(const json_t *object, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

size_t gv_length(const json_t *object, const char *key)
{
    return json_array_size(json_object_get(object, key));
}

bool gv_has_status(const json_t *object, const char *status)
{
    return gv_same(gv_or(gv_raw(object, "status"), "untested"), status);
}

bool gv_is_faulty(const json_t *object)
{
    static const char *const faults[] = {"crashed", "timeout", "wrong-result", "error",
                                         "no-permission"};
    for (size_t i = 0; i < COUNT(faults); i++)
        if (gv_has_status(object, faults[i])) return true;
    return false;
}

enum style gv_status_style(const json_t *object)
{
    if (gv_has_status(object, "ok")) return GREEN;
    if (gv_has_status(object, "no-devices") || gv_has_status(object, "masked")) return FAINT;
    return gv_is_faulty(object) ? RED : YELLOW;
}

const char *gv_outcome_words(struct arena *arena, const json_t *object)
{
    if (!gv_empty(gv_raw(object, "summary"))) return gv_shown(arena, object, "summary");
    const char *words = gv_or(gv_raw(object, "status"), "untested");
    const char *stage = gv_raw(object, "stage"), *detail = gv_raw(object, "detail");
    const char *place = gv_or(gv_raw(object, "check"), gv_same(stage, "none") ? NULL : stage);
    if (place && !gv_has_status(object, "ok")) words = gv_format(arena, "%s at %s", words, place);
    if (!gv_empty(detail)) words = gv_format(arena, "%s: %s", words, detail);
    return gv_printable(arena, words);
}

const char *gv_driver_name(struct arena *arena, const json_t *driver)
{
    const char *path = gv_or(gv_raw(driver, "library"), gv_raw(driver, "manifest"));
    return gv_printable(arena, gv_or(gv_base_name(path), "(unnamed)"));
}

bool gv_is_notable(const json_t *driver)
{
    /* Without a detail, "untested" means that nobody asked for this driver. */
    if (gv_has_status(driver, "untested")) return gv_raw(driver, "detail") != NULL;
    return !gv_has_status(driver, "ok") && !gv_has_status(driver, "no-devices");
}

void gv_print_warnings(struct invocation *invocation, size_t indent)
{
    EACH_IN (notice, invocation->json, "notices") {
        const char *text = gv_shown(invocation->arena, notice, "text");
        const char *topic = gv_raw(notice, "topic");
        bool is_repeat = gv_same(topic, "skipped") || gv_same(topic, "choice");
        if (gv_same(gv_raw(notice, "level"), "warning") && !is_repeat)
            gv_print_field(invocation, indent, "Warning", text);
    }
}

text_list gv_planned_command(struct invocation *invocation)
{
    const json_t *planned = json_object_get(invocation->json, "command");
    text_list given = invocation->arguments.program, command = {0};
    for (size_t i = 0; i < given.count; i++) {
        const char *word = given.at[i];
        /* JSON spells stray bytes differently, and device names are ASCII. */
        bool may_change = i && gv_same(gv_printable(invocation->arena, word), word);
        const char *changed = may_change ? json_string_value(json_array_get(planned, i)) : NULL;
        APPEND(invocation->arena, command, changed ? changed : word);
    }
    return command;
}
