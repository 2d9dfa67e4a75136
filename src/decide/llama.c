#include "decide/llama.h"

#include "base/spelling.h"
#include "decide/choice.h"
#include "decide/positions.h"

#include <string.h>

#define DEVICE_VARIABLE "LLAMA_ARG_DEVICE"

enum meaning { DEVICES, OTHER_DEVICES, BUFFER_TYPES, POSITION, SHARES, SPLIT_MODE, RPC, LISTS };

static const struct option {
    enum meaning meaning;
    const char *flag, *short_flag, *variable;
} options[] = {
    {DEVICES, "--device", "-dev", DEVICE_VARIABLE},
    {OTHER_DEVICES, "--device-draft", "-devd", NULL},
    {OTHER_DEVICES, "--spec-draft-device", NULL, NULL},
    {BUFFER_TYPES, "--override-tensor", "-ot", "LLAMA_ARG_OVERRIDE_TENSOR"},
    {BUFFER_TYPES, "--override-tensor-draft", "-otd", NULL},
    {BUFFER_TYPES, "--spec-draft-override-tensor", NULL, NULL},
    {POSITION, "--main-gpu", "-mg", "LLAMA_ARG_MAIN_GPU"},
    {SHARES, "--tensor-split", "-ts", "LLAMA_ARG_TENSOR_SPLIT"},
    {SPLIT_MODE, "--split-mode", "-sm", "LLAMA_ARG_SPLIT_MODE"},
    {RPC, "--rpc", NULL, "LLAMA_ARG_RPC"},
    {LISTS, "--list-devices", NULL, NULL},
};

/* One use of an option: in a variable, or at a position of the command. */
struct use {
    const struct option *option;
    const char *value;
    size_t argument; /* 0 for a variable */
};
typedef LIST(struct use) use_list;

/* A static build or a script shows no libllama, and may be llama.cpp all the same. */
static bool may_be_llama(const struct decision *d)
{
    return d->inventory->program.is_llama || !d->has_ggml;
}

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

/* llama.cpp takes `_` for `-` in a long option. */
static bool is_flag(struct decision *d, const char *argument, const struct option *option)
{
    /* Many programs have a --device. */
    bool long_flags = d->inventory->program.is_llama ||
                      gv_mentions(gv_base_name(d->request->command.at[0]), "llama");
    return gv_same(argument, option->short_flag) ||
           (long_flags && gv_starts(argument, "--") &&
            gv_same(gv_plain_word(d->arena, argument), option->flag));
}

/* In the order that llama.cpp applies them: variables, then arguments. */
static use_list find_uses(struct decision *d)
{
    use_list uses = {0};
    text_list command = d->request->command;
    for (size_t i = 0; may_be_llama(d) && i < COUNT(options); i++) {
        const char *value = options[i].variable ? gv_inherited(d, options[i].variable) : NULL;
        if (value && !(options[i].meaning == DEVICES && ruled_out_api(d, value)))
            APPEND(d->arena, uses, (struct use){&options[i], value, 0});
    }
    for (size_t at = 1; may_be_llama(d) && at < command.count; at++) {
        for (size_t i = 0; i < COUNT(options); i++) {
            const struct option *option = &options[i];
            if (!is_flag(d, command.at[at], option)) continue;
            if (option->meaning != LISTS && ++at == command.count) break;
            APPEND(d->arena, uses, (struct use){option, command.at[at], at});
            break;
        }
    }
    return uses;
}

static bool holds_labels(const struct use *use)
{
    return use->option->meaning <= BUFFER_TYPES;
}

void gv_read_llama_use(struct decision *d)
{
    struct llama_use *llama = &d->llama;
    use_list uses = find_uses(d);
    EACH (const struct use, use, uses) {
        enum meaning meaning = use->option->meaning;
        llama->names_labels |= holds_labels(use);
        llama->loads_plugins |= holds_labels(use) || meaning == LISTS;
        llama->uses_rpc |= meaning == RPC;
        if (meaning == DEVICES && d->inventory->program.is_llama)
            llama->devices = gv_alike(use->value, "auto") ? NULL : use->value;
        if (meaning == SPLIT_MODE) llama->takes_all = gv_alike(use->value, "tensor");
        if (meaning == POSITION) llama->main_gpu = use->value;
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
        if (!holds_labels(use) || is_overridden(d, uses, use)) continue;
        piece_list pieces = cut(d, use);
        EACH (const struct piece, piece, pieces) {
            struct route *route = route_called(d, piece);
            bool chooses = use->value == d->llama.devices;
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

static void translate_uses(struct decision *d)
{
    use_list uses = find_uses(d);
    EACH (const struct use, use, uses) {
        const char *value = holds_labels(use) ? translate(d, use) : use->value;
        if (gv_same(value, use->value) || d->arena->failed) continue;
        if (!use->argument)
            gv_set(d->arena, &d->plan->setup.edits, use->option->variable, value);
        else if (value || is_overridden(d, uses, use))
            d->plan->command.at[use->argument] = gv_or(value, "none");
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
    /* `gpuvet env` cannot withhold a plugin, but it can keep llama.cpp from using one. */
    return d->plan->setup.withheld.count > 0;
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
    route_list chosen = gv_chosen_in_llama_order(d);
    text_list labels = {0};
    EACH (struct route *, route, chosen) gv_add_once(d->arena, &labels, (*route)->label);
    gv_set(d->arena, &d->plan->setup.edits, DEVICE_VARIABLE,
           gv_or(gv_join(d->arena, labels, ","), "none"));
}

/* A variable is often left over, and would stop the program for naming a device that is hidden. */
static void drop_ruled_out_variable(struct decision *d)
{
    const char *list = may_be_llama(d) ? gv_inherited(d, DEVICE_VARIABLE) : NULL;
    const char *api = ruled_out_api(d, list);
    if (!api) return;
    gv_set(d->arena, &d->plan->setup.edits, DEVICE_VARIABLE, NULL);
    gv_tell(d, LEVEL_WARNING,
            "ignoring " DEVICE_VARIABLE "=%s, since --api or --compute rules %s out; unset it",
            list, api);
}

void gv_steer_llama(struct decision *d)
{
    EACH (const char *, argument, d->request->command)
        APPEND(d->arena, d->plan->command, *argument);
    drop_ruled_out_variable(d);
    translate_uses(d);
    if (can_name_devices(d) && default_could_differ(d)) name_devices(d);
    gv_warn_of_positions(d);
}

void gv_point_llama_at(struct decision *d, const struct route *route, variable_list *edits)
{
    bool can_name = d->inventory->program.is_llama && gv_is_nameable(route);
    if (can_name || gv_inherited(d, DEVICE_VARIABLE))
        gv_set(d->arena, edits, DEVICE_VARIABLE, can_name ? route->label : NULL);
}
