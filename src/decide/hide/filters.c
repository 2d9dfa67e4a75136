/* Hiding what no mask reaches: single devices of a Vulkan or OpenCL driver that has to stay, a
 * runtime that kills whoever opens it, and NPUs. A filter is used only if a listing under it shows
 * that it works, since the rehearsal cannot always be held, and since ggml's mask counts what it
 * leaves. */
#include "decide/evidence/loaders.h"
#include "decide/hide/means.h"

#include <inttypes.h>
#include <string.h>

#define LOADING_ADVICE                                                                             \
    "; if libraries cannot be loaded from gpuvet's state folder, set GPUVET_STATE_DIR to another"

/* One API's routes whose drivers stay, and what is to become of them. */
struct parting {
    const struct proposal *p;
    struct view *view;
    const struct api *api;
    route_list going, staying;
};

static bool is_offered(const struct view *view, const struct route *route)
{
    return route->native && !view->hidden_drivers[route->native->number];
}

static size_t count_alike(route_list routes, const struct route *like)
{
    size_t count = 0;
    EACH_ROUTE (route, routes) count += gv_same(route->seen.token, like->seen.token);
    return count;
}

static size_t count_listed(const struct trial *trial, const struct route *route)
{
    size_t count = 0;
    EACH (const struct sighting, seen, trial->sightings)
        count += gv_same(seen->token, route->seen.token);
    return count;
}

/* Twins are told apart by their order, which only one driver can be relied on to keep. */
static const char *why_nameless(const struct parting *parting, const struct route *route)
{
    if (gv_empty(route->seen.token) || strpbrk(route->seen.token, ";#"))
        return "its listing does not say how to tell it from its driver's other devices";
    EACH (const struct route, other, parting->p->e->routes)
        if (other->native != route->native && is_offered(parting->view, other) &&
            parting->view->routes[other->number].hiding != HIDE && other->api == route->api &&
            gv_same(other->seen.token, route->seen.token))
            return "nothing tells it from a device of another driver";
    return NULL;
}

static const char *why_no_filter(const struct inquiry *q, const struct api *api)
{
    if (gv_same(q->inventory->os, "macos"))
        return "its driver serves other devices too, and gpuvet has no filter for macOS";
    if (api->loader == LOADER_VULKAN && q->inventory->elevated)
        return "the Vulkan loader ignores its variables in an elevated process";
    return NULL;
}

static struct parting part(const struct proposal *p, struct view *view, const struct api *api)
{
    struct parting parting = {p, view, api, {0}, {0}};
    EACH (const struct route, route, p->e->routes) {
        struct route_view *its = &view->routes[route->number];
        if (route->api != api || !is_offered(view, route) || its->hidden) continue;
        bool goes = its->hiding == HIDE && route->reachable;
        if (goes)
            its->why_stays = gv_text_or(why_no_filter(p->q, api), why_nameless(&parting, route));
        if (goes && !its->why_stays)
            APPEND(p->q->arena, parting.going, route);
        else
            APPEND(p->q->arena, parting.staying, route);
    }
    return parting;
}

/* ---- Spelling ---- */

static struct setup with_list(const struct inquiry *q, struct setup setup, const char *name,
                              text_list entries, const char *separator)
{
    struct variable edit = {.name = name, .value = gv_join(q->arena, entries, separator)};
    setup.edits = gv_edited(q->arena, setup.edits, (variable_list){&edit, 1, 1});
    return setup;
}

static size_t twins_before(route_list routes, const struct route *route)
{
    size_t count = 0;
    EACH_ROUTE (other, routes)
        count += gv_same(other->seen.token, route->seen.token) && other->position < route->position;
    return count;
}

/* What an outer gpuvet has hidden stays so. */
static struct setup with_tokens(const struct parting *parting, struct setup setup, const char *name)
{
    const struct inquiry *q = parting->p->q;
    text_list entries = gv_split(q->arena, gv_inherited(q, name), ';');
    EACH_ROUTE (route, parting->going) {
        size_t place = twins_before(parting->going, route) + twins_before(parting->staying, route);
        gv_add_once(q->arena, &entries,
                    count_alike(parting->staying, route)
                        ? gv_format(q->arena, "%s#%zu", route->seen.token, place)
                        : route->seen.token);
    }
    gv_sort(entries);
    return with_list(q, setup, name, entries, ";");
}

/* The numbers that the devices which stay have, if none that goes has one of them. */
static text_list telling_ids(const struct parting *parting, bool of_vendors)
{
    struct arena *arena = parting->p->q->arena;
    text_list ids = {0};
    EACH_ROUTE (kept, parting->staying) {
        uint32_t id = of_vendors ? kept->seen.vendor : kept->seen.product;
        EACH_ROUTE (route, parting->going)
            if (id == (of_vendors ? route->seen.vendor : route->seen.product))
                return (text_list){0};
        gv_add_once(arena, &ids, gv_format(arena, "0x%" PRIx32, id));
    }
    gv_sort(ids);
    return ids;
}

