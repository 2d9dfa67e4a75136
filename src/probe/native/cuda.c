/* Lists CUDA devices through the driver API. */
#include "probe/native/cuda.h"

#include "base/device_names.h"
#include "os/file.h"
#include "probe/native/facts.h"
#include "probe/native/native.h"

#define IMPORT(name, ...) {#name, offsetof(struct cuda, name)},
static const struct import imports[] = {CUDA_FUNCTIONS(IMPORT)};

static const struct error_code codes[] = {
    {GV_CUDA_ERROR_NO_DEVICE, STATUS_NO_DEVICES, "CUDA_ERROR_NO_DEVICE"},
    {GV_CUDA_ERROR_OUT_OF_MEMORY, STATUS_BUSY, "out of memory"},
    {GV_CUDA_ERROR_DEVICE_UNAVAILABLE, STATUS_BUSY, "the device is busy or unavailable"},
    {GV_CUDA_ERROR_CONTEXT_ALREADY_IN_USE, STATUS_BUSY, "the device is in exclusive use"},
    {GV_CUDA_ERROR_SYSTEM_NOT_READY, STATUS_BUSY, "not ready; is nvidia-fabricmanager running?"},
    {GV_CUDA_ERROR_MPS_SERVER_NOT_READY, STATUS_BUSY, "the MPS server is not ready"},
    {GV_CUDA_ERROR_MPS_MAX_CLIENTS_REACHED, STATUS_BUSY, "the MPS server takes no more clients"},
    {GV_CUDA_ERROR_NOT_PERMITTED, STATUS_NO_PERMISSION, "CUDA_ERROR_NOT_PERMITTED"},
};

bool gv_cuda_judge(struct probe *probe, const struct cuda *cuda, const char *function, int result)
{
    if (!result) return true;
    if (result == GV_CUDA_ERROR_STUB_LIBRARY)
        return gv_fail(probe, STATUS_ERROR, "%s is the toolkit's stub library, not a driver",
                       cuda->path);
    if (result == GV_CUDA_ERROR_SYSTEM_DRIVER_MISMATCH ||
        result == GV_CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE)
        return gv_fail(probe, STATUS_ERROR,
                       "driver mismatch (error %d): %s does not suit the kernel module", result,
                       cuda->path);
    if (result == GV_CUDA_ERROR_UNKNOWN && probe->stage <= STAGE_CONTEXT)
        return gv_fail(probe, STATUS_ERROR,
                       "%s: error 999; after a suspend, reloading nvidia_uvm cures it", function);

    /* Only a listing can end with no devices. */
    for (size_t i = probe->current != NULL; i < COUNT(codes); i++) {
        if (codes[i].code == result) return gv_judge(probe, &codes[i], 1, function, result);
    }
    const char *name = NULL;
    if (!ASK(cuda, cuGetErrorName, result, &name) || !name)
        return gv_judge(probe, NULL, 0, function, result);
    return gv_fail(probe, STATUS_ERROR, "%s: %.80s (%d)", function, name, result);
}

int gv_cuda_attribute(const struct cuda_device *device, int attribute)
{
    int value = 0;
    return ASK(device->cuda, cuDeviceGetAttribute, &value, attribute, device->id) ? value : 0;
}

/* For a MIG slice the older function names the card, and the newer one the slice. */
static void describe_identity(struct arena *arena, const struct cuda_device *self,
                              struct sighting *sighting)
{
    char bytes[UUID_BYTES] = {0}, address[64] = "";
    unsigned nodes = 0;
    const char *card = NULL, *own = NULL;
    if (ASK(self->cuda, cuDeviceGetUuid, bytes, self->id))
        card = gv_hex_id(arena, bytes, UUID_BYTES);
    if (ASK(self->cuda, cuDeviceGetUuid_v2, bytes, self->id))
        own = gv_hex_id(arena, bytes, UUID_BYTES);
    sighting->partition =
        gv_contains_any_case(sighting->name, " MIG ") || (card && own && !gv_same(card, own));
    const char *uuid = sighting->uuid = own || sighting->partition ? own : card;
    if (uuid)
        sighting->token =
            gv_format(arena, "%s-%.8s-%.4s-%.4s-%.4s-%s", sighting->partition ? "MIG" : "GPU", uuid,
                      uuid + 8, uuid + 12, uuid + 16, uuid + 20);
    if (ASK(self->cuda, cuDeviceGetLuid, bytes, &nodes, self->id))
        sighting->luid = gv_hex_id(arena, bytes, LUID_BYTES);
    if (ASK(self->cuda, cuDeviceGetPCIBusId, address, (int)sizeof address - 1, self->id))
        sighting->pci = gv_pci_address(arena, address);
}

