/* A probe child from start to end: list, check each device, copy between them. */
#include "model/shapes.h"
#include "os/filter.h"
#include "os/host.h"
#include "os/probe.h"
#include "probe/adapters.h"
#include "probe/framework.h"
#include "probe/model/model.h"
#include "probe/native/native.h"
#include "probe/report.h"

#include <stdio.h>
#include <string.h>

#define NATIVE(id, ...) &gv_##id##_probe,
static const struct api_probe *const natives[] = {
    &gv_adapters_probe,
#include "model/apis.def"
};

/* Each device copies to this many others at most, so that time grows as the count does. */
enum { MAX_PEERS = 15 };

static const struct api_probe *find_native(const struct driver *driver)
{
    for (size_t i = 0; i < COUNT(natives); i++) {
        if (gv_same(natives[i]->api, driver->api)) return natives[i];
    }
    return NULL;
}

/* Which of several listings speaks for the trial: a fault, else devices, else their absence. */
static int weight(enum status status)
{
    if (status == STATUS_NO_DEVICES) return 0;
    if (status == STATUS_OK) return 1;
    return gv_failed(status) ? 3 : 2;
}

static struct outcome list_with(struct probe *probe, const struct api_probe *api,
                                const struct driver *driver)
{
    size_t before = probe->targets.count;
    gv_begin(probe, NULL);
    api->list(probe, driver);
    struct outcome outcome = gv_finish(probe);
    if (outcome.status == STATUS_OK && probe->targets.count == before)
        outcome.status = STATUS_NO_DEVICES;
    return outcome;
}

static struct outcome untested(const char *why)
{
    return (struct outcome){.status = STATUS_UNTESTED, .detail = why};
}

static struct outcome list_natives(struct probe *probe)
{
    struct outcome all = {.status = STATUS_NO_DEVICES};
    text_list listed_apis = {0};
    EACH (const char *const, id, probe->order->drivers) {
        const struct driver *driver = gv_find_driver(probe->inventory, *id);
        if (driver && driver->form == FORM_FRAMEWORK) continue;
        const struct api_probe *native = driver ? find_native(driver) : NULL;
        bool by_loader = native && gv_api(driver->api)->loader && probe->order->together;
        if (by_loader && gv_list_has(listed_apis, driver->api)) continue;
        if (by_loader) APPEND(probe->arena, listed_apis, driver->api);

        struct outcome one = native ? list_with(probe, native, by_loader ? NULL : driver)
                                    : untested("gpuvet has no probe for this driver");
        if (id == probe->order->drivers.at || weight(one.status) > weight(all.status)) all = one;
    }
    return all;
}

/* Without the filter that the order relies on, the drivers that it hides would be loaded. */
static bool is_filtered(struct probe *probe)
{
    if (probe->order->setup.opencl_filter == FILTER_NONE) return true;
    gv_enter(probe, STAGE_LOAD, CHECK_FILTER);
    const char *problem = gv_filter_in_force(probe->arena);
    return !problem || gv_fail(probe, STATUS_ERROR, "%s", problem);
}

static struct outcome list_all(struct probe *probe)
{
    gv_library_search(probe->arena, &probe->inventory->program, &probe->order->setup);
    if (!is_filtered(probe)) return gv_finish(probe);
    const struct driver *framework = NULL;
    bool has_ggml = false;
    EACH (const char *const, id, probe->order->drivers) {
        const struct driver *driver = gv_find_driver(probe->inventory, *id);
        if (driver && driver->form == FORM_FRAMEWORK)
            framework = driver;
        else
            has_ggml |= driver && gv_is_backend(driver);
    }
    struct outcome all = has_ggml ? list_with(probe, &gv_ggml_probe, NULL) : list_natives(probe);
    if (!framework) return all;
    struct outcome its = list_with(probe, &gv_framework_probe, framework);
    return weight(its.status) > weight(all.status) ? its : all;
}

static void conclude(struct probe *probe, struct target *target)
{
    target->sighting.outcome = gv_finish(probe);
    gv_report_sighting(probe, target);
}

static void check_all(struct probe *probe)
{
    EACH (struct target *, at, probe->targets) {
        struct target *target = *at;
        const struct sighting *sighting = &target->sighting;
        bool settled = sighting->outcome.status != STATUS_UNTESTED;
        if (!target->api->check || settled) continue;
        if (!gv_order_checks(probe->arena, probe->order, sighting)) continue;
        gv_begin(probe, target);
        target->api->check(probe, target);
        conclude(probe, target);
    }
}

static bool passed(const struct target *target)
{
    return target->sighting.outcome.status == STATUS_OK;
}

static void copy_to_peers(struct probe *probe, struct target *from)
{
    size_t count = probe->targets.count, peers = 0;
    for (size_t step = 1; step < count && peers < MAX_PEERS; step++) {
        struct target *to = probe->targets.at[((size_t)from->position + step) % count];
        if (to->api != from->api || !passed(to)) continue;
        peers++;
        gv_begin(probe, to);
        from->api->copy(probe, from, to);
        conclude(probe, to);
    }
}

static void run_command(struct probe *probe)
{
    gv_enter(probe, STAGE_COMPUTE, CHECK_COMMAND);
    const char *how = gv_run_shell(probe->arena, gv_text_or(probe->order->command, ""));
    if (how) gv_fail(probe, STATUS_ERROR, "%s", how);
}

static void carry_out(struct probe *probe)
{
    static void (*const errands[])(struct probe *) = {[ACTION_COMMAND] = run_command,
                                                      [ACTION_MODEL] = gv_run_model,
                                                      [ACTION_SEARCH] = gv_search_drivers,
                                                      [ACTION_MEASURE] = gv_measure_memory,
                                                      [ACTION_ASK] = gv_list_by_program};
    enum action action = probe->order->action;
    if (errands[action]) errands[action](probe);
    gv_report_outcome(probe, errands[action] ? gv_finish(probe) : list_all(probe));
    if (action != ACTION_CHECK) return;
    check_all(probe);
    if (!probe->order->together) return;
    EACH (struct target *, from, probe->targets) {
        if ((*from)->api->copy && passed(*from)) copy_to_peers(probe, *from);
    }
}

int gv_probe_main(text_list arguments)
{
    /* Never freed: drivers may use what they were given until the process has ended. */
    static struct arena arena;
    struct channel *channel = gv_channel_open(&arena, arguments);
    const char *line = channel ? gv_channel_receive(&arena, channel) : NULL;
    if (!line) {
        (void)fputs("gpuvet: " PROBE_ARGUMENT " is for gpuvet's own use\n", stderr);
        return 2;
    }
    struct briefing briefing = {0};
    struct probe probe = {.arena = &arena,
                          .order = &briefing.order,
                          .inventory = &briefing.inventory,
                          .random = gv_random_seed(),
                          .channel = channel};
    const char *problem = gv_decode(&arena, &gv_briefing_shape, line, strlen(line), &briefing);
    if (briefing.protocol != PROTOCOL_VERSION && (briefing.protocol || !problem))
        problem = "the gpuvet executable and library are of different versions";
    if (!gv_prepare_reports(&probe)) {
        (void)fputs("out of memory\n", stderr);
        return 1;
    }
    if (problem)
        gv_report_outcome(&probe, untested(problem));
    else
        carry_out(&probe);
    gv_report_done(&probe);
    EACH (struct target *, target, probe.targets) {
        if ((*target)->api->close) (*target)->api->close(*target);
    }
    return 0;
}
