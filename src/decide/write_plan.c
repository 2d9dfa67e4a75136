/* Writes what has been decided into the plan. */
#include "decide/choice.h"
#include "decide/hiding.h"
#include "decide/rehearsal.h"
#include "decide/wording.h"

static const char *route_reason(struct decision *d, const struct route *route)
{
    const struct route *chosen = route->device->chosen;
    if (route->selected && route->named) return "named by the user";
    if (route->selected && route->device->routes.count == 1) return "the only route";
    if (route->selected)
        return gv_can_choose(route) ? "the best route that works"
                                    : "no route works, and this is the best";
    if (!route->reachable) return gv_or(route->verdict.outcome.detail, "the program cannot use it");
    if (route->verdict.outcome.status == STATUS_MASKED) return "hidden by the user's mask";
    if (route->verdict.outcome.status == STATUS_UNSUPPORTED)
        return gv_or(route->verdict.outcome.detail, "it cannot be used");
    if (!gv_can_choose(route)) return "it failed";
    if (!chosen) return "the device is not used";
    if (route->verdict.outcome.status == STATUS_BUSY) return "it is busy";
    if (route->seen.translated && !chosen->seen.translated) return "it is a translation layer";
    return gv_format(d->arena, "%s is preferred",
                     chosen->api == route->api ? gv_base_name(gv_lister(chosen)->driver->library)
                                               : chosen->seen.api);
}

static struct plan_route report_route(struct decision *d, const struct route *route)
{
    return (struct plan_route){
        .api = route->seen.api,
        .library = gv_lister(route)->driver->library,
        .backend = route->backend ? gv_base_name(route->backend->driver->library) : NULL,
        .label = route->selected && route->backend ? route->label : NULL,
        .name = route->seen.name,
        .uuid = route->seen.uuid,
        .architecture = route->seen.architecture,
        .driver_name = route->seen.driver_name,
        .driver_version = route->seen.driver_version,
        .outcome = route->verdict.outcome,
        .summary = gv_route_summary(d, route),
        .reason = route_reason(d, route),
        .remedy = route->remedy.count ? gv_describe_edits(d, route->remedy) : NULL,
        .selected = route->selected,
        .hidden = route->hidden,
        .attempts = route->verdict.attempts,
    };
}

/* The route in use speaks first. That computing from host buffers is safe is never assumed. */
static void report_host_memory(const struct device *device, struct host_memory *memory)
{
    const struct route *unsafe = NULL;
    if (device->chosen) memory->pinned = device->chosen->seen.pinned;
    EACH (struct route *, each, device->routes) {
        const struct route *route = *each;
        if (!memory->pinned) memory->pinned = route->seen.pinned;
        if (!memory->compute) memory->compute = route->seen.host_compute;
        if (route->host_denial && !route->remedy.count) unsafe = route;
    }
    if (unsafe && !gv_failed(memory->compute)) memory->compute = STATUS_DENIED;
}

static void report_device(struct decision *d, const struct device *device)
{
    struct plan_device facts = device->facts;
    facts.selected = device->chosen != NULL;
    facts.excluded = !facts.selected && device->exclusion;
    report_host_memory(device, &facts.host_memory);
    EACH (struct route *, route, device->routes) {
        APPEND(d->arena, facts.routes, report_route(d, *route));
        if (!facts.product) facts.product = (*route)->seen.product;
        if (!facts.next_step) facts.next_step = gv_route_next_step(d, *route);
    }
    if (!facts.product && device->adapter) facts.product = device->adapter->product;
    APPEND(d->arena, d->plan->devices, facts);
}

static void report_driver(struct decision *d, const struct standing *standing)
{
    const struct driver *driver = standing->driver;
    struct plan_driver report = {.api = driver->api,
                                 .library = driver->library,
                                 .manifest = driver->manifest,
                                 .is_backend = gv_is_backend(driver),
                                 .outcome = standing->verdict.outcome,
                                 .summary = gv_driver_summary(d, standing),
                                 .next_step = gv_driver_next_step(d, standing),
                                 .hidden = standing->hidden,
                                 .attempts = standing->verdict.attempts};
    if (driver->form != FORM_ADAPTERS) APPEND(d->arena, d->plan->drivers, report);
}

