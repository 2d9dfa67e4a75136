#include "decide/explain/absence.h"

#include "base/spelling.h"
#include "decide/evidence/rules.h"
#include "decide/explain/bad_masks.h"
#include "decide/explain/nodes.h"
#include "decide/explain/runtimes.h"
#include "decide/explain/wording.h"

#include <string.h>

/* One API as a way to one device. */
struct way {
    const struct inquiry *q;
    const struct evidence *e;
    const struct device *device; /* may be absent */
    const struct api *api;
    const char *name;
    const struct standing *backend; /* the program's, if that counts */
};

static struct obstacle earlier(struct obstacle a, struct obstacle b)
{
    return !a.cause || (b.cause && b.cause < a.cause) ? b : a;
}

static struct obstacle ruled_out(void)
{
    return (struct obstacle){CAUSE_ASKED, "its driver is ruled out by --api or --compute",
                             .is_meant = true};
}

static bool is_masked(const struct standing *backend)
{
    return backend && backend->driver->problem.status == STATUS_MASKED;
}

static struct obstacle of_driver(const struct way *way, const struct standing *standing)
{
    const struct inquiry *q = way->q;
    enum status status = standing->verdict.outcome.status;
    struct obstacle obstacle = gv_unloadable(q, standing);
    if (obstacle.cause || !(gv_failed(status) || status == STATUS_BUSY || standing->clashes))
        return obstacle;
    const char *module =
        way->device && way->device->adapter ? way->device->adapter->kernel_driver_version : NULL;
    return (struct obstacle){
        status == STATUS_BUSY ? CAUSE_BUSY : CAUSE_DRIVER_FAILED,
        gv_format(q->arena, "%s %s", gv_base_name(standing->driver->library),
                  gv_driver_summary(q, standing)),
        gv_driver_next_step(q, standing),
        .evidence = module ? gv_format(q->arena, "its kernel module is version %s", module) : NULL,
        .library = standing->driver->library,
        .driver = standing};
}

/* ---- A device that the API lists ---- */

static struct obstacle unlisted_by_backend(const struct way *way)
{
    const struct inquiry *q = way->q;
    const struct standing *backend = way->backend;
    struct obstacle obstacle = of_driver(way, backend);
    if (!obstacle.cause) obstacle = gv_mask_in_the_way(q, way->e, backend->api, true);
    if (obstacle.cause) return obstacle;
    const char *words = gv_last_words(q, &backend->verdict);
    return (struct obstacle){
        CAUSE_NOT_LISTED,
        gv_format(q->arena, "its driver lists it, but the program's %s backend does not%s%s",
                  way->name, words ? ": " : "", gv_text_or(words, "")),
        "get a build that is made for this GPU and its driver",
        .library = backend->driver->library};
}

static struct obstacle of_route(const struct way *way, const struct route *route)
{
    const struct inquiry *q = way->q;
    struct outcome outcome = route->verdict.outcome;
    if (outcome.status == STATUS_MASKED) return gv_hidden_by(q, outcome.detail);
    if (way->backend && way->backend->unwanted) return ruled_out();
    if (is_masked(way->backend)) return gv_hidden_by(q, way->backend->driver->problem.detail);
    struct obstacle obstacle = way->backend ? gv_unloadable(q, way->backend) : (struct obstacle){0};
    if (!obstacle.cause) obstacle = gv_switched_off(q, way->backend);
    if (!obstacle.cause) obstacle = gv_shadowed(q, route->native);
    if (!obstacle.cause) obstacle = gv_outdated(q, route, way->backend);
    if (obstacle.cause) return obstacle;
    if (!gv_failed(outcome.status) && outcome.status != STATUS_BUSY)
        return route->reachable || !way->backend ? obstacle : unlisted_by_backend(way);
    return (struct obstacle){
        outcome.status == STATUS_BUSY ? CAUSE_BUSY : CAUSE_FAILED,
        gv_format(q->arena, "through %s it %s", way->name, gv_route_summary(q, route)),
        gv_route_next_step(q, route), .library = gv_lister(route)->driver->library};
}

/* ---- A device that it does not ---- */

