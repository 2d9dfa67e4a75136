#include "program/intent.h"

#include "program/ggml.h"

#include <string.h>

enum { MOST_RUNS = 2048, MOST_POSITIONS = 16 };

/* ---- Uses ---- */

static bool heeds(const struct intent *intent, const struct option_row *option)
{
    return intent->reads_variables &&
           (!option->only_for || gv_matches(intent->tool, option->only_for));
}

static void add_stored(struct arena *arena, const struct intent *intent, enum origin origin,
                       use_list *uses)
{
    EACH (const struct stored_option, stored, intent->program->stored)
        EACH_OPTION (option, intent->family)
            if (stored->is_preset == (origin == FROM_PRESETS) && heeds(intent, option) &&
                gv_same(stored->flag, option->flag))
                APPEND(arena, *uses, (struct use){option, stored->value, origin, .stored = stored});
}

static bool varies_by_run(const struct intent *intent, const struct option_row *option)
{
    enum meaning meaning = option->meaning;
    return intent->runs_each_value && (meaning == MEANS_DEVICES || meaning == MEANS_POSITION ||
                                       meaning == MEANS_SHARES || meaning == MEANS_SPLIT_MODE);
}

/* They are separated by commas, and "0-2" is three positions. */
static void add_each_value(struct arena *arena, struct use use, use_list *uses)
{
    text_list values = gv_split(arena, use.value, ',');
    EACH (const char *, value, values) {
        text_list ends = gv_split(arena, *value, '-');
        uint64_t first = 0, last = 0;
        bool is_range = use.option->meaning == MEANS_POSITION && ends.count == 2 &&
                        gv_parse_number(ends.at[0], &first) && gv_parse_number(ends.at[1], &last) &&
                        first <= last && last < MOST_POSITIONS;
        do {
            use.value = is_range ? gv_format(arena, "%u", (unsigned)first) : *value;
            APPEND(arena, *uses, use);
        } while (is_range && first++ < last);
    }
}

static void add_arguments(struct arena *arena, const struct intent *intent, use_list *uses)
{
    const struct family *family = intent->family;
    text_list command = intent->command;
    /* Many programs have a --device. */
    bool long_flags =
        !family->guessed_from || gv_contains_any_case(intent->tool, family->guessed_from);
    for (size_t at = 1; at < command.count; at++) {
        const struct option_row *option =
            gv_option_in_argument(arena, family, command.at[at], long_flags);
        if (!option || (option->meaning < MEANS_LISTING && ++at == command.count)) continue;
        struct use use = {option, command.at[at], FROM_ARGUMENT, .argument = at};
        if (varies_by_run(intent, option))
            add_each_value(arena, use, uses);
        else
            APPEND(arena, *uses, use);
    }
}

static use_list find_uses(struct arena *arena, const struct intent *intent, variable_list variables)
{
    use_list uses = {0};
    add_stored(arena, intent, FROM_CONFIG, &uses);
    EACH_OPTION (option, intent->family) {
        const char *value = option->variable ? gv_value(variables, option->variable) : NULL;
        if (value && heeds(intent, option))
            APPEND(arena, uses, (struct use){option, value, .origin = FROM_VARIABLE});
    }
    add_stored(arena, intent, FROM_PRESETS, &uses);
    add_arguments(arena, intent, &uses);
    return uses;
}

bool gv_holds_labels(const struct use *use)
{
    return use->option->meaning <= MEANS_BUFFER_TYPES;
}

piece_list gv_cut(struct arena *arena, const struct use *use)
{
    const char *letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
    piece_list pieces = {0};
    for (const char *text = use->value; *text;) {
        size_t size = strspn(text, letters);
        bool is_name = size && (use->option->meaning != MEANS_BUFFER_TYPES ||
                                (text > use->value && text[-1] == '='));
        if (!size) size = strcspn(text, letters);
        const char *piece = gv_copy_bytes(arena, text, size);
        is_name &= !gv_same_any_case(piece, "CPU") && !gv_same_any_case(piece, "none") &&
                   !gv_same_any_case(piece, "auto");
        APPEND(arena, pieces, (struct piece){piece, is_name});
        text += size;
    }
    return pieces;
}

