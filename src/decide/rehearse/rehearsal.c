#include "decide/rehearse/rehearsal.h"

#include "decide/evidence/bundle.h"
#include "decide/hide/engines.h"
#include "decide/hide/means.h"
#include "model/checks.h"

/* A child checks every device that has a tag, also one that failed and could not be hidden. */
static bool shares_tag_with_failed(const struct evidence *e, const struct view *view,
                                   const struct route *route)
{
    EACH (const struct route, other, e->routes)
        if (!view->routes[other->number].hidden && gv_failed(other->verdict.outcome.status) &&
            gv_same(other->tag, route->tag))
            return true;
    return false;
}

static bool is_kept_out(const struct inquiry *q, const struct view *view,
                        const struct standing *standing)
{
    /* A framework takes seconds to start, which is spared where it has nothing to show. */
    if (gv_is_framework(standing))
        return standing->verdict.outcome.status != STATUS_OK ||
               view->hidden_drivers[standing->number];
    if (gv_is_backend(standing->driver)) return gv_is_withheld(&view->setup, standing);
    return view->hidden_drivers[standing->number] && !gv_is_loaded_though_masked(q, standing);
}

/* The order for the rehearsal. False if something that cannot be hidden would spoil it anyway. */
static bool make_order(const struct proposal *p, const struct view *view, struct order *order)
{
    const struct inquiry *q = p->q;
    *order = (struct order){.action = ACTION_LIST, .together = true, .setup = view->setup};
    bool has_backend = false;
    EACH (const struct standing, standing, p->e->standings) {
        if (!gv_gets_loaded(q, p->e, standing) || is_kept_out(q, view, standing)) continue;
        /* A runner loads only the subfolders of its devices. */
        if (gv_part_of(q, standing) && !gv_is_backend_in_use(p, standing)) continue;
        if (gv_is_deadly(p->e, standing) && !view->hidden_drivers[standing->number] &&
            !standing->clashes)
            return false;
        has_backend |= q->has_engine && gv_is_backend(standing->driver);
        gv_add_once(q->arena, &order->drivers, standing->driver->id);
    }
    EACH (const struct route, route, p->e->routes) {
        enum status status = route->verdict.outcome.status;
        if (!gv_is_in_use(p, route)) continue;
        if (gv_failed(status)) return false;
        if (status == STATUS_OK && route->tag && !shares_tag_with_failed(p->e, view, route)) {
            gv_add_once(q->arena, &order->only, route->tag);
            gv_add_once(q->arena, &order->only, route->framework_tag);
        }
    }
    gv_sort(order->only);
    /* A static program's rehearsal is its own listing, which it may have made under this setup. */
    const struct trial *listing = p->e->own_listing.trial;
    if (listing)
        *order = gv_same_setup(&listing->order.setup, &view->setup)
                     ? listing->order
                     : (struct order){ACTION_ASK, order->drivers, .setup = view->setup};
    if (order->only.count) {
        order->action = ACTION_CHECK;
        order->checks = gv_rehearsal_checks(q->arena, &q->inventory->program);
    }
    return has_backend == q->has_engine;
}

/* Whether the first trial has already done all that the rehearsal would. */
static bool is_redundant(const struct proposal *p, const struct order *order)
{
    size_t drivers = 0, chosen = 0;
    if (p->q->is_static) return false;
    if (order->setup.edits.count || order->setup.withheld.count)
        return !order->drivers.count && !order->setup.opencl_filter;
    EACH (const struct standing, standing, p->e->standings) {
        if (!gv_list_has(order->drivers, standing->driver->id) ||
            gv_is_host_api(standing->driver->api))
            continue;
        /* Alone, a driver is opened without its loader, and ggml's Vulkan backend under a mask. */
        if (standing->api->loader && (p->q->has_engine || standing->api->loader != LOADER_VULKAN))
            return false;
        if (standing->verdict.outcome.status == STATUS_UNTESTED ||
            (standing->verdict.trial && gv_failed(standing->verdict.trial->outcome.status)))
            return false;
        drivers++;
    }
    EACH (const struct pick, pick, p->selection.picks) {
        const struct route *route = pick->route;
        chosen += route != NULL;
        if (route && route->verdict.trial != gv_lister(route)->verdict.trial &&
            (!route->backend || route->verdict.trial != route->backend->verdict.trial))
            return false;
    }
    return drivers <= 1 && chosen <= 1;
}

