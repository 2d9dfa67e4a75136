#include "decide/evidence/vulkan.h"

#include "decide/evidence/layers.h"
#include "decide/evidence/loaders.h"
#include "decide/evidence/routes.h"

static bool is_examined_icd(const struct standing *standing)
{
    return gv_is_icd(standing, LOADER_VULKAN) && gv_is_examined(standing);
}

static struct setup isolating(const struct examiner *examiner, layer_list off)
{
    const struct inquiry *q = examiner->q;
    struct driver driver = *examiner->icd->driver;
    return gv_with_icds(q, (struct setup){.edits = gv_layers_off(&q->speller, off)}, LOADER_VULKAN,
                        (driver_list){&driver, 1, 1}, false);
}

static struct exam examine_natively(const struct examiner *examiner, layer_list off)
{
    struct subject subject = gv_subject_of(examiner->q, examiner->icd);
    subject.order.setup = isolating(examiner, off);
    return gv_examine(examiner->q, subject);
}

/* An elevated process cannot be kept to one driver, so each trial lists the devices of them all. */
static bool listed_before(const struct examiner *examiner, const struct sighting *seen)
{
    EACH (const struct route, route, examiner->e->routes)
        if (examiner->q->inventory->elevated && route->native != examiner->icd &&
            gv_looks_same(&route->seen, seen))
            return true;
    return false;
}

void gv_add_vulkan_routes(const struct inquiry *q, struct evidence *e)
{
    EACH (struct standing, icd, e->standings) {
        if (!is_examined_icd(icd)) continue;
        const struct examiner examiner = {q, e, icd, examine_natively};
        struct layered_exam result = gv_examine_with_layers(&examiner, (layer_list){0});
        e->layers = result.layers;
        *icd = gv_after_exam(*icd, &result.exam);
        EACH (const struct finding, finding, result.exam.findings)
            if (!listed_before(&examiner, &finding->seen))
                APPEND(q->arena, e->routes, gv_new_route(q, icd, finding));
    }
}

/* What the user's mask picks, in its order. One bad entry loses the whole backend. */
static route_list picked_by_mask(struct arena *arena, route_list listing, const char *mask)
{
    route_list picked = {0};
    text_list words = gv_split_any(arena, mask, ", ");
    EACH (const char *, word, words) {
        uint64_t index;
        if (gv_empty(*word)) continue;
        if (!gv_parse_number(*word, &index)) return **word == '-' ? (route_list){0} : picked;
        if (index >= listing.count) return (route_list){0};
        APPEND(arena, picked, listing.at[index]);
    }
    return picked;
}

/* Of a card's drivers, ggml keeps the lowest. */
static int ggml_rank(const char *driver)
{
    if (gv_contains_any_case(driver, "Dozen")) return 3;
    return gv_is_second_choice(driver) + gv_contains_any_case(driver, "AMD proprietary");
}

/* A card whose better driver comes later moves to that driver's place. */
static route_list picked_by_default(struct arena *arena, route_list listing)
{
    route_list picked = {0};
    EACH_ROUTE (route, listing) {
        route_list others = {0};
        bool is_taken = gv_ggml_takes(route);
        EACH_ROUTE (earlier, picked) {
            if (!gv_ggml_merges(&earlier->seen, &route->seen))
                APPEND(arena, others, earlier);
            else if (ggml_rank(earlier->seen.driver_name) <= ggml_rank(route->seen.driver_name))
                is_taken = false;
        }
        if (is_taken && APPEND(arena, others, route)) picked = others;
    }
    return picked;
}

/* The listing of all drivers that let a process live. */
static struct vulkan_listing list_jointly(const struct inquiry *q, const struct evidence *e,
                                          layer_list off)
{
    const bool *fatal = gv_fatal_icds(q, e);
    struct setup setup = {.edits = gv_layers_off(&q->speller, off)};
    setup = gv_without_icds(q, e, setup, LOADER_VULKAN, fatal, false);
    return gv_list_vulkan(q, e, setup.edits, fatal);
}

static bool lists_jointly(const struct inquiry *q, const void *e, layer_list off)
{
    const struct trial *trial = list_jointly(q, e, off).trial;
    return trial && trial->outcome.status == STATUS_OK;
}

/* The user's mask and device names count what the user saw. */
static void add_user_numbering(const struct inquiry *q, struct evidence *e)
{
    const char *mask = gv_inherited(q, VULKAN_MASK);
    if (!mask && !q->intent.counts_devices) return;
    struct vulkan_listing listing = list_jointly(q, e, e->layers.off);

    route_list picked = mask ? picked_by_mask(q->arena, listing.routes, mask)
                             : picked_by_default(q->arena, listing.routes);
    for (size_t place = 0; place < picked.count; place++) {
        struct route *route = &e->routes.at[picked.at[place] - e->routes.at];
        if (route->user_label) continue;
        route->user_place = (int)place;
        route->user_label = gv_format(q->arena, "%s%zu", route->api->label, place);
    }
    bool counts = mask && (q->has_engine || !q->inventory->program.path);
    EACH_ROUTE (listed, listing.routes) {
        struct route *route = &e->routes.at[listed - e->routes.at];
        route->loader_place = listing.places[listed - e->routes.at];
        if (counts && !route->user_label)
            route->verdict.outcome = (struct outcome){STATUS_MASKED, .detail = VULKAN_MASK};
    }
}