static bool is_native(const struct way *way, const struct standing *standing)
{
    return standing->driver->form == FORM_NATIVE && gv_same(standing->driver->api, way->name);
}

/* Distributions install ICDs for hardware that is not there, and those may well say no. */
static struct obstacle of_drivers(const struct way *way)
{
    struct obstacle obstacle = {0};
    EACH (const struct standing, native, way->e->standings) {
        if (!is_native(way, native)) continue;
        obstacle = earlier(obstacle, gv_shadowed(way->q, native));
        if (native->verdict.trial || !way->api->loader)
            obstacle = earlier(obstacle, of_driver(way, native));
    }
    return obstacle;
}

static struct obstacle without_driver(const struct way *way)
{
    const struct inquiry *q = way->q;
    const char *const *files = gv_api_files(way->api, q->inventory->os);
    bool is_installed = !files || way->api->loader;
    EACH (const struct standing, native, way->e->standings) is_installed |= is_native(way, native);
    const char *words = way->backend ? gv_last_words(q, &way->backend->verdict) : NULL;
    struct obstacle obstacle = {
        way->device ? CAUSE_NO_DRIVER : CAUSE_NONE, "no installed compute driver lists it",
        .next_step = "install a Vulkan driver for it or its vendor's runtime; in a container, "
                     "pass the device and its libraries in"};
    if (!way->backend) return obstacle;
    obstacle.reason = gv_format(q->arena, "no installed %s driver lists it", way->name);
    api_list apis = gv_apis();
    EACH (const struct api, own, apis)
        if (way->device && way->api->loader && own->label && own->vendor &&
            own->vendor == way->device->facts.vendor && !gv_backend_for(way->e, own->name))
            obstacle.reason = gv_format(q->arena, "%s, and this build has no %s backend",
                                        obstacle.reason, own->name);
    obstacle.next_step = gv_format(q->arena, "install its vendor's %s driver", way->name);
    if (words && !way->api->loader) {
        obstacle.cause = CAUSE_NO_DRIVER;
        obstacle.reason =
            gv_format(q->arena, "the program's %s backend says: %s", way->name, words);
    }
    if (!is_installed && obstacle.cause) {
        obstacle.library = *files;
        obstacle.reason =
            gv_format(q->arena, "the %s driver's %s is not installed%s%s", way->name, *files,
                      words ? ", and the program says: " : "", gv_text_or(words, ""));
    }
    return obstacle;
}

/* In the order in which the program would meet them, but for what merely may be to blame. */
static struct obstacle without_route(const struct way *way)
{
    const struct inquiry *q = way->q;
    const struct adapter *adapter = way->device ? way->device->adapter : NULL;
    const struct standing *backend = way->backend;
    const struct obstacle none = {0}, drivers = of_drivers(way),
                          nodes = adapter ? gv_node_trouble(q, adapter, way->api) : none,
                          driverless = without_driver(way);
    if (!gv_is_wanted(q->request, &(struct driver){.api = way->name})) return ruled_out();
    bool is_present = backend != NULL;
    EACH (const struct standing, native, way->e->standings) is_present |= is_native(way, native);
    bool nodes_may_come = nodes.cause == CAUSE_MISSING_NODE && gv_makes_own_nodes(q, adapter);
    const struct obstacle candidates[] = {
        nodes_may_come ? none : nodes,
        is_masked(backend) ? gv_hidden_by(q, backend->driver->problem.detail) : none,
        backend ? gv_unloadable(q, backend) : none,
        drivers.cause == CAUSE_SHADOWED ? drivers : none,
        gv_switched_off(q, backend),
        is_present ? gv_mask_in_the_way(q, way->e, way->api, true) : none,
        driverless.library ? none : gv_outdated(q, NULL, backend),
        nodes_may_come && drivers.cause ? nodes : drivers,
        backend ? of_driver(way, backend) : none,
        is_present ? gv_mask_in_the_way(q, way->e, way->api, false) : none,
        gv_replaced_drivers(q, way->api),
        nodes_may_come && is_present && !driverless.library ? nodes : driverless,
    };
    for (size_t i = 0; i < COUNT(candidates); i++)
        if (candidates[i].cause) return candidates[i];
    return none;
}

