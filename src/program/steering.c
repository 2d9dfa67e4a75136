#include "program/steering.h"

#include "program/names.h"

#include <stdlib.h>
#include <string.h>

static bool is_nameable(const struct offer *offer)
{
    return offer->label && offer->is_counted;
}

/* Backends as they load, then by number. */
static int by_label(const void *x, const void *y)
{
    const struct offer *a = x, *b = y;
    if (a->backend != b->backend) return a->backend < b->backend ? -1 : 1;
    size_t a_size = strlen(a->label), b_size = strlen(b->label);
    return a_size == b_size ? strcmp(a->label, b->label) : a_size < b_size ? -1 : 1;
}

static offer_list sorted(offer_list offers)
{
    if (offers.count) qsort(offers.at, offers.count, sizeof *offers.at, by_label);
    return offers;
}

static offer_list chosen_in_order(struct arena *arena, offer_list offers)
{
    offer_list chosen = {0};
    EACH (const struct offer, offer, offers)
        if (offer->selected && is_nameable(offer)) APPEND(arena, chosen, *offer);
    return sorted(chosen);
}

static offer_list taken_unaided(struct arena *arena, const struct intent *intent, offer_list offers)
{
    offer_list listed = {0};
    EACH (const struct offer, offer, offers)
        if (offer->user_label && offer->is_counted && offer->surely_loaded &&
            APPEND(arena, listed, *offer))
            listed.at[listed.count - 1].label = offer->user_label;
    return intent->family->own_choice
               ? intent->family->own_choice(arena, sorted(listed), intent->takes_all)
               : listed;
}

static void translate_uses(struct arena *arena, const struct intent *intent, offer_list offers,
                           struct steering *steering)
{
    EACH (const struct use, use, intent->uses) {
        const char *value =
            gv_holds_labels(use) ? gv_translate_names(arena, use, offers) : use->value;
        if (gv_same(value, use->value) || arena->failed) continue;
        if (!use->argument) {
            gv_set(arena, &steering->edits, use->option->variable, value);
        } else if (value || gv_is_overridden(intent, use)) {
            steering->command.at[use->argument] = gv_or(value, "none");
            APPEND(arena, steering->renamings,
                   (struct renaming){use->option->flag, use->value, gv_or(value, "none")});
        }
        if (value)
            gv_detail(arena, &steering->notices,
                      "%s %s is now %s, since hiding devices renumbers the rest", use->option->flag,
                      use->value, value);
    }
}

static bool default_could_differ(const struct intent *intent, offer_list offers)
{
    size_t others = 0, integrated = 0;
    EACH (const struct offer, offer, offers)
        if (is_nameable(offer)) ++*(offer->kind == KIND_INTEGRATED ? &integrated : &others);
    if (!others && integrated > 1) return true;
    EACH (const struct offer, offer, offers) {
        if (!is_nameable(offer)) continue;
        bool taken = offer->kind != KIND_INTEGRATED || !others || intent->takes_all;
        if (taken != offer->selected || (offer->selected && !offer->surely_loaded)) return true;
        for (const struct offer *earlier = offers.at; taken && earlier < offer; earlier++)
            if (earlier->selected && offer->pci && gv_same(earlier->pci, offer->pci)) return true;
    }
    return false;
}

/* Naming devices makes the program load plugins, and exit if a name is wrong. */
static bool can_name_devices(const struct intent *intent, const struct outlook *outlook)
{
    if (!intent->family->devices_variable || !outlook->is_complete || intent->devices ||
        gv_intended(intent, MEANS_REMOTE))
        return false;
    bool any = false, any_unproven = false;
    EACH (const struct offer, offer, outlook->offers) {
        if (offer->selected && !offer->label) return false;
        any |= offer->selected;
        any_unproven |= offer->label && !offer->reachable && offer->backend;
    }
    return any || !any_unproven;
}

static void name_devices(struct arena *arena, const struct intent *intent,
                         const struct outlook *outlook, struct steering *steering)
{
    bool differs = default_could_differ(intent, outlook->offers);
    /* `gpuvet env` cannot withhold a plugin, but it can keep the program from using one. */
    if (!differs && !outlook->withholds) return;
    offer_list chosen = chosen_in_order(arena, outlook->offers);
    text_list labels = {0};
    EACH (const struct offer, offer, chosen) gv_add_once(arena, &labels, offer->label);
    gv_set(arena, &steering->edits, intent->family->devices_variable,
           gv_or(gv_join(arena, labels, ","), "none"));
    if (differs && !intent->is_steerable)
        gv_warn(arena, &steering->notices,
                "%s does not read %s, and no mask makes it take exactly the chosen "
                "devices; if it has -dev, name them there",
                gv_base_name(intent->program->path), intent->family->devices_variable);
}

