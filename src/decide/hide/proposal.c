#include "decide/hide/proposal.h"

#include "decide/hide/engines.h"

static bool driver_is_left_out(const struct proposal *p, const struct standing *standing)
{
    return standing && p->left_out.drivers && p->left_out.drivers[standing->number];
}

static bool is_left_out(const struct proposal *p, const struct route *route)
{
    /* ggml's backends for a vendor's API do not depend on gpuvet's view of its runtime. */
    bool native_counts = !route->backend || route->api->loader;
    return (p->left_out.routes && p->left_out.routes[route->number]) ||
           driver_is_left_out(p, route->backend) ||
           (native_counts && driver_is_left_out(p, route->native));
}

bool gv_is_in_use(const struct proposal *p, const struct route *route)
{
    return gv_is_selected(&p->selection, route) && !is_left_out(p, route);
}

bool gv_goes_unblamed(const struct proposal *p, const struct standing *standing)
{
    return standing->unwanted || standing->clashes || driver_is_left_out(p, standing);
}

bool gv_must_go(const struct proposal *p, const struct standing *standing)
{
    if (standing->unwanted || driver_is_left_out(p, standing)) return true;
    if (!standing->clashes && !gv_is_deadly(p->e, standing)) return false;
    EACH (const struct route, route, p->e->routes)
        if (gv_goes_through(route, standing) && gv_is_in_use(p, route)) return false;
    return true;
}

/* What the selected routes mean for those that merely work. */
struct company {
    bool certain;      /* the program will load them all */
    bool has_discrete; /* as ggml sees it */
};

/* A program that gpuvet cannot see into may use any API, and takes what it finds there. So a device
 * that was not chosen goes from each API that has a chosen one to offer instead. */
static bool yields_to_chosen(const struct proposal *p, const struct route *route)
{
    const struct inquiry *q = p->q;
    if (gv_chosen(&p->selection, route->device) || q->intent.counts_devices) return false;
    EACH (const struct route, other, p->e->routes)
        if (other->api == route->api && gv_chosen(&p->selection, other->device) &&
            other->verdict.outcome.status == STATUS_OK && other->device->facts.kind != KIND_NPU &&
            (!other->remedy.count || gv_is_selected(&p->selection, other)))
            return true;
    return false;
}

static enum hiding hiding_of_healthy(const struct proposal *p, const struct route *route,
                                     struct company company)
{
    const struct intent *intent = &p->q->intent;
    if (!p->q->has_engine && gv_is_for_a_program(p->q) && yields_to_chosen(p, route)) return HIDE;
    if (!p->e->knows_ggml || !route->reachable || !company.certain) return KEEP;
    /* Its remedy would act on the chosen devices too, and slow them. */
    if (route->remedy.count) return HIDE_FROM_GGML;
    if (intent->devices) return KEEP;
    bool is_passed_over = intent->family->own_choice && !intent->takes_all && !p->q->is_static &&
                          route->ggml_kind == KIND_INTEGRATED && company.has_discrete;
    return is_passed_over && !gv_chosen(&p->selection, route->device) ? KEEP : HIDE_FROM_GGML;
}

static enum hiding hiding_of(const struct proposal *p, const struct route *route,
                             struct company company)
{
    enum status status = route->verdict.outcome.status;
    size_t device = route->device->number;
    if (is_left_out(p, route)) return HIDE;
    if (gv_is_selected(&p->selection, route) || p->wishes->routes[route->number].mentioned)
        return KEEP;
    if (p->wishes->routes[route->number].holds_place && !route->clashes) return KEEP;
    if (gv_is_unchecked_reserve(p, route)) return HIDE;
    if (!route->clashes && gv_is_kept_for_engine(p, route)) return KEEP;
    if (p->e->knows_ggml && !route->reachable && !gv_fatal(status)) return KEEP;
    if (p->wishes->devices[device].exclusion || p->selection.of_device[device]->over_limit)
        return HIDE;
    if (status == STATUS_MASKED || (p->q->has_engine && route->seen.ggml_lacks))
        return HIDE_FROM_GGML;
    if (gv_failed(status) || status == STATUS_BUSY) return HIDE;
    return hiding_of_healthy(p, route, company);
}

const enum hiding *gv_hidings(const struct proposal *p)
{
    struct company company = {.certain = true};
    EACH (const struct pick, pick, p->selection.picks) {
        if (!pick->route) continue;
        company.certain &= gv_surely_loaded(p->q, pick->route);
        company.has_discrete |= pick->route->ggml_kind == KIND_DISCRETE;
    }
    enum hiding *hidings = gv_alloc(p->q->arena, p->e->routes.count, sizeof *hidings);
    if (p->q->arena->failed) return NULL;
    EACH (const struct route, route, p->e->routes)
        hidings[route->number] = hiding_of(p, route, company);
    return hidings;
}
