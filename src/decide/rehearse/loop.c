#include "decide/rehearse/loop.h"

#include "decide/evidence/layers.h"
#include "decide/rehearse/culprit.h"
#include "decide/rehearse/renumbering.h"

/* ggml gives all OpenCL devices one name, so a program that is given it takes the first. */
static const struct route *shadow_of(const struct proposal *p, const struct view *view,
                                     const struct route *route)
{
    const char *label = view->routes[route->number].label;
    if (!label || !gv_is_selected(&p->selection, route) || !gv_can_choose(route) ||
        p->wishes->routes[route->number].named)
        return NULL;
    EACH (const struct route, other, p->e->routes)
        if (gv_same(label, view->routes[other->number].label) && other->backend == route->backend &&
            other->position < route->position && !gv_is_selected(&p->selection, other) &&
            gv_failed(other->verdict.outcome.status))
            return other;
    return NULL;
}

/* The evidence without a chosen route that cannot be named, or NULL if there is none. */
static const struct evidence *without_shadowed(const struct proposal *p, const struct view *view)
{
    EACH (const struct route, route, p->e->routes) {
        const struct route *shadow = shadow_of(p, view, route);
        if (!shadow && !gv_has_lost_its_place(p, view, route)) continue;
        struct route lost = *route;
        lost.verdict.trial = NULL;
        lost.verdict.outcome = (struct outcome){
            STATUS_UNSUPPORTED,
            .detail =
                shadow ? gv_format(p->q->arena, "ggml would take %s for it, which cannot be hidden",
                                   shadow->device->facts.name)
                       : "it has no UUID, so this release of the program mistakes it for another "
                         "card once an earlier one is masked"};
        return gv_with_route(p->q->arena, p->e, lost);
    }
    return NULL;
}

static const struct evidence *with_busy(const struct proposal *p, const struct rehearsal *rehearsal)
{
    struct route route = *rehearsal->busy;
    route.verdict = gv_settled(p->q->arena, route.verdict, rehearsal->trial, rehearsal->failure);
    return gv_with_route(p->q->arena, p->e, route);
}

static const struct evidence *with_layers(const struct proposal *p, struct bad_layers layers)
{
    struct evidence *e = gv_copy_of_evidence(p->q->arena, p->e);
    if (e) e->layers = layers;
    return e ? e : p->e;
}

static bool passes_without(const struct inquiry *q, const void *proposal, layer_list off)
{
    struct proposal p = *(const struct proposal *)proposal;
    p.e = with_layers(&p, (struct bad_layers){.off = off});
    return gv_rehearse_among_others(q, p).result == REHEARSAL_PASSED;
}

/* The evidence with more layers off, if that is what the rehearsal needs; else NULL. */
static const struct evidence *without_layers(const struct proposal *p,
                                             const struct rehearsal *failed)
{
    bool loads_vulkan = false;
    EACH (const struct standing, standing, p->e->standings)
        loads_vulkan |= gv_is_icd(standing, LOADER_VULKAN) &&
                        gv_list_has(failed->trial->order.drivers, standing->driver->id);
    if (!loads_vulkan) return NULL;
    struct bad_layers layers =
        gv_blame_layers(p->q, p->e->layers, gv_verdict_of(failed), passes_without, p);
    return layers.off.count > p->e->layers.off.count ? with_layers(p, layers) : NULL;
}

/* What to choose from next. No evidence means that the rehearsal has nothing to teach. */
struct upshot {
    const struct evidence *e;
    struct resorts resorts;
};

static struct upshot learn(const struct proposal *p, const struct rehearsal *rehearsal)
{
    struct resorts resorts = p->resorts;
    const struct upshot with_mask = {p->e, {.vulkan_mask = true, .mirror = resorts.mirror}};
    const struct upshot with_mirror = {p->e, {.vulkan_mask = resorts.vulkan_mask, .mirror = true}};
    bool failed = rehearsal->result == REHEARSAL_FAILED;

    if (rehearsal->vulkan_unforeseen && !resorts.vulkan_mask) return with_mask;
    if (failed && rehearsal->view.setup.opencl_filter && !resorts.mirror) return with_mirror;
    const struct evidence *e = without_shadowed(p, &rehearsal->view);
    if (!e && rehearsal->busy && !failed) e = with_busy(p, rehearsal);
    if (e || !failed) return (struct upshot){e, resorts};

    if (rehearsal->failure.status == STATUS_TIMEOUT) gv_ask_about_suspects(p, rehearsal);
    e = gv_renumbered(p, rehearsal);
    if (!e) e = without_layers(p, rehearsal);
    if (e || gv_waiting(p->q)) return (struct upshot){e, resorts};

    struct culprit culprit = gv_find_culprit(p, rehearsal);
    return culprit.fails_bare && !resorts.mirror ? with_mirror
                                                 : (struct upshot){culprit.e, resorts};
}

struct decision gv_settle(const struct inquiry *q, const struct evidence *e,
                          const struct wishes *wishes)
{
    struct upshot upshot = {e, {.mirror = e->needs_mirror}};
    /* Each turn drops a driver, a route or a layer, finds a route busy or elsewhere, or takes up a
     * remedy or a resort. */
    for (size_t turns = e->standings.count + 4 * e->routes.count + q->inventory->layers.count +
                        sizeof(struct resorts);
         ; turns--) {
        struct proposal p = {q,  upshot.e, wishes, gv_choose(q, upshot.e, wishes), upshot.resorts,
                             {0}};
        struct rehearsal rehearsal = gv_rehearse(&p);
        if (!turns || gv_waiting(q)) return (struct decision){p, rehearsal};
        upshot = learn(&p, &rehearsal);
        if (!upshot.e || gv_waiting(q)) return (struct decision){p, rehearsal};
    }
}
