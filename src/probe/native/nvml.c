/* Free memory, from NVIDIA's management library, which opens no device to tell. */
#include "base/device_names.h"
#include "probe/native/library.h"
#include "probe/native/load.h"
#include "probe/native/native.h"

struct memory {
    unsigned long long total, free, used;
};

struct use {
    unsigned processor, memory;
};

struct pci_facts {
    char old_address[16];
    unsigned domain, bus, device, product, subsystem;
    char address[32];
};

#define FUNCTIONS(X)                                                                               \
    X(nvmlInit_v2, void)                                                                           \
    X(nvmlDeviceGetCount_v2, unsigned *)                                                           \
    X(nvmlDeviceGetHandleByIndex_v2, unsigned, void **)                                            \
    X(nvmlDeviceGetPciInfo_v3, void *, struct pci_facts *)                                         \
    X(nvmlDeviceGetUtilizationRates, void *, struct use *)                                         \
    X(nvmlDeviceGetMemoryInfo, void *, struct memory *)

struct gauge {
    FUNCTIONS(DECLARE_FUNCTION)
};

#define IMPORT(name, ...) {#name, offsetof(struct gauge, name)},
static const struct import imports[] = {FUNCTIONS(IMPORT)};

static bool read_load(const void *library, void *card, unsigned *percent)
{
    const struct gauge *nvml = library;
    struct use use = {0};
    bool tells = ASK(nvml, nvmlDeviceGetUtilizationRates, card, &use);
    *percent = use.processor;
    return tells;
}

static void sight_cards(struct probe *probe, const struct gauge *nvml)
{
    static const struct api_probe api = {.api = MEMORY_GAUGE};
    unsigned count = 0;
    if (!nvml || !nvml->nvmlInit_v2 || nvml->nvmlInit_v2() != 0 ||
        !ASK(nvml, nvmlDeviceGetCount_v2, &count))
        return;
    for (unsigned i = 0; i < count && i < MAX_SIGHTINGS; i++) {
        void *card = NULL;
        struct pci_facts pci = {.domain = 0};
        struct memory memory = {0};
        if (!ASK(nvml, nvmlDeviceGetHandleByIndex_v2, i, &card) ||
            !ASK(nvml, nvmlDeviceGetPciInfo_v3, card, &pci) ||
            !ASK(nvml, nvmlDeviceGetMemoryInfo, card, &memory))
            continue;
        const char *address =
            gv_format(probe->arena, "%04x:%02x:%02x.0", pci.domain, pci.bus, pci.device);
        gv_sight(probe, &api,
                 (struct sighting){.index = (int)i,
                                   .name = "NVIDIA GPU",
                                   .pci = gv_pci_address(probe->arena, address),
                                   .memory_bytes = memory.total,
                                   .free_bytes = memory.free},
                 card);
    }
}

void gv_measure_memory(struct probe *probe)
{
    const struct gauge *nvml = NULL;
    if (gv_find_loader(probe->inventory, MEMORY_GAUGE))
        nvml = gv_import(probe, gv_open_loader(probe, MEMORY_GAUGE), imports, COUNT(imports),
                         sizeof *nvml);
    sight_cards(probe, nvml);
    if (probe->order->run.moment) gv_measure_loads(probe, read_load, nvml);
}
