#include "decide/explain/wording.h"

#include "decide/evidence/rules.h"
#include "model/checks.h"
#include "model/message.h"

#include <string.h>

static const char permission_advice[] =
    "join the group that owns the node (render or video) and log in again, or pass the node into "
    "the container";

static const char jit_advice[] = "unset CUDA_DISABLE_PTX_JIT";

/* What a driver's last words mean. */
static const struct symptom {
    const char *words, *meaning, *next_step;
} symptoms[] = {
#define NO_ROCBLAS "no rocBLAS kernels for it", "install a ROCm build that has this gfx target"
#define NO_KERNELS                                                                                 \
    "this build has no kernels for it", "get a build made for this GPU's architecture"
#define NO_JIT "it has no kernels ready, and compiling them is switched off", jit_advice
    {"TensileLibrary", NO_ROCBLAS},
    {"no kernel image is available", NO_KERNELS},
    {"invalid device function", NO_KERNELS},
    {"has no device code", NO_KERNELS},
    {"turns off the PTX compiler", NULL, jit_advice},
    {"no kernels for", NULL, "get a build made for this GPU's architecture"},
    {"JIT compilation was disabled", NO_JIT},
    {"JIT_COMPILATION_DISABLED", NO_JIT},
    {"unsupported toolchain", "the driver is too old for this build's kernels",
     "update the driver"},
    {"driver version is insufficient", "the driver is too old for this build", "update the driver"},
    {"driver on your system is too old", "the driver is too old for this build",
     "update the driver"},
    {"driver combination", "the driver's library and its kernel module do not match",
     "reboot if the driver was just updated; else take cuda-compat off the library path"},
    {"mismatch", NULL,
     "reboot if the driver was just updated; else take cuda-compat off the library path"},
    {"set to prohibited", NULL, "an administrator can allow it with `nvidia-smi -c DEFAULT`"},
    {"stub library", NULL, "take the toolkit's stubs folder off the library path"},
    {"does not support 16-bit storage", "ggml needs 16-bit storage", "use the CPU on this machine"},
    {LOST_CHANNEL, "it closed descriptors that were not its own", NULL},
    {"DeviceLost", "the device was lost", NULL},
};

/* cuBLAS calls a kernel that it may not compile an internal error, so only the variable tells. */
static bool lacks_jit(const struct inquiry *q, const struct verdict *verdict)
{
    return !gv_same(gv_text_or(gv_inherited(q, "CUDA_DISABLE_PTX_JIT"), "0"), "0") &&
           gv_failed(verdict->outcome.status) && verdict->outcome.stage >= STAGE_COMPILE &&
           verdict->trial && gv_contains_any_case(verdict->trial->output, "CUDA error");
}

static const struct symptom *find_symptom(const struct inquiry *q, const struct verdict *verdict)
{
    static const struct symptom no_jit = {NULL, NO_JIT};
    const char *output = verdict->trial ? verdict->trial->output : NULL;
    enum status status = verdict->outcome.status;
    for (size_t i = 0; gv_failed(status) && status != STATUS_WRONG_RESULT && i < COUNT(symptoms);
         i++)
        if (gv_contains_any_case(verdict->outcome.detail, symptoms[i].words) ||
            (symptoms[i].meaning && gv_contains_any_case(output, symptoms[i].words)))
            return &symptoms[i];
    return lacks_jit(q, verdict) ? &no_jit : NULL;
}

/* ggml's CUDA, HIP and SYCL backends name the failed call's error on a line before they abort. */
static const char *named_error(const struct inquiry *q, const struct verdict *verdict)
{
    const size_t longest = 100;
    text_list lines = gv_split(q->arena, verdict->trial ? verdict->trial->output : NULL, '\n');
    EACH (const char *, line, lines) {
        const char *space = strchr(*line, ' ');
        if (gv_starts(space, " error: ") && strlen(*line) <= longest)
            return gv_trim(q->arena, *line);
    }
    return NULL;
}

const char *gv_describe_order(const struct inquiry *q, const struct order *order)
{
    const struct driver *first =
        order->drivers.count ? gv_find_driver(q->inventory, order->drivers.at[0]) : NULL;
    const char *what = order->action == ACTION_CHECK ? "checked" : "listed";
    variable_list shown = {0};
    EACH (const struct variable, edit, order->setup.edits)
        if (order->together || !gv_same(edit->name, "VK_DRIVER_FILES"))
            APPEND(q->arena, shown, *edit);
    if (order->action == ACTION_COMMAND)
        what = "ran the --check command";
    else if (order->action == ACTION_MODEL)
        what = "ran the model";
    else if (order->together)
        what = gv_format(q->arena, "rehearsed with %zu driver%s loaded", order->drivers.count,
                         order->drivers.count == 1 ? "" : "s");
    else if (first)
        what = gv_format(q->arena, "%s%s through %s", what, order->only.count ? " by itself" : "",
                         gv_base_name(first->library));
    if (order->avoided.count)
        what = gv_format(q->arena, "%s, avoiding %s", what,
                         gv_join(q->arena, order->avoided, " and "));
    const char *edits = gv_describe_edits(q, shown);
    return *edits ? gv_format(q->arena, "%s, under %s", what, edits) : what;
}

