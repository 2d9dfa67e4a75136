/* Choosing until a choice survives its rehearsal. Where one fails, the least valuable thing that
 * makes it fail is found by halving, and is dropped. */
#include "decide/choice.h"
#include "decide/edits.h"
#include "decide/hiding.h"
#include "decide/rehearsal.h"
#include "decide/remedies.h"

/* One thing that can be left out of a rehearsal: a driver or a route. */
struct suspect {
    struct standing *standing;
    struct route *route;
};
typedef LIST(struct suspect) suspect_list;

static void add_driver(struct decision *d, suspect_list *suspects, struct standing *standing)
{
    if (!standing || !gv_gets_loaded(d, standing) || standing->hidden ||
        gv_is_host_api(standing->driver->api))
        return;
    EACH (const struct suspect, suspect, *suspects)
        if (suspect->standing == standing) return;
    APPEND(d->arena, *suspects, (struct suspect){.standing = standing});
}

static void add_route(struct decision *d, suspect_list *suspects, struct route *route)
{
    add_driver(d, suspects, route->backend);
    add_driver(d, suspects, route->native);
    APPEND(d->arena, *suspects, (struct suspect){.route = route});
}

/* Most valuable first: the chosen routes, other working ones, then drivers that serve nothing. */
static suspect_list list_suspects(struct decision *d)
{
    suspect_list suspects = {0};
    EACH (struct device *, device, d->devices)
        if ((*device)->chosen) add_route(d, &suspects, (*device)->chosen);
    EACH (struct device *, device, d->devices)
        EACH (struct route *, route, (*device)->routes)
            if (!(*route)->selected && !(*route)->hidden && gv_can_choose(*route))
                add_route(d, &suspects, *route);
    EACH (struct standing, standing, d->standings) add_driver(d, &suspects, standing);
    return suspects;
}

static void admit(suspect_list suspects, size_t count)
{
    for (size_t i = 0; i < suspects.count; i++) {
        if (suspects.at[i].route)
            suspects.at[i].route->left_out = i >= count;
        else
            suspects.at[i].standing->left_out = i >= count;
    }
}

static struct rehearsal rehearse_first(struct decision *d, suspect_list suspects, size_t count)
{
    admit(suspects, count);
    struct rehearsal rehearsal = gv_rehearse(d);
    admit(suspects, suspects.count);
    return rehearsal;
}

static bool cure(struct decision *d, suspect_list suspects, size_t count,
                 const struct rehearsal *failed)
{
    struct route *route = suspects.at[count - 1].route;
    variable_list before = route->remedy;
    EACH (const struct rule, rule, d->rules) {
        variable_list remedy = gv_remedy_of(d, rule, route, failed->failure);
        route->remedy = gv_edited(d->arena, before, remedy);
        if (route->remedy.count > before.count &&
            (rehearse_first(d, suspects, count).result == REHEARSAL_PASSED || gv_waiting(d))) {
            route->cured = (struct verdict){.outcome = failed->failure, .trial = failed->trial};
            gv_note(d, &route->verdict, failed->trial, failed->failure);
            return true;
        }
    }
    route->remedy = before;
    return false;
}

static void drop_route(struct decision *d, struct route *route, const struct rehearsal *rehearsal)
{
    route->clashes = true;
    gv_settle(d, &route->verdict, rehearsal->trial, rehearsal->failure);
}

static void drop_driver(struct decision *d, struct standing *standing,
                        const struct rehearsal *rehearsal)
{
    standing->clashes = true;
    gv_settle(d, &standing->verdict, rehearsal->trial, rehearsal->failure);
    EACH (struct route *, route, d->routes)
        if (gv_goes_through(*route, standing) && gv_can_choose(*route))
            drop_route(d, *route, rehearsal);
}

static bool is_first_route(suspect_list suspects, size_t count)
{
    for (size_t i = 0; i + 1 < count; i++)
        if (suspects.at[i].route) return false;
    return true;
}

/* Whether the route's driver is hidden whenever all its routes are, so that it was not tried apart.
 */
static bool brings_its_driver(const struct route *route)
{
    return route->native && route->api->loader && !route->backend;
}

/* One device may fail beside each of the others, and dropping those in turn would keep just it. So
 * the route to drop is the least valuable one without which all the rest pass, if there is one. */
static struct route *odd_one_out(struct decision *d, suspect_list suspects, size_t count,
                                 const struct rehearsal *rehearsal)
{
    bool more_are_chosen = false;
    for (size_t i = count; i < suspects.count; i++)
        more_are_chosen |= suspects.at[i].route && suspects.at[i].route->selected;
    for (size_t i = count; more_are_chosen && rehearsal->failure.stage == STAGE_COMPUTE && i--;) {
        struct route *route = suspects.at[i].route;
        if (!route) continue;
        route->left_out = true;
        bool rest_pass = gv_rehearse(d).result == REHEARSAL_PASSED;
        route->left_out = false;
        if (rest_pass || gv_waiting(d)) return route;
    }
    return suspects.at[count - 1].route;
}

