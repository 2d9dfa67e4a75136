#include "decide/explain/use.h"

#include "decide/explain/packages.h"
#include "decide/explain/wording.h"

/* gpuvet found no engine in the program, so cannot tell which API it will take. */
static bool is_opaque(const struct account *a)
{
    return !a->q->has_engine && gv_is_for_a_program(a->q);
}

static bool is_imported(const struct account *a, const struct api *api)
{
    return gv_list_has(a->q->inventory->program.apis, api->name);
}

static bool may_use(const struct account *a, const struct api *api)
{
    return !a->q->inventory->program.apis.count || is_imported(a, api);
}

static bool is_offered(const struct account *a, const struct route *route)
{
    return gv_can_choose(route) && !a->view->routes[route->number].hidden;
}

static bool offers_a_chosen_device(const struct account *a, const struct api *api)
{
    EACH (const struct route, route, a->e->routes)
        if (route->api == api && is_offered(a, route) && gv_chosen(a->selection, route->device))
            return true;
    return false;
}

static const char *title_of(const struct account *a, const struct route *route)
{
    const struct plan_device *facts = &route->device->facts;
    const char *size = facts->memory_bytes ? gv_size_words(a->arena, facts->memory_bytes) : NULL;
    if (!is_opaque(a) || is_imported(a, route->api)) return gv_title(a, route, size);
    return size ? gv_format(a->arena, "%s (%s)", facts->name, size) : facts->name;
}

static const char *titles(const struct account *a)
{
    text_list used = {0};
    size_t twins = 1;
    const char *last = NULL;
    EACH (const struct pick, pick, a->selection->picks) {
        if (!pick->route) break;
        const char *text = title_of(a, pick->route);
        twins = used.count && gv_same(last, text) ? twins + 1 : 1;
        last = text;
        if (twins > 1)
            used.at[used.count - 1] = gv_format(a->arena, "%zu x %s", twins, text);
        else
            APPEND(a->arena, used, text);
    }
    return gv_join(a->arena, used, ", ");
}

/* Whether it is a likelier way to the best device than the chosen one, and was tried. */
static bool was_first_choice(const struct account *a, const struct api *api)
{
    const struct route *best = a->selection->picks.at->route;
    if (api->rank >= best->api->rank) return false;
    EACH_ROUTE (route, best->device->routes)
        if (route->api == api) return true;
    EACH (const struct standing, standing, a->e->standings)
        if (standing->api == api && standing->verdict.trial && api->vendor &&
            api->vendor == best->device->facts.vendor)
            return true;
    return false;
}

/* The APIs that the program may well need, and that lead to none of the chosen devices. */
static text_list dead_ends(const struct account *a)
{
    text_list names = {0};
    api_list apis = gv_apis();
    EACH (const struct api, api, apis) {
        bool leads_there = offers_a_chosen_device(a, api);
        if (is_imported(a, api) && leads_there) return (text_list){0};
        if (!leads_there && (is_imported(a, api) || (may_use(a, api) && was_first_choice(a, api))))
            APPEND(a->arena, names, api->name);
    }
    return names;
}

/* What such APIs have instead, which is left to the program since it may have no other GPU. */
static text_list stand_ins(const struct account *a)
{
    text_list names = {0};
    EACH (const struct route, route, a->e->routes)
        if (is_offered(a, route) && may_use(a, route->api) &&
            route->device->facts.kind != KIND_SOFTWARE && !offers_a_chosen_device(a, route->api))
            gv_add_once(a->arena, &names, route->device->facts.name);
    return names;
}

static bool misses_own_kernels(const struct account *a)
{
    if (a->q->request->check || a->q->inventory->program.installed.packages.count) return false;
    if (a->q->is_static) return !a->q->has_model || a->q->request->skips_model_check;
    EACH (const struct pick, pick, a->selection->picks)
        if (pick->route && pick->route->backend &&
            pick->route->backend->verdict.outcome.status == STATUS_UNTESTED)
            return true;
    return is_opaque(a);
}

/* The options that keep the program away from what a chosen device gets wrong; "" for none. */
static const char *cure_words(const struct account *a)
{
    text_list cures = {0}, faults = {0};
    bool is_alone = gv_count_used(a->selection) == 1;
    EACH (const struct pick, pick, a->selection->picks) {
        const struct route *route = pick->route;
        if (!route || !route->called) continue;
        gv_add_once(a->arena, &cures, route->called);
        gv_add_once(a->arena, &faults,
                    gv_format(a->arena, "%s, %s %s", route->otherwise,
                              is_alone ? "the device" : route->device->facts.name,
                              gv_summary(a->q, &route->cured)));
    }
    if (!cures.count) return "";
    return gv_format(a->arena, " with %s: %s", gv_join(a->arena, cures, " and "),
                     gv_join(a->arena, faults, "; "));
}

void gv_tell_of_use(const struct account *a, notice_list *notices)
{
    text_list parts = {0}, dead = {0}, others = {0};
    if (is_opaque(a)) dead = dead_ends(a), others = stand_ins(a);
    const char *cure = cure_words(a);
    APPEND(a->arena, parts,
           dead.count ? gv_format(a->arena, "using %s only if the program can do without %s",
                                  titles(a), gv_join(a->arena, dead, " and "))
                      : gv_format(a->arena, "using %s%s", titles(a), cure));
    if (others.count)
        APPEND(a->arena, parts,
               gv_format(a->arena, "a program that has no API for that gets %s",
                         gv_join(a->arena, others, " or ")));
    if (a->workload->caveat) APPEND(a->arena, parts, a->workload->caveat);
    if (a->workload->has_remote) APPEND(a->arena, parts, "remote devices may get work too");
    const text_list caveats = gv_package_caveats(a);
    EACH (const char *, caveat, caveats) APPEND(a->arena, parts, *caveat);
    if (misses_own_kernels(a))
        APPEND(a->arena, parts, "the program's own kernels were not checked");
    bool likely_loses_it = dead.count && a->q->inventory->program.apis.count;
    gv_notify(a->arena, notices, TOPIC_CHOICE,
              likely_loses_it || !gv_empty(cure) ? LEVEL_WARNING : LEVEL_INFO, "%s",
              gv_join(a->arena, parts, "; "));
}
