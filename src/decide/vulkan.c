#include "decide/vulkan.h"

#include "decide/edits.h"
#include "decide/layers.h"
#include "decide/masks.h"
#include "decide/routes.h"

static bool is_icd(const struct standing *standing)
{
    return gv_is_api(standing->api, "vulkan") && !gv_is_backend(standing->driver) &&
           gv_is_examined(standing);
}

static bool is_vulkan_route(const struct route *route)
{
    return gv_is_api(route->api, "vulkan") && route->native;
}

bool gv_looks_same(const struct sighting *a, const struct sighting *b)
{
    return gv_same(a->name, b->name) && gv_same(a->uuid, b->uuid) && gv_same(a->pci, b->pci) &&
           gv_same(a->driver_name, b->driver_name);
}

static void isolate(struct decision *d, const struct standing *icd, variable_list layer_edits,
                    struct exam *exam)
{
    const char *manifest = gv_or(icd->driver->manifest, icd->driver->id);
    exam->order.setup.edits = gv_edited(d->arena, layer_edits, (variable_list){0});
    gv_offer_vulkan(d, (text_list){.at = &manifest, .count = 1}, &exam->order.setup);
}

static struct exam examine_icd(struct decision *d, const struct standing *icd,
                               variable_list layer_edits)
{
    struct exam exam = gv_exam_of(d, icd, gv_native_action(d));
    isolate(d, icd, layer_edits, &exam);
    gv_examine(d, &exam);
    return exam;
}

/* An elevated process cannot be kept to one driver, so each trial lists the devices of them all. */
static bool listed_before(const struct decision *d, const struct standing *icd,
                          const struct sighting *seen)
{
    EACH (struct route *, route, d->routes)
        if (d->inventory->elevated && (*route)->native != icd &&
            gv_looks_same(&(*route)->seen, seen))
            return true;
    return false;
}

void gv_list_vulkan(struct decision *d)
{
    EACH (struct standing, icd, d->standings) {
        if (!is_icd(icd)) continue;
        struct exam exam = gv_examine_with_layers(d, icd, (variable_list){0}, examine_icd);
        gv_take_verdict(icd, &exam);
        EACH (const struct finding, finding, exam.findings)
            if (!listed_before(d, icd, &finding->seen)) gv_add_native_route(d, icd, finding);
    }
}

/* Drivers as the loader finds them, and devices as each driver lists them. */
static int by_discovery(const void *x, const void *y)
{
    const struct route *a = *(struct route *const *)x, *b = *(struct route *const *)y;
    return a->native == b->native ? a->position - b->position : a->native < b->native ? -1 : 1;
}

static void number_from(route_list routes, const struct trial *trial)
{
    EACH (const struct sighting, seen, trial->sightings) {
        EACH (struct route *, route, routes) {
            if ((*route)->raw_index >= 0 || !gv_looks_same(&(*route)->seen, seen)) continue;
            (*route)->raw_index = (int)(seen - trial->sightings.at);
            break;
        }
    }
}

const struct trial *gv_number_vulkan(struct decision *d, const struct setup *setup)
{
    struct order order = {.action = ACTION_LIST, .together = true, .setup.edits = setup->edits};
    size_t listings = 0;
    EACH (const struct standing, icd, d->standings) {
        if (!is_icd(icd) || icd->hidden) continue;
        APPEND(d->arena, order.drivers, icd->driver->id);
        listings += icd->verdict.outcome.status == STATUS_OK;
    }
    /* One driver's own listing stands, unless a layer that sorted it is now off. */
    const struct trial *trial = listings > 1 || d->layers_off.count ? gv_need(d, &order) : NULL;
    route_list routes = {0};
    EACH (struct route *, route, d->routes) {
        if (!is_vulkan_route(*route)) continue;
        (*route)->raw_index = -1;
        if (!(*route)->native->hidden) APPEND(d->arena, routes, *route);
    }
    gv_sort_by(routes, by_discovery);
    if (trial && trial->outcome.status == STATUS_OK)
        number_from(routes, trial);
    else
        EACH (struct route *, route, routes) (*route)->raw_index = (int)(route - routes.at);
    return trial && gv_failed(trial->outcome.status) ? trial : NULL;
}

