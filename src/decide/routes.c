#include "decide/routes.h"

#include "decide/choice.h"
#include "decide/edits.h"
#include "decide/masks.h"
#include "decide/vulkan.h"

enum action gv_native_action(const struct decision *d)
{
    return d->has_ggml ? ACTION_LIST : ACTION_CHECK;
}

void gv_take_verdict(struct standing *standing, const struct exam *exam)
{
    standing->verdict = exam->verdict;
    standing->mask_cures = exam->mask_cures;
    standing->needs_rocr = exam->needs_rocr;
}

static struct route *add_route(struct decision *d, const struct api *api,
                               const struct finding *finding)
{
    struct route *route = NEW(d->arena, struct route);
    if (!route || !APPEND(d->arena, d->routes, route)) return NULL;
    route->api = api;
    route->seen = finding->seen;
    route->position = route->raw_index = finding->position;
    if (!route->seen.vendor) route->seen.vendor = api->vendor;
    return route;
}

struct route *gv_add_native_route(struct decision *d, struct standing *native,
                                  const struct finding *finding)
{
    struct route *route = add_route(d, native->api, finding);
    if (!route) return NULL;
    route->seen.api = native->driver->api;
    route->native = native;
    route->native_kind = finding->seen.kind;
    route->tag = finding->listed ? gv_tag(d->arena, &finding->seen) : NULL;
    route->alone = finding->alone;
    route->verdict = finding->verdict;
    route->reachable = !d->has_ggml;
    return route;
}

void gv_tie(struct decision *d, struct route *route, struct standing *backend,
            const struct finding *finding)
{
    const struct sighting *ggml = &finding->seen;
    struct sighting *seen = &route->seen;
    if (!route->tag && finding->listed) seen->name = ggml->name;
    seen->pci = gv_or(seen->pci, ggml->pci);
    seen->partition |= ggml->partition;
    if (!seen->memory_bytes) seen->memory_bytes = ggml->memory_bytes;
    if (!seen->free_bytes) seen->free_bytes = ggml->free_bytes;
    seen->pinned = ggml->pinned;
    seen->offers_host_compute = ggml->offers_host_compute;
    seen->host_compute = ggml->host_compute;

    route->backend = backend;
    route->ggml_kind = ggml->kind;
    route->tag = finding->listed ? gv_tag(d->arena, ggml) : NULL;
    route->alone = finding->alone;
    route->reachable = true;
    if (!route->api->loader) route->position = finding->position;
    if (!gv_is_api(route->api, "vulkan")) route->user_label = ggml->label;

    route->verdict.outcome = finding->verdict.outcome;
    route->verdict.trial = finding->verdict.trial;
    EACH (const struct attempt, attempt, finding->verdict.attempts)
        APPEND(d->arena, route->verdict.attempts, *attempt);
}

void gv_leave_untied(struct decision *d, struct route *route, struct standing *backend)
{
    struct outcome *outcome = &route->verdict.outcome;
    if (!d->has_ggml || gv_failed(outcome->status)) return;
    if (!backend) {
        outcome->detail = gv_format(d->arena, "the program has no %s backend", route->seen.api);
        return;
    }
    const struct verdict *verdict = &backend->verdict;
    enum status status = verdict->outcome.status;
    route->backend = backend;
    route->tag = NULL;
    if (status == STATUS_OK || status == STATUS_NO_DEVICES || backend->unwanted) {
        outcome->detail = "the program's backend does not list it";
        return;
    }
    /* A plugin that will not load is passed over by ggml, and so needs no hiding. */
    route->reachable = !gv_failed(status) || gv_fatal(status);
    if (verdict->trial) gv_settle(d, &route->verdict, verdict->trial, verdict->outcome);
}

/* Both listings come from one API under one mask, so devices that look alike stand in one order. */
static struct route *native_twin(struct decision *d, const struct standing *backend,
                                 const struct finding *finding)
{
    EACH (struct route *, each, d->routes) {
        struct route *route = *each;
        if (!route->native || route->backend || !gv_same(route->seen.api, backend->driver->api))
            continue;
        bool same_place = route->position == finding->position && !route->api->loader;
        bool same = !finding->listed || !route->tag ? same_place
                    : finding->seen.pci && route->seen.pci
                        ? gv_same(finding->seen.pci, route->seen.pci)
                        : gv_same(gv_trim(d->arena, finding->seen.name),
                                  gv_trim(d->arena, route->seen.name));
        if (same) return route;
    }
    return NULL;
}