const char *gv_ruled_out_api(struct arena *arena, const struct intent *intent, const char *list)
{
    text_list names = gv_split(arena, gv_lower(arena, list), ',');
    EACH (const char *, name, intent->ruled_out_apis) {
        const struct api *api = gv_api(*name);
        const char *label = gv_text_or(api->label, api->sole_label);
        EACH (const char *, each, names)
            if (label && gv_starts(*each, gv_lower(arena, label))) return api->name;
    }
    return NULL;
}

const char *gv_intended(const struct intent *intent, enum meaning meaning)
{
    const char *value = NULL;
    EACH (const struct use, use, intent->uses)
        if (use->option->meaning == meaning) value = use->value;
    return value;
}

/* ---- Runs ---- */

static void put(struct arena *arena, struct run *run, const struct use *use)
{
    for (size_t i = 0; !use->option->adds_up && i < run->uses.count; i++)
        if (run->uses.at[i]->option == use->option) {
            run->uses.at[i] = use;
            return;
        }
    APPEND(arena, run->uses, use);
}

static struct run run_of(struct arena *arena, const struct intent *intent,
                         const struct stored_option *preset)
{
    struct run run = {.preset = preset};
    EACH (const struct use, use, intent->uses) {
        uint32_t section = use->stored ? use->stored->section : 0;
        if (!section || (preset && section == preset->section)) put(arena, &run, use);
    }
    return run;
}

/* The runs so far have the option's last value. Only for positions does a later argument cancel an
 * earlier one. */
static void add_combinations(struct arena *arena, struct intent *intent, const struct use *last)
{
    size_t count = intent->runs.count;
    for (const struct use *use = intent->uses.at; use < last; use++) {
        if (use->option != last->option ||
            (use->option->meaning == MEANS_POSITION && use->argument != last->argument))
            continue;
        intent->has_more_runs |= intent->runs.count + count > MOST_RUNS;
        for (size_t i = 0; i < count && !intent->has_more_runs; i++) {
            struct run run = {0};
            EACH (const struct use *, each, intent->runs.at[i].uses)
                APPEND(arena, run.uses, *each == last ? use : *each);
            APPEND(arena, intent->runs, run);
        }
    }
}

static void add_runs(struct arena *arena, struct intent *intent)
{
    const struct run first = run_of(arena, intent, NULL);
    if (!APPEND(arena, intent->runs, first)) return;
    EACH (const struct use *, use, first.uses)
        if (varies_by_run(intent, (*use)->option)) add_combinations(arena, intent, *use);
    uint32_t section = 0;
    EACH (const struct use, use, intent->uses) {
        if (!use->stored || use->stored->section <= section) continue;
        section = use->stored->section;
        intent->has_more_runs |= intent->runs.count == MOST_RUNS;
        if (!intent->has_more_runs) APPEND(arena, intent->runs, run_of(arena, intent, use->stored));
    }
    EACH (const struct run, run, intent->runs)
        EACH (const struct use *, use, run->uses)
            intent->uses.at[*use - intent->uses.at].is_heeded = true;
    EACH (struct use, use, intent->uses) use->is_heeded |= intent->has_more_runs;
}

const char *gv_in_run(const struct run *run, enum meaning meaning)
{
    const char *value = NULL;
    EACH (const struct use *, use, run->uses)
        if ((*use)->option->meaning == meaning) value = (*use)->value;
    return value;
}

const char *gv_own_list(const struct run *run)
{
    const char *list = gv_in_run(run, MEANS_DEVICES);
    return gv_same_any_case(list, "auto") ? NULL : list;
}

bool gv_splits_by(const struct run *run, const char *mode)
{
    return gv_same(gv_in_run(run, MEANS_SPLIT_MODE), mode);
}

/* ---- What they come to ---- */

