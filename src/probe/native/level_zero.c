/* Lists Level Zero's GPUs, tiles and NPUs, through its loader. */
#include "probe/native/level_zero.h"

#include "probe/native/facts.h"
#include "probe/native/native.h"

#define IMPORT(name, ...) {#name, offsetof(struct level_zero, name)},
static const struct import imports[] = {ZE_FUNCTIONS(IMPORT)};

struct find {
    struct ze_device device;
    struct sighting sighting;
};
typedef LIST(struct find) find_list;

bool gv_ze_judge(struct probe *probe, const void *unused, const char *function, int result)
{
#define CODE(name, status)                                                                         \
    {                                                                                              \
        GV_ZE_RESULT_ERROR_##name, STATUS_##status, "ZE_RESULT_ERROR_" #name                       \
    }
    static const struct error_code codes[] = {
        CODE(OUT_OF_HOST_MEMORY, BUSY),      CODE(OUT_OF_DEVICE_MEMORY, BUSY),
        CODE(NOT_AVAILABLE, BUSY),           CODE(INSUFFICIENT_PERMISSIONS, NO_PERMISSION),
        CODE(UNSUPPORTED_FEATURE, UNTESTED), CODE(DEVICE_LOST, ERROR),
        CODE(DEVICE_REQUIRES_RESET, ERROR),  CODE(DEPENDENCY_UNAVAILABLE, ERROR),
        CODE(UNINITIALIZED, ERROR),
    };
    (void)unused;
    return gv_judge(probe, codes, COUNT(codes), function, result);
}

/* The loader gives this when no driver has a device. */
static bool judge_start(struct probe *probe, const void *unused, const char *function, int result)
{
    return result != GV_ZE_RESULT_ERROR_UNINITIALIZED &&
           gv_ze_judge(probe, unused, function, result);
}

static enum kind kind_of(const struct ze_device_properties *properties)
{
    if (properties->type == GV_ZE_DEVICE_TYPE_CPU) return KIND_SOFTWARE;
    if (properties->type != GV_ZE_DEVICE_TYPE_GPU) return KIND_NPU;
    return properties->flags & GV_ZE_DEVICE_PROPERTY_FLAG_INTEGRATED ? KIND_INTEGRATED
                                                                     : KIND_DISCRETE;
}

static uint64_t memory_of(const struct ze_device *self)
{
    struct ze_device_memory_properties banks[16] = {{0}};
    uint32_t count = 0;
    uint64_t total = 0;
    if (!ASK(self->ze, zeDeviceGetMemoryProperties, self->handle, &count, NULL)) return 0;
    if (count > COUNT(banks)) count = COUNT(banks);
    for (uint32_t i = 0; i < count; i++)
        banks[i].stype = GV_ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES;
    if (!ASK(self->ze, zeDeviceGetMemoryProperties, self->handle, &count, banks)) return 0;
    for (size_t i = 0; i < COUNT(banks); i++) total += banks[i].totalSize;
    return total;
}

/* A query of its own, because a driver may refuse an extension that it lacks. */
static const char *luid_of(struct probe *probe, const struct ze_device *self)
{
    struct ze_device_luid_ext_properties luid = {
        .stype = GV_ZE_STRUCTURE_TYPE_DEVICE_LUID_EXT_PROPERTIES};
    struct ze_device_properties properties = {.stype = GV_ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES,
                                              .pNext = &luid};
    if (!ASK(self->ze, zeDeviceGetProperties, self->handle, &properties)) return NULL;
    return gv_hex_id(probe->arena, luid.luid, LUID_BYTES);
}

