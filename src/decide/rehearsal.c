#include "decide/rehearsal.h"

#include "decide/edits.h"
#include "decide/hiding.h"

/* A mask hides a runtime's devices, and keeps no program from loading its library. */
static bool is_loaded_though_masked(const struct decision *d, const struct standing *standing)
{
    text_list imported = d->inventory->program.apis;
    return !standing->api->loader &&
           (!imported.count || gv_listed(imported, standing->driver->api));
}

bool gv_gets_loaded(const struct decision *d, const struct standing *standing)
{
    const struct driver *driver = standing->driver;
    if (standing->outscored || driver->form == FORM_ADAPTERS ||
        driver->problem.status != STATUS_UNTESTED)
        return false;
    if (gv_is_backend(driver)) return true;
    if (d->has_ggml) return standing->api->loader && gv_backend_for(d, standing->api);
    /* A runtime that says no would only say it again, and an ICD can take its loader with it. */
    enum status status = standing->verdict.outcome.status;
    if (status == STATUS_MASKED && is_loaded_though_masked(d, standing)) return true;
    return standing->api->loader || status == STATUS_OK || status == STATUS_NO_DEVICES;
}

/* A child checks every device that has a tag, also one that failed and could not be hidden. */
static bool shares_tag_with_failed(const struct decision *d, const struct route *route)
{
    EACH (struct route *, other, d->routes)
        if (!(*other)->hidden && gv_failed((*other)->verdict.outcome.status) &&
            gv_same((*other)->tag, route->tag))
            return true;
    return false;
}

static bool is_kept_out(const struct decision *d, const struct setup *setup,
                        const struct standing *standing)
{
    if (gv_is_backend(standing->driver)) return gv_is_withheld(setup, standing);
    return standing->hidden && !is_loaded_though_masked(d, standing);
}

/* The order for the rehearsal. False if something that cannot be hidden would spoil it anyway. */
static bool make_order(struct decision *d, const struct setup *setup, struct order *order)
{
    *order = (struct order){.action = ACTION_LIST, .together = true, .setup = *setup};
    bool has_backend = false;
    EACH (const struct standing, standing, d->standings) {
        if (!gv_gets_loaded(d, standing) || is_kept_out(d, setup, standing)) continue;
        if (gv_is_deadly(d, standing) && !standing->hidden && !standing->clashes) return false;
        has_backend |= gv_is_backend(standing->driver);
        APPEND(d->arena, order->drivers, standing->driver->id);
    }
    EACH (struct route *, route, d->routes) {
        if (!gv_is_in_use(*route)) continue;
        if (gv_failed((*route)->verdict.outcome.status)) return false;
        if ((*route)->verdict.outcome.status != STATUS_OK || shares_tag_with_failed(d, *route))
            continue;
        gv_add_once(d->arena, &order->only, (*route)->tag);
        order->action = ACTION_CHECK;
        order->checks = gv_rehearsal_checks(d->arena, &d->inventory->program);
    }
    gv_sort(order->only);
    return has_backend == d->has_ggml;
}

/* Whether the first trial has already done all that the rehearsal would. */
static bool is_redundant(const struct decision *d, const struct order *order)
{
    size_t drivers = 0, chosen = 0;
    if (order->setup.edits.count || order->setup.withheld.count)
        return !order->drivers.count && !order->setup.opencl_filter;
    EACH (const struct standing, standing, d->standings) {
        if (!gv_listed(order->drivers, standing->driver->id) ||
            gv_is_host_api(standing->driver->api))
            continue;
        /* Alone, a driver is opened without its loader, and ggml's Vulkan backend under a mask. */
        if (standing->api->loader && (d->has_ggml || !gv_is_api(standing->api, "vulkan")))
            return false;
        if (standing->verdict.outcome.status == STATUS_UNTESTED ||
            (standing->verdict.trial && gv_failed(standing->verdict.trial->outcome.status)))
            return false;
        drivers++;
    }
    EACH (struct route *, route, d->routes) {
        chosen += (*route)->selected;
        if ((*route)->selected && (*route)->verdict.trial != gv_lister(*route)->verdict.trial &&
            (!(*route)->backend || (*route)->verdict.trial != (*route)->backend->verdict.trial))
            return false;
    }
    return drivers <= 1 && chosen <= 1;
}

