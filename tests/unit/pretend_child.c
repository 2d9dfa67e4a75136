#include "pretend_child.h"

#include <stdlib.h>
#include <string.h>

/* One pretend process. */
struct process {
    const struct machine *machine;
    struct arena *arena;
    variable_list environment;
    LIST(const struct pretend_driver *) loaded;
    gpu_list listed;
    struct trial trial;
};

static struct gpu *entry_of(gpu_list gpus, const char *entry)
{
    uint64_t index;
    if (gv_parse_number(entry, &index)) return index < gpus.count ? gpus.at[index] : NULL;
    EACH (struct gpu *, gpu, gpus)
        if (gv_same((*gpu)->seen.token, entry)) return *gpu;
    return NULL;
}

/* A bad entry ends the list. */
static gpu_list masked(const struct process *process, gpu_list gpus, const char *mask)
{
    if (!mask) return gpus;
    gpu_list kept = {0};
    text_list entries = gv_split(process->arena, mask, ',');
    EACH (const char *, entry, entries) {
        struct gpu *gpu = entry_of(gpus, *entry);
        if (!gpu) break;
        APPEND(process->arena, kept, gpu);
    }
    return kept;
}

static gpu_list in_order_of(const struct process *process, gpu_list all, gpu_list some)
{
    gpu_list sorted = {0};
    EACH (struct gpu *, gpu, all)
        EACH (struct gpu *, kept, some)
            if (*kept == *gpu) APPEND(process->arena, sorted, *gpu);
    return sorted;
}

static gpu_list under_affinity_mask(const struct process *process, gpu_list all)
{
    const char *mask = gv_text_or(gv_value(process->environment, "ZE_AFFINITY_MASK"), NULL);
    gpu_list gpus = {0};
    EACH (struct gpu *, gpu, all)
        if ((*gpu)->seen.kind != KIND_NPU) APPEND(process->arena, gpus, *gpu);
    gpus = masked(process, gpus, mask);
    EACH (struct gpu *, gpu, all)
        if ((*gpu)->seen.kind == KIND_NPU) APPEND(process->arena, gpus, *gpu);
    return gpus;
}

static gpu_list visible(const struct process *process, const struct pretend_driver *driver)
{
    const char *cuda = gv_value(process->environment, "CUDA_VISIBLE_DEVICES");
    const char *hip = gv_value(process->environment, "HIP_VISIBLE_DEVICES");
    gpu_list gpus = driver->gpus;
    if (gv_same(driver->api, "hip") && gv_same(process->machine->survey.inventory.os, "windows"))
        return in_order_of(process, gpus, masked(process, gpus, hip ? hip : cuda));
    if (gv_same(driver->api, "hip")) {
        gpus = masked(process, gpus, gv_value(process->environment, "ROCR_VISIBLE_DEVICES"));
        return masked(process, gpus, hip ? hip : cuda);
    }
    if (gv_same(driver->api, "level-zero") || gv_same(driver->api, "sycl"))
        gpus = under_affinity_mask(process, gpus);
    if (gv_contains_any_case(driver->id, "amdocl")) {
        gpus = masked(process, gpus, gv_value(process->environment, "ROCR_VISIBLE_DEVICES"));
        return masked(process, gpus, gv_value(process->environment, "GPU_DEVICE_ORDINAL"));
    }
    const char *selector = gv_value(process->environment, "ONEAPI_DEVICE_SELECTOR");
    if (gv_same(driver->api, "sycl") && selector)
        return masked(process, gpus, strchr(selector, ':') + 1);
    if (!gv_same(driver->api, "cuda")) return gpus;
    gpus = masked(process, gpus, cuda);
    if (gpus.count && gpus.at[0]->seen.partition) gpus.count = 1; /* one MIG slice a process */
    return gpus;
}

static bool is_offered(const struct process *process, const struct pretend_driver *driver)
{
    bool windows = gv_same(process->machine->survey.inventory.os, "windows");
    bool vulkan = gv_same(driver->api, "vulkan");
    if (vulkan && process->machine->survey.inventory.elevated) return true;
    const char *list = gv_value(process->environment, vulkan    ? "VK_DRIVER_FILES"
                                                      : windows ? OPENCL_FILTER_VARIABLE
                                                                : "OCL_ICD_VENDORS");
    if (!list || (!vulkan && !gv_same(driver->api, "opencl"))) return true;
    const char *separator = windows ? ";" : vulkan ? ":" : "\n";
    return gv_list_has(gv_split(process->arena, list, *separator), driver->id);
}

static bool is_filtered(const struct process *process, const char *variable, const char *entry)
{
    return !process->machine->filters_fail &&
           gv_list_has(gv_split(process->arena, gv_value(process->environment, variable), ';'),
                       entry);
}