void gv_add_joint_listing(const struct inquiry *q, struct evidence *e)
{
    /* ggml asks for ever where a layer cuts the listing short, which gpuvet's own sees at once. */
    const struct standing *backend = gv_backend_for(e, "vulkan");
    size_t misses = q->needs->misses;
    if (backend && gv_is_examined(backend) && e->layers.off.count < q->inventory->layers.count) {
        const struct trial *trial = list_jointly(q, e, e->layers.off).trial;
        if (trial && gv_failed(trial->outcome.status)) {
            struct verdict failure = {.outcome = trial->outcome, .trial = trial};
            e->layers = gv_blame_layers(q, e->layers, failure, lists_jointly, e);
        }
    }
    if (q->needs->misses == misses) add_user_numbering(q, e);
}

/* A software device takes long to check, so it is checked only if it may be asked for. */
static bool worth_checking(const struct inquiry *q, const struct route *route)
{
    if (route->verdict.outcome.status != STATUS_UNTESTED || route->seen.ggml_lacks) return false;
    if (route->native_kind != KIND_SOFTWARE || route->user_label) return true;
    EACH (const char *, name, q->request->devices)
        if (gv_contains_any_case(route->seen.name, *name) || gv_starts(*name, "vulkan-"))
            return true;
    return q->request->allow_software;
}

static struct exam examine_through_ggml(const struct examiner *examiner, layer_list off)
{
    const struct inquiry *q = examiner->q;
    const struct evidence *e = examiner->e;
    struct subject subject = gv_subject_of(q, gv_backend_for(e, examiner->icd->driver->api));
    /* Layers reorder devices, so the mask comes from a listing under the same ones. */
    struct exam native = examine_natively(examiner, off);
    bool *taken = gv_alloc(q->arena, native.findings.count, sizeof *taken);
    text_list indices = {0};
    EACH (const struct route, route, e->routes) {
        if (route->native != examiner->icd || !taken) continue;
        EACH (const struct finding, finding, native.findings) {
            if (taken[finding->position] || !gv_looks_same(&finding->seen, &route->seen)) continue;
            taken[finding->position] = true;
            struct candidate candidate = {gv_format(q->arena, "%d", finding->position),
                                          (size_t)(route - e->routes.at)};
            if (worth_checking(q, route) && APPEND(q->arena, subject.candidates, candidate))
                APPEND(q->arena, indices, candidate.index);
            break;
        }
    }
    if (!indices.count) return (struct exam){0};
    APPEND(q->arena, subject.order.drivers, examiner->icd->driver->id);
    subject.order.setup = isolating(examiner, off);
    gv_set(q->arena, &subject.order.setup.edits, VULKAN_MASK, gv_join(q->arena, indices, ","));
    return gv_examine(q, subject);
}

/* Only a failure to load, or gpuvet's own failure to tell, is the backend's and not a driver's. */
static struct verdict backend_verdict(struct arena *arena, struct verdict verdict,
                                      const struct exam *exam)
{
    const struct trial *trial = exam->verdict.trial;
    if (!trial) return verdict;
    struct outcome outcome = trial->outcome;
    if (outcome.stage != STAGE_LOAD && outcome.status != STATUS_UNTESTED)
        outcome = (struct outcome){.status = exam->findings.count ? STATUS_OK : STATUS_NO_DEVICES};
    return gv_settled(arena, verdict, trial, outcome);
}

static void add_findings(const struct inquiry *q, struct evidence *e,
                         const struct standing *backend, const struct exam *exam)
{
    EACH (const struct finding, finding, exam->findings) {
        struct route *route = &e->routes.at[exam->subject.candidates.at[finding->position].route];
        *route = gv_with_ggml_finding(q->arena, *route, backend, finding);
    }
    EACH (const struct candidate, candidate, exam->subject.candidates) {
        struct route *route = &e->routes.at[candidate->route];
        if (!route->backend) *route = gv_without_ggml_finding(q, *route, backend);
    }
}

static struct route passed_over(struct arena *arena, struct route route,
                                const struct standing *backend)
{
    route.backend = backend;
    route.reachable = true;
    route.tag = NULL;
    if (route.verdict.outcome.status == STATUS_UNTESTED && route.seen.ggml_lacks)
        route.verdict.outcome = (struct outcome){
            STATUS_UNSUPPORTED, .detail = gv_format(arena, "ggml needs %s", route.seen.ggml_lacks)};
    return route;
}

void gv_add_vulkan_checks(const struct inquiry *q, struct evidence *e)
{
    const struct standing *found = gv_backend_for(e, "vulkan");
    if (!found || !gv_is_examined(found)) return;
    struct standing *backend = &e->standings.at[found->number];

    const layer_list off = e->layers.off;
    bool examined = q->is_static; /* which of them it takes shows in the rehearsal */
    EACH (const struct standing, icd, e->standings) {
        if (q->is_static || !is_examined_icd(icd) || icd->verdict.outcome.status != STATUS_OK)
            continue;
        const struct examiner examiner = {q, e, icd, examine_through_ggml};
        struct layered_exam result = gv_examine_with_layers(&examiner, off);
        e->layers = result.layers;
        examined |= result.exam.subject.candidates.count > 0;
        backend->verdict = backend_verdict(q->arena, backend->verdict, &result.exam);
        add_findings(q, e, backend, &result.exam);
    }
    if (!examined) {
        struct subject subject = {.api = backend->api,
                                  .order.drivers = gv_subject_of(q, backend).order.drivers};
        subject.order.setup =
            gv_with_icds(q, subject.order.setup, LOADER_VULKAN, (driver_list){0}, false);
        struct exam exam = gv_examine(q, subject);
        backend->verdict = backend_verdict(q->arena, backend->verdict, &exam);
    }
    EACH (struct route, route, e->routes)
        if (gv_is_vulkan(route) && route->native && !route->backend)
            *route = passed_over(q->arena, *route, backend);
}
