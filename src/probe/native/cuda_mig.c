/* CUDA shows a process one MIG slice of a card at most. NVML knows the others. */
#include "probe/native/cuda.h"

#include "probe/native/facts.h"
#include "probe/native/native.h"

#include <stdlib.h>
#include <string.h>

struct nvml {
    NVML_FUNCTIONS(DECLARE_FUNCTION)
};
#define IMPORT(name, ...) {#name, offsetof(struct nvml, name)},
static const struct import imports[] = {NVML_FUNCTIONS(IMPORT)};

/* NVML ignores the mask. */
static bool is_allowed(struct arena *arena, const char *token)
{
    const char *mask = getenv("CUDA_VISIBLE_DEVICES");
    text_list entries = gv_split(arena, mask, ',');
    EACH (const char *, entry, entries) {
        const char *prefix = gv_trim(arena, *entry);
        if (gv_starts(prefix, "MIG-") && gv_starts(token, prefix)) return true;
    }
    return !mask;
}

static bool is_listed(const struct probe *probe, const char *token)
{
    EACH (struct target *const, target, probe->targets) {
        if (gv_same_any_case((*target)->sighting.token, token)) return true;
    }
    return false;
}

/* Drivers before R470 name a slice by its card and place, which is no UUID. */
static const char *uuid_in(struct arena *arena, const char *token)
{
    const char *digits = gv_replace(arena, token + strlen("MIG-"), '-', "");
    digits = gv_lower(arena, digits);
    size_t length = strspn(digits, "0123456789abcdef");
    return length == (size_t)2 * UUID_BYTES && !digits[length] ? digits : NULL;
}

static void list_slice(struct probe *probe, const struct nvml *nvml, void *slice,
                       struct sighting sighting)
{
    struct arena *arena = probe->arena;
    char text[128] = "";
    if (!ASK(nvml, nvmlDeviceGetUUID, slice, text, (unsigned)sizeof text)) return;
    sighting.token = gv_field_text(arena, text, sizeof text);
    if (!gv_starts(sighting.token, "MIG-")) return;
    sighting.uuid = uuid_in(arena, sighting.token);
    if (!sighting.uuid || is_listed(probe, sighting.token) || !is_allowed(arena, sighting.token))
        return;
    if (ASK(nvml, nvmlDeviceGetName, slice, text, (unsigned)sizeof text))
        sighting.name = gv_field_text(arena, text, sizeof text);
    struct nvml_memory memory = {0};
    if (ASK(nvml, nvmlDeviceGetMemoryInfo, slice, &memory)) {
        sighting.memory_bytes = memory.total;
        sighting.free_bytes = memory.free;
    }
    gv_sight(probe, &gv_cuda_probe, sighting, NULL);
}

static void list_card(struct probe *probe, const struct nvml *nvml, void *card,
                      const struct sighting *listed)
{
    struct sighting sighting = {.index = -1,
                                .name = "NVIDIA MIG slice",
                                .vendor = listed->vendor,
                                .driver_name = listed->driver_name,
                                .driver_version = listed->driver_version,
                                .kind = listed->kind,
                                .partition = true};
    struct nvml_pci pci = {0};
    if (ASK(nvml, nvmlDeviceGetPciInfo_v3, card, &pci)) {
        sighting.pci = gv_pci_from(probe->arena, pci.domain, pci.bus, pci.device, 0);
        sighting.product = pci.ids >> 16;
    }
    if (gv_same(sighting.pci, listed->pci)) sighting.architecture = listed->architecture;
    unsigned places = 0;
    if (!ASK(nvml, nvmlDeviceGetMaxMigDeviceCount, card, &places)) return;
    for (unsigned i = 0; i < places; i++) {
        void *slice = NULL;
        if (ASK(nvml, nvmlDeviceGetMigDeviceHandleByIndex, card, i, &slice))
            list_slice(probe, nvml, slice, sighting);
    }
}

void gv_cuda_list_slices(struct probe *probe, const struct cuda *cuda,
                         const struct sighting *listed)
{
    const char *mask = getenv("CUDA_VISIBLE_DEVICES");
    if (mask && !strchr(mask, ',')) return;
    const char *name = gv_names_here(probe, "nvml.dll", "libnvidia-ml.so.1");
    const struct nvml *nvml = gv_import(probe, gv_open_companion(probe, cuda->path, name, NULL),
                                        imports, COUNT(imports), sizeof *nvml);
    unsigned count = 0;
    if (!nvml || !nvml->nvmlInit_v2 || nvml->nvmlInit_v2() != 0) return;
    if (!ASK(nvml, nvmlDeviceGetCount_v2, &count)) return;
    for (unsigned i = 0; i < count; i++) {
        void *card = NULL;
        if (ASK(nvml, nvmlDeviceGetHandleByIndex_v2, i, &card))
            list_card(probe, nvml, card, listed);
    }
}
