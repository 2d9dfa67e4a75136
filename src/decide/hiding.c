#include "decide/hiding.h"

#include "decide/choice.h"

bool gv_goes_through(const struct route *route, const struct standing *standing)
{
    return route->native == standing || route->backend == standing;
}

static bool is_left_out(const struct route *route)
{
    /* ggml's backends for a vendor's API do not depend on gpuvet's view of its runtime. */
    bool native_counts = route->native && (!route->backend || route->api->loader);
    return route->left_out || (route->backend && route->backend->left_out) ||
           (native_counts && route->native->left_out);
}

bool gv_is_in_use(const struct route *route)
{
    return route->selected && !is_left_out(route);
}

bool gv_is_deadly(const struct decision *d, const struct standing *standing)
{
    if (!gv_fatal(standing->verdict.outcome.status) || standing->driver->form == FORM_ADAPTERS)
        return false;
    /* The program's backend may bring a runtime of its own, and what it does is what counts. */
    const struct standing *backend = gv_backend_for(d, standing->api);
    return gv_is_backend(standing->driver) || standing->api->loader || !backend ||
           backend->verdict.outcome.status != STATUS_OK;
}

bool gv_must_go(const struct decision *d, const struct standing *standing)
{
    if (standing->unwanted || standing->left_out) return true;
    if (!standing->clashes && !gv_is_deadly(d, standing)) return false;
    EACH (struct route *, route, d->routes)
        if (gv_goes_through(*route, standing) && gv_is_in_use(*route)) return false;
    return true;
}

bool gv_all_routes_go(const struct decision *d, const struct standing *standing, enum hiding least)
{
    bool any = false;
    EACH (struct route *, route, d->routes) {
        if (!gv_goes_through(*route, standing)) continue;
        if ((*route)->hiding < least) return false;
        any = true;
    }
    return any;
}

/* What the selected routes mean for those that merely work. */
struct selection {
    bool certain;      /* the program will load them all */
    bool has_discrete; /* as ggml sees it */
};

static enum hiding hiding_of_healthy(const struct decision *d, const struct route *route,
                                     struct selection selection)
{
    if (!d->knows_ggml || !route->reachable || !selection.certain) return KEEP;
    /* Its remedy would act on the chosen devices too, and slow them. */
    if (route->remedy.count) return HIDE_FROM_GGML;
    if (d->llama.devices) return KEEP;
    bool llama_passes_it_over = d->inventory->program.is_llama && !d->llama.takes_all &&
                                route->ggml_kind == KIND_INTEGRATED && selection.has_discrete;
    return llama_passes_it_over && !route->device->chosen ? KEEP : HIDE_FROM_GGML;
}

static enum hiding hiding_of(const struct decision *d, const struct route *route,
                             struct selection selection)
{
    enum status status = route->verdict.outcome.status;
    if (is_left_out(route)) return HIDE;
    if (route->selected || route->mentioned) return KEEP;
    if (d->knows_ggml && !route->reachable && !gv_fatal(status)) return KEEP;
    if (route->device->exclusion || route->device->over_limit) return HIDE;
    if (status == STATUS_MASKED || (d->has_ggml && route->seen.ggml_lacks)) return HIDE_FROM_GGML;
    if (gv_failed(status) || status == STATUS_BUSY) return HIDE;
    return hiding_of_healthy(d, route, selection);
}

void gv_mark_hiding(struct decision *d)
{
    struct selection selection = {.certain = true};
    EACH (struct route *, route, d->routes) {
        if (!(*route)->selected) continue;
        selection.certain &= gv_surely_loaded(d, *route);
        selection.has_discrete |= (*route)->ggml_kind == KIND_DISCRETE;
    }
    EACH (struct route *, route, d->routes) (*route)->hiding = hiding_of(d, *route, selection);
}