/* ---- Proving ---- */

static const struct trial *list_under(const struct parting *parting, struct setup setup)
{
    const struct proposal *p = parting->p;
    struct order order = {.action = ACTION_LIST, .together = true, .setup = setup};
    EACH (const struct standing, icd, p->e->standings)
        if (gv_is_icd(icd, parting->api->loader) && gv_is_examined(icd) &&
            !parting->view->hidden_drivers[icd->number])
            APPEND(p->q->arena, order.drivers, icd->driver->id);
    return gv_need(p->q, order);
}

/* What the listing shows to be wrong with a filter, or NULL. */
static const char *fault_in(const struct parting *parting, const struct trial *trial)
{
    struct arena *arena = parting->p->q->arena;
    if (!trial) return "was not tried";
    if (trial->outcome.status != STATUS_OK && trial->outcome.status != STATUS_NO_DEVICES)
        return gv_format(arena, "could not be tried (%s)",
                         gv_text_or(trial->outcome.detail, gv_status_words[trial->outcome.status]));
    EACH_ROUTE (route, parting->staying)
        if (route->reachable && route->seen.token && !count_listed(trial, route))
            return "lost other devices too" LOADING_ADVICE;
    EACH_ROUTE (route, parting->going)
        if (count_listed(trial, route) != count_alike(parting->staying, route))
            return "had no effect" LOADING_ADVICE;
    return NULL;
}

/* Takes the setup for the view if it works, and gives the trial that says so. */
static const struct trial *adopt(const struct parting *parting, struct setup setup)
{
    const struct trial *trial = list_under(parting, setup);
    const char *fault = fault_in(parting, trial);
    EACH_ROUTE (route, parting->going) {
        struct route_view *its = &parting->view->routes[route->number];
        its->hidden = !fault;
        its->why_stays = gv_format(parting->p->q->arena,
                                   "its driver serves other devices too, and gpuvet's filter %s",
                                   gv_text_or(fault, "had no effect in the rehearsal"));
    }
    if (!fault) parting->view->setup = setup;
    return fault ? NULL : trial;
}

/* ---- Vulkan ---- */

/* Loaders from 1.4.326 filter by PCI ids. That is enough where those tell the devices apart, and
 * the program is known to get the loader that is tried: an older one would ignore it in silence. */
static const struct trial *adopt_loaders_filter(const struct parting *parting)
{
    const struct inquiry *q = parting->p->q;
    if (!gv_list_has(q->inventory->program.apis, parting->api->name)) return NULL;
    for (int of_vendors = 0; of_vendors < 2; of_vendors++) {
        text_list ids = telling_ids(parting, of_vendors);
        const char *name = of_vendors ? VENDOR_ID_FILTER : DEVICE_ID_FILTER;
        if (ids.count) return adopt(parting, with_list(q, parting->view->setup, name, ids, ","));
    }
    return NULL;
}

static int place_in(const struct trial *trial, const struct route *route, size_t twins)
{
    EACH (const struct sighting, seen, trial->sightings)
        if (gv_same(seen->token, route->seen.token) && !twins--)
            return (int)(seen - trial->sightings.at);
    return -1;
}

void gv_filter_vulkan(const struct proposal *p, struct view *view)
{
    if (p->q->has_engine) return; /* its mask is enough */
    const struct parting parting = part(p, view, gv_api("vulkan"));
    if (!parting.going.count) return;
    size_t misses = p->q->needs->misses;
    const struct trial *proof = adopt_loaders_filter(&parting);
    if (!proof && p->q->needs->misses == misses)
        proof = adopt(&parting, with_tokens(&parting, view->setup, HIDDEN_VULKAN));
    if (!proof) return;
    view->vulkan_is_filtered = true;
    EACH_ROUTE (route, parting.staying) {
        size_t twins = 0; /* as they are found: by driver, then by position */
        EACH_ROUTE (other, parting.staying)
            twins += gv_same(other->seen.token, route->seen.token) &&
                     (other->native == route->native ? other->position < route->position
                                                     : other->native < route->native);
        view->routes[route->number].loader_place = place_in(proof, route, twins);
    }
}

/* ---- OpenCL ---- */

/* A driver is taken to obey its vendor's mask. A listing shows whether this one does. */
static void doubt_masks(const struct proposal *p, struct view *view, const struct api *api)
{
    const struct parting parting = part(p, view, api);
    EACH (const struct route, route, p->e->routes) {
        struct route_view *its = &view->routes[route->number];
        if (route->api != api || !is_offered(view, route) || !its->hidden || its->hiding != HIDE ||
            !route->seen.token || !route->reachable)
            continue;
        const struct trial *trial = list_under(&parting, view->setup);
        its->hidden = !trial || count_listed(trial, route) <= count_alike(parting.staying, route);
    }
}