/* For a program that loads its backends itself. */
static bool is_needed(const struct decision *d, const struct standing *backend)
{
    enum status status = backend->verdict.outcome.status;
    if (!gv_is_backend(backend->driver) || backend->driver->form == FORM_LINKED ||
        !gv_gets_loaded(d, backend) || backend->unwanted)
        return false;
    EACH (struct route *, route, d->routes)
        if ((*route)->backend == backend && (*route)->selected) return true;
    return gv_is_host_api(backend->driver->api) ? !gv_failed(status) : status == STATUS_UNTESTED;
}

static const char *why_driver_stays(const struct decision *d, const struct standing *standing)
{
    if (standing->driver->form == FORM_LINKED) return "the program is linked against it";
    if (gv_is_backend(standing->driver)) return "no variable stops ggml from loading it from there";
    if (d->inventory->elevated && gv_is_api(standing->api, "vulkan"))
        return "the Vulkan loader ignores its variables in an elevated process";
    if (gv_is_api(standing->api, "opencl") && d->plan->setup.opencl_filter)
        return "the program would load another OpenCL.dll than gpuvet's";
    return "no variable keeps a program from loading it";
}

static const char *why_route_stays(const struct decision *d, const struct route *route)
{
    if (gv_is_api(route->api, "vulkan") && !d->has_ggml)
        return "its driver serves other devices too, and " VULKAN_MASK " reaches only ggml";
    if (gv_variable(d->plan->setup.edits, "LLAMA_ARG_DEVICE"))
        return "no mask hides it; LLAMA_ARG_DEVICE steers most of llama.cpp's programs past it";
    return "no mask hides it alone";
}

static void report_unhidden(struct decision *d)
{
    EACH (const struct standing, standing, d->standings) {
        /* A program that uses ggml loads no runtime that it has no backend for. */
        bool matters = !d->knows_ggml || gv_gets_loaded(d, standing);
        if (matters && !standing->hidden && (standing->clashes || gv_is_deadly(d, standing)) &&
            gv_must_go(d, standing))
            APPEND(d->arena, d->plan->unhidden,
                   gv_format(d->arena, "%s (%s): %s", standing->driver->library,
                             standing->driver->api, why_driver_stays(d, standing)));
    }
    EACH (struct route *, each, d->routes) {
        const struct route *route = *each;
        if (route->hiding == HIDE && !route->hidden && route->reachable &&
            route->verdict.outcome.status != STATUS_BUSY &&
            (route->device->facts.kind != KIND_SOFTWARE || !gv_can_choose(route)) &&
            !(route->backend && gv_is_deadly(d, route->backend)))
            APPEND(
                d->arena, d->plan->unhidden,
                gv_format(d->arena, "%s: %s", gv_title(d, route, NULL), why_route_stays(d, route)));
    }
}

static bool options_left_none(const struct decision *d)
{
    EACH (const struct standing, standing, d->standings)
        if (standing->unwanted) return true;
    EACH (struct route *, route, d->routes)
        if (gv_can_choose(*route) && (*route)->device->facts.kind != KIND_SOFTWARE) return true;
    return false;
}

void gv_write_plan(struct decision *d)
{
    EACH (const struct standing, standing, d->standings) {
        report_driver(d, standing);
        if (is_needed(d, standing)) APPEND(d->arena, d->plan->backends, standing->driver->library);
    }
    EACH (struct device *, device, d->devices) report_device(d, *device);
    report_unhidden(d);
    d->plan->ggml_version = d->ggml_version;
    if (d->request->require_gpu && (!d->devices.count || !d->devices.at[0]->chosen))
        d->plan->refusal = gv_format(
            d->arena, "%s, and --require-gpu forbids the CPU; `gpuvet explain` says why",
            options_left_none(d) ? "the options leave no GPU that works" : "no GPU works");
}
