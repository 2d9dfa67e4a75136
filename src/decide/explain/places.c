#include "decide/explain/places.h"

#include "decide/hide/engines.h"
#include "program/places.h"

#include <string.h>

static const struct route *route_at(const struct account *a, uint64_t place)
{
    EACH (const struct route, route, a->e->routes)
        if (route->framework_tag && route->api->mask.reorders && (uint64_t)route->position == place)
            return route;
    return NULL;
}

/* Its place under the plan's mask; -1 if it has none. */
static int new_place(const struct account *a, const struct route *route)
{
    const struct route_view *views = a->view->routes;
    if (views[route->number].hidden) return -1;
    if (views[route->number].is_moved_first) return 0;
    int place = 0;
    EACH (const struct route, other, a->e->routes)
        place += other->api == route->api && !views[other->number].hidden &&
                 (other->position < route->position || views[other->number].is_moved_first);
    return place;
}

static void tell_of_source(const struct account *a, notice_list *notices)
{
    uint64_t named = a->q->inventory->program.installed.named_place;
    const struct route *route = named ? route_at(a, named) : NULL;
    int place = route ? new_place(a, route) : 0;
    if (!route || place == route->position) return;
    gv_warn(a->arena, notices,
            "the program's text names " PLACE_PREFIX
            "%d, but %s is %s under this plan; change that, "
            "and choose devices with gpuvet's --device",
            route->position, route->device->facts.name,
            place < 0 ? "hidden" : gv_format(a->arena, PLACE_PREFIX "%d", place));
}

text_list gv_with_new_places(const struct account *a, text_list command, notice_list *notices)
{
    if (!a->q->inventory->program.installed.checker.count) return command;
    tell_of_source(a, notices);
    const struct route *best = gv_route_of_engine(a->proposal, ENGINE_FRAMEWORK);
    text_list words = {0};
    EACH (const char *, word, command) {
        int given = gv_place_in_argument(*word);
        const struct route *named = given ? route_at(a, (uint64_t)given) : NULL;
        const struct route *route = named && new_place(a, named) < 0 ? best : named;
        int place = route ? new_place(a, route) : -1;
        bool changes = place >= 0 && place != given;
        APPEND(a->arena, words,
               changes ? gv_format(a->arena, "%.*s:%d", (int)(strrchr(*word, ':') - *word), *word,
                                   place)
                       : *word);
        if (place >= 0 && route != named)
            gv_warn(a->arena, notices,
                    PLACE_PREFIX
                    "%d is %s, which is hidden, so the program gets %s as " PLACE_PREFIX "%d; "
                    "to insist, name it with gpuvet's --device",
                    given, named->device->facts.name, route->device->facts.name, place);
        else if (changes)
            gv_notify(a->arena, notices, TOPIC_OTHER, LEVEL_INFO,
                      "passing " PLACE_PREFIX "%d for " PLACE_PREFIX
                      "%d, which is %s's number under this plan",
                      place, given, route->device->facts.name);
    }
    return words;
}