static struct setup with_opencl_filter(const struct parting *parting, bool with_mirror)
{
    const struct proposal *p = parting->p;
    driver_list drivers = gv_staying_icds(p->q, p->e, LOADER_OPENCL, parting->view->hidden_drivers);
    return with_tokens(
        parting, gv_with_icds(p->q, parting->view->setup, LOADER_OPENCL, drivers, with_mirror),
        HIDDEN_OPENCL);
}

void gv_filter_opencl(const struct proposal *p, struct view *view)
{
    const struct api *api = gv_api("opencl");
    size_t misses = p->q->needs->misses;
    doubt_masks(p, view, api);
    const struct parting parting = part(p, view, api);
    if (!parting.going.count || p->q->needs->misses > misses) return;
    struct setup setup = with_opencl_filter(&parting, p->resorts.mirror);
    const struct trial *first = list_under(&parting, setup);
    bool needs_mirror = first && gv_same(first->outcome.check, CHECK_FILTER);
    adopt(&parting, needs_mirror ? with_opencl_filter(&parting, true) : setup);
}

/* ---- Runtimes ---- */

/* The vendor's other compute drivers may open it too. */
static bool carries_a_route(const struct proposal *p, const struct view *view,
                            const struct api *api)
{
    EACH (const struct route, route, p->e->routes)
        if (api->mask.is_shared && route->api != api && route->seen.vendor == api->vendor &&
            !gv_is_vulkan(route) && !view->routes[route->number].hidden && gv_can_choose(route))
            return true;
    return false;
}

/* A program that links the runtime would not start without it. */
static bool may_be_refused(const struct proposal *p, const struct view *view,
                           const struct standing *runtime)
{
    const struct inquiry *q = p->q;
    return runtime->driver->form == FORM_NATIVE && !runtime->api->loader && !q->has_engine &&
           gv_same(q->inventory->os, "linux") && !q->inventory->elevated &&
           !view->hidden_drivers[runtime->number] && gv_is_deadly(p->e, runtime) &&
           gv_must_go(p, runtime) &&
           !gv_list_has(q->inventory->program.apis, runtime->driver->api) &&
           !carries_a_route(p, view, runtime->api);
}

static struct setup without_library(const struct inquiry *q, struct setup setup, const char *path)
{
    const char *others =
        gv_text_or(gv_value(setup.edits, HIDDEN_LIBRARIES), gv_inherited(q, HIDDEN_LIBRARIES));
    text_list paths = gv_split(q->arena, others, ';');
    gv_add_once(q->arena, &paths, path);
    return with_list(q, setup, HIDDEN_LIBRARIES, paths, ";");
}

void gv_filter_runtimes(const struct proposal *p, struct view *view)
{
    const struct inquiry *q = p->q;
    EACH (const struct standing, runtime, p->e->standings) {
        if (!may_be_refused(p, view, runtime)) continue;
        const char *library = runtime->driver->library;
        struct order order = {.action = ACTION_LIST};
        order.setup = without_library(q, order.setup, library);
        APPEND(q->arena, order.drivers, runtime->driver->id);
        const struct trial *trial = gv_need(q, order);
        if (!trial || trial->outcome.status != STATUS_ERROR || trial->outcome.stage != STAGE_LOAD)
            continue;
        view->setup = without_library(q, view->setup, library);
        view->hidden_drivers[runtime->number] = true;
    }
}

/* ---- NPUs ---- */

/* The API's NPUs if all of them are to go, since they share one driver. */
static route_list going_npus(const struct proposal *p, const struct view *view,
                             const struct standing *runtime)
{
    route_list npus = {0};
    EACH (const struct route, route, p->e->routes) {
        const struct route_view *its = &view->routes[route->number];
        if (route->native != runtime || route->native_kind != KIND_NPU || its->hidden) continue;
        if (its->hiding != HIDE || !route->reachable) return (route_list){0};
        APPEND(p->q->arena, npus, route);
    }
    return npus;
}

static bool shows_no_npu(const struct trial *trial)
{
    if (!trial) return false;
    EACH (const struct sighting, seen, trial->sightings)
        if (seen->kind == KIND_NPU) return false;
    return trial->outcome.status == STATUS_OK || trial->outcome.status == STATUS_NO_DEVICES;
}

void gv_filter_npus(const struct proposal *p, struct view *view)
{
    const struct inquiry *q = p->q;
    EACH (const struct standing, runtime, p->e->standings) {
        if (!runtime->api->npu_files || !gv_same(q->inventory->os, "linux")) continue;
        route_list npus = going_npus(p, view, runtime);
        if (!npus.count) continue;
        struct order order = {.action = ACTION_LIST, .setup = view->setup};
        EACH_WORD (file, runtime->api->npu_files)
            order.setup = without_library(q, order.setup, *file);
        APPEND(q->arena, order.drivers, runtime->driver->id);
        if (!shows_no_npu(gv_need(q, order))) continue;
        view->setup = order.setup;
        EACH_ROUTE (route, npus) view->routes[route->number].hidden = true;
    }
}
