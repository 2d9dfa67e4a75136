#include "decide/llama.h"

#include "decide/choice.h"

#include <string.h>

#define DEVICE_VARIABLE "LLAMA_ARG_DEVICE"

enum meaning { DEVICES, OTHER_DEVICES, BUFFER_TYPES, BY_POSITION, SPLIT_MODE, RPC, LISTS };

static const struct option {
    enum meaning meaning;
    const char *flag, *short_flag, *variable;
} options[] = {
    {DEVICES, "--device", "-dev", DEVICE_VARIABLE},
    {OTHER_DEVICES, "--device-draft", "-devd", NULL},
    {OTHER_DEVICES, "--spec-draft-device", NULL, NULL},
    {BUFFER_TYPES, "--override-tensor", "-ot", "LLAMA_ARG_OVERRIDE_TENSOR"},
    {BUFFER_TYPES, "--override-tensor-draft", "-otd", NULL},
    {BY_POSITION, "--main-gpu", "-mg", "LLAMA_ARG_MAIN_GPU"},
    {BY_POSITION, "--tensor-split", "-ts", "LLAMA_ARG_TENSOR_SPLIT"},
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

/* In the order that llama.cpp applies them: variables, then arguments. */
static use_list find_uses(struct decision *d)
{
    use_list uses = {0};
    text_list command = d->request->command;
    for (size_t i = 0; may_be_llama(d) && i < COUNT(options); i++) {
        const char *value = options[i].variable ? gv_inherited(d, options[i].variable) : NULL;
        if (value) APPEND(d->arena, uses, (struct use){&options[i], value, 0});
    }
    for (size_t at = 1; may_be_llama(d) && at < command.count; at++) {
        /* Many programs have a --device. */
        bool long_flags =
            d->inventory->program.is_llama || gv_mentions(gv_base_name(command.at[0]), "llama");
        for (size_t i = 0; i < COUNT(options); i++) {
            const struct option *option = &options[i];
            if (!gv_same(command.at[at], option->short_flag) &&
                !(long_flags && gv_same(command.at[at], option->flag)))
                continue;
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
        if (meaning == BY_POSITION) llama->by_position = use->option->flag;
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

static struct route *route_called(const struct decision *d, const struct piece *piece)
{
    EACH (struct route *, route, d->routes)
        if (piece->is_name && (*route)->reachable && gv_alike((*route)->user_label, piece->text))
            return *route;
    return NULL;
}

/* -dev replaces the variable, which llama.cpp still refuses if it names a device that is gone. */
static bool is_overridden(use_list uses, const struct use *use)
{
    for (const struct use *later = use + 1; later < uses.at + uses.count; later++)
        if (!use->argument && use->option->meaning == DEVICES && later->option == use->option)
            return true;
    return false;
}

void gv_mark_llama_names(struct decision *d)
{
    use_list uses = find_uses(d);
    EACH (const struct use, use, uses) {
        if (!holds_labels(use) || is_overridden(uses, use)) continue;
        piece_list pieces = cut(d, use);
        EACH (const struct piece, piece, pieces) {
            struct route *route = route_called(d, piece);
            bool chooses = use->value == d->llama.devices;
            if (route) route->mentioned = true;
            if (route) route->named |= chooses;
            if (!route && chooses && piece->is_name && d->knows_ggml && !d->llama.uses_rpc &&
                !gv_alike(piece->text, "none"))
                gv_tell(d, LEVEL_WARNING,
                        "found no device that llama.cpp calls %s, and passed the name on as it is; "
                        "see the program's --list-devices",
                        piece->text);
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
        else if (value)
            d->plan->command.at[use->argument] = value;
        if (value)
            gv_tell(d, LEVEL_DETAIL, "%s %s is now %s, since hiding devices renumbers the rest",
                    use->option->flag, use->value, value);
    }
}

/* A backend that ggml calls an accelerator is always used, and cannot be named. */
static bool is_nameable(const struct route *route)
{
    return route->backend && route->label && (route->ggml_kind != KIND_NPU || route->api->name);
}

/* By default llama.cpp takes each GPU once, and integrated ones only if it has no other. How many
 * of those it takes depends on its age. */
static bool default_could_differ(const struct decision *d)
{
    size_t others = 0, integrated = 0;
    EACH (struct route *, route, d->routes)
        if (is_nameable(*route))
            ++*((*route)->ggml_kind == KIND_INTEGRATED ? &integrated : &others);
    if (!others && integrated > 1) return true;
    EACH (struct route *, each, d->routes) {
        const struct route *route = *each;
        if (!is_nameable(route)) continue;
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

/* llama.cpp's own order, which --tensor-split goes by: backends as they load, then by number. */
static int by_listing(const void *x, const void *y)
{
    const struct route *a = *(struct route *const *)x, *b = *(struct route *const *)y;
    if (a->backend != b->backend) return a->backend < b->backend ? -1 : 1;
    size_t a_size = strlen(a->label), b_size = strlen(b->label);
    return a_size == b_size ? strcmp(a->label, b->label) : a_size < b_size ? -1 : 1;
}

static void name_devices(struct decision *d)
{
    route_list chosen = {0};
    text_list labels = {0};
    EACH (struct route *, route, d->routes)
        if ((*route)->selected && is_nameable(*route)) APPEND(d->arena, chosen, *route);
    gv_sort_by(chosen, by_listing);
    EACH (struct route *, route, chosen) gv_add_once(d->arena, &labels, (*route)->label);
    gv_set(d->arena, &d->plan->setup.edits, DEVICE_VARIABLE,
           gv_or(gv_join(d->arena, labels, ","), "none"));
}

static void warn_of_positions(struct decision *d)
{
    bool changed = gv_variable(d->plan->setup.edits, DEVICE_VARIABLE) != NULL;
    EACH (struct route *, route, d->routes)
        changed |= (*route)->hidden && (*route)->reachable &&
                   (*route)->native_kind != KIND_SOFTWARE &&
                   (*route)->verdict.outcome.status != STATUS_MASKED;
    if (changed && d->llama.by_position && !d->llama.devices)
        gv_tell(d, LEVEL_WARNING,
                "%s counts devices by position, and the list of devices has changed; it is passed "
                "on as it is, so check that it fits the devices in use",
                d->llama.by_position);
}

void gv_steer_llama(struct decision *d)
{
    EACH (const char *, argument, d->request->command)
        APPEND(d->arena, d->plan->command, *argument);
    translate_uses(d);
    if (can_name_devices(d) && default_could_differ(d)) name_devices(d);
    warn_of_positions(d);
}