/* Unlike other busy devices, this one may well be idle. */
static bool lacks_room(struct outcome outcome)
{
    return outcome.status == STATUS_BUSY && gv_starts(outcome.check, CHECK_MODEL);
}

static const char *verb(struct outcome outcome)
{
    switch (outcome.status) {
    case STATUS_OK: return "works";
    case STATUS_CRASHED: return gv_same(outcome.detail, "SIGABRT") ? "aborted" : "crashed";
    case STATUS_TIMEOUT: return "hung";
    case STATUS_WRONG_RESULT: return "gave wrong results";
    case STATUS_UNSUPPORTED: return "cannot be used";
    case STATUS_BUSY: return lacks_room(outcome) ? "has no room" : "is busy";
    case STATUS_NO_PERMISSION: return "is not accessible";
    case STATUS_NO_DEVICES: return "has no devices";
    case STATUS_UNTESTED: return "is untested";
    default: return "failed";
    }
}

static const char *place(const struct inquiry *q, struct outcome outcome)
{
    static const char *const stages[] = {
        [STAGE_NONE] = "",
        [STAGE_LOAD] = " while loading",
        [STAGE_ENUMERATE] = " while listing devices",
        [STAGE_CONTEXT] = " while opening the device",
        [STAGE_COMPILE] = " while compiling a kernel",
        [STAGE_COMPUTE] = " while computing",
        [STAGE_TEARDOWN] = " while shutting down",
    };
    static const char *const checks[][2] = {
        {CHECK_MULTIPLY "-q", " in a quantised matrix multiply"},
        {CHECK_MULTIPLY, " in a matrix multiply"},
        {CHECK_ATTENTION, " in flash attention"},
        {CHECK_EXPERTS, " in a multiply for experts"},
        {CHECK_BLAS, " in a matrix multiply"},
        {CHECK_KERNEL, " in a test kernel"},
        {CHECK_HOST_BUFFERS, " when computing from host buffers"},
        {CHECK_PEER_COPY, " in a copy from another device"},
        {CHECK_COMMAND, " the --check command"},
    };
    if (!gv_failed(outcome.status) || (outcome.status == STATUS_UNSUPPORTED && !outcome.check))
        return "";
    if (gv_same(outcome.check, CHECK_MODEL))
        return gv_format(q->arena, " with %s",
                         gv_text_or(q->inventory->program.model.name, "the model"));
    if (gv_same(outcome.check, CHECK_COMMAND) && outcome.status != STATUS_ERROR)
        return " in the --check command";
    for (size_t i = 0; outcome.stage != STAGE_COMPILE && i < COUNT(checks); i++)
        if (gv_starts(outcome.check, checks[i][0])) return checks[i][1];
    return outcome.check && outcome.stage == STAGE_COMPUTE
               ? gv_format(q->arena, " in the %s check", outcome.check)
               : stages[outcome.stage];
}

/* Windows has no signal for an abort: one C runtime fails fast, and the other exits with 3. */
static bool aborted_on_windows(const struct inquiry *q, const struct verdict *verdict)
{
    const char *how = verdict->outcome.detail;
    return q->speller.on_windows &&
           (gv_contains_any_case(how, "0xC0000409") || gv_same(how, "exit status 3")) &&
           verdict->outcome.status == STATUS_CRASHED && named_error(q, verdict);
}

static const char *summary(const struct inquiry *q, const struct verdict *verdict,
                           const char *company)
{
    struct outcome outcome = verdict->outcome;
    if (gv_same(outcome.check, CHECK_LAUNCH)) return outcome.detail;
    if (outcome.status == STATUS_MASKED)
        return gv_format(q->arena, "is hidden by %s", gv_text_or(outcome.detail, "a variable"));
    if (aborted_on_windows(q, verdict)) outcome.detail = "SIGABRT";
    const struct symptom *symptom = find_symptom(q, verdict);
    const char *what = gv_format(q->arena, "%s%s%s", verb(outcome), place(q, outcome), company);
    if (symptom && symptom->meaning) return gv_format(q->arena, "%s: %s", what, symptom->meaning);
    if (gv_same(outcome.detail, "SIGABRT")) outcome.detail = named_error(q, verdict);
    if (gv_empty(outcome.detail)) return what;
    bool is_aside = gv_fatal(outcome.status) && !strchr(outcome.detail, '(');
    return gv_format(q->arena, is_aside ? "%s (%s)" : "%s: %s", what, outcome.detail);
}

