#include "program/names.h"

#include <string.h>

static int compare_labels(const char *a, const char *b)
{
    size_t a_size = strlen(a), b_size = strlen(b);
    return a_size == b_size ? strcmp(a, b) : a_size < b_size ? -1 : 1;
}

/* Backends as they load, then by number. */
int gv_by_label(const void *x, const void *y)
{
    const struct offer *a = x, *b = y;
    if (a->backend != b->backend) return a->backend < b->backend ? -1 : 1;
    return compare_labels(a->label, b->label);
}

const struct offer *gv_offer_called(offer_list offers, const struct piece *piece)
{
    EACH (const struct offer, offer, offers)
        if (piece->is_name && offer->reachable && gv_same_any_case(offer->user_label, piece->text))
            return &offers.at[offer->behind_label];
    return NULL;
}

static void warn_of_unknown(struct arena *arena, const struct intent *intent, const char *name,
                            bool is_complete, notice_list *notices)
{
    const char *api = gv_ruled_out_api(arena, intent, name);
    if (api)
        gv_warn(arena, notices,
                "the program is asked for %s, but --api or --compute rules %s out, so it will not "
                "find that device; drop one of the two",
                name, api);
    else if (is_complete && !gv_intended(intent, MEANS_REMOTE))
        gv_warn(arena, notices,
                "found no device that %s calls %s, and passed the name on as it is; see the "
                "program's --list-devices",
                intent->family->name, name);
}

/* A name keeps its meaning while all that stand before it stay. That is safe only if the program
 * can be told to leave them alone. */
static void add_fixed(struct arena *arena, const struct intent *intent, offer_list offers,
                      const struct piece *piece, place_list *fixed)
{
    const struct offer *named = gv_offer_called(offers, piece);
    if (!named ||
        !(intent->devices || (intent->is_steerable && !gv_intended(intent, MEANS_REMOTE))))
        return;
    EACH (const struct offer, offer, offers)
        if (offer->user_label && offer->reachable && offer->backend == named->backend &&
            compare_labels(offer->user_label, piece->text) <= 0)
            APPEND(arena, *fixed, offer->behind_label);
}

struct names_given gv_read_names(struct arena *arena, const struct intent *intent,
                                 offer_list offers, bool is_complete)
{
    struct names_given given = {0};
    EACH (const struct use, use, intent->uses) {
        if (!gv_holds_labels(use)) continue;
        bool chooses = intent->devices && use->option->meaning == MEANS_DEVICES;
        piece_list pieces = gv_cut(arena, use);
        EACH (const struct piece, piece, pieces) {
            if (use->origin == FROM_CONFIG) add_fixed(arena, intent, offers, piece, &given.fixed);
            if (!use->is_heeded) continue;
            const struct offer *offer = gv_offer_called(offers, piece);
            if (offer) APPEND(arena, given.mentioned, offer->number);
            if (offer && chooses) APPEND(arena, given.chosen, offer->number);
            if (!offer && piece->is_name && (chooses || use->origin == FROM_PRESETS) &&
                use->option->meaning != MEANS_BUFFER_TYPES)
                warn_of_unknown(arena, intent, piece->text, is_complete, &given.notices);
        }
    }
    return given;
}

const char *gv_translate_names(struct arena *arena, const struct use *use, offer_list offers)
{
    piece_list pieces = gv_cut(arena, use);
    text_list parts = {0};
    EACH (const struct piece, piece, pieces) {
        const struct offer *offer = gv_offer_called(offers, piece);
        if (offer && offer->hidden) return NULL;
        bool renamed = offer && offer->label && !gv_same_any_case(offer->label, piece->text);
        APPEND(arena, parts, renamed ? offer->label : piece->text);
    }
    return gv_join(arena, parts, "");
}

const char *gv_lost_name(struct arena *arena, const struct intent *intent, const struct use *use,
                         offer_list offers)
{
    piece_list pieces = gv_cut(arena, use);
    EACH (const struct piece, piece, pieces) {
        bool is_lost = gv_offer_called(offers, piece) ||
                       (piece->is_name && gv_ruled_out_api(arena, intent, piece->text));
        EACH (const struct offer, offer, offers)
            is_lost &= !gv_same_any_case(offer->label, piece->text);
        if (is_lost) return piece->text;
    }
    return NULL;
}
