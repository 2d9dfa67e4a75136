#include "decide/decision.h"

#include "decide/wording.h"

#include <stdlib.h>

const struct trial *gv_need(struct decision *d, const struct order *order)
{
    const struct trial *trial = gv_find_trial(d->survey, order);
    if (trial) return trial;
    if (!d->wanted) {
        struct order any = *order;
        any.checks.count = 0;
        return gv_find_trial(d->survey, &any);
    }
    d->misses++;
    EACH (const struct order, wanted, *d->wanted)
        if (gv_covers(wanted, order)) return NULL;
    /* The caller may go on editing its setup. */
    struct order copy = *order;
    copy.setup.edits = gv_edited(d->arena, order->setup.edits, (variable_list){0});
    APPEND(d->arena, *d->wanted, copy);
    return NULL;
}

bool gv_waiting(const struct decision *d)
{
    return d->arena->failed || d->misses;
}

const char *gv_inherited(const struct decision *d, const char *name)
{
    return gv_value(d->survey->variables, name);
}

bool gv_on_windows(const struct decision *d)
{
    return gv_same(d->inventory->os, "windows");
}

void gv_note(struct decision *d, struct verdict *verdict, const struct trial *trial,
             struct outcome outcome)
{
    bool has_last_words = gv_failed(outcome.status) || outcome.status == STATUS_BUSY;
    struct attempt attempt = {.what = gv_describe_order(d, &trial->order),
                              .outcome = outcome,
                              .output = has_last_words ? gv_or(trial->output, NULL) : NULL,
                              .cached = trial->cached};
    EACH (const struct attempt, earlier, verdict->attempts)
        if (gv_same(earlier->what, attempt.what) && earlier->outcome.status == outcome.status)
            return;
    APPEND(d->arena, verdict->attempts, attempt);
}

void gv_settle(struct decision *d, struct verdict *verdict, const struct trial *trial,
               struct outcome outcome)
{
    gv_note(d, verdict, trial, outcome);
    verdict->outcome = outcome;
    verdict->trial = trial;
}

struct standing *gv_backend_for(const struct decision *d, const struct api *api)
{
    EACH (struct standing, standing, d->standings)
        if (standing->api == api && gv_is_backend(standing->driver) && !standing->outscored)
            return standing;
    return NULL;
}

bool gv_is_examined(const struct standing *standing)
{
    return !standing->unwanted && standing->driver->problem.status == STATUS_UNTESTED;
}

struct standing *gv_lister(const struct route *route)
{
    return route->native ? route->native : route->backend;
}

route_list gv_sort_by(route_list routes, int (*order)(const void *, const void *))
{
    if (routes.count) qsort(routes.at, routes.count, sizeof(struct route *), order);
    return routes;
}

void gv_tell_of(struct decision *d, enum topic topic, enum level level, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    const char *text = gv_printable(d->arena, gv_vformat(d->arena, format, values));
    va_end(values);
    APPEND(d->arena, d->plan->notices, (struct notice){level, topic, text});
}