/* A scan of one device that changes nothing has no launch to rehearse, and should be quick. */
static bool is_optional(const struct proposal *p, const struct order *order)
{
    const struct inquiry *q = p->q;
    if (q->request->purpose == PURPOSE_MONITOR) return true;
    if (q->request->purpose == PURPOSE_LAUNCH || q->inventory->program.path || q->has_engine ||
        order->setup.edits.count)
        return false;
    const struct route *first = NULL;
    EACH (const struct route, route, p->e->routes) {
        if (route->device->facts.kind == KIND_SOFTWARE) continue;
        if (first && (first->device != route->device || first->api == route->api)) return false;
        first = route;
    }
    return true;
}

static bool could_be(const struct route *route, const struct sighting *seen, const char *tag)
{
    if (!gv_same(route->seen.api, seen->api)) return false;
    if (route->tag) return gv_same(route->tag, tag);
    return seen->pci ? gv_same(route->seen.pci, seen->pci) : gv_same(route->seen.name, seen->name);
}

/* Among twins: one that should be visible before one that should not, then in listing order. */
static bool is_likelier(const struct view *view, const struct route *a, const struct route *b)
{
    const struct route_view *x = &view->routes[a->number], *y = &view->routes[b->number];
    if (x->hidden != y->hidden) return y->hidden;
    if (x->is_moved_first != y->is_moved_first) return x->is_moved_first;
    if (!x->label != !y->label) return x->label != NULL;
    return gv_is_vulkan(a) ? x->loader_place < y->loader_place : a->position < b->position;
}

/* For each route, its sighting in the trial or NULL. */
static const struct sighting **match(const struct proposal *p, const struct view *view,
                                     const struct trial *trial)
{
    struct arena *arena = p->q->arena;
    const struct sighting **found = gv_alloc(arena, p->e->routes.count, sizeof(struct sighting *));
    EACH (const struct sighting, seen, trial->sightings) {
        const struct route *best = NULL;
        const char *tag = gv_tag(arena, seen);
        EACH (const struct route, route, p->e->routes)
            if (found && seen->index >= 0 && !found[route->number] && could_be(route, seen, tag) &&
                (!best || is_likelier(view, route, best)))
                best = route;
        if (best) found[best->number] = seen;
    }
    return found;
}

static void fail(struct rehearsal *rehearsal, struct outcome failure)
{
    if (rehearsal->result != REHEARSAL_FAILED) rehearsal->failure = failure;
    rehearsal->result = REHEARSAL_FAILED;
}

static void judge_route(const struct proposal *p, struct rehearsal *rehearsal,
                        const struct route *route, const struct sighting *seen)
{
    struct route_view *its = &rehearsal->view.routes[route->number];
    enum status status = route->verdict.outcome.status;
    bool was_there = status == STATUS_OK || (p->q->is_static && status == STATUS_UNTESTED);
    bool is_expected = gv_is_in_use(p, route) && was_there && rehearsal->result != REHEARSAL_FAILED;
    if (p->q->has_engine && gv_is_vulkan(route) && route->backend)
        rehearsal->vulkan_unforeseen |= (seen != NULL) != (its->label != NULL);
    if (is_expected && !seen) {
        rehearsal->missing = route;
        fail(rehearsal, (struct outcome){STATUS_ERROR, .detail = "it is no longer listed"});
    } else if (is_expected && seen->outcome.status == STATUS_BUSY) {
        rehearsal->busy = route;
        rehearsal->failure = seen->outcome;
    }
    if (p->q->has_engine) its->label = seen ? seen->label : NULL;
    if (seen && its->hiding != KEEP) its->hidden = false;
}

