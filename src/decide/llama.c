#include "decide/llama.h"

#include "decide/choice.h"
#include "decide/llama_options.h"
#include "decide/positions.h"

#include <string.h>

/* The API of a name in the list, if --api or --compute rules that API out. */
static const char *ruled_out_api(struct decision *d, const char *list)
{
    text_list names = gv_split(d->arena, gv_lower(d->arena, list), ',');
    EACH (const struct standing, standing, d->standings) {
        if (!standing->unwanted) continue;
        const char *label = gv_is_api(standing->api, "opencl") ? "GPUOpenCL" : standing->api->label;
        EACH (const char *, name, names)
            if (label && gv_starts(*name, gv_lower(d->arena, label))) return standing->api->name;
    }
    return NULL;
}

static use_list all_uses(struct decision *d)
{
    return gv_llama_uses(d->arena, &d->inventory->program, d->request->command,
                         d->survey->variables);
}

/* A variable is often left over, and would stop the program for naming a device that is hidden. */
static const char *left_over_api(struct decision *d, const struct use *use)
{
    return use->option->meaning == DEVICES && !use->argument ? ruled_out_api(d, use->value) : NULL;
}

/* Those that reach the program. */
static use_list find_uses(struct decision *d)
{
    use_list all = all_uses(d), uses = {0};
    EACH (const struct use, use, all)
        if (!left_over_api(d, use)) APPEND(d->arena, uses, *use);
    return uses;
}

void gv_read_llama_use(struct decision *d)
{
    struct llama_use *llama = &d->llama;
    use_list uses = find_uses(d);
    llama->loads_plugins = gv_uses_load_plugins(uses);
    EACH (const struct use, use, uses) {
        enum meaning meaning = use->option->meaning;
        llama->names_labels |= gv_holds_labels(use);
        llama->uses_rpc |= meaning == RPC;
        if (meaning == DEVICES && d->inventory->program.is_llama)
            llama->devices = gv_alike(use->value, "auto") ? NULL : use->value;
        if (meaning == SPLIT_MODE) llama->takes_all = gv_alike(use->value, "tensor");
        if (meaning == POSITION) llama->main_gpu = use->value;
        llama->lists_devices |= meaning == LISTS;
        if (meaning == PRESETS) llama->presets = use->value;
        if (meaning == MARGINS) llama->fit_target = use->value;
        if (meaning == SHARES) llama->tensor_split = use->value;
    }
}

/* A value cut into names and what stands between them. A buffer type follows an `=`. */
struct piece {
    const char *text;
    bool is_name;
};
typedef LIST(struct piece) piece_list;

static piece_list cut(struct decision *d, const struct use *use)
{
    const char *letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
    piece_list pieces = {0};
    for (const char *text = use->value; *text;) {
        size_t size = strspn(text, letters);
        bool is_name = size && (use->option->meaning != BUFFER_TYPES ||
                                (text > use->value && text[-1] == '='));
        if (!size) size = strcspn(text, letters);
        APPEND(d->arena, pieces, (struct piece){gv_copy_bytes(d->arena, text, size), is_name});
        text += size;
    }
    return pieces;
}

/* Unless masked, ggml shows a card that has several Vulkan drivers once, under one name. */
static struct route *best_behind_name(const struct decision *d, struct route *route)
{
    if (!gv_is_api(route->api, "vulkan") || gv_inherited(d, VULKAN_MASK)) return route;
    EACH (struct route *, other, route->device->routes)
        if ((*other)->api == route->api && gv_can_choose(*other) && route->seen.uuid &&
            gv_same((*other)->seen.uuid, route->seen.uuid))
            return *other;
    return route;
}

static struct route *route_called(const struct decision *d, const struct piece *piece)
{
    EACH (struct route *, route, d->routes)
        if (piece->is_name && (*route)->reachable && gv_alike((*route)->user_label, piece->text))
            return best_behind_name(d, *route);
    return NULL;
}