/* ---- All ways together ---- */

static bool could_drive(const struct way *way)
{
    const struct plan_device *facts = way->device ? &way->device->facts : NULL;
    if (!facts) return true;
    if (way->api->serves &&
        !(way->api->serves & (facts->kind == KIND_NPU ? COMPUTE_NPU : COMPUTE_GPU)))
        return false;
    return way->api->vendor ? way->api->vendor == facts->vendor : way->api->loader != LOADER_NONE;
}

static struct obstacle of_way(const struct way *way)
{
    struct obstacle obstacle = {0};
    bool is_listed = false;
    for (size_t i = 0; way->device && i < way->device->routes.count; i++) {
        const struct route *route = way->device->routes.at[i];
        if (!gv_same(route->seen.api, way->name)) continue;
        is_listed = true;
        obstacle = earlier(obstacle, of_route(way, route));
    }
    if (!is_listed && could_drive(way)) obstacle = without_route(way);
    obstacle.device = way->device;
    if (way->backend || obstacle.cause != CAUSE_NO_DRIVER) obstacle.api = way->name;
    return obstacle;
}

struct obstacle gv_explain_absence(const struct inquiry *q, const struct evidence *e,
                                   const struct device *device, bool for_program)
{
    struct obstacle obstacle = {0};
    if (for_program && q->has_engine) {
        EACH (const struct standing, backend, e->standings) {
            const char *name = backend->driver->api;
            if (gv_backend_for(e, name) == backend && !gv_is_host_api(name))
                obstacle = earlier(
                    obstacle, of_way(&(struct way){q, e, device, backend->api, name, backend}));
        }
        return obstacle;
    }
    /* To a monitor, a card whose driver it must leave alone is no fault. */
    EACH (const struct standing, native, e->standings)
        if (!for_program && native->unwanted &&
            could_drive(&(struct way){q, e, device, native->api, NULL, NULL}))
            return ruled_out();
    const text_list imported = q->inventory->program.apis;
    api_list apis = gv_apis();
    EACH (const struct api, api, apis)
        if (api->entry_stems &&
            (!for_program || !imported.count || gv_list_has(imported, api->name)))
            obstacle = earlier(obstacle, of_way(&(struct way){q, e, device, api, api->name, NULL}));
    return obstacle;
}

/* `{api}` and `{API}` stand for the API's name. */
static const char *with_api(struct arena *arena, const char *text, const char *api)
{
    if (!text || !api) return text;
    char *upper = gv_alloc(arena, strlen(api) + 1, 1);
    for (size_t i = 0; upper && api[i]; i++)
        upper[i] = (char)(api[i] >= 'a' && api[i] <= 'z' ? api[i] - 'a' + 'A' : api[i]);
    text_list parts = gv_split(arena, text, '{');
    for (size_t i = 1; upper && i < parts.count; i++) {
        const char *part = parts.at[i];
        const char *name = gv_starts(part, "api}") ? api : gv_starts(part, "API}") ? upper : NULL;
        parts.at[i] =
            gv_format(arena, "%s%s", gv_text_or(name, "{"), part + (name ? strlen("api}") : 0));
    }
    return gv_join(arena, parts, "");
}

struct obstacle gv_advised(const struct inquiry *q, struct obstacle obstacle)
{
    const struct rule *rule =
        gv_rule_for_cause(q, obstacle.cause, obstacle.device, obstacle.api, obstacle.library);
    if (rule) {
        obstacle.next_step = with_api(q->arena, rule->advice, obstacle.api);
        bool is_safe = !obstacle.api || gv_needs_no_quotes(obstacle.api);
        obstacle.command = is_safe ? with_api(q->arena, rule->command, obstacle.api) : NULL;
    }
    /* What the container lacks is on the host, and cannot be installed in it. */
    return gv_as_in_container(q, obstacle);
}

const char *gv_next_step_words(struct arena *arena, const struct obstacle *obstacle)
{
    return obstacle->command ? gv_format(arena, "%s: %s", obstacle->next_step, obstacle->command)
                             : obstacle->next_step;
}
