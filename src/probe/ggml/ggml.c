/* The probe that goes through the program's own ggml: listing, and the order of the checks. */
#include "base/device_names.h"
#include "probe/ggml/device.h"
#include "probe/ggml/guard.h"
#include "probe/ggml/load.h"

#include <string.h>

struct listing {
    struct device *device;
    int type;
    union {
        struct device_props props;
        struct patched_props patched;
    };
    size_t free_bytes, total_bytes;
};

static int api_version(const ggml_reg *reg)
{
    int version = 0;
    memcpy(&version, reg, sizeof version);
    return version;
}

/* ggml calls these devices GPUs, so that models are offloaded to them. */
static bool is_npu_api(const char *api)
{
    return gv_api(api)->serves == COMPUTE_NPU || gv_same(api, "qnn") ||
           gv_contains_any_case(api, "npu");
}

static enum kind kind_of(int type, const char *api)
{
    if (type == DEVICE_ACCEL || is_npu_api(api)) return KIND_NPU;
    if (type == DEVICE_IGPU) return KIND_INTEGRATED;
    return type == DEVICE_GPU ? KIND_DISCRETE : KIND_UNKNOWN;
}

/* Asking ggml-vulkan for its host buffer type opens its device 0, whose faults must not be laid at
 * another device's door. */
static ggml_buffer_type *host_type(const struct device *device, const char *api)
{
    if (gv_same(api, "vulkan") && !device->first->computed) return NULL;
    return device->ggml->backend_dev_host_buffer_type(device->handle);
}

static bool computes_from(const struct device *device, ggml_buffer_type *host)
{
    return host && device->ggml->backend_dev_supports_buft(device->handle, host);
}

/* CUDA makes a context to measure memory, so this is where a busy device first shows. */
static void read_props(struct probe *probe, void *subject)
{
    (void)probe;
    struct listing *listing = subject;
    const struct device *device = listing->device;
    device->ggml->backend_dev_get_props(device->handle, &listing->props);
    if (listing->props.type != listing->type) {
        device->ggml->backend_dev_memory(device->handle, &listing->free_bytes,
                                         &listing->total_bytes);
        return;
    }
    listing->free_bytes = listing->props.free_bytes;
    listing->total_bytes = listing->props.total_bytes;
}

/* An id is a PCI address, with "-vN" added where one card poses as several. */
static void read_id(struct arena *arena, const char *id, struct sighting *sighting)
{
    const char *suffix = id ? strstr(id, "-v") : NULL;
    sighting->pci =
        gv_pci_address(arena, suffix ? gv_copy_bytes(arena, id, (size_t)(suffix - id)) : id);
    sighting->partition = sighting->pci && suffix;
}

static void read_patched(struct arena *arena, const struct patched_props *props,
                         struct sighting *sighting)
{
    uint64_t place;
    read_id(arena, props->id, sighting);
    if (props->is_integrated == 1) sighting->kind = KIND_INTEGRATED;
    sighting->goes_by_place =
        gv_api(sighting->api)->mask.name && gv_parse_number(props->token, &place);
}

static void sight(struct probe *probe, const struct backend *backend, struct device *device,
                  int index)
{
    const struct ggml *ggml = device->ggml;
    int version = api_version(backend->reg), type = ggml->backend_dev_type(device->handle);
    if (type == DEVICE_CPU || type == DEVICE_META) return;

    struct listing listing = {.device = device, .type = type};
    const char *busy = gv_ggml_guarded(read_props, probe, &listing);
    struct sighting sighting = {
        .api = backend->api,
        .backend = backend->id,
        .index = index,
        .name = gv_text_or(gv_trim(probe->arena, ggml->backend_dev_description(device->handle)),
                           backend->api),
        .label = gv_copy(probe->arena, ggml->backend_dev_name(device->handle)),
        .kind = kind_of(version == 1 && type == DEVICE_IGPU ? DEVICE_ACCEL : type, backend->api),
    };
    /* If the type is not where it belongs, the struct has changed, and its id is no pointer. */
    if (version > 1 && listing.props.type == type)
        read_id(probe->arena, listing.props.id, &sighting);
    else if (version == 2 && listing.patched.type == type)
        read_patched(probe->arena, &listing.patched, &sighting);
    if (busy) {
        sighting.outcome = (struct outcome){STATUS_BUSY, STAGE_CONTEXT, NULL, busy};
    } else {
        sighting.memory_bytes = listing.total_bytes;
        sighting.free_bytes = listing.free_bytes;
        sighting.offers_host_compute = computes_from(device, host_type(device, backend->api));
    }
    device->target = gv_sight(probe, &gv_ggml_probe, sighting, device);
}

