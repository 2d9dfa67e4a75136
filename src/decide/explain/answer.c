#include "decide/explain/answer.h"

#include "decide/explain/absence.h"
#include "decide/explain/bad_masks.h"
#include "decide/explain/nodes.h"
#include "decide/explain/runtimes.h"

#include <string.h>

static bool is_hardware(const struct device *device)
{
    return device->facts.kind != KIND_SOFTWARE;
}

/* ---- The build ---- */

/* The APIs by which the program can reach a GPU; none if it has none, or gpuvet cannot tell. */
static text_list own_apis(const struct account *a)
{
    text_list names = {0};
    EACH (const char *const, name, a->q->inventory->program.apis)
        if (!a->q->has_engine && !gv_is_host_api(*name)) APPEND(a->arena, names, *name);
    EACH (const struct standing, backend, a->e->standings)
        if (gv_is_backend(backend->driver) && !gv_is_host_api(backend->driver->api))
            gv_add_once(a->arena, &names, backend->driver->api);
    return names;
}

static bool knows_apis(const struct account *a)
{
    return a->q->has_engine || a->q->inventory->program.apis.count;
}

static const char *build_words(const struct account *a)
{
    const struct family *family = a->q->intent.family;
    text_list names = {0};
    EACH (const struct package, package, a->q->inventory->program.installed.packages)
        APPEND(a->arena, names, package->name);
    if (!names.count && family != &gv_plain_family && family != &gv_ggml_family)
        APPEND(a->arena, names, family->name);
    return names.count ? gv_format(a->arena, "this build of %s", gv_join(a->arena, names, " and "))
                       : "this build";
}

static struct obstacle no_backend(const struct account *a, const struct device *device)
{
    const text_list own = own_apis(a);
    /* A static program tells of its devices, and not of its backends. */
    const char *build =
        gv_format(a->arena, "%s %s", build_words(a), a->q->is_static ? "shows" : "has");
    const char *reason = own.count ? gv_format(a->arena, "%s no backend for it, only for %s", build,
                                               gv_join(a->arena, own, " and "))
                                   : gv_format(a->arena, "%s no GPU backend%s", build,
                                               device ? "" : ", and no GPU was found either");
    const char *api = "vulkan";
    if (device && device->facts.vendor == VENDOR_NVIDIA) api = "cuda";
    if (gv_same(a->q->inventory->os, "macos")) api = "metal";
    return (struct obstacle){CAUSE_NO_BACKEND, reason,
                             gv_format(a->arena, "get a build with a %s backend", api), .api = api,
                             .device = device};
}

/* ---- One device ---- */

static struct obstacle asked(const char *reason, const struct device *device)
{
    return (struct obstacle){CAUSE_ASKED, reason, .is_meant = true, .device = device};
}

static struct obstacle of_device(const struct account *a, const struct pick *pick)
{
    const struct device *device = pick->device;
    const char *exclusion = a->wishes->devices[device->number].exclusion;
    struct obstacle obstacle = asked(exclusion, device);
    if (device->outside_mask) obstacle = gv_hidden_by(a->q, device->outside_mask);
    obstacle.device = device;
    if (exclusion) return obstacle;
    EACH_ROUTE (route, device->routes)
        if (gv_can_choose(route) && route->verdict.outcome.status != STATUS_BUSY &&
            (a->q->has_engine || !knows_apis(a)))
            return asked(pick->reason, device);
    obstacle = gv_explain_absence(a->q, a->e, device, true);
    return obstacle.cause ? obstacle : no_backend(a, device);
}

/* An adapter that no API lists is of no known kind, and more likely a card than not. */
static int claim_of(const struct obstacle *obstacle)
{
    enum kind kind = obstacle->device->facts.kind;
    int of_kind = kind == KIND_NPU ? 0 : kind == KIND_INTEGRATED ? 1 : 2;
    bool is_in_reach = obstacle->cause != CAUSE_NO_BACKEND && kind != KIND_NPU;
    return 8 * is_in_reach + 4 * (obstacle->cause != CAUSE_ASKED && is_in_reach) + of_kind;
}