static int by_raw_index(const void *a, const void *b)
{
    return (*(struct route *const *)a)->raw_index - (*(struct route *const *)b)->raw_index;
}

route_list gv_vulkan_listing(struct decision *d)
{
    route_list listing = {0};
    EACH (struct route *, route, d->routes)
        if (is_vulkan_route(*route) && (*route)->raw_index >= 0) APPEND(d->arena, listing, *route);
    return gv_sort_by(listing, by_raw_index);
}

bool gv_ggml_takes(const struct route *route)
{
    return route->native_kind != KIND_SOFTWARE && !route->seen.ggml_lacks;
}

/* What the user's mask picks, in its order. One bad entry loses the whole backend. */
static route_list picked_by_mask(struct decision *d, route_list listing, const char *mask)
{
    route_list picked = {0};
    text_list entries = gv_split(d->arena, mask, ',');
    EACH (const char *, entry, entries) {
        text_list words = gv_split(d->arena, *entry, ' ');
        EACH (const char *, word, words) {
            uint64_t index;
            if (gv_empty(*word)) continue;
            if (!gv_parse_number(*word, &index)) return **word == '-' ? (route_list){0} : picked;
            if (index >= listing.count) return (route_list){0};
            APPEND(d->arena, picked, listing.at[index]);
        }
    }
    return picked;
}

static route_list picked_by_default(struct decision *d, route_list listing)
{
    route_list picked = {0};
    EACH (struct route *, route, listing) {
        bool repeated = false;
        EACH (struct route *, earlier, picked)
            repeated |= (*route)->seen.uuid && gv_same((*earlier)->seen.uuid, (*route)->seen.uuid);
        if (gv_ggml_takes(*route) && !repeated) APPEND(d->arena, picked, *route);
    }
    return picked;
}

/* The user's mask and device names count what the user saw: the listing of all drivers that let a
 * process live. */
static void apply_user_numbering(struct decision *d)
{
    const char *mask = gv_inherited(d, VULKAN_MASK);
    if (!mask && !d->llama.names_labels && !d->llama.main_gpu && !d->llama.tensor_split) return;
    struct setup setup = {.edits = gv_layer_edits(d)};
    gv_hide_fatal_vulkan(d, &setup);
    gv_number_vulkan(d, &setup);

    route_list listing = gv_vulkan_listing(d);
    route_list picked = mask ? picked_by_mask(d, listing, mask) : picked_by_default(d, listing);
    EACH (struct route *, route, picked) {
        if ((*route)->user_label) continue;
        (*route)->user_place = (int)(route - picked.at);
        (*route)->user_label = gv_format(d->arena, "Vulkan%d", (*route)->user_place);
    }
    bool counts = mask && (d->has_ggml || !d->inventory->program.path);
    EACH (struct route *, route, listing)
        if (counts && !(*route)->user_label)
            (*route)->verdict.outcome = (struct outcome){STATUS_MASKED, .detail = VULKAN_MASK};
}

/* A software device takes long to check, so it is checked only if it may be asked for. */
static bool worth_checking(const struct decision *d, const struct route *route)
{
    if (route->verdict.outcome.status != STATUS_UNTESTED || route->seen.ggml_lacks) return false;
    if (route->native_kind != KIND_SOFTWARE || route->user_label) return true;
    EACH (const char *, name, d->request->devices)
        if (gv_mentions(route->seen.name, *name) || gv_starts(*name, "vulkan-")) return true;
    return d->request->allow_software;
}

