#include "decide/evidence/evidence.h"

#include <stdlib.h>
#include <string.h>

static void *copy_of(struct arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = gv_alloc(arena, count, size);
    return copy && count ? memcpy(copy, items, count * size) : copy;
}

#define OWN_COPY(arena, list)                                                                      \
    ((list).at = copy_of(arena, (list).at, (list).count, sizeof *(list).at),                       \
     (list).room = (list).count)

struct evidence *gv_copy_of_evidence(struct arena *arena, const struct evidence *e)
{
    return copy_of(arena, e, 1, sizeof *e);
}

const struct evidence *gv_revised(struct arena *arena, const struct evidence *e,
                                  struct revision revision)
{
    if (!revision.routes.count && !revision.standings.count) return e;
    struct evidence *next = gv_copy_of_evidence(arena, e);
    if (!next) return e;
    OWN_COPY(arena, next->standings);
    OWN_COPY(arena, next->routes);
    OWN_COPY(arena, next->devices);
    EACH (struct device, device, next->devices) OWN_COPY(arena, device->routes);
    if (arena->failed) return e;

    EACH (const struct standing, changed, revision.standings)
        next->standings.at[changed->number] = *changed;
    EACH (const struct route, changed, revision.routes) next->routes.at[changed->number] = *changed;
    EACH (struct route, route, next->routes) {
        if (route->native) route->native = &next->standings.at[route->native->number];
        if (route->backend) route->backend = &next->standings.at[route->backend->number];
        route->device = &next->devices.at[route->device->number];
    }
    EACH (struct device, device, next->devices)
        EACH (const struct route *, route, device->routes)
            *route = &next->routes.at[(*route)->number];
    return next;
}

const struct evidence *gv_with_route(struct arena *arena, const struct evidence *e,
                                     struct route route)
{
    return gv_revised(arena, e, (struct revision){.routes = {&route, 1, 1}});
}

struct verdict gv_following(struct arena *arena, struct verdict earlier, struct verdict later)
{
    LIST(struct note) notes = {0};
    EACH (const struct note, note, earlier.notes) APPEND(arena, notes, *note);
    EACH (const struct note, note, later.notes) APPEND(arena, notes, *note);
    later.notes.at = notes.at;
    later.notes.count = notes.count;
    return later;
}

struct verdict gv_settled(struct arena *arena, struct verdict verdict, const struct trial *trial,
                          struct outcome outcome)
{
    const struct note note = {trial, outcome};
    return gv_following(
        arena, verdict,
        (struct verdict){.outcome = outcome, .trial = trial, .notes = {&note, 1, 1}});
}

struct verdict gv_noted(struct arena *arena, struct verdict verdict, const struct trial *trial,
                        struct outcome outcome)
{
    verdict.notes = gv_settled(arena, verdict, trial, outcome).notes;
    return verdict;
}

bool gv_hung(const struct verdict *verdict)
{
    return verdict->outcome.status == STATUS_TIMEOUT && verdict->trial;
}

const struct inquiry *gv_after(const struct inquiry *q, const struct verdict *failure)
{
    return gv_hung(failure) ? gv_retrying(q, failure->trial) : q;
}

const struct standing *gv_backend_for(const struct evidence *e, const char *api)
{
    EACH (const struct standing, standing, e->standings)
        if (gv_is_backend(standing->driver) && !standing->outscored &&
            gv_same(standing->driver->api, api))
            return standing;
    return NULL;
}

bool gv_is_examined(const struct standing *standing)
{
    return !standing->unwanted && standing->driver->problem.status == STATUS_UNTESTED;
}

bool gv_is_icd(const struct standing *standing, enum loader_kind loader)
{
    return standing->api->loader == loader && !gv_is_backend(standing->driver);
}

bool gv_is_deadly(const struct evidence *e, const struct standing *standing)
{
    if (!gv_fatal(standing->verdict.outcome.status) || standing->driver->form == FORM_ADAPTERS)
        return false;
    /* The program's backend may bring a runtime of its own, and what it does is what counts. */
    const struct standing *backend = gv_backend_for(e, standing->driver->api);
    return gv_is_backend(standing->driver) || standing->api->loader || !backend ||
           backend->verdict.outcome.status != STATUS_OK;
}

bool gv_is_loaded_though_masked(const struct inquiry *q, const struct standing *standing)
{
    text_list imported = q->inventory->program.apis;
    return !standing->api->loader &&
           (!imported.count || gv_list_has(imported, standing->driver->api));
}

bool gv_gets_loaded(const struct inquiry *q, const struct evidence *e,
                    const struct standing *standing)
{
    const struct driver *driver = standing->driver;
    if (standing->outscored || driver->form == FORM_ADAPTERS ||
        driver->problem.status != STATUS_UNTESTED)
        return false;
    if (gv_is_backend(driver)) return true;
    if (q->has_engine) return standing->api->loader && gv_backend_for(e, driver->api);
    /* A runtime that says no would only say it again, and an ICD can take its loader with it. */
    enum status status = standing->verdict.outcome.status;
    if (status == STATUS_MASKED && gv_is_loaded_though_masked(q, standing)) return true;
    return standing->api->loader || status == STATUS_OK || status == STATUS_NO_DEVICES;
}

const struct standing *gv_lister(const struct route *route)
{
    return route->native ? route->native : route->backend;
}

bool gv_goes_through(const struct route *route, const struct standing *standing)
{
    return route->native == standing || route->backend == standing;
}

bool gv_is_vulkan(const struct route *route)
{
    return route->api->loader == LOADER_VULKAN;
}

bool gv_can_choose(const struct route *route)
{
    enum status status = route->verdict.outcome.status;
    return route->reachable && !gv_failed(status) && status != STATUS_MASKED;
}

bool gv_surely_loaded(const struct inquiry *q, const struct route *route)
{
    return !route->backend || route->backend->driver->form == FORM_LINKED ||
           route->backend->driver->form == FORM_FRAMEWORK || q->inventory->program.loads_plugins ||
           q->intent.loads_plugins;
}

int gv_compare_routes(const struct route *a, const struct route *b)
{
    int order = a->seen.translated - b->seen.translated;
    if (!order) order = a->rank - b->rank;
    if (!order)
        order = gv_is_second_choice(a->seen.driver_name) - gv_is_second_choice(b->seen.driver_name);
    if (!order) order = strcmp(a->seen.api, b->seen.api);
    return order ? order : strcmp(gv_lister(a)->driver->id, gv_lister(b)->driver->id);
}

route_list gv_sort_routes(route_list routes, int (*order)(const void *, const void *))
{
    if (routes.count) qsort(routes.at, routes.count, sizeof(const struct route *), order);
    return routes;
}