/* Names are only translated where gpuvet sees them, on their way in. */
static void warn_of_renumbering(struct arena *arena, const struct intent *intent, offer_list offers,
                                notice_list *notices)
{
    text_list changes = {0};
    EACH (const struct offer, offer, offers)
        if (offer->user_label && offer->label && !gv_same(offer->label, offer->user_label))
            APPEND(arena, changes,
                   gv_format(arena, "%s is now %s", offer->user_label, offer->label));
    const char *list = gv_join(arena, changes, ", "), *presets = gv_intended(intent, MEANS_PRESETS);
    if (changes.count && presets)
        gv_warn(arena, notices,
                "hiding devices renumbers the rest (%s), and names in %s are not translated; make "
                "them fit",
                list, presets);
    if (changes.count && gv_intended(intent, MEANS_LISTING))
        gv_warn(
            arena, notices,
            "hiding devices renumbers this list (%s); under gpuvet run, give -dev the old names",
            list);
}

struct counts {
    const struct outlook *outlook;
    offer_list before, after;
    bool lost_route;
};

static bool has_moved(const struct counts *counts, uint64_t position)
{
    bool lost_driver = counts->outlook->hides_driver;
    if (!counts->outlook->is_complete) return counts->lost_route || lost_driver;
    bool was_there = position < counts->before.count;
    if (position >= counts->after.count) return was_there || lost_driver;
    return was_there && counts->before.at[position].device != counts->after.at[position].device;
}

static bool use_has_moved(struct arena *arena, const struct counts *counts, enum meaning meaning,
                          const char *value)
{
    text_list values = gv_split_any(arena, value, meaning == MEANS_POSITION ? "," : ",/;");
    for (size_t i = 0; i < values.count && (meaning != MEANS_MARGINS || values.count > 1); i++) {
        uint64_t position = i;
        if ((meaning == MEANS_POSITION ? gv_parse_number(values.at[i], &position)
                                       : values.at[i][strspn(values.at[i], "0.")]) &&
            has_moved(counts, position))
            return true;
    }
    return false;
}

static void warn_of_positions(struct arena *arena, const struct intent *intent,
                              const struct outlook *outlook, notice_list *notices)
{
    static const struct option_row options[] = {{MEANS_POSITION, .flag = "--main-gpu"},
                                                {MEANS_MARGINS, .flag = "--fit-target"},
                                                {MEANS_SHARES, .flag = "--tensor-split"}};
    /* With a list of the user's own, the positions are those in that list. */
    if (intent->devices || !intent->uses.count) return;
    struct counts counts = {outlook, taken_unaided(arena, intent, outlook->offers),
                            chosen_in_order(arena, outlook->offers), false};
    EACH (const struct offer, offer, outlook->offers)
        counts.lost_route |= offer->hidden && !offer->is_software;
    text_list places = {0};
    EACH (const struct offer, offer, counts.after)
        APPEND(arena, places, gv_format(arena, "%zu is %s", places.count, offer->name));
    for (size_t i = 0; i < COUNT(options); i++) {
        const char *value = gv_intended(intent, options[i].meaning);
        if (use_has_moved(arena, &counts, options[i].meaning, value))
            gv_warn(
                arena, notices,
                "%s %s counts devices by position, and the list of devices has changed%s%s; it is "
                "passed on as it is, so make it fit",
                options[i].flag, value, places.count ? ": now " : "", gv_join(arena, places, ", "));
    }
}

struct steering gv_steer(struct arena *arena, const struct intent *intent,
                         const struct outlook *outlook)
{
    struct steering steering = {0};
    EACH (const char *, argument, intent->command) APPEND(arena, steering.command, *argument);
    EACH (const struct use, use, intent->left_over) {
        gv_set(arena, &steering.edits, use->option->variable, NULL);
        gv_warn(arena, &steering.notices,
                "ignoring %s=%s, since --api or --compute rules %s out; unset it",
                use->option->variable, use->value, use->ruled_out);
    }
    translate_uses(arena, intent, outlook->offers, &steering);
    if (can_name_devices(intent, outlook)) name_devices(arena, intent, outlook, &steering);
    warn_of_renumbering(arena, intent, outlook->offers, &steering.notices);
    warn_of_positions(arena, intent, outlook, &steering.notices);
    return steering;
}

variable_list gv_point_at(struct arena *arena, const struct intent *intent,
                          const struct offer *offer, variable_list inherited)
{
    variable_list edits = {0};
    /* The command may start a program of any family. */
    EACH (const struct variable, variable, inherited) {
        const struct option_row *option = gv_option_in_variable(variable->name);
        if (option && option->meaning == MEANS_DEVICES) gv_set(arena, &edits, variable->name, NULL);
    }
    if (intent->family->devices_variable && is_nameable(offer))
        gv_set(arena, &edits, intent->family->devices_variable, offer->label);
    return edits;
}