/* The routes to check, each with its index in its driver's own listing. */
static route_list to_check(struct decision *d, const struct standing *icd,
                           const struct exam *native, text_list *indices)
{
    route_list routes = {0};
    bool *taken = gv_alloc(d->arena, native->findings.count, sizeof *taken);
    EACH (struct route *, route, d->routes) {
        if ((*route)->native != icd || !taken) continue;
        EACH (const struct finding, finding, native->findings) {
            if (taken[finding->position] || !gv_looks_same(&finding->seen, &(*route)->seen))
                continue;
            taken[finding->position] = true;
            if (worth_checking(d, *route) && APPEND(d->arena, routes, *route))
                APPEND(d->arena, *indices, gv_format(d->arena, "%d", finding->position));
            break;
        }
    }
    return routes;
}

static struct exam examine_over_icd(struct decision *d, const struct standing *icd,
                                    variable_list layer_edits)
{
    /* Layers reorder devices, so the mask comes from a listing under the same ones. */
    struct exam native = examine_icd(d, icd, layer_edits);
    struct exam exam = gv_exam_of(d, gv_backend_for(d, icd->api), ACTION_CHECK);
    exam.routes = to_check(d, icd, &native, &exam.vulkan_indices);
    if (!exam.vulkan_indices.count) return exam;
    APPEND(d->arena, exam.order.drivers, icd->driver->id);
    isolate(d, icd, layer_edits, &exam);
    gv_set(d->arena, &exam.order.setup.edits, VULKAN_MASK,
           gv_join(d->arena, exam.vulkan_indices, ","));
    gv_examine(d, &exam);
    return exam;
}

/* Only a failure to load, or gpuvet's own failure to tell, is the backend's rather than a driver's.
 */
static void judge_backend(struct decision *d, struct standing *backend, const struct exam *exam)
{
    const struct trial *trial = exam->verdict.trial;
    if (!trial) return;
    struct outcome outcome = trial->outcome;
    if (outcome.stage != STAGE_LOAD && outcome.status != STATUS_UNTESTED)
        outcome = (struct outcome){.status = exam->findings.count ? STATUS_OK : STATUS_NO_DEVICES};
    gv_settle(d, &backend->verdict, trial, outcome);
}

static void tie_routes(struct decision *d, struct standing *backend, const struct exam *exam)
{
    EACH (const struct finding, finding, exam->findings)
        gv_tie(d, exam->routes.at[finding->position], backend, finding);
    EACH (struct route *, route, exam->routes)
        if (!(*route)->backend) gv_leave_untied(d, *route, backend);
}

static void pass_over(struct decision *d, struct route *route, struct standing *backend)
{
    route->backend = backend;
    route->reachable = true;
    route->tag = NULL;
    if (route->verdict.outcome.status != STATUS_UNTESTED) return;
    if (route->seen.ggml_lacks)
        route->verdict.outcome =
            (struct outcome){STATUS_UNSUPPORTED, .detail = gv_format(d->arena, "ggml needs %s",
                                                                     route->seen.ggml_lacks)};
}

void gv_check_vulkan(struct decision *d)
{
    size_t before = d->misses;
    apply_user_numbering(d);
    struct standing *backend = gv_backend_for(d, gv_api("vulkan"));
    if (!backend || !gv_is_examined(backend) || d->misses > before) return;

    variable_list layer_edits = gv_layer_edits(d);
    bool examined = false;
    EACH (const struct standing, icd, d->standings) {
        if (!is_icd(icd) || icd->verdict.outcome.status != STATUS_OK) continue;
        struct exam exam = gv_examine_with_layers(d, icd, layer_edits, examine_over_icd);
        examined |= exam.routes.count > 0;
        judge_backend(d, backend, &exam);
        tie_routes(d, backend, &exam);
    }
    if (!examined) {
        struct exam exam = gv_exam_of(d, backend, ACTION_LIST);
        gv_offer_vulkan(d, (text_list){0}, &exam.order.setup);
        gv_examine(d, &exam);
        judge_backend(d, backend, &exam);
    }
    EACH (struct route *, route, d->routes)
        if (is_vulkan_route(*route) && !(*route)->backend) pass_over(d, *route, backend);
}
