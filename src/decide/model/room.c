#include "decide/model/room.h"

#define MIB(count) ((uint64_t)(count) << 20)

/* The vendor's management library tells without opening a device, in a few milliseconds. */
static const struct trial *need_measurement(const struct inquiry *q, const struct evidence *e)
{
    EACH (const struct route, route, e->routes)
        if (gv_can_choose(route) && route->device->facts.kind == KIND_DISCRETE &&
            gv_find_loader(q->inventory, MEMORY_GAUGE))
            return gv_need(q, (struct order){.action = ACTION_MEASURE});
    return NULL;
}

struct gauge {
    uint64_t total, free;
};

static struct gauge gauge_of(const struct device *device, const struct trial *measurement)
{
    const struct adapter *adapter = device->adapter;
    if (device->facts.kind != KIND_DISCRETE || !device->routes.count ||
        device->routes.at[0]->seen.partition)
        return (struct gauge){0};
    for (size_t i = 0; measurement && i < measurement->sightings.count; i++) {
        const struct sighting *seen = &measurement->sightings.at[i];
        if (seen->pci && gv_same(seen->pci, device->facts.pci))
            return (struct gauge){seen->memory_bytes, seen->free_bytes};
    }
    if (!adapter || !adapter->used_vram_bytes || adapter->used_vram_bytes > adapter->vram_bytes)
        return (struct gauge){0};
    return (struct gauge){adapter->vram_bytes, adapter->vram_bytes - adapter->used_vram_bytes};
}

/* Down to 4, 5, 6 or 7 times a power of two, so that a desktop's small changes are no news. */
static uint64_t roughly(uint64_t bytes)
{
    unsigned shift = 0;
    while (bytes >> shift >= 8) shift++;
    return bytes >> shift << shift;
}

struct room gv_measure_room(const struct inquiry *q, const struct evidence *e)
{
    const struct model *model = &q->inventory->program.model;
    const struct trial *measurement = need_measurement(q, e);
    struct revision revision = {0};
    text_list words = {0};
    EACH (const struct device, device, e->devices) {
        struct gauge gauge = gauge_of(device, measurement);
        if (!gauge.total || gauge.free > gauge.total - gauge.total / 4) continue;
        /* A driver's own context takes about this much. */
        bool is_full = gauge.free < MIB(400) && gauge.free < gauge.total / 8;
        if (!is_full && gauge.free / 4 < model->bytes + MIB(1024))
            APPEND(q->arena, words, gv_size_words(q->arena, roughly(gauge.free)));
        EACH_ROUTE (route, device->routes) {
            if (!is_full || !gv_can_choose(route)) continue;
            struct route full = *route;
            full.verdict.outcome = (struct outcome){
                STATUS_BUSY,
                .detail = gv_format(q->arena, "other programs have left only %s of its memory free",
                                    gv_size_words(q->arena, gauge.free))};
            APPEND(q->arena, revision.routes, full);
        }
    }
    return (struct room){gv_revised(q->arena, e, revision),
                         gv_text_or(gv_join(q->arena, words, ", "), NULL)};
}
