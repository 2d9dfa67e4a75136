#include "program/steering.h"

#include "program/positions.h"

/* What is being put together. */
struct helm {
    struct arena *arena;
    const struct intent *intent;
    const struct outlook *outlook;
    struct new_values values;
    const char **settled; /* for each use, its value in the first run that has it */
    struct workload workload;
    notice_list notices;
};

/* ---- Telling it its devices ---- */

/* Naming devices makes the program load plugins, and exit if a name is wrong. */
static bool can_name_devices(const struct intent *intent, const struct outlook *outlook)
{
    bool any = false, any_unproven = false;
    EACH (const struct offer, offer, outlook->offers) {
        if (offer->selected && !offer->label) return false;
        any |= offer->selected;
        any_unproven |= offer->label && !offer->reachable && offer->backend;
    }
    return (any || !any_unproven) && !intent->only_prints;
}

/* The value for the family's variable, or NULL to leave that alone. */
static const char *list_to_tell(struct helm *helm, const struct telling *telling)
{
    const struct intent *intent = helm->intent;
    const char *variable = intent->family->devices_variable;
    /* `gpuvet env` cannot withhold a plugin, but it can keep the program from using one. */
    if (!variable || !helm->outlook->is_complete || intent->devices ||
        !(telling->is_needed || helm->outlook->withholds) ||
        !can_name_devices(intent, helm->outlook))
        return NULL;
    bool has_remote = gv_intended(intent, MEANS_REMOTE) != NULL;
    if (telling->is_needed && (has_remote || !intent->is_steerable))
        gv_warn(helm->arena, &helm->notices,
                "%s, and no mask makes it take exactly the chosen devices; if it has -dev, name "
                "them there",
                has_remote ? "the program has remote devices, whose names gpuvet does not know"
                           : gv_format(helm->arena, "%s does not read %s",
                                       gv_text_or(intent->tool, "the program"), variable));
    if (has_remote) return NULL;
    text_list labels = {0};
    EACH (const struct offer, offer, telling->chosen)
        gv_add_once(helm->arena, &labels, offer->label);
    return gv_text_or(gv_join(helm->arena, labels, ","), "none");
}

/* ---- Names ---- */

/* The program checks the file's names before it looks at anything that overrides them. */
static const char *over_config(struct helm *helm, const struct use *use, const char *value)
{
    const struct option_row *option = use->option;
    const char *lost = gv_lost_name(helm->arena, helm->intent, use, helm->outlook->offers);
    bool has_moved = use->is_heeded && !gv_same(value, use->value);
    bool can_override = value && option->variable && !option->adds_up;
    if (lost)
        gv_warn(helm->arena, &helm->notices,
                "the program's config.ini names %s, and no device keeps that name, so the program "
                "will refuse to start; move %s from that file to the command line",
                lost, option->flag);
    else if (has_moved && !can_override)
        gv_warn(helm->arena, &helm->notices,
                "%s %s in the program's config.ini now means another device, and nothing overrides "
                "it; move it to the command line, where it is translated",
                option->flag, use->value);
    return has_moved && can_override ? value : NULL;
}

static void translate_names(struct helm *helm)
{
    EACH (const struct use, use, helm->intent->uses) {
        if (!gv_holds_labels(use)) continue;
        const char *value = gv_translate_names(helm->arena, use, helm->outlook->offers);
        if (use->origin == FROM_CONFIG)
            value = over_config(helm, use, value);
        else if (!value && (!use->is_heeded || use->origin == FROM_VARIABLE))
            value = "";
        if (!gv_same(value, use->value)) helm->values.of_use[use - helm->intent->uses.at] = value;
    }
}

/* Names are only translated where gpuvet sees them, on their way in. */
static void warn_of_renumbering(struct helm *helm)
{
    struct arena *arena = helm->arena;
    text_list changes = {0};
    EACH (const struct offer, offer, helm->outlook->offers)
        if (offer->user_label && offer->label && !gv_same(offer->label, offer->user_label))
            APPEND(arena, changes,
                   gv_format(arena, "%s is now %s", offer->user_label, offer->label));
    const char *list = gv_join(arena, changes, ", ");
    const char *presets = gv_intended(helm->intent, MEANS_PRESETS);
    if (changes.count && presets && !helm->intent->program->has_read_presets)
        gv_warn(arena, &helm->notices,
                "hiding devices renumbers the rest (%s), and gpuvet could not read %s to translate "
                "it; make its names and positions fit",
                list, presets);
    if (changes.count && gv_intended(helm->intent, MEANS_LISTING))
        gv_warn(
            arena, &helm->notices,
            "hiding devices renumbers this list (%s); under gpuvet run, give -dev the old names",
            list);
}