/* ggml's OpenCL device is one of those drivers' devices, but may go by a longer or shorter name. */
static struct route *only_similar_twin(struct decision *d, const struct standing *backend,
                                       const struct finding *finding)
{
    struct route *twin = NULL;
    const char *name = gv_trim(d->arena, finding->seen.name);
    if (!gv_is_api(backend->api, "opencl") || gv_empty(name)) return NULL;
    EACH (struct route *, route, d->routes) {
        const char *native_name = gv_trim(d->arena, (*route)->seen.name);
        if ((*route)->api != backend->api || (*route)->backend || gv_empty(native_name) ||
            !(gv_mentions(native_name, name) || gv_mentions(name, native_name)))
            continue;
        if (twin) return NULL;
        twin = *route;
    }
    return twin;
}

static void add_backend_routes(struct decision *d, struct standing *backend,
                               const struct exam *exam)
{
    EACH (const struct finding, finding, exam->findings) {
        struct route *route = native_twin(d, backend, finding);
        if (!route) route = only_similar_twin(d, backend, finding);
        if (!route) route = add_route(d, backend->api, finding);
        if (!route) return;
        route->seen.api = backend->driver->api;
        gv_tie(d, route, backend, finding);
    }
}

static void add_adapters(struct decision *d, const struct exam *exam)
{
    EACH (const struct finding, finding, exam->findings) {
        const struct sighting *seen = &finding->seen;
        struct adapter adapter = {.pci = seen->pci,
                                  .luid = seen->luid,
                                  .name = seen->name,
                                  .vendor = seen->vendor,
                                  .product = seen->product,
                                  .kind = seen->kind,
                                  .vram_bytes = seen->memory_bytes};
        APPEND(d->arena, d->adapters, adapter);
    }
}

static void examine_native(struct decision *d, struct standing *native)
{
    bool lists_adapters = native->driver->form == FORM_ADAPTERS;
    struct exam exam = gv_exam_of(d, native, lists_adapters ? ACTION_LIST : gv_native_action(d));
    gv_examine(d, &exam);
    gv_take_verdict(native, &exam);
    if (lists_adapters) {
        add_adapters(d, &exam);
        return;
    }
    EACH (const struct finding, finding, exam.findings) gv_add_native_route(d, native, finding);
}

static bool is_sound_opencl(const struct standing *standing)
{
    return gv_is_api(standing->api, "opencl") && !gv_is_backend(standing->driver) &&
           gv_is_examined(standing) && !gv_fatal(standing->verdict.outcome.status);
}

/* ggml's OpenCL backend over one driver or, without `only`, over all that do not kill a process. */
static struct exam examine_over_opencl(struct decision *d, const struct standing *backend,
                                       const struct standing *only)
{
    struct exam exam = gv_exam_of(d, backend, ACTION_CHECK);
    text_list libraries = {0};
    bool narrowed = false;
    EACH (const struct standing, native, d->standings) {
        if (native->api != backend->api || gv_is_backend(native->driver)) continue;
        if (is_sound_opencl(native) && (!only || native == only)) {
            APPEND(d->arena, exam.order.drivers, native->driver->id);
            APPEND(d->arena, libraries, native->driver->library);
        } else {
            narrowed |= gv_is_examined(native);
        }
    }
    if (narrowed) gv_offer_opencl(d, libraries, &exam.order.setup);
    gv_examine(d, &exam);
    return exam;
}

static struct exam examine_opencl_backend(struct decision *d, const struct standing *backend)
{
    struct exam all = examine_over_opencl(d, backend, NULL);
    if (gv_on_windows(d) && !d->resorts.mirror && all.order.setup.opencl_filter && gv_harm(&all)) {
        d->resorts.mirror = true;
        all = examine_over_opencl(d, backend, NULL);
    }
    if (!gv_harm(&all) || all.order.drivers.count <= 2) return all;