/* The last list of devices replaces the others, which llama.cpp still refuses if they name a device
 * that is gone. llama-bench runs each of its lists in turn. */
static bool is_overridden(const struct decision *d, use_list uses, const struct use *use)
{
    if (use->option->meaning != DEVICES ||
        (use->argument && gv_starts(gv_base_name(d->request->command.at[0]), "llama-bench")))
        return false;
    for (const struct use *later = use + 1; later < uses.at + uses.count; later++)
        if (later->option == use->option) return true;
    return false;
}

static void warn_of_unknown_name(struct decision *d, const char *name)
{
    const char *api = ruled_out_api(d, name);
    if (api)
        gv_tell(d, LEVEL_WARNING,
                "the program is asked for %s, but --api or --compute rules %s out, so it will not "
                "find that device; drop one of the two",
                name, api);
    else if (d->knows_ggml && !d->llama.uses_rpc && !gv_alike(name, "none") &&
             !gv_alike(name, "auto"))
        gv_tell(d, LEVEL_WARNING,
                "found no device that llama.cpp calls %s, and passed the name on as it is; see the "
                "program's --list-devices",
                name);
}

void gv_mark_llama_names(struct decision *d)
{
    use_list uses = find_uses(d);
    EACH (const struct use, use, uses) {
        if (!gv_holds_labels(use) || is_overridden(d, uses, use)) continue;
        piece_list pieces = cut(d, use);
        EACH (const struct piece, piece, pieces) {
            struct route *route = route_called(d, piece);
            bool chooses = d->llama.devices && use->option->meaning == DEVICES;
            if (route) route->mentioned = true;
            if (route) route->named |= chooses;
            if (!route && chooses && piece->is_name) warn_of_unknown_name(d, piece->text);
        }
    }
}

/* NULL if the value names a device that is hidden. */
static const char *translate(struct decision *d, const struct use *use)
{
    piece_list pieces = cut(d, use);
    text_list parts = {0};
    EACH (const struct piece, piece, pieces) {
        const struct route *route = route_called(d, piece);
        if (route && route->hidden) return NULL;
        bool renamed = route && route->label && !gv_alike(route->label, piece->text);
        APPEND(d->arena, parts, renamed ? route->label : piece->text);
    }
    return gv_join(d->arena, parts, "");
}

static void rename_argument(struct decision *d, const struct use *use, const char *value)
{
    APPEND(d->arena, d->plan->renamings, (struct renaming){use->option->flag, use->value, value});
    d->plan->command.at[use->argument] = value;
}

static void translate_uses(struct decision *d)
{
    use_list uses = find_uses(d);
    EACH (const struct use, use, uses) {
        const char *value = gv_holds_labels(use) ? translate(d, use) : use->value;
        if (gv_same(value, use->value) || d->arena->failed) continue;
        if (!use->argument)
            gv_set(d->arena, &d->plan->setup.edits, use->option->variable, value);
        else if (value || is_overridden(d, uses, use))
            rename_argument(d, use, gv_or(value, "none"));
        if (value)
            gv_tell(d, LEVEL_DETAIL, "%s %s is now %s, since hiding devices renumbers the rest",
                    use->option->flag, use->value, value);
    }
}

/* By default llama.cpp takes each GPU once, and integrated ones only if it has no other. How many
 * of those it takes depends on its age. */
static bool default_could_differ(const struct decision *d)
{
    size_t others = 0, integrated = 0;
    EACH (struct route *, route, d->routes)
        if (gv_is_nameable(*route))
            ++*((*route)->ggml_kind == KIND_INTEGRATED ? &integrated : &others);
    if (!others && integrated > 1) return true;
    EACH (struct route *, each, d->routes) {
        const struct route *route = *each;
        if (!gv_is_nameable(route)) continue;
        bool taken = route->ggml_kind != KIND_INTEGRATED || !others || d->llama.takes_all;
        if (taken != route->selected || (route->selected && !gv_surely_loaded(d, route)))
            return true;
        for (struct route **earlier = d->routes.at; taken && earlier < each; earlier++)
            if ((*earlier)->selected && route->seen.pci &&
                gv_same((*earlier)->seen.pci, route->seen.pci))
                return true;
    }
    return false;
}

