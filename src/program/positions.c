#include "program/positions.h"

#include <string.h>

static text_list entries_of(struct arena *arena, const char *value)
{
    text_list parts = gv_split_any(arena, value, ",/;"), entries = {0};
    EACH (const char *, part, parts)
        if (**part) APPEND(arena, entries, *part);
    return entries;
}

static bool is_zero(const char *number)
{
    return !strpbrk(number, "123456789");
}

static bool read_position(struct arena *arena, const char *text, uint64_t *position)
{
    text = gv_trim(arena, text);
    return gv_parse_number(text + (*text == '+'), position);
}

static const char *names_of(struct arena *arena, offer_list offers)
{
    text_list names = {0};
    EACH (const struct offer, offer, offers)
        APPEND(arena, names, gv_text_or(offer->name, "a remote device"));
    return gv_join(arena, names, ", ");
}

/* ---- Translating ---- */

static size_t largest_of(offer_list offers)
{
    size_t best = 0;
    for (size_t i = 1; i < offers.count; i++) {
        const struct offer *a = &offers.at[i], *b = &offers.at[best];
        if (a->selected != b->selected ? a->selected : a->memory_bytes > b->memory_bytes) best = i;
    }
    return best;
}

static struct translation move_position(struct arena *arena, const struct run *run,
                                        const char *value, const struct lineup *lineup,
                                        bool hides_driver)
{
    struct translation result = {.value = value};
    uint64_t old = 0;
    if (!read_position(arena, value, &old)) return result;
    const struct offer *meant = old < lineup->before.count ? &lineup->before.at[old] : NULL;
    if (!meant && !hides_driver) return result;

    size_t place = meant ? gv_place_of(lineup->after, meant) : lineup->after.count;
    if (place == lineup->after.count) {
        place = largest_of(lineup->after);
        if (gv_splits_by(run, "none") || gv_splits_by(run, "row"))
            result.warning = gv_format(
                arena,
                "meant %s, which is left out, so %s takes its place; give another position "
                "to choose yourself",
                meant ? meant->name : "a device of a driver", lineup->after.at[place].name);
    }
    if (place != old) result.value = gv_format(arena, "%zu", place);
    return result;
}

static const char *entry_for(const struct offer *offer, offer_list before, text_list entries,
                             const char *fallback)
{
    /* A device may have stood in the list once for each route. */
    const char *found = NULL;
    for (size_t i = 0; i < before.count && i < entries.count; i++)
        if (before.at[i].device == offer->device && (!found || is_zero(found)))
            found = entries.at[i];
    return found ? found : fallback;
}

static const char *of_dropped_shares(struct arena *arena, text_list shares, text_list kept,
                                     const struct lineup *lineup, bool hides_driver)
{
    text_list lost = {0};
    for (size_t i = 0; i < shares.count; i++) {
        if (is_zero(shares.at[i])) continue;
        if (i >= lineup->before.count && hides_driver)
            gv_add_once(arena, &lost, "a device of a driver");
        if (i < lineup->before.count &&
            gv_place_of(lineup->after, &lineup->before.at[i]) == lineup->after.count)
            APPEND(arena, lost, lineup->before.at[i].name);
    }
    if (!lost.count) return NULL;
    return gv_format(arena,
                     "gave a share to %s, which %s left out, so %s; see that the model still fits",
                     gv_join(arena, lost, " and "), lost.count > 1 ? "are" : "is",
                     is_zero(gv_join(arena, kept, ""))
                         ? gv_format(arena, "the work goes to %s", names_of(arena, lineup->after))
                         : "the other shares make up the whole");
}

static struct translation move_entries(struct arena *arena, const struct intent *intent,
                                       const struct run *run, const struct use *use,
                                       const struct lineup *lineup, bool hides_driver)
{
    const char *fallback = use->option->fallback;
    text_list old = entries_of(arena, use->value), new = {0};
    bool has_moved = false;
    for (size_t i = 0; i < lineup->after.count; i++) {
        const char *entry = entry_for(&lineup->after.at[i], lineup->before, old, fallback);
        has_moved |= !gv_same(entry, i < old.count ? old.at[i] : fallback);
        APPEND(arena, new, entry);
    }
    struct translation result = {
        .value = has_moved ? gv_join(arena, new, intent->runs_each_value ? "/" : ",") : use->value};
    if (use->option->meaning == MEANS_SHARES && !gv_splits_by(run, "none"))
        result.warning = of_dropped_shares(arena, old, new, lineup, hides_driver);
    return result;
}

/* Without a device, a program refuses to load a model in these modes. */
static struct translation keep_mode_possible(struct arena *arena, const struct run *run,
                                             const struct use *use, const struct lineup *lineup)
{
    if (!lineup->is_known || lineup->after.count ||
        !(gv_splits_by(run, "none") || gv_splits_by(run, "tensor")))
        return (struct translation){.value = use->value};
    const char *mode = use->option->fallback;
    return (struct translation){
        mode,
        .warning = gv_format(arena, "needs a device, and none is left, so it is now %s", mode)};
}

