#include "decide/evidence/adapters.h"

/* A device without an address may be any adapter of its vendor. */
static bool may_be(const struct device *device, const struct adapter *adapter)
{
    if (device->adapter == adapter || (adapter->pci && gv_same(device->facts.pci, adapter->pci)))
        return true;
    EACH_ROUTE (route, device->routes)
        if (!device->adapter && !device->facts.pci && route->native_kind != KIND_SOFTWARE &&
            (!route->seen.vendor || route->seen.vendor == adapter->vendor))
            return true;
    return false;
}

/* Product names are in a database that is too large to read at each launch. */
static const char *name_of(struct arena *arena, const struct adapter *adapter)
{
    if (adapter->name) return adapter->name;
    const char *vendor = adapter->vendor == VENDOR_NVIDIA  ? "NVIDIA "
                         : adapter->vendor == VENDOR_AMD   ? "AMD "
                         : adapter->vendor == VENDOR_INTEL ? "Intel "
                                                           : "";
    return gv_format(arena, "%s%s %04x:%04x", vendor, adapter->kind == KIND_NPU ? "NPU" : "GPU",
                     adapter->vendor, adapter->product);
}

device_list gv_unlisted_devices(const struct inquiry *q, const struct evidence *e)
{
    device_list unlisted = {0};
    EACH (const struct adapter, adapter, e->adapters) {
        bool listed = false;
        EACH (const struct device, device, e->devices) listed |= may_be(device, adapter);
        EACH (const struct device, device, unlisted) listed |= may_be(device, adapter);
        if (listed) continue;
        const char *id = adapter->pci ? gv_format(q->arena, "pci-%s", adapter->pci)
                         : adapter->luid
                             ? gv_format(q->arena, "luid-%s", adapter->luid)
                             : gv_format(q->arena, "adapter-%d", (int)(adapter - e->adapters.at));
        struct plan_device facts = {.id = id,
                                    .name = name_of(q->arena, adapter),
                                    .pci = adapter->pci,
                                    .luid = adapter->luid,
                                    .vendor = adapter->vendor};
        APPEND(q->arena, unlisted, (struct device){.facts = facts, .adapter = adapter});
    }
    return unlisted;
}

static const char *denied_nodes(struct arena *arena, const struct adapter *adapter)
{
    return gv_format(arena, "this user may not open %s",
                     gv_join(arena, adapter->denied_nodes, " or "));
}

struct outcome gv_outcome_given_permissions(const struct inquiry *q, const struct evidence *e,
                                            const struct standing *standing)
{
    struct outcome outcome = standing->verdict.outcome;
    bool found_nothing = outcome.status == STATUS_NO_DEVICES ||
                         (outcome.status == STATUS_ERROR && outcome.stage != STAGE_LOAD);
    EACH (const struct adapter, adapter, e->adapters)
        if (adapter->denied_nodes.count && adapter->vendor &&
            standing->api->vendor == adapter->vendor && standing->verdict.trial && found_nothing)
            return (struct outcome){STATUS_NO_PERMISSION,
                                    .detail = denied_nodes(q->arena, adapter)};
    return outcome;
}