/* A scan of one device that changes nothing has no launch to rehearse, and should be quick. */
static bool is_optional(const struct decision *d, const struct order *order)
{
    if (d->request->purpose == PURPOSE_MONITOR) return true;
    if (d->request->purpose == PURPOSE_LAUNCH || d->inventory->program.path || d->has_ggml ||
        order->setup.edits.count)
        return false;
    const struct route *first = NULL;
    EACH (struct route *, route, d->routes) {
        if ((*route)->device->facts.kind == KIND_SOFTWARE) continue;
        if (first && (first->device != (*route)->device || first->api == (*route)->api))
            return false;
        first = *route;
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
static bool is_likelier(const struct route *a, const struct route *b)
{
    if (a->hidden != b->hidden) return b->hidden;
    if (!a->label != !b->label) return a->label != NULL;
    return gv_is_api(a->api, "vulkan") ? a->raw_index < b->raw_index : a->position < b->position;
}

/* For each route, its sighting in the trial or NULL. */
static const struct sighting **match(struct decision *d, const struct trial *trial)
{
    const struct sighting **found = gv_alloc(d->arena, d->routes.count, sizeof(struct sighting *));
    EACH (const struct sighting, seen, trial->sightings) {
        size_t best = d->routes.count;
        const char *tag = gv_tag(d->arena, seen);
        for (size_t i = 0; found && seen->index >= 0 && i < d->routes.count; i++)
            if (!found[i] && could_be(d->routes.at[i], seen, tag) &&
                (best == d->routes.count || is_likelier(d->routes.at[i], d->routes.at[best])))
                best = i;
        if (best < d->routes.count) found[best] = seen;
    }
    return found;
}

static void fail(struct rehearsal *rehearsal, struct outcome failure)
{
    if (rehearsal->result != REHEARSAL_FAILED) rehearsal->failure = failure;
    rehearsal->result = REHEARSAL_FAILED;
}

static void judge_route(struct decision *d, struct rehearsal *rehearsal, struct route *route,
                        const struct sighting *seen)
{
    bool is_proven = gv_is_in_use(route) && route->verdict.outcome.status == STATUS_OK;
    if (d->has_ggml && gv_is_api(route->api, "vulkan") && route->backend)
        rehearsal->vulkan_unforeseen |= (seen != NULL) != (route->label != NULL);
    if (is_proven && !seen && rehearsal->result != REHEARSAL_FAILED) {
        rehearsal->missing = route;
        fail(rehearsal, (struct outcome){STATUS_ERROR, .detail = "it is no longer listed"});
    }
    if (is_proven && seen && seen->outcome.status == STATUS_BUSY &&
        rehearsal->result != REHEARSAL_FAILED) {
        rehearsal->busy = route;
        rehearsal->failure = seen->outcome;
    }
    if (d->has_ggml) route->label = seen ? seen->label : NULL;
    if (seen && route->hiding != KEEP) route->hidden = false;
}

static void judge(struct decision *d, struct rehearsal *rehearsal, const struct trial *trial)
{
    rehearsal->trial = trial;
    if (trial->outcome.status == STATUS_UNTESTED) return;
    rehearsal->result = REHEARSAL_PASSED;
    if (gv_failed(trial->outcome.status)) fail(rehearsal, trial->outcome);
    EACH (const struct sighting, seen, trial->sightings)
        if (gv_failed(seen->outcome.status)) fail(rehearsal, seen->outcome);
    const struct sighting **found = rehearsal->result == REHEARSAL_PASSED ? match(d, trial) : NULL;
    for (size_t i = 0; found && i < d->routes.count; i++)
        judge_route(d, rehearsal, d->routes.at[i], found[i]);
}

/* A clash may depend on which driver comes first. libggml has one order, which the child keeps, but
 * another program may open its APIs in any. Backwards, every pair of them changes places. */
static const struct trial *need_backwards(struct decision *d, const struct order *order)
{
    struct order backwards = *order;
    text_list apis = {0};
    backwards.drivers = (text_list){0};
    for (size_t i = order->drivers.count; !d->has_ggml && i--;) {
        APPEND(d->arena, backwards.drivers, order->drivers.at[i]);
        gv_add_once(d->arena, &apis, gv_find_driver(d->inventory, order->drivers.at[i])->api);
    }
    return apis.count > 1 ? gv_need(d, &backwards) : NULL;
}

static void hold(struct decision *d, struct rehearsal *rehearsal, const struct order *order)
{
    const struct trial *forwards = gv_need(d, order), *backwards = need_backwards(d, order);
    if (!forwards || gv_waiting(d)) return;
    judge(d, rehearsal, forwards);
    if (rehearsal->result == REHEARSAL_PASSED && !rehearsal->busy && backwards)
        judge(d, rehearsal, backwards);
}

struct rehearsal gv_rehearse(struct decision *d)
{
    struct edits edits = gv_make_edits(d);
    struct rehearsal rehearsal = {.setup = edits.setup, .trial = edits.failed_listing};
    struct order order;
    if (rehearsal.trial) {
        fail(&rehearsal, rehearsal.trial->outcome);
    } else if (gv_waiting(d) || !make_order(d, &rehearsal.setup, &order)) {
        return rehearsal;
    } else if (is_redundant(d, &order)) {
        rehearsal.result = REHEARSAL_PASSED;
    } else if (!is_optional(d, &order)) {
        hold(d, &rehearsal, &order);
    }
    return rehearsal;
}