static void spoil(struct process *process, struct outcome failure)
{
    if (!gv_fatal(process->trial.outcome.status)) process->trial.outcome = failure;
}

static void load(struct process *process, const struct pretend_driver *driver, gpu_list *listing)
{
    const struct outcome abort = {STATUS_CRASHED, STAGE_ENUMERATE, NULL, "SIGABRT"};
    const struct outcome hang = {.status = STATUS_TIMEOUT, .stage = STAGE_ENUMERATE};
    if (is_filtered(process, HIDDEN_LIBRARIES, driver->id)) {
        spoil(process, (struct outcome){STATUS_ERROR, STAGE_LOAD, NULL, "no such file"});
        return;
    }
    gpu_list gpus = visible(process, driver);
    EACH (const struct pretend_driver *, other, process->loaded)
        if (driver->rival == *other || (*other)->rival == driver)
            spoil(process, process->machine->rivals_hang ? hang : abort);
    APPEND(process->arena, process->loaded, driver);
    if (driver->listing.status) spoil(process, driver->listing);
    if (gv_value(process->environment, driver->broken_by)) spoil(process, abort);
    if (driver->teardown) process->trial.teardown = driver->teardown;
    gpu_list started =
        masked(process, driver->gpus, gv_value(process->environment, "ROCR_VISIBLE_DEVICES"));
    EACH (struct gpu *, gpu, started)
        if ((*gpu)->kills_rocr) spoil(process, abort);
    if (driver->most_at_once && gpus.count > driver->most_at_once)
        spoil(process, (struct outcome){STATUS_BUSY, STAGE_ENUMERATE, NULL, "out of memory"});
    EACH (struct gpu *, gpu, gpus) {
        if ((*gpu)->kills_listing) spoil(process, abort);
        if ((*gpu)->hangs_listing) spoil(process, hang);
        if (!(*gpu)->passed_over && (!(*gpu)->gone_meanwhile || !process->trial.order.together))
            APPEND(process->arena, *listing, *gpu);
    }
    gpu_list unused = {0};
    EACH (struct pretend_driver *, other, process->machine->drivers)
        if (gv_same((*other)->api, driver->also_loads) && is_offered(process, *other))
            load(process, *other, &unused);
}

static const char *token_of(struct arena *arena, const struct gpu *gpu)
{
    const struct sighting *seen = &gpu->seen;
    if (!gv_api(seen->api)->loader) return seen->token;
    return gv_format(arena, "%s/%s/%s/%s", seen->name, gv_text_or(seen->driver_name, ""),
                     gv_text_or(seen->pci, ""), gv_text_or(seen->uuid, ""));
}

static bool lacks_id(const struct process *process, const char *variable, uint32_t id)
{
    text_list ids = gv_split(process->arena, gv_value(process->environment, variable), ',');
    return process->machine->loader_filters_ids && ids.count &&
           !gv_list_has(ids, gv_format(process->arena, "0x%x", id));
}

static gpu_list filtered(const struct process *process, gpu_list listing, bool vulkan)
{
    const char *variable = vulkan ? HIDDEN_VULKAN : HIDDEN_OPENCL;
    gpu_list left = {0};
    EACH (struct gpu *, gpu, listing) {
        const char *token = token_of(process->arena, *gpu);
        int twins = 0;
        for (struct gpu **other = listing.at; other < gpu; other++)
            twins += gv_same(token_of(process->arena, *other), token);
        if (!is_filtered(process, variable, token) &&
            !is_filtered(process, variable, gv_format(process->arena, "%s#%d", token, twins)) &&
            !(vulkan && (lacks_id(process, "VK_LOADER_DEVICE_ID_FILTER", (*gpu)->seen.product) ||
                         lacks_id(process, "VK_LOADER_VENDOR_ID_FILTER", (*gpu)->seen.vendor))))
            APPEND(process->arena, left, *gpu);
    }
    return left;
}

static int by_size(const void *a, const void *b)
{
    uint64_t x = (*(struct gpu *const *)a)->seen.memory_bytes,
             y = (*(struct gpu *const *)b)->seen.memory_bytes;
    return (x < y) - (x > y);
}

static gpu_list load_api(struct process *process, const char *api, const char *only, bool native)
{
    gpu_list listing = {0};
    if (gv_same(api, "vulkan") && process->machine->survey.inventory.elevated) only = NULL;
    EACH (struct pretend_driver *, driver, process->machine->drivers)
        if (gv_same((*driver)->api, api) &&
            (native ? (*driver)->is_native : !(*driver)->unused_by_ggml) &&
            (only ? gv_same((*driver)->id, only) : is_offered(process, *driver)))
            load(process, *driver, &listing);
    if (gv_api(api)->loader) listing = filtered(process, listing, gv_same(api, "vulkan"));
    const char *layer = process->machine->short_layer;
    if (layer && !gv_value(process->environment, layer) && gv_same(api, "vulkan") &&
        listing.count > 1)
        spoil(process,
              (struct outcome){native ? STATUS_ERROR : STATUS_TIMEOUT, .stage = STAGE_ENUMERATE});
    if (!native && listing.count && listing.at[0]->driver->ggml_sorts)
        qsort(listing.at, listing.count, sizeof(struct gpu *), by_size);
    return listing;
}