/* The user means the best of the GPUs that the program was built for. */
static struct obstacle of_best_device(const struct account *a)
{
    struct obstacle best = {0};
    EACH (const struct pick, pick, a->selection->picks) {
        if (!is_hardware(pick->device) || pick->route) continue;
        struct obstacle obstacle = of_device(a, pick);
        if (!best.cause || claim_of(&obstacle) > claim_of(&best)) best = obstacle;
    }
    return best;
}

/* ---- No device ---- */

/* Where the OS lists no adapters, as under WSL, a GPU may be there that nothing has shown. */
static struct obstacle of_unseen_device(const struct account *a, bool is_other_known)
{
    if (a->e->adapters.count) return (struct obstacle){0};
    struct obstacle obstacle = gv_explain_absence(a->q, a->e, NULL, true);
    enum cause cause = obstacle.cause;
    if (!cause || (is_other_known && (cause < CAUSE_MASKED || cause > CAUSE_OLD_DRIVER)))
        return (struct obstacle){0};
    const char *lead =
        gv_format(a->arena, "no %s was found",
                  is_other_known ? gv_format(a->arena, "%s device", obstacle.api) : "GPU");
    if (gv_starts(obstacle.reason, HIDDEN_BY))
        obstacle.reason =
            gv_format(a->arena, "%s under %s", lead, obstacle.reason + strlen(HIDDEN_BY));
    else if (cause == CAUSE_ASKED)
        obstacle.reason = gv_format(a->arena, "%s under --api or --compute", lead);
    else
        obstacle.reason = gv_format(a->arena, "%s, and %s", lead, obstacle.reason);
    return obstacle;
}

static struct obstacle no_gpu(const struct account *a)
{
    if (knows_apis(a) && !own_apis(a).count) return no_backend(a, NULL);
    const struct request *request = a->q->request;
    if (request->compute && !(request->compute & COMPUTE_GPU))
        return asked("no NPU was found, and --compute rules out GPUs", NULL);
    bool has_software = a->selection->picks.count > 0;
    return (struct obstacle){
        CAUSE_NO_GPU,
        has_software ? "no GPU was found, only a software device" : "no GPU was found",
        .next_step = "install the GPU's driver; start a container with `--gpus all` for NVIDIA, or "
                     "`--device /dev/kfd --device /dev/dri` for others"};
}

/* The program may yet find a device there. */
static const struct standing *untested_driver(const struct account *a, const struct obstacle *known)
{
    EACH (const struct standing, standing, a->e->standings)
        if (gv_is_examined(standing) && standing->verdict.outcome.status == STATUS_UNTESTED &&
            !standing->outscored && standing->driver->form != FORM_ADAPTERS &&
            !gv_is_host_api(standing->driver->api) && standing != known->driver &&
            !(known->cause == CAUSE_MASKED && gv_same(known->api, standing->driver->api)) &&
            (!a->q->has_engine || gv_gets_loaded(a->q, a->e, standing)))
            return standing;
    return NULL;
}

static struct answer kept_to_cpu(const struct account *a, const struct device *device)
{
    struct obstacle obstacle = asked(
        gv_format(a->arena, "%s keeps the model on the CPU", a->workload->kept_to_cpu), device);
    obstacle.next_step = "change that, or leave it out";
    if (a->q->intent.cpu_only.is_default) obstacle.cause = CAUSE_NO_LAYERS;
    return (struct answer){obstacle, true};
}

bool gv_stays_in_reach(const struct account *a, const struct route *route)
{
    const struct route_view *its = &a->view->routes[route->number];
    return its->hiding == HIDE && !its->hidden && route->reachable && is_hardware(route->device) &&
           route->verdict.outcome.status != STATUS_BUSY && !a->q->intent.is_steerable;
}

