/* Lists HIP devices, with runtimes 5, 6 and 7. */
#include "probe/native/hip.h"

#include "base/device_names.h"
#include "os/file.h"
#include "probe/native/facts.h"
#include "probe/native/native.h"

#include <string.h>

#define IMPORT(name, ...) {#name, offsetof(struct hip, name)},
static const struct import imports[] = {{"hipGetErrorName", offsetof(struct hip, error_name)},
                                        HIP_FUNCTIONS(IMPORT) HIP_5_FUNCTIONS(IMPORT)
                                            HIP_6_FUNCTIONS(IMPORT)};

bool gv_hip_no_kernels(struct probe *probe, const struct hip_device *device, const char *where)
{
    return gv_fail(probe, STATUS_UNSUPPORTED, "no kernels for %s in %s",
                   gv_text_or(device->gfx, "this GPU"), where);
}

bool gv_hip_judge(struct probe *probe, const struct hip *hip, const struct hip_device *device,
                  const char *function, int result)
{
    if (!result) return true;
    if (device &&
        (result == GV_hipErrorNoBinaryForGpu || result == GV_hipErrorInvalidDeviceFunction))
        return gv_hip_no_kernels(probe, device, "the HIP runtime");
    if (result == GV_hipErrorOutOfMemory)
        return gv_fail(probe, STATUS_BUSY, "%s: out of memory", function);
    if (result == GV_hipErrorContextAlreadyInUse)
        return gv_fail(probe, STATUS_BUSY, "%s: the device is in exclusive use", function);
    const char *name = hip->error_name ? hip->error_name(result) : NULL;
    return gv_fail(probe, STATUS_ERROR, "%s: %.80s (%d)", function, gv_text_or(name, "error"),
                   result);
}

static bool judge(struct probe *probe, const struct hip *hip, const char *function, int result)
{
    return gv_hip_judge(probe, hip, NULL, function, result);
}

/* With no GPU, runtime 5 calls the device invalid. */
static bool judge_start(struct probe *probe, const struct hip *hip, const char *function,
                        int result)
{
    if (result == GV_hipErrorNoDevice || result == GV_hipErrorInvalidDevice) return false;
    return judge(probe, hip, function, result);
}

static bool is_6_2_or_later(const struct hip *hip)
{
    return hip->major > 6 || (hip->major == 6 && hip->minor >= 2);
}

/* On Linux the bytes are a serial number in ASCII, or "XX" for a card that has none. */
static void describe_uuid(struct arena *arena, const struct hip *hip, const char *bytes,
                          struct sighting *sighting)
{
    const char *text = gv_text_or(gv_field_text(arena, bytes, UUID_BYTES), "");
    if (gv_starts(text, "XX") || strspn(text, "0") == UUID_BYTES) return;
    sighting->uuid = gv_hex_id(arena, bytes, UUID_BYTES);
    if (is_6_2_or_later(hip) && strspn(text, "0123456789abcdefABCDEF") == UUID_BYTES)
        sighting->token = gv_format(arena, "GPU-%s", text);
}

/* With room to spare, in case a runtime writes more than its header says. */
union properties {
    struct hip_properties_5 v5;
    struct hip_properties_6 v6;
    char room[4096];
};

static bool describe_6(struct probe *probe, struct hip_device *self, struct sighting *sighting)
{
    union properties all = {.room = {0}};
    const struct hip *hip = self->hip;
    if (!CALL(judge, hip, hip, hipGetDevicePropertiesR0600, &all.v6, self->index)) return false;
    sighting->name = gv_field_text(probe->arena, all.v6.name, sizeof all.v6.name);
    sighting->memory_bytes = all.v6.totalGlobalMem;
    sighting->luid = gv_hex_id(probe->arena, all.v6.luid, LUID_BYTES);
    describe_uuid(probe->arena, hip, all.v6.uuid, sighting);
    /* Earlier runtimes call every GPU discrete. */
    if (is_6_2_or_later(hip)) sighting->kind = all.v6.integrated ? KIND_INTEGRATED : KIND_DISCRETE;
    self->target = gv_field_text(probe->arena, all.v6.gcnArchName, sizeof all.v6.gcnArchName);
    return true;
}

static bool describe_5(struct probe *probe, struct hip_device *self, struct sighting *sighting)
{
    union properties all = {.room = {0}};
    const struct hip *hip = self->hip;
    char uuid[UUID_BYTES] = {0};
    if (!CALL(judge, hip, hip, hipGetDeviceProperties, &all.v5, self->index)) return false;
    sighting->name = gv_field_text(probe->arena, all.v5.name, sizeof all.v5.name);
    sighting->memory_bytes = all.v5.totalGlobalMem;
    if (ASK(hip, hipDeviceGetUuid, uuid, self->index))
        describe_uuid(probe->arena, hip, uuid, sighting);
    self->target = gv_field_text(probe->arena, all.v5.gcnArchName, sizeof all.v5.gcnArchName);
    return true;
}

static void list_device(struct probe *probe, struct hip *hip, int index)
{
    struct arena *arena = probe->arena;
    struct hip_device *self = NEW(arena, struct hip_device);
    if (!self) return;
    *self = (struct hip_device){.hip = hip, .index = index};
    struct sighting sighting = {.index = index, .vendor = VENDOR_AMD, .driver_name = "HIP"};
    if (!(hip->hipGetDevicePropertiesR0600 ? describe_6 : describe_5)(probe, self, &sighting))
        return;
    sighting.architecture = self->gfx = gv_gfx_name(arena, self->target);
    /* The name comes from a table in libdrm, which may lack a new card. */
    if (!sighting.name) sighting.name = gv_format(arena, "AMD %s", gv_text_or(self->gfx, "GPU"));
    if (hip->major)
        sighting.driver_version = gv_format(arena, "%d.%d.%d", hip->major, hip->minor, hip->patch);
    char address[64] = "";
    if (ASK(hip, hipDeviceGetPCIBusId, address, (int)sizeof address - 1, index))
        sighting.pci = gv_pci_address(arena, address);
    gv_sight(probe, &gv_hip_probe, sighting, self);
}

static void list(struct probe *probe, const struct driver *driver)
{
    void *library = gv_open_driver(probe, driver->library);
    struct hip *hip = gv_import(probe, library, imports, COUNT(imports), sizeof *hip);
    if (!hip) return;
    hip->library = library;
    hip->path = gv_text_or(gv_real_path(probe->arena, driver->library), driver->library);
    gv_enter(probe, STAGE_ENUMERATE, NULL);
    int count = 0, version = 0;
    if (!CALL(judge_start, hip, hip, hipInit, 0) ||
        !CALL(judge_start, hip, hip, hipGetDeviceCount, &count))
        return;
    if (ASK(hip, hipRuntimeGetVersion, &version) && version > 0) {
        hip->major = version / 10000000;
        hip->minor = version / 100000 % 100;
        hip->patch = version % 100000;
    }
    if (count > 0 && !gv_is_credible(probe, (size_t)count)) return;
    for (int i = 0; i < count && !probe->failed && !probe->arena->failed; i++)
        list_device(probe, hip, i);
}

const struct api_probe gv_hip_probe = {
    .api = "hip", .list = list, .check = gv_hip_check, .copy = gv_hip_copy};