static bool counts_devices(struct arena *arena, const struct intent *intent, const struct use *use)
{
    enum meaning meaning = use->option->meaning;
    if (meaning != MEANS_MARGINS) return meaning == MEANS_POSITION || meaning == MEANS_SHARES;
    return !intent->runs_each_value && entries_of(arena, use->value).count > 1;
}

/* Each other machine has one device only if the value has just enough entries for that. */
static bool is_exact(struct arena *arena, const struct run *run, const struct use *use,
                     const struct lineup *lineup)
{
    uint64_t position = 0;
    if (!lineup->remote) return true;
    if (gv_splits_by(run, "tensor")) return false;
    if (use->option->meaning != MEANS_POSITION)
        return entries_of(arena, use->value).count == lineup->before.count;
    return read_position(arena, use->value, &position) && position < lineup->remote;
}

static bool has_changed(const struct lineup *lineup, const struct outlook *outlook)
{
    bool changed = lineup->before.count != lineup->after.count;
    for (size_t i = 0; !changed && i < lineup->after.count; i++)
        changed = lineup->before.at[i].device != lineup->after.at[i].device;
    if (lineup->is_known) return changed;
    EACH (const struct offer, offer, outlook->offers)
        changed |= offer->hidden && !offer->is_software;
    return changed || outlook->hides_driver;
}

/* Devices that gpuvet has not seen may have stood before those that a value counts. */
static const char *of_unseen(struct arena *arena, const struct run *run, const struct use *use,
                             const struct lineup *lineup, const struct driver *unseen)
{
    bool is_behind = false;
    EACH (const struct offer, offer, lineup->before)
        is_behind |= unseen && offer->backend && offer->backend >= unseen;
    bool matters = use->option->meaning == MEANS_POSITION
                       ? gv_splits_by(run, "none") || gv_splits_by(run, "row")
                       : !gv_splits_by(run, "none");
    if (!is_behind || !matters || lineup->before.count < 2) return NULL;
    return gv_format(arena,
                     "counts %s, and not the devices of a %s driver that is left out; if it was "
                     "written with those in the list, make it fit",
                     names_of(arena, lineup->before), unseen->api);
}

struct translation gv_translate_positions(struct arena *arena, const struct intent *intent,
                                          const struct run *run, const struct use *use,
                                          const struct lineup *lineup,
                                          const struct outlook *outlook)
{
    struct translation same = {.value = use->value};
    if (lineup->is_own_list) return same;
    if (use->option->meaning == MEANS_SPLIT_MODE && intent->is_own_tool)
        return keep_mode_possible(arena, run, use, lineup);
    if (!counts_devices(arena, intent, use) || (lineup->is_known && !lineup->after.count))
        return same;

    if (lineup->is_known && intent->is_own_tool && is_exact(arena, run, use, lineup)) {
        struct translation moved =
            use->option->meaning == MEANS_POSITION
                ? move_position(arena, run, use->value, lineup, outlook->hides_driver)
                : move_entries(arena, intent, run, use, lineup, outlook->hides_driver);
        if (!moved.warning) moved.warning = of_unseen(arena, run, use, lineup, outlook->unseen);
        return moved;
    }
    same.is_doubtful = true;
    if (has_changed(lineup, outlook))
        same.warning = gv_format(arena,
                                 "counts devices by position, and the list of devices has "
                                 "changed%s%s; gpuvet cannot tell what it meant and passes it on "
                                 "as it is, so make it fit",
                                 lineup->after.count ? " to " : "", names_of(arena, lineup->after));
    return same;
}

/* ---- Who gets work ---- */

bool gv_given_work(struct arena *arena, const struct run *run, const char *position,
                   const char *shares, offer_list list, offer_list *working)
{
    *working = (offer_list){0};
    if (gv_splits_by(run, "none")) {
        uint64_t main = 0;
        position = gv_trim(arena, gv_text_or(position, "0"));
        if (!list.count || (*position == '-' && !is_zero(position))) return true;
        return read_position(arena, position, &main) && main < list.count &&
               APPEND(arena, *working, list.at[main]);
    }
    text_list entries = entries_of(arena, shares);
    for (size_t i = 0; i < list.count && i < entries.count; i++)
        if (!is_zero(entries.at[i])) APPEND(arena, *working, list.at[i]);
    /* Shares that are all zero are as good as none. */
    if (!working->count) *working = list;
    return true;
}

place_list gv_counted_offers(struct arena *arena, const struct intent *intent,
                             const struct outlook *outlook)
{
    place_list counted = {0};
    EACH (const struct run, run, intent->runs) {
        const char *position = gv_in_run(run, MEANS_POSITION),
                   *shares = gv_in_run(run, MEANS_SHARES);
        bool says_which = gv_splits_by(run, "none") ? position != NULL : shares && !is_zero(shares);
        if (!says_which || !intent->is_own_tool || gv_own_list(run)) continue;
        offer_list before = gv_lineup(arena, intent, run, outlook, NULL).before, working = {0};
        gv_given_work(arena, run, position, shares, before, &working);
        EACH (const struct offer, offer, working)
            if (offer->number != NO_OFFER) APPEND(arena, counted, offer->number);
    }
    return counted;
}
