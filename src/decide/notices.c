/* The lines that `gpuvet run` prints: one for each thing skipped, one for what is used. */
#include "decide/hiding.h"
#include "decide/rehearsal.h"
#include "decide/wording.h"

static const char *with_next_step(struct decision *d, const char *text, const char *next_step)
{
    return next_step ? gv_format(d->arena, "%s; %s", text, next_step) : text;
}

static bool has_routes(const struct decision *d, const struct standing *standing)
{
    EACH (struct route *, route, d->routes)
        if (gv_goes_through(*route, standing)) return true;
    return false;
}

/* Distributions install drivers for hardware that is not there, and those may well say no. */
static bool concerns_user(const struct decision *d, const struct standing *standing)
{
    enum status status = standing->verdict.outcome.status;
    if (standing->clashes || gv_is_deadly(d, standing)) return true;
    if (!standing->verdict.trial || standing->outscored || standing->driver->form == FORM_ADAPTERS)
        return false;
    if (d->knows_ggml && !gv_gets_loaded(d, standing)) return false;
    return gv_failed(status) || status == STATUS_BUSY;
}

static void tell_of_driver(struct decision *d, const struct standing *standing)
{
    const struct driver *driver = standing->driver;
    const struct trial *trial = standing->verdict.trial;
    const char *name = gv_format(d->arena, "%s (%s %s)", gv_base_name(driver->library), driver->api,
                                 gv_is_backend(driver) ? "backend" : "driver");
    const char *summary =
        with_next_step(d, gv_driver_summary(d, standing), gv_driver_next_step(d, standing));
    bool still_there = !standing->hidden && (standing->clashes || gv_is_deadly(d, standing));
    if (concerns_user(d, standing))
        gv_tell_of(d, still_there ? TOPIC_OTHER : TOPIC_SKIPPED, LEVEL_WARNING,
                   still_there ? "%s %s" : "skipping %s: %s", name, summary);
    else if (standing->verdict.outcome.status != STATUS_OK)
        gv_tell(d, LEVEL_DETAIL, "%s %s", name, summary);
    if (trial && trial->teardown && has_routes(d, standing))
        gv_tell(d, LEVEL_WARNING,
                "%s works, but then failed while shutting down (%s); it stays in use, so the "
                "program may do the same at its exit; a newer driver may mend that",
                name, trial->teardown);
}

/* One line for them all, since they tend to share a cause. */
static bool tell_of_untested(struct decision *d)
{
    text_list names = {0};
    const char *cause = NULL;
    EACH (const struct standing, standing, d->standings) {
        struct outcome outcome = standing->verdict.outcome;
        if (!gv_is_examined(standing) || outcome.status != STATUS_UNTESTED || standing->outscored ||
            standing->driver->form == FORM_ADAPTERS || gv_is_host_api(standing->driver->api))
            continue;
        APPEND(d->arena, names, gv_base_name(standing->driver->library));
        cause = gv_or(cause, outcome.detail);
    }
    EACH (struct route *, each, d->routes) {
        const struct route *route = *each;
        if (!route->selected || route->verdict.outcome.status != STATUS_UNTESTED ||
            (route->backend && route->backend->verdict.outcome.status == STATUS_UNTESTED))
            continue;
        APPEND(d->arena, names, gv_title(d, route, NULL));
        cause = gv_or(cause, route->verdict.outcome.detail);
    }
    if (names.count)
        gv_tell(d, LEVEL_WARNING, "could not test %s (%s); left untested and usable; see --verbose",
                gv_join(d->arena, names, ", "), gv_or(cause, "there is no trial of it"));
    return names.count > 0;
}

static bool driver_has_said_it(const struct decision *d, const struct route *route)
{
    const struct standing *both[] = {route->native, route->backend};
    for (size_t i = 0; i < COUNT(both); i++)
        if (both[i] && both[i]->verdict.trial == route->verdict.trial && concerns_user(d, both[i]))
            return true;
    return false;
}

