#include "decide/choose/wishes.h"

#include "base/device_names.h"
#include "decide/choose/offers.h"
#include "program/positions.h"

static enum naming naming_of(struct arena *arena, const struct device *device, const char *text)
{
    const struct plan_device *facts = &device->facts;
    struct device_names names = {.id = facts->id, .name = facts->name, .pci = facts->pci};
    enum naming best = gv_naming(arena, text, names);
    EACH_ROUTE (route, device->routes) {
        const struct sighting *seen = &route->seen;
        names = (struct device_names){.name = seen->name, .uuid = seen->uuid, .token = seen->token};
        enum naming naming = gv_naming(arena, text, names);
        if (naming > best) best = naming;
    }
    return best;
}

static device_list find_devices(struct arena *arena, const struct evidence *e, const char *text)
{
    device_list found = {0};
    enum naming best = NAMED_IN_PART;
    EACH (const struct device, device, e->devices) {
        enum naming naming = naming_of(arena, device, text);
        if (naming > best) best = naming, found.count = 0;
        if (naming == best) APPEND(arena, found, *device);
    }
    return found;
}

static const char *candidates(struct arena *arena, device_list devices)
{
    text_list lines = {0};
    EACH (const struct device, device, devices)
        APPEND(arena, lines, gv_format(arena, "%s (%s)", device->facts.id, device->facts.name));
    gv_sort(lines);
    return gv_join(arena, lines, ", ");
}

static const char *no_match(struct arena *arena, const struct evidence *e, const char *option,
                            const char *text)
{
    const char *known = candidates(arena, e->devices);
    return gv_format(arena, "%s \"%s\" matches no device%s; %s%s", option, text,
                     gv_is_position(text) ? " (they have ids and names, not numbers)" : "",
                     *known ? "there are: " : "none was found", known);
}

static void exclude(struct device_wish *wish, const char *how)
{
    wish->exclusion = gv_text_or(wish->exclusion, how);
}

/* Gives NULL, or what is wrong with it. */
static const char *read_device_option(const struct inquiry *q, const struct evidence *e,
                                      struct device_wish *wishes)
{
    /* No device has been looked for, and the names are likely a stored default. */
    if (q->request->compute == COMPUTE_CPU) return NULL;
    EACH (const char *, text, q->request->devices) {
        device_list found = find_devices(q->arena, e, *text);
        if (!found.count) return no_match(q->arena, e, "--device", *text);
        if (found.count > 1)
            return gv_format(q->arena, "--device \"%s\" matches several; give an id: %s", *text,
                             candidates(q->arena, found));
        wishes[found.at->number].named = true;
    }
    for (size_t i = 0; q->request->devices.count && i < e->devices.count; i++)
        if (!wishes[i].named) exclude(&wishes[i], "not named by --device");
    return NULL;
}

/* A stored exclusion outlives its device, as when an eGPU is unplugged, so it is no error. */
static notice_list read_exclude_option(const struct inquiry *q, const struct evidence *e,
                                       struct device_wish *wishes)
{
    notice_list notices = {0};
    EACH (const char *, text, q->request->excluded) {
        device_list found = find_devices(q->arena, e, *text);
        EACH (const struct device, device, found)
            if (!wishes[device->number].named || !q->request->exclusions_yield)
                exclude(&wishes[device->number], "excluded by --exclude");
        if (!found.count && q->request->compute != COMPUTE_CPU)
            gv_notify(q->arena, &notices, TOPIC_REQUEST, LEVEL_WARNING,
                      "%s. Nothing is excluded for it; check the spelling",
                      no_match(q->arena, e, "--exclude", *text));
    }
    return notices;
}

static notice_list read_program_options(const struct inquiry *q, const struct evidence *e,
                                        struct device_wish *devices, struct route_wish *routes)
{
    const struct outlook outlook = {gv_offers(q, e), .is_complete = e->knows_ggml};
    struct names_given given = gv_read_names(q->arena, &q->intent, outlook.offers, e->knows_ggml);
    place_list counted = gv_counted_offers(q->arena, &q->intent, &outlook);
    EACH (const size_t, number, given.chosen) routes[*number].named = true;
    EACH (const size_t, number, given.mentioned) routes[*number].mentioned = true;
    EACH (const size_t, number, counted)
        devices[e->routes.at[*number].device->number].counted = true;
    /* One that has no tag is not listed, since it kills the listing. */
    EACH (const size_t, number, given.fixed)
        routes[*number].holds_place = e->routes.at[*number].tag != NULL;
    /* A list of devices that the program prints is to have the names that gpuvet takes. */
    EACH (const struct route, route, e->routes)
        routes[route->number].holds_place |=
            q->intent.only_prints && route->tag && route->verdict.outcome.status != STATUS_MASKED;
    return given.notices;
}

struct wishes gv_read_wishes(const struct inquiry *q, const struct evidence *e)
{
    struct device_wish *devices = gv_alloc(q->arena, e->devices.count, sizeof *devices);
    struct route_wish *routes = gv_alloc(q->arena, e->routes.count, sizeof *routes);
    struct wishes wishes = {.devices = devices, .routes = routes};
    if (!devices || !routes) return wishes;

    EACH (const struct device, device, e->devices)
        if (device->outside_mask)
            exclude(&devices[device->number],
                    gv_format(q->arena, "hidden by %s=%s", device->outside_mask,
                              gv_inherited(q, device->outside_mask)));
    const char *problem = read_device_option(q, e, devices);
    if (problem) wishes.bad_request = gv_printable(q->arena, problem);
    wishes.notices = read_exclude_option(q, e, devices);
    EACH (const struct device, device, e->devices) {
        unsigned kind = device->facts.kind == KIND_NPU ? COMPUTE_NPU : COMPUTE_GPU;
        if (q->request->compute && !(q->request->compute & kind))
            exclude(&devices[device->number], "its kind is not in --compute");
    }

    notice_list notices = read_program_options(q, e, devices, routes);
    EACH (const struct notice, notice, notices) APPEND(q->arena, wishes.notices, *notice);
    return wishes;
}
