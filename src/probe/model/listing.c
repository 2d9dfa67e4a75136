/* The devices that the program itself lists. */
#include "probe/model/model.h"
#include "probe/model/session.h"

static const struct api_probe program_probe = {.api = "ggml"};

/* ggml names a device after its backend, with a number where there can be several. */
static const char *api_of(struct arena *arena, const char *label)
{
    size_t size = 0;
    while (label[size] && (label[size] < '0' || label[size] > '9')) size++;
    const char *word = gv_copy_bytes(arena, label, size);
    api_list apis = gv_apis();
    EACH (const struct api, api, apis)
        if (gv_same(word, gv_text_or(api->label, api->sole_label))) return api->name;
    return size ? gv_lower(arena, word) : "ggml";
}

static int count_of(const struct probe *probe, const char *api)
{
    int count = 0;
    EACH (struct target *const, target, probe->targets)
        count += gv_same((*target)->sighting.api, api);
    return count;
}

void gv_list_by_program(struct probe *probe)
{
    struct session session;
    text_list lines = gv_run_lister(&session, probe);
    if (probe->failed) return;
    own_device_list devices = {0};
    if (!session.serving->read_devices(probe->arena, lines, &devices)) {
        gv_fail(probe, STATUS_UNTESTED, "gpuvet does not understand its answer");
        return;
    }
    if (!gv_is_credible(probe, devices.count)) return;
    EACH (const struct own_device, device, devices) {
        const char *api = api_of(probe->arena, device->label);
        if (gv_is_host_api(api) ||
            (probe->order->only.count && !gv_list_has(probe->order->only, api)))
            continue;
        struct sighting sighting = {.api = api,
                                    .index = count_of(probe, api),
                                    .name = gv_text_or(device->name, api),
                                    .label = device->label,
                                    .kind = gv_api(api)->serves == COMPUTE_NPU ? KIND_NPU
                                                                               : KIND_UNKNOWN,
                                    .memory_bytes = device->memory_bytes,
                                    .free_bytes = device->free_bytes};
        gv_sight(probe, &program_probe, sighting, NULL);
    }
    if (!probe->targets.count) gv_fail(probe, STATUS_NO_DEVICES, "the program lists none");
}