/* Naming devices makes llama.cpp load plugins, and exit if a name is wrong. */
static bool can_name_devices(const struct decision *d)
{
    if (!d->inventory->program.is_llama || !d->knows_ggml || d->llama.devices || d->llama.uses_rpc)
        return false;
    bool any = false, any_unproven = false;
    EACH (struct route *, route, d->routes) {
        if ((*route)->selected && !(*route)->label) return false;
        any |= (*route)->selected;
        any_unproven |= (*route)->label && !(*route)->reachable && (*route)->backend;
    }
    return any || !any_unproven;
}

static void name_devices(struct decision *d)
{
    bool differs = default_could_differ(d);
    /* `gpuvet env` cannot withhold a plugin, but it can keep llama.cpp from using one. */
    if (!differs && !d->plan->setup.withheld.count) return;
    route_list chosen = gv_chosen_in_llama_order(d);
    text_list labels = {0};
    EACH (struct route *, route, chosen) gv_add_once(d->arena, &labels, (*route)->label);
    gv_set(d->arena, &d->plan->setup.edits, LLAMA_DEVICE_VARIABLE,
           gv_or(gv_join(d->arena, labels, ","), "none"));
    if (differs && d->inventory->program.ignores_variables)
        gv_tell(d, LEVEL_WARNING,
                "%s does not read " LLAMA_DEVICE_VARIABLE
                ", and no mask makes it take exactly the chosen "
                "devices; if it has -dev, name them there",
                gv_base_name(d->inventory->program.path));
}

/* Names are only translated where gpuvet sees them, on their way in. */
static void warn_of_renumbering(struct decision *d)
{
    text_list changes = {0};
    EACH (struct route *, each, d->routes) {
        const struct route *route = *each;
        if (route->user_label && route->label && !gv_same(route->label, route->user_label))
            APPEND(d->arena, changes,
                   gv_format(d->arena, "%s is now %s", route->user_label, route->label));
    }
    const char *list = gv_join(d->arena, changes, ", ");
    if (changes.count && d->llama.presets)
        gv_tell(d, LEVEL_WARNING,
                "hiding devices renumbers the rest (%s), and names in %s are not translated; make "
                "them fit",
                list, d->llama.presets);
    if (changes.count && d->llama.lists_devices)
        gv_tell(
            d, LEVEL_WARNING,
            "hiding devices renumbers this list (%s); under gpuvet run, give -dev the old names",
            list);
}

static void drop_ruled_out_variable(struct decision *d)
{
    use_list uses = all_uses(d);
    EACH (const struct use, use, uses) {
        const char *api = left_over_api(d, use);
        if (!api) continue;
        gv_set(d->arena, &d->plan->setup.edits, LLAMA_DEVICE_VARIABLE, NULL);
        gv_tell(d, LEVEL_WARNING, "ignoring %s=%s, since --api or --compute rules %s out; unset it",
                LLAMA_DEVICE_VARIABLE, use->value, api);
    }
}

void gv_steer_llama(struct decision *d)
{
    EACH (const char *, argument, d->request->command)
        APPEND(d->arena, d->plan->command, *argument);
    drop_ruled_out_variable(d);
    translate_uses(d);
    if (can_name_devices(d)) name_devices(d);
    warn_of_renumbering(d);
    gv_warn_of_positions(d);
}

void gv_point_llama_at(struct decision *d, const struct route *route, variable_list *edits)
{
    bool can_name = d->inventory->program.is_llama && gv_is_nameable(route);
    if (can_name || gv_inherited(d, LLAMA_DEVICE_VARIABLE))
        gv_set(d->arena, edits, LLAMA_DEVICE_VARIABLE, can_name ? route->label : NULL);
}
