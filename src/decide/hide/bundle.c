/* Hiding and admitting by the variables of a program whose ggml is a bundle. */
#include "decide/evidence/bundle.h"
#include "decide/hide/means.h"

static void hide_backend(const struct proposal *p, struct view *view,
                         const struct standing *backend)
{
    view->hidden_drivers[backend->number] = true;
    EACH (const struct route, route, p->e->routes)
        view->routes[route->number].hidden |= route->backend == backend;
}

bool gv_is_backend_in_use(const struct proposal *p, const struct standing *backend)
{
    EACH (const struct route, route, p->e->routes)
        if (route->backend == backend && gv_is_in_use(p, route)) return true;
    return false;
}

/* Whether the program could come to harm in the backend, or take a device from it. */
static bool is_in_the_way(const struct proposal *p, const struct view *view,
                          const struct standing *backend)
{
    if (!gv_is_examined(backend)) return backend->unwanted && !backend->driver->problem.status;
    EACH (const struct route, route, p->e->routes)
        if (route->backend == backend && !view->routes[route->number].hidden && route->reachable &&
            route->device->facts.kind != KIND_SOFTWARE)
            return true;
    return backend->lure.trial || gv_hung(&backend->verdict);
}

void gv_switch_off_parts(const struct proposal *p, struct view *view)
{
    const struct bundle_user user = gv_bundle_user(p->q);
    EACH (const struct standing, backend, p->e->standings)
        if (gv_part_of(p->q, backend) && !gv_is_backend_in_use(p, backend) &&
            is_in_the_way(p, view, backend) &&
            p->q->bundling->switch_off(&user, backend->driver->api, &view->setup.edits))
            hide_backend(p, view, backend);
}

void gv_leave_one_part(const struct proposal *p, struct view *view)
{
    const struct inquiry *q = p->q;
    text_list used = {0};
    bool is_needed = false;
    EACH (const struct standing, backend, p->e->standings) {
        const char *part = gv_part_of(q, backend);
        if (part && gv_is_backend_in_use(p, backend))
            gv_add_once(q->arena, &used, part);
        else if (part && !view->hidden_drivers[backend->number])
            is_needed |= is_in_the_way(p, view, backend);
    }
    const char *sole = NULL;
    if (is_needed && used.count <= 1 && !q->intent.only_prints) {
        sole = used.count ? used.at[0] : q->bundling->no_part;
        gv_set(q->arena, &view->setup.edits, q->bundling->sole_part, sole);
    }
    EACH (const struct standing, backend, p->e->standings) {
        const char *part = gv_part_of(q, backend);
        /* A crash in its search loses the program that subfolder, and nothing else. */
        if (part && ((sole && !gv_same(part, sole)) || gv_is_deadly(p->e, backend)))
            hide_backend(p, view, backend);
    }
}

void gv_admit_devices(const struct proposal *p, struct view *view)
{
    EACH (const struct route, route, p->e->routes) {
        struct admission admission =
            gv_is_in_use(p, route) ? gv_admission(p->q, route) : (struct admission){0};
        if (admission.variable)
            gv_set(p->q->arena, &view->setup.edits, admission.variable, admission.value);
    }
}

/* The program takes an integrated GPU last, so leaving one visible is the smaller loss. */
bool gv_keeps_a_place(const struct proposal *p, const struct route *route)
{
    EACH (const struct route, later, p->e->routes)
        if (later->seen.goes_by_place && later->api == route->api && gv_is_in_use(p, later) &&
            later->position > route->position && later->device->facts.kind == KIND_DISCRETE &&
            route->device->facts.kind == KIND_INTEGRATED && route->tag)
            return true;
    return false;
}

bool gv_has_lost_its_place(const struct proposal *p, const struct view *view,
                           const struct route *route)
{
    const struct inquiry *q = p->q;
    if (!q->bundling || !route->seen.goes_by_place || !gv_is_in_use(p, route)) return false;
    const struct mask *mask = &route->api->mask;
    const char *name = gv_has_early_mask(&q->speller, route->api) ? mask->early : mask->name;
    text_list entries = gv_split(
        q->arena, gv_text_or(gv_value(view->setup.edits, name), gv_inherited(q, name)), ',');
    size_t place = 0;
    EACH (const struct route, other, p->e->routes)
        place += other->api == route->api && other->position < route->position &&
                 !view->routes[other->number].hidden;
    uint64_t entry;
    return place < entries.count && gv_parse_number(entries.at[place], &entry) && entry != place;
}
