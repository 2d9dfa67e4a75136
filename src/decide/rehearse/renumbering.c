#include "decide/rehearse/renumbering.h"

enum { MOST_PASSED_OVER = 4 };

/* The tag of the device that a mask of this one position shows, or NULL. */
static const char *shown_at(const struct proposal *p, const struct route *missing, int position)
{
    const struct inquiry *q = p->q;
    const struct standing *lister = missing->backend ? missing->backend : missing->native;
    struct order order = {.action = ACTION_LIST, .setup.edits = p->e->variables.amends};
    if (q->is_static) return NULL; /* its routes stand where its own listing has them */
    APPEND(q->arena, order.drivers, lister->driver->id);
    variable_list mask =
        gv_mask(&q->speller, missing->api, false, (position_list){&position, 1, 1});
    const struct trial *trial = gv_need(q, gv_order_with(q->arena, order, mask));
    return trial && trial->sightings.count ? gv_tag(q->arena, trial->sightings.at) : NULL;
}

static bool is_placed(struct revision revision, const struct route *route)
{
    EACH (const struct route, placed, revision.routes)
        if (placed->number == route->number) return true;
    return false;
}

const struct evidence *gv_renumbered(const struct proposal *p, const struct rehearsal *failed)
{
    const struct route *missing = failed->missing;
    if (!missing || !gv_variable(failed->view.setup.edits, missing->api->mask.name)) return NULL;
    size_t count = MOST_PASSED_OVER, limit = gv_mask_limit(&p->q->speller, missing->api);
    EACH (const struct standing, standing, p->e->standings)
        if (standing->api == missing->api && standing->mask_cures) return NULL; /* found by mask */
    EACH (const struct route, route, p->e->routes) count += route->api == missing->api;

    struct revision revision = {0};
    bool moved = false;
    for (int position = 0; position < (int)(count < limit ? count : limit); position++) {
        const char *tag = shown_at(p, missing, position);
        const struct route *first = NULL;
        EACH (const struct route, route, p->e->routes)
            if (tag && gv_same(route->tag, tag) && !is_placed(revision, route) &&
                (!first || route->position < first->position))
                first = route;
        if (!first) continue;
        struct route placed = *first;
        placed.position = position;
        moved |= position != first->position;
        APPEND(p->q->arena, revision.routes, placed);
    }
    return moved ? gv_revised(p->q->arena, p->e, revision) : NULL;
}
