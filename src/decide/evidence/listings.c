#include "decide/evidence/listings.h"

#include "decide/evidence/loaders.h"
#include "decide/evidence/opencl.h"
#include "decide/evidence/routes.h"
#include "decide/evidence/vulkan.h"

static struct evidence take_stock(const struct inquiry *q)
{
    struct evidence e = {0};
    EACH (const struct driver, driver, q->inventory->drivers) {
        struct standing standing = {.number = e.standings.count,
                                    .driver = driver,
                                    .api = gv_api(driver->api),
                                    .verdict.outcome = driver->problem,
                                    .unwanted = !gv_is_wanted(q->request, driver)};
        APPEND(q->arena, e.standings, standing);
    }
    EACH (const struct adapter, adapter, q->inventory->adapters)
        APPEND(q->arena, e.adapters, *adapter);
    return e;
}

static struct adapter adapter_of(const struct sighting *seen)
{
    return (struct adapter){.pci = seen->pci,
                            .luid = seen->luid,
                            .name = seen->name,
                            .vendor = seen->vendor,
                            .product = seen->product,
                            .kind = seen->kind,
                            .vram_bytes = seen->memory_bytes};
}

static void add_native_routes(const struct inquiry *q, struct evidence *e)
{
    EACH (struct standing, native, e->standings) {
        if (!gv_is_examined(native) || gv_is_backend(native->driver) ||
            native->api->loader == LOADER_VULKAN)
            continue;
        struct exam exam = gv_examine(q, gv_subject_of(q, native));
        *native = gv_after_exam(*native, &exam);
        EACH (const struct finding, finding, exam.findings) {
            if (native->driver->form == FORM_ADAPTERS)
                APPEND(q->arena, e->adapters, adapter_of(&finding->seen));
            else
                APPEND(q->arena, e->routes, gv_new_route(q, native, finding));
        }
    }
}

static struct exam examine_backend(const struct inquiry *q, const struct evidence *e,
                                   const struct standing *backend, bool natives_known)
{
    struct subject subject = gv_subject_of(q, backend);
    struct exam exam = gv_examine(q, subject);
    if (!natives_known || exam.findings.count || !gv_fatal(exam.verdict.outcome.status))
        return exam;

    /* A backend such as SYCL's goes through a loader, and may have died of one of its drivers. */
    const bool *fatal = gv_fatal_icds(q, e);
    struct setup *setup = &subject.order.setup;
    *setup = gv_without_icds(q, e, *setup, LOADER_VULKAN, fatal, false);
    *setup = gv_without_icds(q, e, *setup, LOADER_OPENCL, fatal, e->needs_mirror);
    struct exam sheltered = gv_examine(q, subject);
    bool survived = sheltered.verdict.trial && !gv_fatal(sheltered.verdict.outcome.status);
    return survived ? sheltered : exam;
}

/* Of the plugins for one API, ggml loads the one with the best score. */
static bool is_outscored(const struct evidence *e, const struct standing *plugin)
{
    EACH (const struct standing, rival, e->standings) {
        const struct trial *mine = plugin->verdict.trial, *theirs = rival->verdict.trial;
        if (rival == plugin || plugin->driver->form != FORM_PLUGIN ||
            rival->driver->form != FORM_PLUGIN ||
            !gv_same(plugin->driver->api, rival->driver->api) || !theirs ||
            gv_failed(rival->verdict.outcome.status))
            continue;
        if (!mine || gv_failed(plugin->verdict.outcome.status) || theirs->score > mine->score ||
            (theirs->score == mine->score && rival < plugin))
            return true;
    }
    return false;
}

static void add_findings(const struct inquiry *q, struct evidence *e,
                         const struct standing *backend, const struct exam *exam)
{
    EACH (const struct finding, finding, exam->findings) {
        size_t twin = gv_native_twin(q->arena, e, backend, finding);
        if (twin < e->routes.count)
            e->routes.at[twin] =
                gv_with_ggml_finding(q->arena, e->routes.at[twin], backend, finding);
        else
            APPEND(q->arena, e->routes, gv_new_route(q, backend, finding));
    }
}

static void add_backend_checks(const struct inquiry *q, struct evidence *e)
{
    bool natives_known = !gv_waiting(q);
    struct exam *exams = gv_alloc(q->arena, e->standings.count, sizeof *exams);
    if (!exams) return;
    EACH (struct standing, backend, e->standings) {
        if (!gv_is_backend(backend->driver) || !gv_is_examined(backend)) continue;
        if (!backend->api->loader) {
            exams[backend->number] = examine_backend(q, e, backend, natives_known);
        } else if (backend->api->loader == LOADER_OPENCL && natives_known) {
            struct opencl_exam result = gv_examine_opencl_backend(q, e, backend);
            exams[backend->number] = result.exam;
            e->needs_mirror |= result.needs_mirror;
            EACH (const struct standing, icd, result.clashing) e->standings.at[icd->number] = *icd;
        } else {
            continue;
        }
        *backend = gv_after_exam(*backend, &exams[backend->number]);
    }
    EACH (struct standing, backend, e->standings) {
        backend->outscored = is_outscored(e, backend);
        if (!backend->outscored) add_findings(q, e, backend, &exams[backend->number]);
    }
}

static bool knows_ggml(const struct inquiry *q, const struct evidence *e)
{
    EACH (const struct standing, backend, e->standings)
        if (gv_is_backend(backend->driver) && gv_is_examined(backend) && !backend->outscored &&
            !gv_is_host_api(backend->driver->api) &&
            backend->verdict.outcome.status == STATUS_UNTESTED)
            return false;
    return q->has_ggml;
}

struct evidence gv_read_listings(const struct inquiry *q)
{
    struct evidence e = take_stock(q);
    add_native_routes(q, &e);
    size_t misses = q->needs->misses;
    gv_add_vulkan_routes(q, &e);
    bool vulkan_known = q->needs->misses == misses;
    add_backend_checks(q, &e);
    if (vulkan_known) gv_add_vulkan_checks(q, &e);

    EACH (struct standing, standing, e.standings) {
        const char *mask = gv_user_mask(&q->speller, standing->api);
        if (mask && standing->verdict.outcome.status == STATUS_NO_DEVICES)
            standing->verdict.outcome = (struct outcome){STATUS_MASKED, .detail = mask};
    }
    EACH (struct route, route, e.routes) {
        if (!route->backend)
            *route = gv_without_ggml_finding(q, *route, gv_backend_for(&e, route->seen.api));
        if (!route->user_label && route->api->label && !route->api->loader)
            route->user_label = gv_format(q->arena, "%s%d", route->api->label, route->position);
    }
    e.knows_ggml = knows_ggml(q, &e);
    return e;
}