static bool only_prints(const struct intent *intent)
{
    text_list command = intent->command;
    if (intent->program->is_script && !intent->is_own_tool) return false;
    if (command.count == 2 &&
        (gv_same(command.at[1], "--help") || gv_same(command.at[1], "--version")))
        return true;
    if (!intent->is_own_tool) return false;
    EACH (const struct use, use, intent->uses) {
        if (use->option->meaning < MEANS_LISTING) continue;
        /* After another flag it may be a value, such as a prompt. */
        bool stands_alone = *command.at[use->argument - 1] != '-';
        if (stands_alone || (use > intent->uses.at && use[-1].argument + 1 == use->argument))
            return true;
    }
    return gv_is_among(intent->tool, intent->family->idle_tools);
}

static bool wants_no_device(struct arena *arena, const struct intent *intent)
{
    EACH (const struct use, use, intent->uses) {
        if (use->option->meaning == MEANS_SECOND_MODEL) return false;
        if (!use->is_heeded || !gv_holds_labels(use)) continue;
        piece_list pieces = gv_cut(arena, use);
        EACH (const struct piece, piece, pieces)
            if (piece->is_name) return false;
    }
    /* Presets that were not read may name some. */
    return intent->program->has_read_presets || !gv_intended(intent, MEANS_PRESETS);
}

static struct intent of_command(struct arena *arena, const struct program *program,
                                text_list command)
{
    const struct family *family = gv_family_of(program);
    struct intent intent = {.family = family, .program = program, .command = command};
    intent.tool = (family->tool_of ? family->tool_of : gv_own_name)(arena, command);
    intent.runs_each_value = gv_starts(intent.tool, gv_text_or(family->runs_each_value, "/"));
    intent.reads_variables = !program->ignores_variables && !intent.runs_each_value;
    intent.is_steerable = family->devices_variable && intent.reads_variables;
    bool is_known = gv_is_among(intent.tool, family->tools) || intent.runs_each_value ||
                    gv_is_among(intent.tool, family->idle_tools);
    intent.is_own_tool = family->guessed_from
                             ? is_known && !program->is_script
                             : is_known || (family->options && intent.reads_variables);
    return intent;
}

struct intent gv_read_intent(struct arena *arena, const struct inventory *inventory,
                             const struct request *request, variable_list variables)
{
    struct intent intent = of_command(arena, &inventory->program, request->command);
    EACH (const struct driver, driver, inventory->drivers)
        if (!gv_is_wanted(request, driver)) gv_add_once(arena, &intent.ruled_out_apis, driver->api);

    use_list uses = find_uses(arena, &intent, variables);
    EACH (struct use, use, uses) {
        if (use->option->meaning <= MEANS_OTHER_DEVICES && use->origin == FROM_VARIABLE)
            use->ruled_out = gv_ruled_out_api(arena, &intent, use->value);
        APPEND(arena, *(use->ruled_out ? &intent.left_over : &intent.uses), *use);
    }
    EACH (const struct use, use, intent.uses) {
        enum meaning meaning = use->option->meaning;
        intent.loads_plugins |= gv_holds_labels(use) || meaning == MEANS_LISTING;
        intent.counts_devices |= meaning <= MEANS_MARGINS;
    }

    add_runs(arena, &intent);
    bool all_have_lists = intent.runs.count > 0;
    EACH (const struct run, run, intent.runs) {
        all_have_lists &= gv_own_list(run) != NULL;
        intent.counts_devices |= gv_splits_by(run, "none");
        intent.takes_all |= gv_splits_by(run, "tensor");
    }
    bool wants_none = all_have_lists && wants_no_device(arena, &intent);
    if (wants_none && (intent.is_own_tool || !intent.family->guessed_from))
        intent.devices = "none";
    else if (all_have_lists && !intent.family->guessed_from)
        intent.devices = gv_own_list(intent.runs.at);

    if (intent.family->keeps_to_cpu)
        intent.cpu_only = intent.family->keeps_to_cpu(arena, intent.program, intent.command);

    /* A report is about the devices, whatever the command would do, and so is --require-gpu. */
    bool is_launch = request->purpose == PURPOSE_LAUNCH && request->command.count;
    intent.only_prints = is_launch && !request->require_gpu && only_prints(&intent);
    intent.computes_nothing = intent.only_prints || (is_launch && wants_none && intent.is_own_tool);
    return intent;
}
