#include "program/lineup.h"

#include "program/names.h"

#include <stdlib.h>

size_t gv_place_of(offer_list list, const struct offer *offer)
{
    size_t place = 0;
    while (place < list.count && list.at[place].device != offer->device) place++;
    return place;
}

static offer_list in_order(offer_list offers)
{
    if (offers.count) qsort(offers.at, offers.count, sizeof *offers.at, gv_by_label);
    return offers;
}

static struct own_choice own_choice(struct arena *arena, const struct intent *intent,
                                    const struct run *run, offer_list listed)
{
    if (!intent->family->own_choice) return (struct own_choice){in_order(listed), false};
    return intent->family->own_choice(arena, in_order(listed), gv_splits_by(run, "tensor"));
}

static offer_list taken_alone(struct arena *arena, const struct intent *intent,
                              const struct run *run, offer_list offers)
{
    offer_list listed = {0};
    EACH (const struct offer, offer, offers)
        if (offer->user_label && offer->is_counted && offer->reachable && offer->surely_loaded &&
            APPEND(arena, listed, *offer))
            listed.at[listed.count - 1].label = offer->user_label;
    return own_choice(arena, intent, run, listed).taken;
}

static struct own_choice taken_under_plan(struct arena *arena, const struct intent *intent,
                                          const struct run *run, offer_list offers)
{
    offer_list listed = {0};
    EACH (const struct offer, offer, offers)
        if (offer->label && offer->is_counted) APPEND(arena, listed, *offer);
    return own_choice(arena, intent, run, listed);
}

/* A run that uses one device and does not say which gets the first. */
static void keep_first(offer_list before, offer_list chosen)
{
    size_t place = before.count ? gv_place_of(chosen, before.at) : 0;
    for (; place && place < chosen.count; place--) {
        struct offer first = chosen.at[place];
        chosen.at[place] = chosen.at[place - 1];
        chosen.at[place - 1] = first;
    }
}

struct telling gv_telling(struct arena *arena, const struct intent *intent, offer_list offers)
{
    struct telling telling = {0};
    EACH (const struct offer, offer, offers)
        if (offer->selected && offer->label && offer->is_counted)
            APPEND(arena, telling.chosen, *offer);
    offer_list chosen = in_order(telling.chosen);
    EACH (const struct run, run, intent->runs)
        if (!gv_own_list(run) && gv_splits_by(run, "none") && !gv_in_run(run, MEANS_POSITION))
            keep_first(taken_alone(arena, intent, run, offers), chosen);

    EACH (const struct run, run, intent->runs) {
        if (gv_own_list(run)) continue;
        struct own_choice own = taken_under_plan(arena, intent, run, offers);
        telling.is_needed |= own.varies || own.taken.count != chosen.count;
        for (size_t i = 0; !telling.is_needed && i < chosen.count; i++)
            telling.is_needed =
                own.taken.at[i].number != chosen.at[i].number || !chosen.at[i].surely_loaded;
    }
    return telling;
}

static void add_stranger(struct arena *arena, offer_list *list)
{
    APPEND(arena, *list, (struct offer){.number = NO_OFFER, .device = NO_OFFER - list->count});
}

static struct lineup of_own_list(struct arena *arena, const struct run *run, offer_list offers)
{
    offer_list named = {0};
    EACH (const struct use *, use, run->uses) {
        if ((*use)->option->meaning != MEANS_DEVICES) continue;
        piece_list pieces = gv_cut(arena, *use);
        EACH (const struct piece, piece, pieces) {
            const struct offer *offer = gv_offer_called(offers, piece);
            if (offer) APPEND(arena, named, *offer);
            if (!offer && piece->is_name) add_stranger(arena, &named);
        }
    }
    return (struct lineup){named, named, .is_own_list = true, .is_known = true};
}

static offer_list behind_remote(struct arena *arena, size_t remote, offer_list local)
{
    offer_list all = {0};
    for (size_t i = 0; i < remote; i++) add_stranger(arena, &all);
    EACH (const struct offer, offer, local) APPEND(arena, all, *offer);
    return all;
}

struct lineup gv_lineup(struct arena *arena, const struct intent *intent, const struct run *run,
                        const struct outlook *outlook, const offer_list *told)
{
    if (gv_own_list(run)) return of_own_list(arena, run, outlook->offers);
    struct lineup lineup = {.is_known = outlook->is_complete};
    /* Such an offer is of the one backend that is built into the program. */
    EACH (const struct offer, offer, outlook->offers)
        lineup.is_known |= offer->is_counted && !offer->backend;
    EACH (const struct use *, use, run->uses)
        if ((*use)->option->meaning == MEANS_REMOTE)
            lineup.remote += gv_split(arena, (*use)->value, ',').count;
    if (!lineup.is_known) return lineup;

    offer_list before = taken_alone(arena, intent, run, outlook->offers);
    offer_list after = told ? *told : taken_under_plan(arena, intent, run, outlook->offers).taken;
    /* If the program would find no device by itself, the user can only mean those of the plan. */
    lineup.before = behind_remote(arena, lineup.remote, before.count ? before : after);
    lineup.after = behind_remote(arena, lineup.remote, after);
    return lineup;
}