/* The user may have read the name from a list that was made under a plan. */
static const char *why_used_anyway(struct decision *d, const struct route *route)
{
    if (route->mentioned && route->user_label)
        return gv_format(d->arena, "as you asked (without gpuvet it is %s)", route->user_label);
    return route->device->named || route->mentioned ? "as you asked" : "for want of another";
}

static void tell_of_route(struct decision *d, const struct route *route)
{
    enum status status = route->verdict.outcome.status;
    const char *name = gv_title(d, route, route->seen.architecture);
    const char *summary =
        with_next_step(d, gv_route_summary(d, route), gv_route_next_step(d, route));
    bool is_bad = gv_failed(status) || status == STATUS_BUSY;
    if (is_bad && (route->selected || route->mentioned))
        gv_tell(d, LEVEL_WARNING, "using %s %s, although it %s", name, why_used_anyway(d, route),
                with_next_step(d, gv_route_summary(d, route),
                               route->clashes ? NULL : gv_route_next_step(d, route)));
    else if (is_bad && !route->device->exclusion && !driver_has_said_it(d, route))
        gv_tell_of(d, TOPIC_SKIPPED, LEVEL_WARNING, "skipping %s: %s", name, summary);
    else if (route->remedy.count && route->hidden && !route->device->chosen)
        gv_tell_of(
            d, TOPIC_SKIPPED, LEVEL_WARNING,
            "skipping %s: %s; it passes with %s, so name it with --device to use it that way", name,
            gv_summary(d, &route->cured), gv_describe_edits(d, route->remedy));
    else if (route->named && route->device->exclusion)
        gv_tell(d, LEVEL_WARNING,
                "using %s, which is %s, since the program's own list of devices names it; take it "
                "off that list to leave it out",
                name, route->device->exclusion);
    else if (!route->selected)
        gv_tell(d, LEVEL_DETAIL, "not using %s: %s", name,
                route->device->chosen ? "another route leads to it" : route->device->facts.reason);
    if (route->remedy.count && route->hiding == KEEP)
        gv_tell(d, LEVEL_WARNING,
                "%s %s; it passes with %s, so that is applied; an update may mend it", name,
                gv_summary(d, &route->cured), gv_describe_edits(d, route->remedy));
}

static void tell_of_device(struct decision *d, const struct device *device)
{
    const struct plan_device *facts = &device->facts;
    EACH (struct route *, route, device->routes) tell_of_route(d, *route);
    if (device->named && !device->chosen)
        gv_tell(d, LEVEL_WARNING,
                "cannot use %s although --device names it: %s; see `gpuvet explain`", facts->name,
                facts->reason);
    else if (!device->routes.count && !device->exclusion)
        gv_tell_of(d, TOPIC_SKIPPED,
                   d->devices.at[0]->chosen && !device->adapter->denied_nodes.count ? LEVEL_DETAIL
                                                                                    : LEVEL_WARNING,
                   "skipping %s: %s", facts->name,
                   with_next_step(d, facts->reason, facts->next_step));
}

static void tell_of_layers(struct decision *d)
{
    EACH (const struct layer *, layer, d->layers_off)
        if (gv_is_layer_switch(*layer))
            gv_tell_of(d, TOPIC_LAYER, LEVEL_WARNING,
                       "unsetting %s: with the Vulkan layers that it switches on a driver %s; "
                       "update them, or unset it yourself",
                       (*layer)->name, gv_summary(d, &d->layer_verdict));
        else
            gv_tell_of(
                d, TOPIC_LAYER, LEVEL_WARNING,
                "turning off the Vulkan layer %s: with it a driver %s; update or remove what "
                "installed %s",
                (*layer)->name, gv_summary(d, &d->layer_verdict), gv_or((*layer)->manifest, "it"));
}

static void tell_of_request(struct decision *d)
{
    EACH (const char *, api, d->request->apis) {
        bool found = gv_api(*api)->name != NULL;
        EACH (const struct driver, driver, d->inventory->drivers)
            found |= gv_same(driver->api, *api);
        if (!found)
            gv_tell_of(
                d, TOPIC_REQUEST, LEVEL_WARNING,
                "--api names \"%s\", which is neither an API nor one of the program's backends, "
                "so it allows nothing; `gpuvet scan` lists what there is",
                *api);
    }
}

