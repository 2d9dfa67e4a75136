/* The OS's view: explaining an adapter that no API lists. */
#include "decide/masks.h"
#include "decide/wording.h"

static bool is_listed(const struct decision *d, const struct adapter *adapter)
{
    EACH (struct device *, device, d->devices)
        if ((*device)->adapter == adapter ||
            (adapter->pci && gv_same((*device)->facts.pci, adapter->pci)))
            return true;
    return false;
}

/* A route without an address may be any adapter of its vendor. */
static bool may_be_listed(const struct decision *d, const struct adapter *adapter)
{
    EACH (struct route *, route, d->routes)
        if (!(*route)->device->adapter && !(*route)->device->facts.pci &&
            (*route)->native_kind != KIND_SOFTWARE &&
            (!(*route)->seen.vendor || (*route)->seen.vendor == adapter->vendor))
            return true;
    return false;
}

static const char *vendor_name(uint32_t vendor)
{
    return vendor == VENDOR_NVIDIA  ? "NVIDIA "
           : vendor == VENDOR_AMD   ? "AMD "
           : vendor == VENDOR_INTEL ? "Intel "
                                    : "";
}

static const char *denied_nodes(struct decision *d, const struct adapter *adapter)
{
    return gv_format(d->arena, "this user may not open %s",
                     gv_join(d->arena, adapter->denied_nodes, " or "));
}

/* A runtime that may not open its device node just says that there is no device. */
static void blame_permissions(struct decision *d, const struct adapter *adapter)
{
    if (!adapter->denied_nodes.count) return;
    EACH (struct standing, standing, d->standings) {
        struct outcome *outcome = &standing->verdict.outcome;
        if (standing->api->vendor == adapter->vendor && adapter->vendor &&
            standing->verdict.trial &&
            (outcome->status == STATUS_NO_DEVICES ||
             (outcome->status == STATUS_ERROR && outcome->stage != STAGE_LOAD)))
            *outcome = (struct outcome){STATUS_NO_PERMISSION, .detail = denied_nodes(d, adapter)};
    }
}

static bool could_drive(const struct standing *standing, const struct adapter *adapter)
{
    return standing->api->vendor ? standing->api->vendor == adapter->vendor
                                 : standing->api->loader && !gv_is_backend(standing->driver);
}

static const char *hidden_by(struct decision *d, const char *name)
{
    const char *value = gv_inherited(d, name);
    return gv_empty(value) ? gv_format(d->arena, "hidden by %s, which is set but empty", name)
                           : gv_format(d->arena, "hidden by %s=%s", name, value);
}

static bool blame_driver(struct decision *d, struct device *device, const struct standing *standing)
{
    struct plan_device *facts = &device->facts;
    const struct verdict *verdict = &standing->verdict;
    const char *mask = standing->driver->problem.status == STATUS_MASKED
                           ? standing->driver->problem.detail
                           : gv_user_mask(d, standing->api);
    if (standing->unwanted) {
        facts->reason = device->exclusion = "its driver is ruled out by --api or --compute";
    } else if (mask) {
        facts->reason = device->exclusion = hidden_by(d, mask);
        facts->next_step = gv_format(d->arena, "unset %s to use it", mask);
    } else if (verdict->trial &&
               (gv_failed(verdict->outcome.status) || verdict->outcome.status == STATUS_BUSY)) {
        facts->reason = gv_format(d->arena, "no API lists it, and %s %s",
                                  gv_base_name(standing->driver->library), gv_summary(d, verdict));
        facts->next_step = gv_driver_next_step(d, standing);
        const char *module = device->adapter->kernel_driver_version;
        if (module)
            APPEND(d->arena, facts->evidence,
                   gv_format(d->arena, "its kernel module is version %s", module));
    }
    return facts->reason != NULL;
}

static void explain_absence(struct decision *d, struct device *device)
{
    const struct adapter *adapter = device->adapter;
    struct plan_device *facts = &device->facts;
    if (adapter->denied_nodes.count) {
        facts->reason = denied_nodes(d, adapter);
        facts->next_step = gv_permission_advice;
        return;
    }
    if (!adapter->kernel_driver && gv_same(d->inventory->os, "linux")) {
        facts->reason = "no kernel driver is bound to it";
        facts->next_step = "install its vendor's driver, and see `dmesg` if that is done";
        return;
    }
    if (gv_same(adapter->kernel_driver, "vfio-pci")) {
        facts->reason = device->exclusion = "it is set aside for a virtual machine (vfio-pci)";
        return;
    }
    /* The vendor's own runtime is the likelier cause, so it is asked first. */
    for (int pass = 0; pass < 2; pass++)
        EACH (const struct standing, standing, d->standings)
            if (could_drive(standing, adapter) && (standing->api->loader ? pass : !pass) &&
                blame_driver(d, device, standing))
                return;
    facts->reason = "no installed compute driver lists it";
    facts->next_step = "install a Vulkan driver for it or its vendor's runtime; in a container, "
                       "pass the device and its libraries in";
}

static void add_unlisted(struct decision *d, const struct adapter *adapter)
{
    struct device *device = NEW(d->arena, struct device);
    if (!device) return;
    struct plan_device *facts = &device->facts;
    device->adapter = adapter;
    /* Product names are in a database that is too large to read at each launch. */
    facts->name = adapter->name
                      ? adapter->name
                      : gv_format(d->arena, "%s%s %04x:%04x", vendor_name(adapter->vendor),
                                  adapter->kind == KIND_NPU ? "NPU" : "GPU", adapter->vendor,
                                  adapter->product);
    facts->id = adapter->pci ? gv_format(d->arena, "pci-%s", adapter->pci)
                : adapter->luid
                    ? gv_format(d->arena, "luid-%s", adapter->luid)
                    : gv_format(d->arena, "adapter-%d", (int)(adapter - d->adapters.at));
    facts->pci = adapter->pci;
    facts->luid = adapter->luid;
    facts->vendor = adapter->vendor;
    explain_absence(d, device);
    APPEND(d->arena, d->devices, device);
}

void gv_add_unlisted(struct decision *d)
{
    EACH (const struct adapter, adapter, d->adapters) blame_permissions(d, adapter);
    EACH (const struct adapter, adapter, d->adapters)
        if (!is_listed(d, adapter) && !may_be_listed(d, adapter)) add_unlisted(d, adapter);
}
