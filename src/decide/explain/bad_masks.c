#include "decide/explain/bad_masks.h"

#include "base/spelling.h"

#include <string.h>

/* Straight, escaped, and the curly ones of a page that was copied from. */
static const char *without_quotes(struct arena *arena, const char *value)
{
    static const char *const marks[] = {
        "\\\"", "\"", "'", "\xe2\x80\x9c", "\xe2\x80\x9d", "\xe2\x80\x98", "\xe2\x80\x99"};
    char *bare = gv_alloc(arena, strlen(value) + 1, 1), *end = bare;
    while (bare && *value) {
        size_t i = 0;
        while (i < COUNT(marks) && !gv_starts(value, marks[i])) i++;
        if (i < COUNT(marks))
            value += strlen(marks[i]);
        else
            *end++ = *value++;
    }
    return bare ? bare : "";
}

static bool is_quoted(struct arena *arena, const char *value)
{
    return !gv_same(without_quotes(arena, value), value);
}

static bool is_list_of_devices(const char *name)
{
    return gv_ends(name, "_VISIBLE_DEVICES") || gv_ends(name, "_AFFINITY_MASK");
}

/* Such as "all", "cuda:0" or "[0]". A list ends at its first bad entry. */
static bool names_nothing(const char *name, const char *value)
{
    value += strspn(value, " ");
    return is_list_of_devices(name) && !strspn(value, DIGITS "-+") && !gv_starts(value, "GPU-") &&
           !gv_starts(value, "MIG-");
}

static const char *setting_command(const struct inquiry *q, const char *name, const char *value)
{
    if (q->speller.on_windows) return gv_format(q->arena, "set %s=%s", name, gv_text_or(value, ""));
    return value ? gv_format(q->arena, "export %s=%s", name, value)
                 : gv_format(q->arena, "unset %s", name);
}

struct obstacle gv_hidden_by(const struct inquiry *q, const char *variable)
{
    const char *name = gv_is_variable_name(variable) ? variable : "a variable";
    const char *value = gv_text_or(gv_inherited(q, name), "");
    const char *bare = without_quotes(q->arena, value), *flaw = "";
    struct obstacle obstacle = {CAUSE_MASKED, .next_step = "change that, or take it away",
                                .command = name == variable ? setting_command(q, name, NULL) : NULL,
                                .is_meant = true};
    if (!*value) {
        obstacle.reason = gv_format(q->arena, HIDDEN_BY "%s, which is set but empty", name);
        obstacle.next_step = "an empty list allows no device";
        return obstacle;
    }
    if (!gv_same(bare, value)) {
        flaw = ", whose value has quotation marks in it";
        obstacle.next_step = "set it without them";
        obstacle.command = !*bare                     ? obstacle.command
                           : gv_needs_no_quotes(bare) ? setting_command(q, name, bare)
                                                      : NULL;
    } else if (names_nothing(name, value)) {
        flaw = ", which is not a list of device numbers";
        obstacle.next_step = "give it numbers such as 0,1, or unset it to allow all";
    }
    obstacle.reason = gv_format(q->arena, HIDDEN_BY "%s=%s%s", name, value, flaw);
    return obstacle;
}

static bool is_flawed(const struct inquiry *q, const char *name)
{
    const char *value = name ? gv_inherited(q, name) : NULL;
    return value &&
           (!*value || is_quoted(q->arena, value) || names_nothing(name, value) || *value == '-');
}

static bool lists_any(const struct evidence *e, const struct api *api)
{
    EACH (const struct route, route, e->routes)
        if (route->api == api) return true;
    return false;
}

/* A list that starts with 0 leaves a device, if there is any. */
static bool may_hide(const struct inquiry *q, const struct evidence *e, const struct api *api,
                     const char *name)
{
    const char *value = name ? gv_inherited(q, name) : NULL;
    return value && (lists_any(e, api) || !(gv_same(value, "0") || gv_starts(value, "0,")));
}

static struct obstacle of_loader(const struct inquiry *q, const struct evidence *e,
                                 const struct api *api, bool only_flawed)
{
    EACH (const struct variable, variable, q->survey->variables)
        if (gv_offers_drivers(variable->name) && gv_hides_from(api, variable->name) &&
            variable->value && is_quoted(q->arena, variable->value))
            return gv_hidden_by(q, variable->name);
    EACH (const struct standing, icd, e->standings)
        if (!only_flawed && icd->api == api && icd->driver->problem.status == STATUS_MASKED)
            return gv_hidden_by(q, icd->driver->problem.detail);
    return (struct obstacle){0};
}

struct obstacle gv_mask_in_the_way(const struct inquiry *q, const struct evidence *e,
                                   const struct api *api, bool only_flawed)
{
    if (api->loader) return of_loader(q, e, api, only_flawed);
    const char *names[] = {gv_user_mask(&q->speller, api),
                           gv_has_early_mask(&q->speller, api) ? api->mask.early : NULL};
    for (size_t i = 0; i < COUNT(names); i++)
        if (only_flawed ? is_flawed(q, names[i]) : may_hide(q, e, api, names[i]))
            return gv_hidden_by(q, names[i]);
    return (struct obstacle){0};
}

struct obstacle gv_switched_off(const struct inquiry *q, const struct standing *backend)
{
    static const char name[] = "GGML_DISABLE_VULKAN";
    if (!backend || backend->api->loader != LOADER_VULKAN || backend->driver->form != FORM_LINKED ||
        !gv_inherited(q, name))
        return (struct obstacle){0};
    return (struct obstacle){CAUSE_MASKED, gv_format(q->arena, HIDDEN_BY "%s", name),
                             "any value counts, even 0", setting_command(q, name, NULL),
                             .is_meant = true};
}

struct obstacle gv_replaced_drivers(const struct inquiry *q, const struct api *api)
{
    EACH (const struct variable, variable, q->survey->variables)
        if (api->loader == LOADER_VULKAN && gv_offers_drivers(variable->name) &&
            gv_hides_from(api, variable->name) && !gv_empty(variable->value))
            return (struct obstacle){
                CAUSE_DRIVER_LIST,
                gv_format(q->arena, "%s=%s takes the place of the installed Vulkan drivers",
                          variable->name, variable->value),
                "name the GPU's driver there, or take that away",
                .command = setting_command(q, variable->name, NULL)};
    return (struct obstacle){0};
}