/* The first `count` suspects fail together, and pass without the last of them. */
static void convict(struct decision *d, suspect_list suspects, size_t count,
                    const struct rehearsal *rehearsal)
{
    struct suspect last = suspects.at[count - 1];
    if (last.standing) {
        drop_driver(d, last.standing, rehearsal);
    } else if (brings_its_driver(last.route) && gv_fatal(rehearsal->trial->outcome.status)) {
        drop_driver(d, last.route->native, rehearsal);
    } else if (rehearsal->missing && is_first_route(suspects, count)) {
        /* Nothing is known against it, and gpuvet may be what is wrong: so it is not hidden. */
        last.route->reachable = false;
        gv_note(d, &last.route->verdict, rehearsal->trial, rehearsal->failure);
        last.route->verdict.outcome = (struct outcome){
            STATUS_UNTESTED,
            .detail = "it passed alone, but the program's loader does not list it"};
    } else if (!cure(d, suspects, count, rehearsal)) {
        drop_route(d, odd_one_out(d, suspects, count, rehearsal), rehearsal);
    }
}

static bool take_up(bool *resort)
{
    bool is_new = !*resort;
    *resort = true;
    return is_new;
}

/* Changes something so that the next rehearsal may pass. False if nothing can be found. */
static bool mend(struct decision *d, struct rehearsal failed)
{
    suspect_list suspects = list_suspects(d);
    struct rehearsal bare = rehearse_first(d, suspects, 0);
    if (bare.result == REHEARSAL_FAILED) return take_up(&d->resorts.mirror);
    size_t passes = 0, fails = suspects.count;
    while (bare.result == REHEARSAL_PASSED && fails - passes > 1) {
        size_t middle = (passes + fails) / 2;
        struct rehearsal rehearsal = rehearse_first(d, suspects, middle);
        if (rehearsal.result == REHEARSAL_UNKNOWN) return false;
        if (rehearsal.result == REHEARSAL_PASSED) {
            passes = middle;
        } else {
            fails = middle;
            failed = rehearsal;
        }
    }
    if (bare.result != REHEARSAL_PASSED || !fails) return false;
    convict(d, suspects, fails, &failed);
    return true;
}

static bool needs_stronger_means(struct decision *d, const struct rehearsal *rehearsal)
{
    if (rehearsal->vulkan_unforeseen && take_up(&d->resorts.vulkan_mask)) return true;
    return rehearsal->result == REHEARSAL_FAILED && rehearsal->setup.opencl_filter &&
           take_up(&d->resorts.mirror);
}

/* Where the program would get another OpenCL.dll, the filter hides nothing. */
static void expose_opencl(struct decision *d, const struct setup *setup)
{
    const struct api *opencl = gv_api("opencl");
    EACH (struct standing, standing, d->standings)
        if (standing->api == opencl && !gv_is_withheld(setup, standing)) standing->hidden = false;
    EACH (struct route *, route, d->routes)
        if ((*route)->api == opencl)
            (*route)->hidden = (*route)->backend && (*route)->backend->hidden;
}

static bool hides_behind(const struct route *route, const struct route *other)
{
    return route->selected && gv_can_choose(route) && !route->named && route->label &&
           gv_same(route->label, other->label) && other->backend == route->backend &&
           other->position < route->position && !other->selected &&
           gv_failed(other->verdict.outcome.status);
}

/* ggml gives all OpenCL devices one name, so a program that is given it takes the first. */
static bool drop_unnameable(struct decision *d)
{
    EACH (struct route *, route, d->routes) {
        EACH (struct route *, other, d->routes) {
            if (!hides_behind(*route, *other)) continue;
            (*route)->verdict.trial = NULL;
            (*route)->verdict.outcome = (struct outcome){
                STATUS_UNSUPPORTED,
                .detail = gv_format(d->arena, "ggml would take %s for it, which cannot be hidden",
                                    (*other)->device->facts.name)};
            return true;
        }
    }
    return false;
}

static void note_rehearsal(struct decision *d, const struct rehearsal *rehearsal)
{
    if (rehearsal->result == REHEARSAL_FAILED && gv_same(rehearsal->failure.check, CHECK_FILTER))
        expose_opencl(d, &rehearsal->setup);
    d->plan->setup = rehearsal->setup;
    d->plan->rehearsed = rehearsal->result == REHEARSAL_PASSED;
    if (rehearsal->result == REHEARSAL_FAILED)
        d->rehearsal_verdict =
            (struct verdict){.outcome = rehearsal->failure, .trial = rehearsal->trial};
    EACH (struct route *, route, d->routes)
        if ((*route)->selected && rehearsal->trial && rehearsal->result == REHEARSAL_PASSED)
            gv_note(d, &(*route)->verdict, rehearsal->trial, (struct outcome){.status = STATUS_OK});
}

void gv_make_final_choice(struct decision *d)
{
    /* Each turn drops a driver or a route, finds one busy, or takes up a remedy or a resort. */
    size_t turns = d->standings.count + 3 * d->routes.count + sizeof d->resorts;
    for (; !gv_waiting(d); turns--) {
        gv_choose(d);
        struct rehearsal rehearsal = gv_rehearse(d);
        if (turns && needs_stronger_means(d, &rehearsal)) continue;
        if (turns && drop_unnameable(d)) continue;
        if (turns && rehearsal.busy && rehearsal.result == REHEARSAL_PASSED) {
            gv_settle(d, &rehearsal.busy->verdict, rehearsal.trial, rehearsal.failure);
            continue;
        }
        if (rehearsal.result == REHEARSAL_FAILED) {
            if (turns && mend(d, rehearsal)) continue;
            rehearsal = gv_rehearse(d); /* the search has left its own marks on the routes */
        }
        note_rehearsal(d, &rehearsal);
        return;
    }
}
