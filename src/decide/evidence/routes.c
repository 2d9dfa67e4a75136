#include "decide/evidence/routes.h"

struct standing gv_after_exam(struct standing standing, const struct exam *exam)
{
    standing.verdict = exam->verdict;
    standing.mask_cures = exam->mask_cures;
    standing.needs_early_mask = exam->needs_early_mask;
    return standing;
}

struct route gv_new_route(const struct inquiry *q, const struct standing *lister,
                          const struct finding *finding)
{
    struct route route = {.api = lister->api,
                          .seen = finding->seen,
                          .position = finding->position,
                          .loader_place = finding->position};
    route.seen.api = lister->driver->api;
    if (!route.seen.vendor) route.seen.vendor = lister->api->vendor;
    if (gv_is_backend(lister->driver))
        return gv_with_ggml_finding(q->arena, route, lister, finding);
    route.native = lister;
    route.native_kind = finding->seen.kind;
    route.tag = finding->listed ? gv_tag(q->arena, &finding->seen) : NULL;
    route.alone = finding->alone;
    route.verdict = finding->verdict;
    route.reachable = !q->has_engine;
    return route;
}

struct route gv_with_ggml_finding(struct arena *arena, struct route route,
                                  const struct standing *backend, const struct finding *finding)
{
    const struct sighting *ggml = &finding->seen;
    struct sighting *seen = &route.seen;
    if (!route.tag && finding->listed) seen->name = ggml->name;
    seen->pci = gv_text_or(seen->pci, ggml->pci);
    seen->partition |= ggml->partition;
    seen->goes_by_place = ggml->goes_by_place;
    if (!seen->memory_bytes) seen->memory_bytes = ggml->memory_bytes;
    if (!seen->free_bytes) seen->free_bytes = ggml->free_bytes;
    seen->pinned = ggml->pinned;
    seen->offers_host_compute = ggml->offers_host_compute;
    seen->host_compute = ggml->host_compute;

    route.backend = backend;
    route.ggml_kind = ggml->kind;
    route.ggml_pci = ggml->pci;
    route.tag = finding->listed ? gv_tag(arena, ggml) : NULL;
    route.alone = finding->alone;
    route.reachable = true;
    if (!route.api->loader) route.position = finding->position;
    if (!gv_is_vulkan(&route)) route.user_label = ggml->label;
    route.verdict = gv_following(arena, route.verdict, finding->verdict);
    return route;
}

struct route gv_without_ggml_finding(const struct inquiry *q, struct route route,
                                     const struct standing *backend)
{
    struct outcome *outcome = &route.verdict.outcome;
    if (!q->has_engine || gv_failed(outcome->status)) return route;
    if (!backend) {
        outcome->detail = gv_format(q->arena, "the program has no %s backend", route.seen.api);
        return route;
    }
    const struct verdict *verdict = &backend->verdict;
    enum status status = verdict->outcome.status;
    route.backend = backend;
    route.tag = NULL;
    if (status == STATUS_OK || status == STATUS_NO_DEVICES || backend->unwanted) {
        outcome->detail = "the program's backend does not list it";
        return route;
    }
    if (backend->driver->problem.status == STATUS_MASKED) {
        *outcome = backend->driver->problem;
        return route;
    }
    /* A plugin that will not load is passed over by ggml, and so needs no hiding. */
    route.reachable = !gv_failed(status) || gv_fatal(status);
    if (verdict->trial)
        route.verdict = gv_settled(q->arena, route.verdict, verdict->trial, verdict->outcome);
    return route;
}

/* Both listings come from one API under one mask, so devices that look alike stand in one order. */
static bool is_twin(struct arena *arena, const struct route *route, const struct finding *finding)
{
    if (!finding->listed || !route->tag)
        return route->position == finding->position && !route->api->loader;
    if (finding->seen.pci && route->seen.pci) return gv_same(finding->seen.pci, route->seen.pci);
    return gv_same(gv_trim(arena, finding->seen.name), gv_trim(arena, route->seen.name));
}

/* ggml's OpenCL device is one of those drivers' devices, but may go by a longer or shorter name. */
static bool is_similar(struct arena *arena, const struct route *route,
                       const struct finding *finding)
{
    const char *a = gv_trim(arena, finding->seen.name), *b = gv_trim(arena, route->seen.name);
    return route->api->loader == LOADER_OPENCL && !gv_empty(a) && !gv_empty(b) &&
           (gv_contains_any_case(a, b) || gv_contains_any_case(b, a));
}

size_t gv_native_twin(struct arena *arena, const struct evidence *e, const struct standing *backend,
                      const struct finding *finding)
{
    size_t similar = SIZE_MAX, similar_count = 0;
    EACH (const struct route, route, e->routes) {
        if (route->backend || !gv_same(route->seen.api, backend->driver->api)) continue;
        if (is_twin(arena, route, finding)) return (size_t)(route - e->routes.at);
        if (is_similar(arena, route, finding))
            similar = (size_t)(route - e->routes.at), similar_count++;
    }
    return similar_count == 1 ? similar : SIZE_MAX;
}
