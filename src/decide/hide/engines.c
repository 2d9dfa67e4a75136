#include "decide/hide/engines.h"

#include "program/places.h"

/* Cards of one size differ by a little, with what their drivers set aside. */
enum { SAME_SIZE_PART = 16 };

static const struct route *serving(const struct proposal *p, const struct device *device,
                                   enum engine engine)
{
    const struct route *chosen = gv_chosen(&p->selection, device);
    if (chosen && gv_serves(chosen, engine)) return chosen;
    EACH_ROUTE (route, device->routes)
        if (gv_serves(route, engine) && route->verdict.outcome.status != STATUS_BUSY) return route;
    return NULL;
}

const struct route *gv_route_of_engine(const struct proposal *p, enum engine engine)
{
    const struct route *spare = NULL;
    EACH (const struct pick, pick, p->selection.picks) {
        const struct route *route = serving(p, pick->device, engine);
        if (route && pick->route) return route;
        if (!spare && !pick->over_limit && !p->wishes->devices[pick->device->number].exclusion &&
            pick->device->facts.kind != KIND_SOFTWARE)
            spare = route;
    }
    return spare;
}

bool gv_is_kept_for_engine(const struct proposal *p, const struct route *route)
{
    if (!p->q->inventory->program.installed.checker.count) return false;
    for (enum engine engine = ENGINE_GGML; engine <= ENGINE_FRAMEWORK; engine++)
        if (route == (gv_chosen(&p->selection, route->device) ? serving(p, route->device, engine)
                                                              : gv_route_of_engine(p, engine)))
            return true;
    return false;
}

static bool counts_devices(const struct inquiry *q)
{
    EACH (const char *, word, q->intent.command)
        if (gv_place_in_argument(*word)) return true;
    return q->inventory->program.installed.named_place > 0;
}

bool gv_put_best_first(const struct proposal *p, const struct api *api, route_list kept)
{
    const struct speller *speller = &p->q->speller;
    if (kept.count < 2 || !api->mask.reorders ||
        (api->mask.early && !gv_has_early_mask(speller, api)))
        return false;
    const struct route *best = gv_route_of_engine(p, ENGINE_FRAMEWORK), *first = kept.at[0];
    if (!best || best->api != api || best == first) return false;
    const struct plan_device *a = &best->device->facts, *b = &first->device->facts;
    bool is_as_good = gv_serves(first, ENGINE_FRAMEWORK) && a->kind == b->kind &&
                      b->memory_bytes >= a->memory_bytes - a->memory_bytes / SAME_SIZE_PART;
    /* An order that the user has given stands. */
    bool is_given = (gv_user_mask(speller, api) || counts_devices(p->q)) &&
                    gv_chosen(&p->selection, first->device);
    size_t at = 0;
    while (at < kept.count && kept.at[at] != best) at++;
    if (is_as_good || is_given || at == kept.count) return false;
    for (; at; at--) kept.at[at] = kept.at[at - 1];
    kept.at[0] = best;
    return true;
}

bool gv_is_unchecked_reserve(const struct proposal *p, const struct route *route)
{
    if (route->reachable || !gv_is_framework(route->backend)) return false;
    EACH (const struct route, other, p->e->routes)
        if (other->api == route->api && other->reachable && !gv_is_selected(&p->selection, other))
            return true;
    return false;
}