/* The API tells only CUDA's version. The driver's is in its file's name, or known to the OS. */
static const char *driver_version(struct probe *probe, const struct cuda *cuda, const char *pci)
{
    const char *version = gv_version_in(probe->arena, gv_base_name(cuda->path));
    if (version && !gv_starts(version, "1.")) return version;
    EACH (const struct adapter, adapter, probe->inventory->adapters) {
        if (pci && gv_same(adapter->pci, pci))
            return gv_version_in(probe->arena, adapter->kernel_driver_version);
    }
    return NULL;
}

static struct target *list_device(struct probe *probe, const struct cuda *cuda, int index)
{
    struct arena *arena = probe->arena;
    struct cuda_device *self = NEW(arena, struct cuda_device);
    char name[256] = "";
    if (!self || !CUDA(cuda, cuDeviceGet, &self->id, index) ||
        !CUDA(cuda, cuDeviceGetName, name, (int)sizeof name, self->id))
        return NULL;
    self->cuda = cuda;
    self->capability =
        10 * gv_cuda_attribute(self, GV_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
        gv_cuda_attribute(self, GV_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    bool integrated = gv_cuda_attribute(self, GV_CU_DEVICE_ATTRIBUTE_INTEGRATED);
    struct sighting sighting = {
        .index = index,
        .name = gv_field_text(arena, name, sizeof name),
        .vendor = VENDOR_NVIDIA,
        .architecture = self->capability ? gv_format(arena, "sm_%d", self->capability) : NULL,
        .driver_name =
            gv_format(arena, "CUDA %d.%d", cuda->version / 1000, cuda->version % 1000 / 10),
        .kind = integrated ? KIND_INTEGRATED : KIND_DISCRETE};
    size_t bytes = 0;
    if (ASK(cuda, cuDeviceTotalMem_v2, &bytes, self->id)) sighting.memory_bytes = bytes;
    describe_identity(arena, self, &sighting);
    sighting.driver_version = driver_version(probe, cuda, sighting.pci);
    return gv_sight(probe, &gv_cuda_probe, sighting, self);
}

static void list(struct probe *probe, const struct driver *driver)
{
    struct cuda *cuda = gv_import(probe, gv_open_driver(probe, driver->library), imports,
                                  COUNT(imports), sizeof *cuda);
    if (!cuda) return;
    cuda->path = gv_text_or(gv_real_path(probe->arena, driver->library), driver->library);
    gv_enter(probe, STAGE_ENUMERATE, NULL);
    int count = 0;
    if (!CUDA(cuda, cuInit, 0) || !CUDA(cuda, cuDeviceGetCount, &count)) return;
    if (!ASK(cuda, cuDriverGetVersion, &cuda->version)) cuda->version = 0;

    const struct sighting *slice = NULL;
    if (count > 0 && !gv_is_credible(probe, (size_t)count)) return;
    for (int i = 0; i < count && !probe->failed && !probe->arena->failed; i++) {
        const struct target *target = list_device(probe, cuda, i);
        if (target && target->sighting.partition) slice = &target->sighting;
    }
    if (slice) gv_cuda_list_slices(probe, cuda, slice);
}

const struct api_probe gv_cuda_probe = {
    .api = "cuda", .list = list, .check = gv_cuda_check, .copy = gv_cuda_copy};