static gpu_list ggml_vulkan(const struct process *process, gpu_list raw)
{
    const char *mask = gv_value(process->environment, "GGML_VK_VISIBLE_DEVICES");
    if (mask) {
        gpu_list picked = masked(process, raw, mask);
        return picked.count == gv_split(process->arena, mask, ',').count ? picked : (gpu_list){0};
    }
    gpu_list taken = {0};
    EACH (struct gpu *, gpu, raw) {
        const struct sighting *seen = &(*gpu)->seen;
        bool skip = seen->kind == KIND_SOFTWARE || seen->ggml_lacks || (*gpu)->ggml_skips;
        gpu_list others = {0};
        EACH (struct gpu *, earlier, taken) {
            const struct sighting *old = &(*earlier)->seen;
            bool same = (seen->uuid && gv_same(old->uuid, seen->uuid)) ||
                        (seen->luid && gv_same(old->luid, seen->luid));
            if (!same || gv_same(old->driver_name, "MoltenVK"))
                APPEND(process->arena, others, *earlier);
            else
                skip |= !gv_same(old->driver_name, "Dozen");
        }
        if (!skip && APPEND(process->arena, others, *gpu)) taken = others;
    }
    return taken;
}

static struct sighting through_ggml(const struct process *process, const struct gpu *gpu,
                                    const struct driver *backend, int index)
{
    static const char *const prefixes[][2] = {{"cuda", "CUDA"},     {"hip", "ROCm"},
                                              {"vulkan", "Vulkan"}, {"sycl", "SYCL"},
                                              {"hexagon", "HTP"},   {"metal", "MTL"}};
    bool says_discrete =
        gpu->ggml_says_discrete || gpu->seen.kind == KIND_SOFTWARE || !gpu->seen.kind;
    struct sighting seen = {.api = backend->api,
                            .backend = backend->id,
                            .name = gv_text_or(gpu->ggml_name, gpu->seen.name),
                            .label = "GPUOpenCL",
                            .pci = gpu->ggml_has_no_id ? NULL
                                                       : gv_text_or(gpu->ggml_pci, gpu->seen.pci),
                            .kind = says_discrete ? KIND_DISCRETE : gpu->seen.kind,
                            .memory_bytes = gpu->seen.memory_bytes,
                            .offers_host_compute = gpu->seen.offers_host_compute};
    for (size_t i = 0; i < COUNT(prefixes); i++)
        if (gv_same(prefixes[i][0], backend->api))
            seen.label = gv_format(process->arena, "%s%d", prefixes[i][1], index);
    return seen;
}

static void sight(struct process *process, gpu_list listing, const struct driver *backend)
{
    EACH (struct gpu *, gpu, listing) {
        int index = (int)(gpu - listing.at);
        struct sighting seen = backend ? through_ggml(process, *gpu, backend, index) : (*gpu)->seen;
        seen.index = index;
        if (!backend) seen.token = token_of(process->arena, *gpu);
        seen.offers_host_compute &= backend != NULL;
        APPEND(process->arena, process->trial.sightings, seen);
        APPEND(process->arena, process->listed, *gpu);
    }
    if (backend || listing.count != 1 || !listing.at[0]->seen.token ||
        !listing.at[0]->seen.partition)
        return;
    EACH (struct gpu *, slice, listing.at[0]->driver->gpus) { /* as NVML tells */
        struct sighting seen = (*slice)->seen;
        seen.index = -1;
        if (*slice == listing.at[0]) continue;
        APPEND(process->arena, process->trial.sightings, seen);
        APPEND(process->arena, process->listed, *slice);
    }
}