static void tell_of_gaps(struct decision *d)
{
    EACH (const char *, what, d->plan->unhidden)
        gv_tell(d, LEVEL_WARNING, "cannot hide %s; the program may still use it", *what);
    if (d->rehearsal_verdict.trial)
        gv_tell(d, LEVEL_WARNING,
                "the rehearsal %s, whatever was hidden; going on without it, so the program may "
                "fail too; see --verbose",
                gv_summary(d, &d->rehearsal_verdict));
    if (d->inventory->elevated && gv_backend_for(d, gv_api("vulkan")))
        gv_tell(d, LEVEL_DETAIL,
                "this process is elevated, so Vulkan drivers are not probed apart");
}

/* An inherited mask is easily forgotten. */
static const char *masks_in_the_way(struct decision *d)
{
    text_list names = {0};
    EACH (const struct standing, standing, d->standings)
        if (standing->verdict.outcome.status == STATUS_MASKED && standing->verdict.trial)
            gv_add_once(d->arena, &names, standing->verdict.outcome.detail);
    EACH (struct route *, route, d->routes)
        if ((*route)->verdict.outcome.status == STATUS_MASKED &&
            (*route)->native_kind != KIND_SOFTWARE)
            gv_add_once(d->arena, &names, (*route)->verdict.outcome.detail);
    return names.count ? gv_format(d->arena, " under %s", gv_join(d->arena, names, " and ")) : "";
}

static void tell_of_choice(struct decision *d, bool any_untested)
{
    text_list used = {0};
    for (size_t i = 0, twins = 1; i < d->devices.count && d->devices.at[i]->chosen; i++) {
        const struct device *device = d->devices.at[i];
        uint64_t bytes = device->facts.memory_bytes;
        const char *text =
            gv_title(d, device->chosen, bytes ? gv_size_words(d->arena, bytes) : NULL);
        twins = used.count && gv_ends(used.at[used.count - 1], text) ? twins + 1 : 1;
        if (twins > 1)
            used.at[used.count - 1] = gv_format(d->arena, "%zu x %s", twins, text);
        else
            APPEND(d->arena, used, text);
    }
    const char *program = d->request->command.count ? d->request->command.at[0] : NULL;
    bool any_mentioned = false;
    EACH (struct route *, route, d->routes) any_mentioned |= (*route)->mentioned;
    bool cpu_was_asked_for =
        d->request->compute == COMPUTE_CPU || gv_alike(d->llama.devices, "none");
    if (used.count)
        gv_tell_of(d, TOPIC_CHOICE, LEVEL_INFO, "using %s", gv_join(d->arena, used, ", "));
    else if (cpu_was_asked_for && !d->plan->refusal)
        gv_tell_of(d, TOPIC_CHOICE, LEVEL_INFO, "using the CPU, as you asked");
    else if (!d->plan->refusal && !any_untested && !d->llama.devices && !any_mentioned)
        gv_tell_of(d, TOPIC_CHOICE, LEVEL_WARNING,
                   "no usable %s was found%s, so using the CPU; `gpuvet explain%s%s` says why",
                   d->request->compute && !(d->request->compute & COMPUTE_GPU) ? "NPU" : "GPU",
                   masks_in_the_way(d), d->has_ggml && program ? " --for " : "",
                   d->has_ggml && program ? program : "");
}

void gv_write_notices(struct decision *d)
{
    tell_of_request(d);
    tell_of_layers(d);
    EACH (const struct standing, standing, d->standings) tell_of_driver(d, standing);
    EACH (struct device *, device, d->devices) tell_of_device(d, *device);
    bool any_untested = tell_of_untested(d);
    tell_of_gaps(d);
    if (d->plan->setup.edits.count)
        gv_tell(d, LEVEL_DETAIL, "setting %s", gv_describe_edits(d, d->plan->setup.edits));
    EACH (const char *, library, d->plan->setup.withheld)
        gv_tell(d, LEVEL_DETAIL, "starting from a mirror of the program's folder without %s",
                gv_base_name(*library));
    tell_of_choice(d, any_untested);
}