/* The packing is Intel's GPU driver's. Its NPU driver gives a build's time. */
static const char *version_of(struct arena *arena, const struct ze_device *self)
{
    struct ze_driver_properties properties = {.stype = GV_ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
    if (!ASK(self->ze, zeDriverGetProperties, self->driver->handle, &properties)) return NULL;
    unsigned version = properties.driverVersion;
    if (!self->is_gpu) return gv_format(arena, "%u", version);
    return gv_format(arena, "%u.%u.%u", version >> 24, version >> 16 & 255, version & 65535);
}

static bool describe(struct probe *probe, struct find *find)
{
    struct arena *arena = probe->arena;
    struct ze_device *self = &find->device;
    struct ze_device_properties properties = {.stype = GV_ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    if (!ZE(self->ze, zeDeviceGetProperties, self->handle, &properties)) return false;
    self->is_gpu = properties.type == GV_ZE_DEVICE_TYPE_GPU;
    find->sighting =
        (struct sighting){.name = gv_field_text(arena, properties.name, sizeof properties.name),
                          .uuid = gv_hex_id(arena, properties.uuid, UUID_BYTES),
                          .luid = luid_of(probe, self),
                          .vendor = properties.vendorId,
                          .product = properties.deviceId,
                          .driver_name = "Level Zero",
                          .driver_version = version_of(arena, self),
                          .kind = kind_of(&properties),
                          .partition = properties.flags & GV_ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE,
                          .memory_bytes = memory_of(self)};
    struct ze_pci_ext_properties pci = {.stype = GV_ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES};
    if (ASK(self->ze, zeDevicePciGetPropertiesExt, self->handle, &pci))
        find->sighting.pci = gv_pci_from(arena, pci.address.domain, pci.address.bus,
                                         pci.address.device, pci.address.function);
    return true;
}

static void find_devices(struct probe *probe, const struct level_zero *ze, void *handle,
                         find_list *finds)
{
    uint32_t count = 0;
    if (!CALL(judge_start, NULL, ze, zeDeviceGet, handle, &count, NULL) || !count) return;
    if (!gv_is_credible(probe, count)) return;
    struct ze_driver *driver = NEW(probe->arena, struct ze_driver);
    void **devices = gv_alloc(probe->arena, count, sizeof *devices);
    if (!driver || !devices || !ZE(ze, zeDeviceGet, handle, &count, devices)) return;
    driver->handle = handle;
    for (uint32_t i = 0; i < count; i++) {
        struct find find = {.device = {.ze = ze, .driver = driver, .handle = devices[i]}};
        if (describe(probe, &find)) APPEND(probe->arena, *finds, find);
    }
}

/* In the flat hierarchy tiles pose as whole devices, and only their address gives them away. */
static bool shares_address(find_list finds, const struct find *find)
{
    EACH (const struct find, other, finds) {
        if (other != find && other->device.driver == find->device.driver && find->sighting.pci &&
            gv_same(other->sighting.pci, find->sighting.pci))
            return true;
    }
    return false;
}

/* GPUs come first, so that their indices are those of ZE_AFFINITY_MASK. */
static void report(struct probe *probe, find_list finds)
{
    int index = 0;
    for (int gpus = 1; gpus >= 0; gpus--) {
        EACH (struct find, find, finds) {
            if (find->device.is_gpu != gpus) continue;
            find->sighting.index = index++;
            find->sighting.partition |= shares_address(finds, find);
            gv_sight(probe, &gv_level_zero_probe, find->sighting, &find->device);
        }
    }
}

static void list(struct probe *probe, const struct driver *driver)
{
    const struct level_zero *ze = gv_import(probe, gv_open_driver(probe, driver->library), imports,
                                            COUNT(imports), sizeof *ze);
    if (!ze) return;
    gv_enter(probe, STAGE_ENUMERATE, NULL);
    uint32_t count = 0;
    if (!CALL(judge_start, NULL, ze, zeInit, 0) ||
        !CALL(judge_start, NULL, ze, zeDriverGet, &count, NULL) || !count)
        return;
    if (!gv_is_credible(probe, count)) return;
    void **drivers = gv_alloc(probe->arena, count, sizeof *drivers);
    if (!drivers || !ZE(ze, zeDriverGet, &count, drivers)) return;
    find_list finds = {0};
    for (uint32_t i = 0; i < count; i++) find_devices(probe, ze, drivers[i], &finds);
    report(probe, finds);
}

const struct api_probe gv_level_zero_probe = {
    .api = "level-zero", .list = list, .check = gv_level_zero_check, .copy = gv_level_zero_copy};