static struct answer without_gpu(const struct account *a)
{
    const struct inquiry *q = a->q;
    bool keeps_to_cpu = q->intent.cpu_only.by || gv_same_any_case(q->intent.devices, "none");
    EACH (const struct route, route, a->e->routes)
        if (!keeps_to_cpu && gv_stays_in_reach(a, route))
            return (struct answer){of_device(a, a->selection->of_device[route->device->number]),
                                   false};
    EACH (const struct standing, backend, a->e->standings)
        if (!keeps_to_cpu && !q->intent.is_steerable && backend->unwanted &&
            gv_is_backend(backend->driver) && gv_gets_loaded(q, a->e, backend) &&
            !a->view->hidden_drivers[backend->number] && !backend->api->mask.name &&
            !backend->api->loader)
            return (struct answer){
                asked(gv_format(a->arena, "--api or --compute rules %s out, and no mask hides it",
                                backend->driver->api),
                      NULL),
                false};
    if (q->request->compute == COMPUTE_CPU)
        return (struct answer){asked("--compute allows only the CPU", NULL), true};
    if (q->intent.cpu_only.by && !q->intent.cpu_only.is_default) return kept_to_cpu(a, NULL);
    if (gv_same_any_case(q->intent.devices, "none"))
        return (struct answer){asked("the program's own list of devices is \"none\"", NULL), true};

    struct obstacle obstacle = of_best_device(a);
    if (!obstacle.cause || obstacle.cause == CAUSE_NO_BACKEND) {
        struct obstacle unseen = of_unseen_device(a, obstacle.cause);
        if (unseen.cause) obstacle = unseen;
    }
    const struct standing *untested = untested_driver(a, &obstacle);
    if (untested)
        return (struct answer){
            {CAUSE_UNTESTED,
             gv_format(a->arena, "%s could not be tested (%s)",
                       gv_base_name(untested->driver->library),
                       gv_text_or(untested->verdict.outcome.detail, "there is no trial of it")),
             .next_step = "see --verbose"},
            false};
    return (struct answer){obstacle.cause ? obstacle : no_gpu(a), true};
}

/* ---- A device is chosen ---- */

/* A program that is linked against vendors' runtimes alone was built for those vendors' GPUs. */
static bool is_built_for_others(const struct account *a)
{
    const text_list own = own_apis(a);
    if (a->q->has_engine || !knows_apis(a) || a->q->request->check) return false;
    EACH (const char *, name, own)
        if (!gv_api(*name)->vendor) return false;
    EACH (const struct route, route, a->e->routes)
        if (gv_list_has(own, route->seen.api) && gv_can_choose(route)) return false;
    return !own.count || !untested_driver(a, &(struct obstacle){0});
}

static struct answer with_device(const struct account *a, const struct pick *first)
{
    const struct device *device = first->device;
    if (a->workload->kept_to_cpu) return kept_to_cpu(a, device);
    if (is_built_for_others(a)) {
        struct obstacle best = of_best_device(a);
        bool is_for_best = best.cause && best.cause != CAUSE_NO_BACKEND;
        return (struct answer){is_for_best ? best : of_device(a, first), true};
    }
    if (!is_hardware(device) && !a->q->request->allow_software &&
        !a->wishes->devices[device->number].named)
        return (struct answer){asked(gv_format(a->arena, "the chosen device, %s, is the CPU itself",
                                               device->facts.name),
                                     NULL),
                               true};
    if (device->facts.kind == KIND_DISCRETE) return (struct answer){0};
    /* Something lesser is used, so a card may still be missed. */
    struct obstacle best = {0};
    EACH (const struct pick, pick, a->selection->picks) {
        const struct plan_device *facts = &pick->device->facts;
        bool is_card = pick->device->routes.count
                           ? facts->kind == KIND_DISCRETE
                           : facts->vendor == VENDOR_NVIDIA || facts->kind == KIND_DISCRETE;
        if (is_card && !pick->route && (!best.cause || best.cause == CAUSE_ASKED))
            best = of_device(a, pick);
    }
    return (struct answer){best, false};
}

