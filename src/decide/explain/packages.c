#include "decide/explain/packages.h"

#include "decide/hide/engines.h"

void gv_tell_of_packages(const struct account *a, bool is_short_of_gpu, notice_list *notices)
{
    const struct installed *installed = &a->q->inventory->program.installed;
    if (installed->problem)
        gv_warn(a->arena, notices, "%s, so %s not checked; going on without that",
                installed->problem,
                installed->interpreter ? "that package is" : "its packages are");
    if (installed->unused.count)
        gv_notify(a->arena, notices, TOPIC_OTHER, LEVEL_INFO,
                  "not checking %s, which the program does not seem to import",
                  gv_join(a->arena, installed->unused, " and "));
    text_list names = {0};
    EACH (const struct package, package, installed->packages)
        APPEND(a->arena, names, package->name);
    if (installed->is_guessed && names.count && a->q->has_engine && !a->q->intent.only_prints)
        gv_notify(a->arena, notices, TOPIC_OTHER, is_short_of_gpu ? LEVEL_WARNING : LEVEL_INFO,
                  "the program is not seen to import %s, so this plan holds only if it uses %s; no "
                  "other way to a GPU was checked",
                  gv_join(a->arena, names, " or "), names.count > 1 ? "those" : "that");
}

/* The device that the package takes unless it is told otherwise. */
static const struct route *first_of(const struct account *a, const struct package *package)
{
    if (!package->is_framework && !package->is_its_ggml) return NULL;
    const enum engine engine = package->is_framework ? ENGINE_FRAMEWORK : ENGINE_GGML;
    const struct route *best = gv_route_of_engine(a->proposal, engine), *first = NULL;
    if (best && (!package->is_framework || a->view->routes[best->number].is_moved_first))
        return best;
    /* That may be one which failed, and which the user has named or no mask hides. */
    EACH (const struct route, route, a->e->routes) {
        bool is_its = package->is_framework ? route->framework_tag != NULL
                                            : route->backend && !gv_is_framework(route->backend) &&
                                                  gv_is_selected(a->selection, route);
        if (is_its && !a->view->routes[route->number].hidden &&
            (!first || route->position < first->position))
            first = route;
    }
    return first;
}

static bool is_untested(const struct account *a, const struct package *package)
{
    EACH (const struct standing, standing, a->e->standings)
        if (gv_is_backend(standing->driver) && gv_is_examined(standing) &&
            (package->is_framework ? gv_is_framework(standing)
                                   : package->is_its_ggml && !gv_is_framework(standing)) &&
            !gv_is_host_api(standing->driver->api) &&
            standing->verdict.outcome.status == STATUS_UNTESTED)
            return true;
    return false;
}

text_list gv_package_caveats(const struct account *a)
{
    const struct installed *installed = &a->q->inventory->program.installed;
    text_list parts = {0}, unchecked = {0};
    bool has_several = gv_count_used(a->selection) > 1;
    EACH (const struct package, package, installed->packages) {
        const struct route *first = first_of(a, package);
        if (is_untested(a, package))
            APPEND(a->arena, unchecked, package->name);
        else if (gv_list_has(installed->others, package->name) || (first && !gv_can_choose(first)))
            continue;
        else if (!first)
            APPEND(a->arena, parts,
                   gv_format(a->arena, "%s %s", package->name,
                             gv_same(package->api, "cpu") ? "is built for the CPU alone"
                                                          : "gets no GPU"));
        else if (package->is_framework && has_several)
            APPEND(a->arena, parts,
                   gv_format(a->arena, "device 0 of %s is %s", package->name,
                             first->device->facts.name));
        else if (!gv_is_selected(a->selection, first))
            APPEND(a->arena, parts,
                   gv_format(a->arena, "%s gets %s through %s", package->name,
                             first->device->facts.name, first->seen.api));
    }
    EACH (const char *, name, installed->others)
        if (installed->packages.count) APPEND(a->arena, unchecked, *name);
    if (unchecked.count && !a->q->request->check)
        APPEND(a->arena, parts,
               gv_format(a->arena, "%s's own kernels were not checked",
                         gv_join(a->arena, unchecked, "'s and ")));
    return parts;
}