/* ---- Positions ---- */

/* Gives the run this value. False if it is doubtful, or another run has settled on another. */
static bool settle(struct helm *helm, const struct run *run, const struct use *use,
                   struct translation translation)
{
    size_t at = (size_t)(use - helm->intent->uses.at);
    const char *flag = use->option->flag;
    if (!helm->settled[at] || gv_same(helm->settled[at], translation.value)) {
        helm->settled[at] = translation.value;
        if (!gv_same(translation.value, use->value)) helm->values.of_use[at] = translation.value;
    } else if (run->preset && use->origin != FROM_ARGUMENT) {
        APPEND(helm->arena, helm->values.exceptions,
               (struct exception){run->preset, flag, translation.value});
    } else {
        translation.warning =
            gv_format(helm->arena,
                      "serves several lists of devices, and is now %s, which does not fit them "
                      "all; give each list a value of its own",
                      helm->settled[at]);
        translation.is_doubtful = true;
    }
    const char *text =
        gv_format(helm->arena, "%s %s %s", flag, use->value, gv_text_or(translation.warning, ""));
    bool is_new = translation.warning != NULL;
    EACH (const struct notice, notice, helm->notices) is_new &= !gv_same(notice->text, text);
    if (is_new) gv_warn(helm->arena, &helm->notices, "%s", text);
    return !translation.is_doubtful;
}

/* ---- Work ---- */

static void give_work_to_chosen(struct helm *helm)
{
    EACH (const struct offer, offer, helm->outlook->offers)
        helm->workload.gets_work[offer->number] |= offer->selected;
}

/* A variable or a file may name a device for a second model that this launch does not have. */
static void give_work_to_named(struct helm *helm, const struct use *use)
{
    if (use->option->meaning != MEANS_BUFFER_TYPES &&
        (use->option->meaning != MEANS_OTHER_DEVICES || use->origin < FROM_PRESETS))
        return;
    piece_list pieces = gv_cut(helm->arena, use);
    EACH (const struct piece, piece, pieces) {
        const struct offer *offer = gv_offer_called(helm->outlook->offers, piece);
        if (offer && !offer->hidden) helm->workload.gets_work[offer->number] = true;
    }
}

static void follow_run(struct helm *helm, const struct run *run, const offer_list *told)
{
    struct arena *arena = helm->arena;
    const struct intent *intent = helm->intent;
    struct workload *workload = &helm->workload;
    struct lineup lineup = gv_lineup(arena, intent, run, helm->outlook, told);
    const char *position = NULL, *shares = NULL;
    bool is_sure = lineup.is_known && intent->is_own_tool;
    EACH (const struct use *, each, run->uses) {
        const struct use *use = *each;
        enum meaning meaning = use->option->meaning;
        if (intent->is_own_tool) give_work_to_named(helm, use);
        if (gv_holds_labels(use)) continue;
        struct translation translation =
            gv_translate_positions(arena, intent, run, use, &lineup, helm->outlook);
        bool holds = settle(helm, run, use, translation);
        if (meaning == MEANS_POSITION) position = translation.value;
        if (meaning == MEANS_SHARES) shares = translation.value;
        if (meaning == (gv_splits_by(run, "none") ? MEANS_POSITION : MEANS_SHARES))
            is_sure &= holds;
    }

    bool narrows = shares || gv_splits_by(run, "none");
    offer_list working = {0};
    is_sure = is_sure && gv_given_work(arena, run, position, shares, lineup.after, &working);
    is_sure &= narrows || lineup.is_own_list;
    /* Where gpuvet has not seen all devices, a name that it does not know may be any of them. */
    EACH (const struct offer, offer, working)
        is_sure &= offer->number != NO_OFFER || helm->outlook->is_complete;
    if (!is_sure) give_work_to_chosen(helm);
    for (size_t i = 0; is_sure && i < working.count; i++)
        if (working.at[i].number != NO_OFFER) workload->gets_work[working.at[i].number] = true;

    uint64_t layers = 0;
    bool splits_layers = !gv_splits_by(run, "row") && !gv_splits_by(run, "tensor");
    if (intent->is_own_tool && splits_layers &&
        gv_parse_number(gv_text_or(gv_in_run(run, MEANS_LAYERS), ""), &layers) &&
        layers < working.count)
        workload->caveat =
            "the program is told to offload so little that some of them get no layer";
    workload->has_remote |= lineup.remote > 0;
    if (is_sure && narrows)
        workload->why_not = gv_splits_by(run, "none")
                                ? "the program is told to use one other device"
                                : "the program's own shares give it none";
    if (narrows && !is_sure && intent->is_own_tool)
        workload->caveat = "gpuvet cannot tell which of them the program's own options give work";
}

