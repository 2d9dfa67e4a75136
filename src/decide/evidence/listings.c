#include "decide/evidence/listings.h"

#include "decide/evidence/bundle.h"
#include "decide/evidence/framework.h"
#include "decide/evidence/loaders.h"
#include "decide/evidence/opencl.h"
#include "decide/evidence/own_listing.h"
#include "decide/evidence/routes.h"
#include "decide/evidence/vulkan.h"

static struct evidence take_stock(const struct inquiry *q)
{
    struct evidence e = {0};
    size_t room = q->inventory->drivers.count + MOST_BUILT_IN;
    e.standings.at = gv_alloc(q->arena, room, sizeof *e.standings.at);
    e.standings.room = e.standings.at ? room : 0;
    EACH (const struct driver, driver, q->inventory->drivers) {
        if (driver->form == FORM_PROGRAM) continue;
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

static void add_native_routes(const struct inquiry *q, struct evidence *e, enum loader_kind loader)
{
    EACH (struct standing, native, e->standings) {
        if (!gv_is_examined(native) || gv_is_backend(native->driver) ||
            native->api->loader != loader)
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

static bool any_icd_hung(const struct evidence *e)
{
    EACH (const struct standing, icd, e->standings)
        if (gv_is_icd(icd, icd->api->loader) && icd->api->loader && gv_hung(&icd->verdict))
            return true;
    return false;
}

static struct exam examine_backend(const struct inquiry *q, const struct evidence *e,
                                   const struct standing *backend, bool icds_known)
{
    /* A backend such as SYCL's goes through a loader, and may die of one of its drivers. */
    struct subject subject = gv_subject_of(q, backend), shelter = subject;
    const bool *fatal = gv_fatal_icds(q, e);
    struct setup *setup = &shelter.order.setup;
    *setup = gv_without_icds(q, e, *setup, LOADER_VULKAN, fatal, false);
    *setup = gv_without_icds(q, e, *setup, LOADER_OPENCL, fatal, e->needs_mirror);

    /* A driver that has hung is not waited for again in the backend's company. */
    const struct trial *plain = gv_find_trial(q->survey, &subject.order);
    if (any_icd_hung(e) && !gv_is_host_api(backend->driver->api) &&
        (!plain || plain->outcome.status == STATUS_TIMEOUT)) {
        struct exam sheltered = gv_examine(q, shelter);
        if (sheltered.verdict.trial || q->needs->wanted) return sheltered;
    }
    struct exam exam = gv_examine(q, subject);
    if (!icds_known || exam.findings.count || !gv_fatal(exam.verdict.outcome.status)) return exam;
    struct exam sheltered = gv_examine(gv_after(q, &exam.verdict), shelter);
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

/* Where ggml gives several cards one address, that is not the address of any. */
static bool shares_address(const struct exam *exam, const struct finding *finding)
{
    EACH (const struct finding, other, exam->findings)
        if (other != finding && !finding->seen.partition &&
            gv_same(other->seen.pci, finding->seen.pci))
            return true;
    return false;
}

static void add_findings(const struct inquiry *q, struct evidence *e,
                         const struct standing *backend, const struct exam *exam)
{
    EACH (const struct finding, finding, exam->findings) {
        struct finding sought = *finding;
        if (shares_address(exam, finding)) sought.seen.pci = NULL;
        size_t twin = gv_native_twin(q->arena, e, backend, &sought);
        if (twin == SIZE_MAX && sought.seen.pci != finding->seen.pci) {
            sought.listed = false; /* which leaves its position to go by */
            twin = gv_native_twin(q->arena, e, backend, &sought);
        }
        if (twin < e->routes.count)
            e->routes.at[twin] =
                gv_with_ggml_finding(q->arena, e->routes.at[twin], backend, finding);
        else
            APPEND(q->arena, e->routes, gv_new_route(q, backend, finding));
    }
}

static void add_backend_checks(const struct inquiry *q, struct evidence *e, bool icds_known)
{
    struct exam *exams = gv_alloc(q->arena, e->standings.count, sizeof *exams);
    if (!exams) return;
    EACH (struct standing, backend, e->standings) {
        if (!gv_is_backend(backend->driver) || !gv_is_examined(backend)) continue;
        if (!backend->api->loader) {
            exams[backend->number] = examine_backend(q, e, backend, icds_known);
        } else if (backend->api->loader == LOADER_OPENCL) {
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
        if (gv_part_of(q, backend))
            *backend = gv_among_parts(e, exams, *backend);
        else
            backend->outscored = is_outscored(e, backend);
        if (gv_is_framework(backend))
            gv_add_framework_findings(q, e, backend, &exams[backend->number]);
        else if (!backend->outscored)
            add_findings(q, e, backend, &exams[backend->number]);
    }
}

/* The program gives no address, but counts as its API does. Vulkan's are left to their own rules.
 */
static void add_own_finding(const struct inquiry *q, struct evidence *e,
                            const struct standing *backend, const struct finding *finding)
{
    EACH (const struct route, route, e->routes)
        if (gv_is_vulkan(route) && route->api == backend->api && route->native) return;
    struct finding sought = *finding;
    sought.listed = backend->api->loader != LOADER_NONE;
    size_t twin = gv_native_twin(q->arena, e, backend, &sought);
    struct route route = twin < e->routes.count
                             ? gv_with_ggml_finding(q->arena, e->routes.at[twin], backend, finding)
                             : gv_new_route(q, backend, finding);
    route.user_label = finding->seen.label;
    if (twin < e->routes.count)
        e->routes.at[twin] = route;
    else
        APPEND(q->arena, e->routes, route);
}

static void add_own_listing(const struct inquiry *q, struct evidence *e)
{
    const struct own_listing listing = gv_ask_program(q, e);
    e->own_listing = listing.verdict;
    EACH (const struct standing, icd, listing.spoilers) {
        e->standings.at[icd->number] = *icd;
        EACH (struct route, route, e->routes)
            if (route->native == &e->standings.at[icd->number])
                route->verdict =
                    gv_settled(q->arena, route->verdict, icd->verdict.trial, icd->verdict.outcome);
    }
    EACH (const struct built_in, one, listing.backends) {
        if (!APPEND(q->arena, e->standings, one->backend) || one->backend.unwanted) continue;
        EACH (const struct finding, finding, one->exam.findings)
            add_own_finding(q, e, &e->standings.at[one->backend.number], finding);
    }
    /* Its list has no kinds. ggml takes them from the API. */
    EACH (struct route, route, e->routes)
        if (route->native_kind == KIND_INTEGRATED) route->ggml_kind = KIND_INTEGRATED;
}

static bool knows_ggml(const struct inquiry *q, const struct evidence *e)
{
    EACH (const struct standing, backend, e->standings)
        if (gv_is_backend(backend->driver) && gv_is_examined(backend) && !backend->outscored &&
            !gv_is_host_api(backend->driver->api) &&
            backend->verdict.outcome.status == STATUS_UNTESTED)
            return false;
    return q->has_engine;
}

static struct evidence list_icds(const struct inquiry *q)
{
    struct evidence e = take_stock(q);
    add_native_routes(q, &e, LOADER_OPENCL);
    gv_add_vulkan_routes(q, &e);
    if (!gv_waiting(q)) gv_add_joint_listing(q, &e);
    return e;
}

/* Some backends can only be checked once their loader's drivers are listed. All other trials then
 * wait for that too, so that whatever hangs in them hangs in one round. */
static bool awaits_icds(const struct inquiry *q)
{
    bool any_needs_them = false;
    EACH (const struct driver, driver, q->inventory->drivers)
        any_needs_them |= gv_is_backend(driver) && gv_api(driver->api)->loader &&
                          gv_is_wanted(q->request, driver);
    if (!any_needs_them) return false;
    const struct inquiry *first = gv_aside(q);
    first->needs->no_retries = true;
    list_icds(first);
    q->needs->misses += first->needs->misses;
    return gv_waiting(first);
}

static bool is_beyond_gpuvet(const struct inquiry *q, const struct standing *backend)
{
    return backend && backend->verdict.trial &&
           (q->is_static || backend->verdict.outcome.status == STATUS_UNTESTED);
}

/* Where gpuvet cannot open or understand the program's ggml, its own kernels have to do. */
static void add_native_checks(const struct inquiry *q, struct evidence *e)
{
    struct inquiry without_ggml = *q;
    without_ggml.has_engine = false;
    struct evidence native = take_stock(q);
    EACH (struct standing, standing, native.standings)
        standing->unwanted |= !is_beyond_gpuvet(q, gv_backend_for(e, standing->driver->api));
    add_native_routes(&without_ggml, &native, LOADER_NONE);
    add_native_routes(&without_ggml, &native, LOADER_OPENCL);
    gv_add_vulkan_routes(&without_ggml, &native);
    if (native.layers.off.count > e->layers.off.count) e->layers = native.layers;
    EACH (struct route, route, e->routes) {
        EACH (const struct route, checked, native.routes) {
            if (!route->native || route->native->number != checked->native->number ||
                !gv_same(route->seen.pci, checked->seen.pci) ||
                route->position != checked->position ||
                route->verdict.outcome.status != STATUS_UNTESTED)
                continue;
            route->verdict = gv_following(q->arena, route->verdict, checked->verdict);
            route->alone = checked->alone;
        }
    }
}

struct evidence gv_read_listings(const struct inquiry *q)
{
    if (awaits_icds(q)) return (struct evidence){0};
    struct evidence e = list_icds(q);
    bool icds_known = !gv_waiting(q);
    add_native_routes(q, &e, LOADER_NONE);
    if (!q->is_static)
        add_backend_checks(q, &e, icds_known);
    else if (icds_known)
        add_own_listing(q, &e);
    if (icds_known) gv_add_vulkan_checks(q, &e);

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
    if (q->is_static || (q->has_engine && !e.knows_ggml)) add_native_checks(q, &e);
    return e;
}
