#include "decide/evidence/framework.h"

#include "decide/evidence/routes.h"

bool gv_is_framework(const struct standing *standing)
{
    return standing && standing->driver->form == FORM_FRAMEWORK;
}

bool gv_serves(const struct route *route, enum engine engine)
{
    if (!gv_can_choose(route)) return false;
    if (engine == ENGINE_FRAMEWORK) return route->framework_tag != NULL;
    return route->backend && !gv_is_framework(route->backend);
}

/* Devices that look alike stand in one order in all listings. */
static struct route *twin_of(struct arena *arena, const struct evidence *e,
                             const struct standing *framework, const struct finding *finding)
{
    const struct sighting *seen = &finding->seen;
    struct route *at_position = NULL;
    EACH (struct route, route, e->routes) {
        if (route->api != framework->api || route->framework_tag || route->backend == framework)
            continue;
        bool has_addresses = seen->pci && route->seen.pci;
        if (route->position == finding->position && !has_addresses) at_position = route;
        if (finding->listed && route->tag &&
            (has_addresses ? gv_same(seen->pci, route->seen.pci)
                           : gv_same(gv_trim(arena, seen->name), gv_trim(arena, route->seen.name))))
            return route;
    }
    /* Releases of a runtime differ in what they call a card. */
    return !finding->listed || framework->api->mask.reorders || (at_position && !at_position->tag)
               ? at_position
               : NULL;
}

static struct route with_finding(const struct inquiry *q, struct route route,
                                 const struct standing *framework, const struct finding *finding)
{
    const struct route before = route;
    bool was_checked = route.backend || !q->has_engine;
    if (!route.backend) {
        route = gv_with_ggml_finding(q->arena, route, framework, finding);
        route.ggml_kind = KIND_UNKNOWN;
        /* It may pass over devices that the API's mask counts. */
        if (!framework->api->mask.reorders) route.position = before.position;
    } else if (gv_failed(finding->verdict.outcome.status) ||
               finding->verdict.outcome.status == STATUS_BUSY) {
        route.verdict = gv_following(q->arena, route.verdict, finding->verdict);
        route.alone = finding->alone;
    } else if (finding->verdict.trial) {
        route.verdict =
            gv_noted(q->arena, route.verdict, finding->verdict.trial, finding->verdict.outcome);
    }
    if (was_checked && before.tag && gv_failed(before.verdict.outcome.status)) {
        route.verdict = gv_following(q->arena, finding->verdict, before.verdict);
        route.alone = before.alone;
    }
    return route;
}

void gv_add_framework_findings(const struct inquiry *q, struct evidence *e,
                               const struct standing *framework, const struct exam *exam)
{
    EACH (const struct finding, finding, exam->findings) {
        struct route *twin = twin_of(q->arena, e, framework, finding);
        struct route route =
            twin ? with_finding(q, *twin, framework, finding) : gv_new_route(q, framework, finding);
        if (!twin) route.ggml_kind = KIND_UNKNOWN;
        if (!route.native_kind) route.native_kind = finding->seen.kind;
        route.seen.architecture = gv_text_or(route.seen.architecture, finding->seen.architecture);
        route.framework_tag = finding->listed ? gv_tag(q->arena, &finding->seen) : NULL;
        if (twin)
            *twin = route;
        else
            APPEND(q->arena, e->routes, route);
    }
}