/* The option that leaves no layer to a GPU, unless another gives one work. */
static const char *layers_option(struct arena *arena, const struct intent *intent)
{
    const char *words = NULL;
    EACH (const struct use, use, intent->uses) {
        const struct option_row *option = use->option;
        if (option->meaning == MEANS_SECOND_MODEL) return NULL;
        if (option->meaning == MEANS_BUFFER_TYPES) {
            piece_list pieces = gv_cut(arena, use);
            EACH (const struct piece, piece, pieces)
                if (piece->is_name) return NULL;
        }
        if (option->meaning != MEANS_LAYERS) continue;
        words = use->origin == FROM_ARGUMENT
                    ? gv_format(arena, "%s 0", intent->command.at[use->argument - 1])
                : use->origin == FROM_VARIABLE
                    ? gv_format(arena, "%s=0", option->variable)
                    : gv_format(arena, "%s 0 in its settings file", option->flag);
    }
    return words;
}

static void follow_runs(struct helm *helm, const offer_list *told)
{
    const struct intent *intent = helm->intent;
    bool has_no_layers = intent->is_own_tool;
    EACH (const struct run, run, intent->runs) {
        follow_run(helm, run, told);
        has_no_layers &= gv_same(gv_in_run(run, MEANS_LAYERS), "0");
    }
    if (has_no_layers) helm->workload.kept_to_cpu = layers_option(helm->arena, intent);
    if (has_no_layers)
        helm->workload.caveat =
            "the program is told to keep the model on the CPU, so a GPU gets large batches at most";
    if (intent->has_more_runs) {
        give_work_to_chosen(helm);
        gv_warn(helm->arena, &helm->notices,
                "the program's options have more combinations than gpuvet follows, so some "
                "positions may not be translated; split the command");
    }
    /* ggml uses an accelerator that has no place in a list, whatever it is told. */
    EACH (const struct offer, offer, helm->outlook->offers)
        helm->workload.gets_work[offer->number] |=
            offer->selected && offer->backend && !offer->is_counted;
}

struct steering gv_steer(struct arena *arena, const struct intent *intent,
                         const struct outlook *outlook)
{
    size_t uses = intent->uses.count + 1;
    struct helm helm = {
        arena,
        intent,
        outlook,
        .values.of_use = gv_alloc(arena, uses, sizeof(const char *)),
        .settled = gv_alloc(arena, uses, sizeof(const char *)),
        .workload = {.kept_to_cpu = intent->cpu_only.by,
                     .gets_work = gv_alloc(arena, outlook->offers.count + 1, sizeof(bool)),
                     .why_not = "the program's own options give it no work"}};
    if (arena->failed) return (struct steering){0};

    EACH (const struct use, use, intent->left_over)
        gv_warn(arena, &helm.notices,
                "ignoring %s=%s, since --api or --compute rules %s out; unset it",
                use->option->variable, use->value, use->ruled_out);
    struct telling telling = gv_telling(arena, intent, outlook->offers);
    const char *list = list_to_tell(&helm, &telling);
    translate_names(&helm);
    warn_of_renumbering(&helm);
    if (intent->only_prints)
        give_work_to_chosen(&helm);
    else
        follow_runs(&helm, list && intent->is_steerable ? &telling.chosen : NULL);

    struct rewriting rewriting = gv_rewrite(arena, intent, &helm.values);
    EACH (const struct use, use, intent->left_over)
        if (!gv_variable(rewriting.edits, use->option->variable))
            gv_set(arena, &rewriting.edits, use->option->variable, NULL);
    if (list) gv_set(arena, &rewriting.edits, intent->family->devices_variable, list);
    EACH (const struct notice, notice, helm.notices) APPEND(arena, rewriting.notices, *notice);
    return (struct steering){rewriting, helm.workload};
}

variable_list gv_point_at(struct arena *arena, const struct intent *intent,
                          const struct offer *offer, variable_list inherited)
{
    variable_list edits = {0};
    /* The command may start a program of any family. */
    EACH (const struct variable, variable, inherited) {
        const struct option_row *option = gv_option_in_variable(variable->name);
        if (option && option->meaning <= MEANS_SHARES && option->meaning != MEANS_BUFFER_TYPES)
            gv_set(arena, &edits, variable->name, NULL);
    }
    if (intent->family->devices_variable && offer->label && offer->is_counted)
        gv_set(arena, &edits, intent->family->devices_variable, offer->label);
    return edits;
}
