#include "decide/evidence/user_masks.h"

#include "base/device_names.h"

static bool has_route(const struct device *device, const struct api *api)
{
    EACH_ROUTE (route, device->routes)
        if (route->api == api) return true;
    return false;
}

/* Whether the cards that a mask leaves can be told from the rest, and the program can use one. */
static bool api_tells_cards(const struct evidence *e, const struct api *api)
{
    bool in_reach = false;
    EACH (const struct device, device, e->devices) {
        if (!has_route(device, api)) continue;
        if (!device->facts.pci && !device->facts.uuid) return false;
        EACH_ROUTE (route, device->routes) in_reach |= route->reachable;
    }
    return in_reach;
}

/* One of the vendor's cards that something identifies. */
static bool is_card_of(const struct device *device, const struct api *api)
{
    const struct plan_device *facts = &device->facts;
    return facts->vendor == api->vendor && facts->kind != KIND_NPU && (facts->pci || facts->uuid);
}

static bool is_in_mask(struct arena *arena, const struct device *card, text_list entries)
{
    EACH (const char *, entry, entries)
        EACH_ROUTE (route, card->routes)
            if (gv_starts(*entry, "GPU-") &&
                gv_starts(route->seen.uuid, gv_text_or(gv_uuid_digits(arena, *entry), NULL)))
                return true;
    return false;
}

/* Where the API itself has listed nothing, UUIDs still tell which cards are meant. */
static bool spells_out_cards(struct arena *arena, const struct evidence *e, const struct api *api,
                             text_list entries)
{
    size_t meant = 0;
    EACH (const struct device, card, e->devices)
        meant += is_card_of(card, api) && is_in_mask(arena, card, entries);
    return meant && meant == entries.count;
}

/* Indices do not, since only the API knows its order. */
static bool may_be_exceeded(const struct inquiry *q, const struct evidence *e,
                            const struct api *api, text_list entries)
{
    size_t usable = 0;
    uint64_t index;
    EACH (const struct device, card, e->devices) {
        bool can_choose = false;
        EACH_ROUTE (route, card->routes) can_choose |= gv_can_choose(route);
        usable += can_choose && is_card_of(card, api);
    }
    EACH (const struct standing, standing, e->standings)
        if (standing->api == api && standing->verdict.outcome.status == STATUS_MASKED) return false;
    return usable > entries.count && entries.count && gv_parse_number(entries.at[0], &index) &&
           !q->request->devices.count;
}

struct allotment gv_allotment(const struct inquiry *q, const struct evidence *e,
                              const struct api *api)
{
    struct allotment allotment = {.mask = api->mask.shares_cards ? gv_user_mask(&q->speller, api)
                                                                 : NULL};
    if (!allotment.mask) return allotment;
    const char *value = gv_inherited(q, allotment.mask);
    text_list entries = gv_split(q->arena, value, ',');
    bool listed = api_tells_cards(e, api);
    if (listed || spells_out_cards(q->arena, e, api, entries)) {
        EACH (const struct device, card, e->devices)
            if (is_card_of(card, api) &&
                !(listed ? has_route(card, api) : is_in_mask(q->arena, card, entries)))
                APPEND(q->arena, allotment.others, card->number);
    } else if (may_be_exceeded(q, e, api, entries)) {
        allotment.doubt =
            gv_format(q->arena,
                      "cannot tell which cards %s=%s means without %s's own list, so other APIs "
                      "may use them all; name yours with --device",
                      allotment.mask, value, api->name);
    }
    return allotment;
}
