#include "decide/explain/absence.h"

#include "decide/evidence/adapters.h"
#include "decide/explain/wording.h"

static bool could_drive(const struct standing *standing, const struct adapter *adapter)
{
    return standing->api->vendor ? standing->api->vendor == adapter->vendor
                                 : standing->api->loader && !gv_is_backend(standing->driver);
}

static const char *hidden_by(const struct inquiry *q, const char *name)
{
    const char *value = gv_inherited(q, name);
    return gv_empty(value) ? gv_format(q->arena, "hidden by %s, which is set but empty", name)
                           : gv_format(q->arena, "hidden by %s=%s", name, value);
}

/* Has no reason if the driver is not to blame. */
static struct absence blame_driver(const struct inquiry *q, const struct adapter *adapter,
                                   const struct standing *standing)
{
    const struct verdict *verdict = &standing->verdict;
    const char *mask = standing->driver->problem.status == STATUS_MASKED
                           ? standing->driver->problem.detail
                           : gv_user_mask(&q->speller, standing->api);
    if (standing->unwanted)
        return (struct absence){"its driver is ruled out by --api or --compute", .is_meant = true};
    if (mask)
        return (struct absence){hidden_by(q, mask), gv_format(q->arena, "unset %s to use it", mask),
                                .is_meant = true};
    if (!verdict->trial ||
        !(gv_failed(verdict->outcome.status) || verdict->outcome.status == STATUS_BUSY))
        return (struct absence){0};
    const char *module = adapter->kernel_driver_version;
    return (struct absence){
        .reason = gv_format(q->arena, "no API lists it, and %s %s",
                            gv_base_name(standing->driver->library), gv_summary(q, verdict)),
        .next_step = gv_driver_next_step(q, standing),
        .evidence = module ? gv_format(q->arena, "its kernel module is version %s", module) : NULL};
}

struct absence gv_explain_absence(const struct inquiry *q, const struct evidence *e,
                                  const struct adapter *adapter)
{
    if (adapter->denied_nodes.count)
        return (struct absence){gv_denied_nodes(q->arena, adapter),
                                .next_step = gv_permission_advice};
    if (!adapter->kernel_driver && gv_same(q->inventory->os, "linux"))
        return (struct absence){"no kernel driver is bound to it",
                                .next_step =
                                    "install its vendor's driver, and see `dmesg` if that is done"};
    if (gv_same(adapter->kernel_driver, "vfio-pci"))
        return (struct absence){"it is set aside for a virtual machine (vfio-pci)",
                                .is_meant = true};
    /* The vendor's own runtime is the likelier cause, so it is asked first. */
    for (int pass = 0; pass < 2; pass++) {
        EACH (const struct standing, standing, e->standings) {
            if (!could_drive(standing, adapter) || (standing->api->loader != LOADER_NONE) != pass)
                continue;
            struct absence absence = blame_driver(q, adapter, standing);
            if (absence.reason) return absence;
        }
    }
    return (struct absence){
        "no installed compute driver lists it",
        .next_step = "install a Vulkan driver for it or its vendor's runtime; in a container, "
                     "pass the device and its libraries in"};
}
