/* Which devices the user has named or ruled out, by option or by mask. */
#include "base/device_names.h"
#include "decide/choice.h"
#include "decide/llama.h"
#include "decide/masks.h"

#include <string.h>

typedef LIST(struct device *) device_list;

static enum naming naming_of(struct decision *d, const struct device *device, const char *text)
{
    const struct plan_device *facts = &device->facts;
    struct device_names names = {.id = facts->id, .name = facts->name, .pci = facts->pci};
    enum naming best = gv_naming(d->arena, text, names);
    EACH (struct route *, route, device->routes) {
        const struct sighting *seen = &(*route)->seen;
        names = (struct device_names){.name = seen->name, .uuid = seen->uuid, .token = seen->token};
        enum naming naming = gv_naming(d->arena, text, names);
        if (naming > best) best = naming;
    }
    return best;
}

static device_list find_devices(struct decision *d, const char *text)
{
    device_list found = {0};
    enum naming best = NAMED_IN_PART;
    EACH (struct device *, device, d->devices) {
        enum naming naming = naming_of(d, *device, text);
        if (naming > best) best = naming, found.count = 0;
        if (naming == best) APPEND(d->arena, found, *device);
    }
    return found;
}

static const char *candidates(struct decision *d, struct device *const *devices, size_t count)
{
    text_list lines = {0};
    for (size_t i = 0; i < count; i++)
        APPEND(d->arena, lines,
               gv_format(d->arena, "%s (%s)", devices[i]->facts.id, devices[i]->facts.name));
    gv_sort(lines);
    return gv_join(d->arena, lines, ", ");
}

static const char *no_match(struct decision *d, const char *option, const char *text)
{
    const char *known = candidates(d, d->devices.at, d->devices.count);
    return gv_format(d->arena, "%s \"%s\" matches no device%s; %s%s", option, text,
                     gv_is_position(text) ? " (they have ids and names, not numbers)" : "",
                     *known ? "there are: " : "none was found", known);
}

static void exclude(struct device *device, const char *how)
{
    if (!device->exclusion) device->exclusion = how;
}

static void apply_device_option(struct decision *d)
{
    /* No device has been looked for, and the names are likely a stored default. */
    if (d->request->compute == COMPUTE_CPU) return;
    EACH (const char *, text, d->request->devices) {
        device_list found = find_devices(d, *text);
        if (found.count == 1) {
            found.at[0]->named = true;
            continue;
        }
        const char *problem =
            !found.count ? no_match(d, "--device", *text)
                         : gv_format(d->arena, "--device \"%s\" matches several; give an id: %s",
                                     *text, candidates(d, found.at, found.count));
        d->plan->bad_request = gv_printable(d->arena, problem);
        return;
    }
    EACH (struct device *, device, d->devices)
        if (d->request->devices.count && !(*device)->named)
            exclude(*device, "not named by --device");
}

/* A stored exclusion outlives its device, as when an eGPU is unplugged, so it cannot be an error.
 */
static void apply_exclude_option(struct decision *d)
{
    EACH (const char *, text, d->request->excluded) {
        device_list found = find_devices(d, *text);
        EACH (struct device *, device, found)
            if (!(*device)->named || !d->request->exclusions_yield)
                exclude(*device, "excluded by --exclude");
        if (!found.count && d->request->compute != COMPUTE_CPU)
            gv_tell_of(d, TOPIC_REQUEST, LEVEL_WARNING,
                       "%s. Nothing is excluded for it; check the spelling",
                       no_match(d, "--exclude", *text));
    }
}

static bool has_route(const struct device *device, const struct api *api)
{
    EACH (struct route *, route, device->routes)
        if ((*route)->api == api) return true;
    return false;
}

/* Whether the cards that a mask leaves can be told from the rest, and the program can use one. */
static bool mask_is_partial(const struct decision *d, const struct api *api)
{
    bool in_reach = false;
    EACH (struct device *, device, d->devices) {
        if (!has_route(*device, api)) continue;
        if (!(*device)->facts.pci && !(*device)->facts.uuid) return false;
        EACH (struct route *, route, (*device)->routes) in_reach |= (*route)->reachable;
    }
    return in_reach;
}

/* The vendor's cards that something identifies. */
static device_list cards_of(struct decision *d, const struct api *api)
{
    device_list cards = {0};
    EACH (struct device *, device, d->devices) {
        const struct plan_device *facts = &(*device)->facts;
        if (facts->vendor == api->vendor && facts->kind != KIND_NPU && (facts->pci || facts->uuid))
            APPEND(d->arena, cards, *device);
    }
    return cards;
}

static bool is_in_mask(struct decision *d, const struct device *card, text_list entries)
{
    EACH (const char *, entry, entries)
        EACH (struct route *, route, card->routes)
            if (gv_starts(*entry, "GPU-") &&
                gv_starts((*route)->seen.uuid, gv_or(gv_uuid_digits(d->arena, *entry), NULL)))
                return true;
    return false;
}

/* Where the API itself has listed nothing, UUIDs still tell which cards are meant. */
static bool spells_out_cards(struct decision *d, device_list cards, text_list entries)
{
    size_t meant = 0;
    EACH (struct device *, card, cards) meant += is_in_mask(d, *card, entries);
    return meant && meant == entries.count;
}

/* Indices do not, since only the API knows its order. */
static void warn_of_unread_mask(struct decision *d, const struct api *api, const char *mask,
                                device_list cards, text_list entries)
{
    size_t usable = 0;
    uint64_t index;
    EACH (struct device *, card, cards) {
        bool can_choose = false;
        EACH (struct route *, route, (*card)->routes) can_choose |= gv_can_choose(*route);
        usable += can_choose;
    }
    EACH (const struct standing, standing, d->standings)
        if (standing->api == api && standing->verdict.outcome.status == STATUS_MASKED) return;
    if (usable > entries.count && entries.count && gv_parse_number(entries.at[0], &index) &&
        !d->request->devices.count)
        gv_tell(d, LEVEL_WARNING,
                "cannot tell which cards %s=%s means without %s's own list, so other APIs may use "
                "them all; name yours with --device",
                mask, gv_inherited(d, mask), api->name);
}

/* Whoever gives a job some of a vendor's cards means the others for someone else. */
static void extend_partial_mask(struct decision *d, const struct api *api)
{
    const char *mask = gv_user_mask(d, api);
    if (!mask) return;
    device_list cards = cards_of(d, api);
    text_list entries = gv_split(d->arena, gv_inherited(d, mask), ',');
    bool listed = mask_is_partial(d, api);
    if (!listed && !spells_out_cards(d, cards, entries)) {
        warn_of_unread_mask(d, api, mask, cards, entries);
        return;
    }
    EACH (struct device *, card, cards) {
        if (listed ? has_route(*card, api) : is_in_mask(d, *card, entries)) continue;
        exclude(*card, gv_format(d->arena, "hidden by %s=%s", mask, gv_inherited(d, mask)));
        EACH (struct route *, route, (*card)->routes)
            (*route)->verdict.outcome = (struct outcome){STATUS_MASKED, .detail = mask};
    }
}

void gv_apply_wishes(struct decision *d)
{
    extend_partial_mask(d, gv_api("cuda"));
    extend_partial_mask(d, gv_api("hip"));
    apply_device_option(d);
    apply_exclude_option(d);
    EACH (struct device *, device, d->devices) {
        unsigned kind = (*device)->facts.kind == KIND_NPU ? COMPUTE_NPU : COMPUTE_GPU;
        if (d->request->compute && !(d->request->compute & kind))
            exclude(*device, "its kind is not in --compute");
    }
    gv_mark_llama_names(d);
}