static void list_all(struct process *process, const struct order *order)
{
    const struct inventory *inventory = &process->machine->survey.inventory;
    bool through_backends = false;
    text_list apis = {0};
    EACH (const char *, id, order->drivers) {
        const struct driver *backend = gv_find_driver(inventory, *id);
        if (!gv_is_backend(backend)) continue;
        through_backends = true;
        process->trial.score = gv_same(*id, process->machine->best_plugin);
        process->trial.ggml_version = process->machine->ggml_version;
        if (gv_same(backend->api, process->machine->bad_plugin))
            spoil(process, (struct outcome){STATUS_CRASHED, STAGE_LOAD, NULL, "SIGSEGV"});
        if (process->machine->ggml_is_too_new) process->trial.outcome.detail = "too new";
        if (process->machine->ggml_is_too_new) continue;
        gpu_list listing = load_api(process, backend->api, NULL, false);
        sight(process, gv_same(backend->api, "vulkan") ? ggml_vulkan(process, listing) : listing,
              backend);
    }
    EACH (const char *, id, order->drivers) {
        const char *api = gv_find_driver(inventory, *id)->api;
        if (through_backends || gv_list_has(apis, api)) continue;
        APPEND(process->arena, apis, api);
        sight(process, load_api(process, api, order->together ? NULL : *id, true), NULL);
    }
}

static struct outcome check(const struct process *process, const struct gpu *gpu)
{
    bool has_peer = false, together = process->trial.order.together;
    EACH (struct gpu *, other, process->listed) {
        if (*other == gpu || (*other)->driver != gpu->driver) continue;
        if ((*other)->spoils_siblings) return (*other)->failure;
        has_peer = together;
    }
    if (together && gpu->taken_meanwhile)
        return (struct outcome){.status = STATUS_BUSY, .stage = STAGE_CONTEXT};
    const char *layer = process->machine->bad_layer;
    const char *partner = process->machine->bad_layer_partner;
    if (partner && gv_value(process->environment, partner)) layer = NULL;
    if (layer && gv_same(gpu->seen.api, "vulkan") && !gv_value(process->environment, layer))
        return (struct outcome){STATUS_CRASHED, STAGE_CONTEXT, NULL, "SIGSEGV"};
    if (has_peer && gpu->spoilt_by && gv_value(process->environment, gpu->spoilt_by))
        return (struct outcome){STATUS_WRONG_RESULT, STAGE_COMPUTE, CHECK_PEER_COPY, NULL};
    bool cured = gpu->cured_by && gv_value(process->environment, gpu->cured_by);
    if (gv_value(process->environment, gpu->broken_by) && !cured)
        return (struct outcome){STATUS_CRASHED, STAGE_COMPUTE, "softmax", "SIGABRT"};
    return gpu->failure.status && !cured ? gpu->failure : (struct outcome){.status = STATUS_OK};
}

static void check_all(struct process *process, const struct order *order)
{
    for (size_t i = 0; i < process->listed.count; i++) {
        struct sighting *seen = &process->trial.sightings.at[i];
        if (!gv_order_checks(process->arena, order, seen)) continue;
        seen->outcome = check(process, process->listed.at[i]);
        if (gv_fatal(seen->outcome.status)) return;
        seen->pinned = STATUS_OK;
        if (seen->offers_host_compute) seen->host_compute = seen->outcome.status;
    }
}

static struct process start(const struct machine *machine, const struct setup *setup)
{
    return (struct process){.machine = machine,
                            .arena = machine->arena,
                            .environment =
                                gv_edited(machine->arena, machine->survey.variables, setup->edits)};
}

struct trial carry_out(const struct machine *machine, const struct order *order)
{
    struct process process = start(machine, &order->setup);
    struct trial *trial = &process.trial;
    trial->order = *order;
    if (order->action == ACTION_SEARCH) return *trial;
    if (order->action == ACTION_COMMAND) {
        gpu_list seen = program_sees(machine, &order->setup);
        trial->outcome = (struct outcome){.status = STATUS_OK};
        EACH (struct gpu *, gpu, seen)
            if ((*gpu)->fails_command) trial->outcome.status = STATUS_ERROR;
        return *trial;
    }
    list_all(&process, order);
    if (trial->outcome.status || trial->outcome.detail) {
        trial->sightings.count = 0;
        return *trial;
    }
    trial->outcome.status = trial->sightings.count ? STATUS_OK : STATUS_NO_DEVICES;
    check_all(&process, order);
    return *trial;
}

static struct process start_program(const struct machine *machine, const struct setup *setup)
{
    struct process process = start(machine, setup);
    struct order order = {.together = true};
    EACH (const struct driver, driver, machine->survey.inventory.drivers)
        if (!gv_list_has(setup->withheld, driver->library))
            APPEND(machine->arena, order.drivers, driver->id);
    list_all(&process, &order);
    return process;
}

bool program_survives(const struct machine *machine, const struct setup *setup)
{
    return !gv_fatal(start_program(machine, setup).trial.outcome.status);
}

gpu_list program_sees(const struct machine *machine, const struct setup *setup)
{
    struct process process = start_program(machine, setup);
    gpu_list seen = {0};
    for (size_t i = 0; i < process.listed.count; i++)
        if (process.trial.sightings.at[i].index >= 0)
            APPEND(machine->arena, seen, process.listed.at[i]);
    return seen;
}
