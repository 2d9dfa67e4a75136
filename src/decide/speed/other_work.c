#include "decide/speed/other_work.h"

/* A desktop alone stays below these. */
enum { BUSY_PERCENT = 30, TAKEN_PART = 4, LEAST_TAKEN_BYTES = 1 << 30 };

struct other_work gv_no_other_work(const struct contest *c)
{
    size_t count = c->e->devices.count + 1;
    return (struct other_work){gv_alloc(c->q->arena, count, sizeof(const char *)),
                               gv_alloc(c->q->arena, count, sizeof(bool)),
                               gv_alloc(c->q->arena, count, sizeof(bool))};
}

/* What the vendor's gauges say; either part may be absent. */
struct reading {
    const struct load *load;
    const struct sighting *memory;
};

static struct reading read_gauges(const struct contest *c, const struct device *device,
                                  const char *moment)
{
    struct reading reading = {0};
    bool has_gauge = gv_find_loader(c->q->inventory, MEMORY_GAUGE) ||
                     (device->adapter && device->adapter->load_file);
    /* The other slices of a card are none of this one's business. */
    if (!has_gauge || !device->facts.pci || device->routes.at[0]->seen.partition) return reading;
    const struct trial *trial =
        gv_need(c->q, (struct order){.action = ACTION_MEASURE, .run.moment = moment});
    if (!trial) return reading;
    EACH (const struct load, load, trial->answers.loads)
        if (gv_same(load->pci, device->facts.pci)) reading.load = load;
    EACH (const struct sighting, seen, trial->sightings)
        if (gv_same(seen->pci, device->facts.pci)) reading.memory = seen;
    return reading;
}

/* Only a new listing has the free memory. */
static const struct sighting *listed_now(const struct contest *c, const struct route *route,
                                         const char *moment)
{
    struct order order = route->alone;
    if (!order.drivers.count) return NULL;
    if (order.action == ACTION_CHECK) order.action = ACTION_LIST;
    order.checks = (text_list){0};
    order.run.moment = moment;
    const struct trial *trial = gv_need(c->q, order);
    for (size_t i = 0; trial && i < trial->sightings.count; i++)
        if (gv_same(gv_tag(c->q->arena, &trial->sightings.at[i]), route->tag))
            return &trial->sightings.at[i];
    return NULL;
}

static uint64_t taken_by_others(const struct sighting *seen)
{
    if (!seen || !seen->free_bytes || seen->free_bytes > seen->memory_bytes) return 0;
    uint64_t taken = seen->memory_bytes - seen->free_bytes;
    return taken >= seen->memory_bytes / TAKEN_PART && taken >= LEAST_TAKEN_BYTES ? taken : 0;
}

static const char *work_on(const struct contest *c, const struct route *route, const char *moment,
                           bool with_memory, struct other_work work)
{
    struct arena *arena = c->q->arena;
    const struct device *device = route->device;
    if (route->verdict.outcome.status == STATUS_BUSY)
        return gv_text_or(route->verdict.outcome.detail, "it could not be opened");
    const struct reading reading = read_gauges(c, device, moment);
    const struct sighting *seen = reading.memory;
    bool has_load = reading.load != NULL;
    if (has_load && reading.load->percent >= BUSY_PERCENT)
        return gv_format(arena, "other programs kept it working %u%% of the time",
                         reading.load->percent);
    if (!seen && with_memory && !gv_waiting(c->q) && device->facts.kind == KIND_DISCRETE)
        seen = listed_now(c, route, moment);
    uint64_t taken = taken_by_others(seen);
    work.is_unseen[device->number] |= !has_load;
    work.is_crowded[device->number] |= taken > 0;
    /* Memory that is merely held slows nothing, but it may be the only sign of work. */
    return taken && !has_load
               ? gv_format(arena, "other programs held %s of its %s", gv_size_words(arena, taken),
                           gv_size_words(arena, seen->memory_bytes))
               : NULL;
}

void gv_look_for_other_work(const struct contest *c, const char *moment, bool with_memory,
                            struct other_work work)
{
    EACH (const struct device, device, c->e->devices) {
        EACH_ROUTE (route, device->routes) {
            if (gv_waiting(c->q) || work.of_device[device->number]) break;
            if (!gv_may_contend(c, route) || !gv_can_choose(route)) continue;
            const struct plan_route *usual = gv_route_in(&c->usual, route);
            if (gv_is_placed_by_hand(c) && !(usual && usual->selected)) continue;
            work.of_device[device->number] = work_on(c, route, moment, with_memory, work);
            break;
        }
    }
}