/* A library of a driver's is missing with good reason where its GPU or that GPU's nodes are. */
static struct obstacle with_root_cause(const struct account *a, struct obstacle obstacle)
{
    const struct api *api = gv_api(obstacle.api);
    const struct device *own = NULL, *other = NULL;
    EACH (const struct pick, pick, a->selection->picks) {
        const struct device **found = pick->device->facts.vendor == api->vendor ? &own : &other;
        if (!*found && pick->device->adapter) *found = pick->device;
    }
    struct obstacle root = {0};
    if (own) root = gv_node_trouble(a->q, own->adapter, api);
    if (own && root.cause == CAUSE_MISSING_NODE && gv_makes_own_nodes(a->q, own->adapter))
        root = (struct obstacle){0};
    if (!own && other && api->vendor && own_apis(a).count == 1) root = no_backend(a, other);
    obstacle.device = own;
    if (!root.cause) return obstacle;
    root.reason = gv_format(a->arena, "%s; %s: %s", obstacle.reason,
                            (own ? own : other)->facts.name, root.reason);
    root.device = own ? own : other;
    root.driver = obstacle.driver;
    root.stops_program = true;
    return root;
}

/* No device matters to a program that the dynamic loader will not start. */
static struct obstacle unstartable(const struct account *a)
{
    const struct driver *program = gv_program_driver(&a->q->survey->inventory);
    if (program && !a->q->is_static) return gv_lacking(a->q, program, program->lacks);
    EACH (const struct standing, backend, a->e->standings) {
        struct obstacle obstacle = gv_unloadable(a->q, backend);
        obstacle.api = backend->driver->api;
        if (obstacle.stops_program && backend->driver->lacks.count)
            return with_root_cause(a, obstacle);
    }
    return (struct obstacle){0};
}

struct answer gv_answer(const struct account *a)
{
    const struct obstacle stop = unstartable(a);
    if (stop.cause) return (struct answer){stop, true};
    if (a->q->intent.only_prints) return (struct answer){0};
    return gv_count_used(a->selection) ? with_device(a, a->selection->picks.at) : without_gpu(a);
}

/* ---- In words ---- */

const char *gv_why_not_words(struct arena *arena, const struct why_not *why_not)
{
    return gv_format(arena, "%s%s%s%s%s", why_not->reason, why_not->next_step ? "; " : "",
                     gv_text_or(why_not->next_step, ""), why_not->command ? ": " : "",
                     gv_text_or(why_not->command, ""));
}

struct plan gv_answered(const struct inquiry *q, struct plan plan, struct answer answer)
{
    struct why_not *why_not = answer.obstacle.cause ? NEW(q->arena, struct why_not) : NULL;
    if (!why_not) return plan;
    const struct obstacle obstacle = gv_advised(q, answer.obstacle);
    const struct plan_device *facts = obstacle.device ? &obstacle.device->facts : NULL;
    *why_not = (struct why_not){.cause = obstacle.cause,
                                .on_cpu = answer.on_cpu,
                                .device = facts ? facts->id : NULL,
                                .name = facts ? facts->name : NULL,
                                .reason = gv_text_or(obstacle.reason, "it is not chosen"),
                                .next_step = obstacle.next_step,
                                .command = obstacle.command};
    plan.why_not = why_not;
    EACH (struct plan_device, device, plan.devices)
        if (facts && gv_same(device->id, facts->id) && obstacle.next_step && !device->selected)
            device->next_step = gv_next_step_words(q->arena, &obstacle);
    bool any_chosen = plan.devices.count && plan.devices.at->selected;
    if (!q->request->require_gpu || (!answer.on_cpu && any_chosen)) return plan;
    plan.refusal = gv_format(
        q->arena, "--require-gpu forbids the CPU, and %s be used: %s",
        facts ? gv_format(q->arena, "%s %s not", facts->name, answer.on_cpu ? "would" : "should")
        : answer.on_cpu ? "no GPU would"
                        : "no GPU is sure to",
        gv_why_not_words(q->arena, why_not));
    return plan;
}