static void list_backend(struct probe *probe, const struct ggml *ggml,
                         const struct backend *backend)
{
    int version = api_version(backend->reg);
    if (version < OLDEST_BACKEND_API || version > NEWEST_BACKEND_API) {
        gv_fail(probe, STATUS_UNTESTED, "gpuvet does not know ggml's backend API %d", version);
        return;
    }
    if (gv_is_host_api(backend->api)) return;
    gv_enter(probe, STAGE_ENUMERATE, NULL);
    size_t count = ggml->backend_reg_dev_count(backend->reg);
    if (!gv_is_credible(probe, count)) return;
    struct device *devices = count ? gv_alloc(probe->arena, count, sizeof *devices) : NULL;
    for (size_t i = 0; devices && i < count; i++) {
        ggml_device *handle = ggml->backend_reg_dev_get(backend->reg, i);
        devices[i] = (struct device){.ggml = ggml, .handle = handle, .first = devices};
        if (handle) sight(probe, backend, &devices[i], (int)i);
    }
}

static void list_backends(struct probe *probe, void *subject)
{
    backend_list backends = gv_ggml_start(probe, subject);
    EACH (const struct backend, backend, backends) list_backend(probe, subject, backend);
}

static void run_checks(struct probe *probe, void *subject)
{
    struct device *device = subject;
    gv_enter(probe, STAGE_CONTEXT, NULL);
    device->stream = device->ggml->backend_dev_init(device->handle, NULL);
    if (!device->stream) {
        gv_ggml_fail(probe, STATUS_ERROR, "ggml could not open the device");
        return;
    }
    if (!gv_ggml_check_operations(probe, device)) return;

    struct sighting *sighting = &device->target->sighting;
    ggml_buffer_type *host = host_type(device, sighting->api);
    sighting->offers_host_compute = computes_from(device, host);
    if (host && !gv_ggml_check_pinned(probe, device, host)) return;
    if (sighting->offers_host_compute && !gv_ggml_check_race(probe, device, host)) return;
    if (device->computed) return;
    gv_enter(probe, STAGE_COMPUTE, NULL);
    gv_fail(probe, STATUS_UNTESTED, "it supports none of the operations that gpuvet checks");
}

static void run_copy(struct probe *probe, void *subject)
{
    struct device **pair = subject;
    gv_ggml_check_copy(probe, pair[0], pair[1]);
}

static void run(void (*work)(struct probe *probe, void *subject), struct probe *probe,
                void *subject)
{
    const char *busy = gv_ggml_guarded(work, probe, subject);
    if (busy) gv_fail(probe, STATUS_BUSY, "%s", busy);
}

static void list(struct probe *probe, const struct driver *driver)
{
    (void)driver;
    struct ggml *ggml = gv_ggml_open(probe);
    if (ggml) run(list_backends, probe, ggml);
}

static void check(struct probe *probe, struct target *target)
{
    run(run_checks, probe, target->handle);
}

static void copy(struct probe *probe, struct target *from, struct target *to)
{
    struct device *pair[] = {from->handle, to->handle};
    run(run_copy, probe, pair);
}

const struct api_probe gv_ggml_probe = {.api = "ggml", .list = list, .check = check, .copy = copy};
