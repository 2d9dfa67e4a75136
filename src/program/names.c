#include "program/names.h"

#include <string.h>

/* A value cut into names and what stands between them. */
struct piece {
    const char *text;
    bool is_name;
};
typedef LIST(struct piece) piece_list;

static piece_list cut(struct arena *arena, const struct use *use)
{
    const char *letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
    piece_list pieces = {0};
    for (const char *text = use->value; *text;) {
        size_t size = strspn(text, letters);
        bool is_name = size && (use->option->meaning != MEANS_BUFFER_TYPES ||
                                (text > use->value && text[-1] == '='));
        if (!size) size = strcspn(text, letters);
        APPEND(arena, pieces, (struct piece){gv_copy_bytes(arena, text, size), is_name});
        text += size;
    }
    return pieces;
}

static const struct offer *offer_called(offer_list offers, const struct piece *piece)
{
    EACH (const struct offer, offer, offers)
        if (piece->is_name && offer->reachable && gv_alike(offer->user_label, piece->text))
            return &offers.at[offer->behind_label];
    return NULL;
}

bool gv_is_overridden(const struct intent *intent, const struct use *use)
{
    if (use->option->meaning != MEANS_DEVICES ||
        (use->argument &&
         gv_starts(gv_base_name(intent->command.at[0]), intent->family->runs_each_list)))
        return false;
    for (const struct use *later = use + 1; later < intent->uses.at + intent->uses.count; later++)
        if (later->option == use->option) return true;
    return false;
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
    else if (is_complete && !gv_intended(intent, MEANS_REMOTE) && !gv_alike(name, "none") &&
             !gv_alike(name, "auto"))
        gv_warn(arena, notices,
                "found no device that %s calls %s, and passed the name on as it is; see the "
                "program's --list-devices",
                intent->family->name, name);
}

struct names_given gv_read_names(struct arena *arena, const struct intent *intent,
                                 offer_list offers, bool is_complete)
{
    struct names_given given = {0};
    EACH (const struct use, use, intent->uses) {
        if (!gv_holds_labels(use) || gv_is_overridden(intent, use)) continue;
        bool chooses = intent->devices && use->option->meaning == MEANS_DEVICES;
        piece_list pieces = cut(arena, use);
        EACH (const struct piece, piece, pieces) {
            const struct offer *offer = offer_called(offers, piece);
            if (offer) APPEND(arena, given.mentioned, (size_t)(offer - offers.at));
            if (offer && chooses) APPEND(arena, given.chosen, (size_t)(offer - offers.at));
            if (!offer && chooses && piece->is_name)
                warn_of_unknown(arena, intent, piece->text, is_complete, &given.notices);
        }
    }
    return given;
}

const char *gv_translate_names(struct arena *arena, const struct use *use, offer_list offers)
{
    piece_list pieces = cut(arena, use);
    text_list parts = {0};
    EACH (const struct piece, piece, pieces) {
        const struct offer *offer = offer_called(offers, piece);
        if (offer && offer->hidden) return NULL;
        bool renamed = offer && offer->label && !gv_alike(offer->label, piece->text);
        APPEND(arena, parts, renamed ? offer->label : piece->text);
    }
    return gv_join(arena, parts, "");
}
