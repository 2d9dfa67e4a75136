/* --check COMMAND: the user's own test, run for each route with everything else hidden. */
#include "decide/choice.h"
#include "decide/edits.h"
#include "decide/hiding.h"
#include "decide/llama.h"

static bool is_candidate(const struct decision *d, const struct route *route)
{
    const struct device *device = route->device;
    return gv_can_choose(route) && !device->exclusion &&
           route->verdict.outcome.status != STATUS_BUSY &&
           (device->facts.kind != KIND_SOFTWARE || device->named || d->request->allow_software);
}

static void show_only(struct decision *d, struct route *only)
{
    EACH (struct route *, route, d->routes) {
        (*route)->selected = only && *route == only;
        (*route)->left_out = only && *route != only;
        (*route)->device->chosen = only && only->device == (*route)->device ? only : NULL;
    }
    EACH (struct standing, standing, d->standings)
        standing->left_out =
            only && !gv_goes_through(only, standing) && !gv_is_host_api(standing->driver->api) &&
            standing->verdict.outcome.status == STATUS_OK && !gv_is_backend(standing->driver) &&
            (only->native || standing->api != only->api);
}

static void check_route(struct decision *d, struct route *route)
{
    size_t before = d->misses;
    show_only(d, route);
    struct order order = {
        .action = ACTION_COMMAND, .command = d->request->check, .setup = gv_make_edits(d).setup};
    if (d->misses > before) return;
    gv_point_llama_at(d, route, &order.setup.edits);
    if (route->backend) APPEND(d->arena, order.drivers, route->backend->driver->id);
    if (route->native) APPEND(d->arena, order.drivers, route->native->driver->id);
    const struct trial *trial = gv_need(d, &order);
    if (!trial) {
        if (!d->wanted)
            route->verdict.outcome = (struct outcome){.check = CHECK_COMMAND,
                                                      .detail = "the --check command was not run"};
        return;
    }
    struct outcome outcome = trial->outcome;
    outcome.check = CHECK_COMMAND;
    if (outcome.status != STATUS_OK)
        gv_settle(d, &route->verdict, trial, outcome);
    else
        gv_note(d, &route->verdict, trial, outcome);
}

void gv_run_user_check(struct decision *d)
{
    if (!d->request->check) return;
    EACH (struct route *, route, d->routes)
        if (is_candidate(d, *route)) check_route(d, *route);
    show_only(d, NULL);
}
