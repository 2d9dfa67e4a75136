#include "probe/adapters.h"

#include "os/adapters.h"

static void list(struct probe *probe, const struct driver *driver)
{
    (void)driver;
    gv_enter(probe, STAGE_ENUMERATE, NULL);
    adapter_list adapters = {0};
    const char *problem = gv_list_adapters(probe->arena, &adapters);
    /* No program computes through this list, so its absence is nobody's fault. */
    if (problem) gv_fail(probe, STATUS_NO_DEVICES, "%s", problem);
    EACH (const struct adapter, adapter, adapters) {
        struct sighting sighting = {.api = ADAPTERS_API,
                                    .index = (int)(adapter - adapters.at),
                                    .name = adapter->name,
                                    .pci = adapter->pci,
                                    .luid = adapter->luid,
                                    .vendor = adapter->vendor,
                                    .product = adapter->product,
                                    .kind = adapter->kind,
                                    .memory_bytes = adapter->vram_bytes};
        gv_sight(probe, &gv_adapters_probe, sighting, NULL);
    }
}

const struct api_probe gv_adapters_probe = {.api = ADAPTERS_API, .list = list};