const char *gv_summary(const struct inquiry *q, const struct verdict *verdict)
{
    return summary(q, verdict, "");
}

const char *gv_route_summary(const struct inquiry *q, const struct route *route)
{
    bool says_so = gv_same(route->verdict.outcome.check, CHECK_PEER_COPY);
    return summary(q, &route->verdict, route->clashes && !says_so ? " beside the others" : "");
}

const char *gv_driver_summary(const struct inquiry *q, const struct standing *standing)
{
    if (standing->unwanted) return "was not probed, since --api or --compute rules it out";
    if (standing->outscored && !gv_failed(standing->verdict.outcome.status))
        return "is not the variant that ggml prefers here";
    if (gv_is_host_api(standing->driver->api) &&
        standing->verdict.outcome.status == STATUS_NO_DEVICES)
        return "loads, and drives no accelerator";
    return summary(q, &standing->verdict, standing->clashes ? " beside the other drivers" : "");
}

static const char *next_step(const struct inquiry *q, const struct route *route, bool clashes)
{
    const struct verdict *verdict = &route->verdict;
    enum status status = verdict->outcome.status;
    if (status == STATUS_MASKED)
        return gv_format(q->arena, "change or unset %s to use it",
                         gv_text_or(verdict->outcome.detail, "that variable"));
    if (lacks_room(verdict->outcome)) return "take a smaller model or context, or free its memory";
    if (status == STATUS_BUSY) return "wait for the job that holds it, or free its memory";
    if (!gv_failed(status)) return NULL;

    const char *advice = gv_text_or(verdict->advice, gv_rule_advice(q, route, verdict->outcome));
    const struct symptom *symptom = find_symptom(q, verdict);
    if (advice || (symptom && symptom->next_step)) return advice ? advice : symptom->next_step;
    if (status == STATUS_NO_PERMISSION) return permission_advice;
    if (status == STATUS_TIMEOUT)
        return gv_format(q->arena, "to try again, add --fresh, perhaps with a longer --%stimeout",
                         verdict->trial && verdict->trial->spun ? "busy-" : "");
    if (route->denial) return "name it with --device to use it anyway";
    if (clashes) return "it works alone, so name it with --device to use it instead";
    if (gv_same(verdict->outcome.check, CHECK_COMMAND))
        return gv_same(verdict->outcome.detail, "exit status 127")
                   ? "that means a command was not found, so check its spelling"
                   : "to try again, add --fresh";
    if (gv_same(verdict->outcome.check, CHECK_HOST_BUFFERS)) return "update the program";
    if (status == STATUS_UNSUPPORTED && !verdict->trial) return NULL;
    if (gv_starts(verdict->outcome.check, CHECK_ATTENTION))
        return "try it with flash attention off, or update the driver or the program";
    return route->backend ? "update the driver or the program" : "update or remove the driver";
}

const char *gv_route_next_step(const struct inquiry *q, const struct route *route)
{
    return next_step(q, route, route->clashes);
}

const char *gv_driver_next_step(const struct inquiry *q, const struct standing *standing)
{
    /* Rules match routes, so the driver stands in as a route to an unknown device. */
    struct route route = {.api = standing->api,
                          .seen = {.api = standing->driver->api, .vendor = standing->api->vendor},
                          .verdict = standing->verdict};
    *(gv_is_backend(standing->driver) ? &route.backend : &route.native) = standing;
    struct outcome outcome = standing->verdict.outcome;
    if (standing->outscored) return NULL;
    if (outcome.status == STATUS_ERROR && outcome.stage == STAGE_LOAD &&
        !find_symptom(q, &route.verdict))
        return "install the library that it needs, or remove it";
    return next_step(q, &route, false);
}

const char *gv_title(const struct account *a, const struct route *route, const char *more)
{
    const struct plan_device *facts = &route->device->facts;
    text_list parts = {0};
    APPEND(a->arena, parts, route->seen.api);
    if (more) APPEND(a->arena, parts, more);
    EACH (const struct device, other, a->e->devices)
        if (other != route->device && gv_same(other->facts.name, facts->name) &&
            !gv_is_selected(a->selection, route))
            gv_add_once(a->arena, &parts, facts->id);
    return gv_format(a->arena, "%s (%s)", facts->name, gv_join(a->arena, parts, ", "));
}