/* Where the program would get another OpenCL.dll, the filter hides nothing. */
static void expose_opencl(const struct evidence *e, struct view *view)
{
    EACH (const struct standing, standing, e->standings)
        if (standing->api->loader == LOADER_OPENCL && !gv_is_withheld(&view->setup, standing))
            view->hidden_drivers[standing->number] = false;
    EACH (const struct route, route, e->routes)
        if (route->api->loader == LOADER_OPENCL)
            view->routes[route->number].hidden =
                route->backend && view->hidden_drivers[route->backend->number];
}

static void judge(const struct proposal *p, struct rehearsal *rehearsal, const struct trial *trial)
{
    rehearsal->trial = trial;
    if (trial->outcome.status == STATUS_UNTESTED) return;
    rehearsal->result = REHEARSAL_PASSED;
    if (gv_failed(trial->outcome.status)) fail(rehearsal, trial->outcome);
    EACH (const struct sighting, seen, trial->sightings)
        if (gv_failed(seen->outcome.status)) fail(rehearsal, seen->outcome);
    if (gv_same(trial->outcome.check, CHECK_FILTER)) expose_opencl(p->e, &rehearsal->view);
    const struct sighting **found =
        rehearsal->result == REHEARSAL_PASSED ? match(p, &rehearsal->view, trial) : NULL;
    for (size_t i = 0; found && i < p->e->routes.count; i++)
        judge_route(p, rehearsal, &p->e->routes.at[i], found[i]);
}

/* A clash may depend on which driver comes first. libggml has one order, which the child keeps, but
 * another program may open its APIs in any. Backwards, every pair of them changes places. */
static const struct trial *need_backwards(const struct inquiry *q, const struct order *order)
{
    struct order backwards = *order;
    text_list apis = {0};
    backwards.drivers = (text_list){0};
    for (size_t i = order->drivers.count; !q->has_engine && i--;) {
        APPEND(q->arena, backwards.drivers, order->drivers.at[i]);
        gv_add_once(q->arena, &apis, gv_find_driver(q->inventory, order->drivers.at[i])->api);
    }
    return apis.count > 1 ? gv_need(q, backwards) : NULL;
}

static void hold(const struct proposal *p, struct rehearsal *rehearsal, const struct order *order)
{
    const struct trial *forwards = gv_need(p->q, *order), *backwards = need_backwards(p->q, order);
    if (!forwards || gv_waiting(p->q)) return;
    judge(p, rehearsal, forwards);
    if (rehearsal->result == REHEARSAL_PASSED && !rehearsal->busy && backwards)
        judge(p, rehearsal, backwards);
}

struct rehearsal gv_rehearse(const struct proposal *p)
{
    struct rehearsal rehearsal = {.view = gv_hide(p)};
    struct order order;
    rehearsal.trial = rehearsal.view.failed_listing;
    if (rehearsal.trial) {
        fail(&rehearsal, rehearsal.trial->outcome);
    } else if (gv_waiting(p->q) || !make_order(p, &rehearsal.view, &order)) {
        return rehearsal;
    } else if (is_redundant(p, &order)) {
        rehearsal.result = REHEARSAL_PASSED;
    } else if (!is_optional(p, &order)) {
        hold(p, &rehearsal, &order);
    }
    return rehearsal;
}

struct rehearsal gv_rehearse_among_others(const struct inquiry *q, struct proposal p)
{
    p.q = gv_aside(q);
    struct rehearsal rehearsal = gv_rehearse(&p);
    q->needs->misses += p.q->needs->misses;
    return rehearsal;
}

struct verdict gv_verdict_of(const struct rehearsal *failed)
{
    return (struct verdict){.outcome = failed->failure, .trial = failed->trial};
}