    /* The backend takes one platform, and may have taken the wrong one. */
    EACH (const struct standing, native, d->standings) {
        if (!is_sound_opencl(native)) continue;
        struct exam one = examine_over_opencl(d, backend, native);
        if (gv_harm(&one) || !one.findings.count) continue;
        EACH (struct standing, other, d->standings) {
            if (other == native || !is_sound_opencl(other)) continue;
            struct exam check = examine_over_opencl(d, backend, other);
            if (!gv_harm(&check)) continue;
            const struct verdict *bad =
                check.findings.count ? &check.findings.at->verdict : &check.verdict;
            other->clashes = true;
            gv_settle(d, &other->verdict, bad->trial, bad->outcome);
        }
        return one;
    }
    return all;
}

static struct exam examine_backend(struct decision *d, const struct standing *backend,
                                   bool natives_known)
{
    bool is_host = gv_is_host_api(backend->driver->api);
    struct exam exam = gv_exam_of(d, backend, is_host ? ACTION_LIST : ACTION_CHECK);
    struct exam sheltered = exam;
    gv_examine(d, &exam);
    if (!natives_known || exam.findings.count || !gv_fatal(exam.verdict.outcome.status))
        return exam;

    /* A backend such as SYCL's goes through a loader, and may have died of one of its drivers. */
    gv_hide_fatal_icds(d, &sheltered.order.setup);
    gv_examine(d, &sheltered);
    bool survived = sheltered.verdict.trial && !gv_fatal(sheltered.verdict.outcome.status);
    return survived ? sheltered : exam;
}

/* Of the plugins for one API, ggml loads the one with the best score. */
static void pass_over_variants(struct decision *d)
{
    EACH (struct standing, a, d->standings) {
        EACH (const struct standing, b, d->standings) {
            if (a == b || a->driver->form != FORM_PLUGIN || b->driver->form != FORM_PLUGIN ||
                !gv_same(a->driver->api, b->driver->api))
                continue;
            const struct trial *mine = a->verdict.trial, *theirs = b->verdict.trial;
            if (!theirs || gv_failed(b->verdict.outcome.status)) continue;
            a->outscored |= !mine || gv_failed(a->verdict.outcome.status) ||
                            theirs->score > mine->score || (theirs->score == mine->score && b < a);
        }
    }
}

static void examine_backends(struct decision *d, bool natives_known)
{
    struct exam *exams = gv_alloc(d->arena, d->standings.count, sizeof *exams);
    if (!exams) return;
    EACH (struct standing, backend, d->standings) {
        if (!gv_is_backend(backend->driver) || !gv_is_examined(backend)) continue;
        struct exam *exam = &exams[backend - d->standings.at];
        if (!backend->api->loader)
            *exam = examine_backend(d, backend, natives_known);
        else if (gv_is_api(backend->api, "opencl") && natives_known)
            *exam = examine_opencl_backend(d, backend);
        else
            continue;
        gv_take_verdict(backend, exam);
    }
    pass_over_variants(d);
    EACH (struct standing, backend, d->standings)
        if (!backend->outscored) add_backend_routes(d, backend, &exams[backend - d->standings.at]);
}

static void mark_masked_drivers(struct decision *d)
{
    EACH (struct standing, standing, d->standings) {
        const char *mask = gv_user_mask(d, standing->api);
        if (mask && standing->verdict.outcome.status == STATUS_NO_DEVICES)
            standing->verdict.outcome = (struct outcome){STATUS_MASKED, .detail = mask};
    }
}

void gv_find_routes(struct decision *d)
{
    EACH (struct standing, native, d->standings)
        if (gv_is_examined(native) && !gv_is_backend(native->driver) &&
            !gv_is_api(native->api, "vulkan"))
            examine_native(d, native);
    size_t before = d->misses;
    gv_list_vulkan(d);
    bool vulkan_known = d->misses == before;
    examine_backends(d, !gv_waiting(d));
    if (vulkan_known) gv_check_vulkan(d);
    mark_masked_drivers(d);

    EACH (struct route *, each, d->routes) {
        struct route *route = *each;
        if (!route->backend) gv_leave_untied(d, route, gv_backend_for(d, route->api));
        route->rank = gv_rank_api(d, route);
        if (!route->user_label && route->api->label && !route->api->loader)
            route->user_label = gv_format(d->arena, "%s%d", route->api->label, route->position);
    }
    d->knows_ggml = d->has_ggml;
    EACH (const struct standing, backend, d->standings)
        if (gv_is_backend(backend->driver) && gv_is_examined(backend) && !backend->outscored &&
            !gv_is_host_api(backend->driver->api))
            d->knows_ggml &= backend->verdict.outcome.status != STATUS_UNTESTED;
}
