/* The engine for Level Zero. */
#include "probe/native/level_zero.h"

#include "probe/native/facts.h"

#define DO(function, ...) ZE(self->ze, function, __VA_ARGS__)

enum { ALIGNMENT = 64 };

static uint32_t compute_group(const struct ze_device *self)
{
    struct ze_command_queue_group_properties groups[16] = {{0}};
    uint32_t count = 0;
    if (!ASK(self->ze, zeDeviceGetCommandQueueGroupProperties, self->handle, &count, NULL))
        return 0;
    if (count > COUNT(groups)) count = COUNT(groups);
    for (uint32_t i = 0; i < count; i++)
        groups[i].stype = GV_ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES;
    if (!ASK(self->ze, zeDeviceGetCommandQueueGroupProperties, self->handle, &count, groups))
        return 0;
    for (uint32_t i = 0; i < COUNT(groups); i++) {
        if (groups[i].flags & GV_ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) return i;
    }
    return 0;
}

static bool open_device(struct probe *probe, void *device, struct sighting *sighting)
{
    (void)sighting;
    struct ze_device *self = device;
    struct ze_driver *driver = self->driver;
    uint32_t group = compute_group(self);
    struct ze_context_desc context = {.stype = GV_ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    struct ze_command_queue_desc queue = {.stype = GV_ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                          .ordinal = group};
    struct ze_command_list_desc list = {.stype = GV_ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
                                        .commandQueueGroupOrdinal = group};
    struct ze_device_mem_alloc_desc memory = {.stype = GV_ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    bool ok =
        (driver->context || DO(zeContextCreate, driver->handle, &context, &driver->context)) &&
        DO(zeCommandQueueCreate, driver->context, self->handle, &queue, &self->queue) &&
        DO(zeCommandListCreate, driver->context, self->handle, &list, &self->list);
    for (size_t i = 0; ok && i < SLOT_COUNT; i++)
        ok = DO(zeMemAllocDevice, driver->context, &memory, BUFFER_BYTES, ALIGNMENT, self->handle,
                &self->slots[i]);
    return ok;
}

static float *pin(struct probe *probe, void *device)
{
    const struct ze_device *self = device;
    struct ze_host_mem_alloc_desc desc = {.stype = GV_ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    void *memory = NULL;
    bool ok = DO(zeMemAllocHost, self->driver->context, &desc, BUFFER_BYTES, ALIGNMENT, &memory);
    return ok ? memory : NULL;
}

static bool finish(struct probe *probe, struct ze_device *self)
{
    return DO(zeCommandListClose, self->list) &&
           DO(zeCommandQueueExecuteCommandLists, self->queue, 1, &self->list, NULL) &&
           DO(zeCommandQueueSynchronize, self->queue, UINT64_MAX) &&
           DO(zeCommandListReset, self->list);
}

static bool copy(struct probe *probe, struct ze_device *self, void *to, const void *from,
                 size_t size)
{
    return DO(zeCommandListAppendMemoryCopy, self->list, to, from, size, NULL, 0, NULL) &&
           finish(probe, self);
}

static bool write_slot(struct probe *probe, void *device, enum slot to, const float *from,
                       size_t size)
{
    struct ze_device *self = device;
    return copy(probe, self, self->slots[to], from, size);
}

static bool read_slot(struct probe *probe, void *device, enum slot from, float *to, size_t size)
{
    struct ze_device *self = device;
    return copy(probe, self, to, self->slots[from], size);
}

static bool build(struct probe *probe, const struct ze_device *self, void **module)
{
    struct ze_module_desc desc = {.stype = GV_ZE_STRUCTURE_TYPE_MODULE_DESC,
                                  .format = GV_ZE_MODULE_FORMAT_IL_SPIRV,
                                  .inputSize = gv_spirv_kernel_size,
                                  .pInputModule = gv_spirv_kernel,
                                  .pBuildFlags = ""};
    void *log = NULL;
    size_t size = 0;
    if (!self->ze->zeModuleCreate) return gv_lacks(probe, "zeModuleCreate");
    int result = self->ze->zeModuleCreate(self->driver->context, self->handle, &desc, module, &log);
    if (result != GV_ZE_RESULT_ERROR_MODULE_BUILD_FAILURE)
        return gv_ze_judge(probe, NULL, "zeModuleCreate", result);
    bool has_log = log && ASK(self->ze, zeModuleBuildLogGetString, log, &size, NULL);
    char *text = has_log ? gv_alloc(probe->arena, size + 1, 1) : NULL;
    if (text) self->ze->zeModuleBuildLogGetString(log, &size, text);
    return gv_fail(probe, STATUS_ERROR, "zeModuleCreate: %s", gv_log_line(probe->arena, text));
}

static bool compile(struct probe *probe, void *device)
{
    struct ze_device *self = device;
    struct ze_kernel_desc desc = {.stype = GV_ZE_STRUCTURE_TYPE_KERNEL_DESC,
                                  .pKernelName = KERNEL_NAME};
    void *module = NULL;
    return build(probe, self, &module) && DO(zeKernelCreate, module, &desc, &self->kernel);
}

static bool launch(struct probe *probe, void *device)
{
    struct ze_device *self = device;
    const struct ze_group_count groups = {GROUP_COUNT, 1, 1};
    for (uint32_t i = 0; i < SLOT_COUNT; i++) {
        if (!DO(zeKernelSetArgumentValue, self->kernel, i, sizeof(void *), &self->slots[i]))
            return false;
    }
    return DO(zeKernelSetGroupSize, self->kernel, GROUP_SIZE, 1, 1) &&
           DO(zeCommandListAppendLaunchKernel, self->list, self->kernel, &groups, NULL, 0, NULL) &&
           finish(probe, self);
}

static bool send_to(struct probe *probe, void *from, void *to)
{
    struct ze_device *self = from, *peer = to;
    uint8_t can = 0;
    return ASK(self->ze, zeDeviceCanAccessPeer, self->handle, peer->handle, &can) && can &&
           copy(probe, self, peer->slots[SLOT_PRODUCT], self->slots[SLOT_A], BUFFER_BYTES);
}

static const struct engine engine = {.open = open_device,
                                     .pin = pin,
                                     .write = write_slot,
                                     .read = read_slot,
                                     .compile = compile,
                                     .launch = launch,
                                     .send = send_to};

/* Where a card is listed whole, its driver may run a kernel this small on the first tile alone. */
static void check_tiles(struct probe *probe, const struct target *card)
{
    const struct ze_device *self = card->handle;
    uint32_t count = 0;
    if (!ASK(self->ze, zeDeviceGetSubDevices, self->handle, &count, NULL) || count < 2) return;
    void **handles = gv_alloc(probe->arena, count, sizeof *handles);
    if (!handles || !DO(zeDeviceGetSubDevices, self->handle, &count, handles)) return;
    for (uint32_t i = 0; i < count && !probe->failed; i++) {
        struct ze_device tile = {.ze = self->ze, .driver = self->driver, .handle = handles[i]};
        gv_check_compute(probe, &engine, &(struct target){.handle = &tile});
        if (probe->failed)
            probe->failure.detail =
                gv_format(probe->arena, "tile %u: %s", (unsigned)i, probe->failure.detail);
    }
}

void gv_level_zero_check(struct probe *probe, struct target *target)
{
    /* An NPU runs only whole graphs from its own compiler. */
    if (target->sighting.kind == KIND_NPU) {
        gv_check_copy(probe, &engine, target);
        return;
    }
    gv_check_compute(probe, &engine, target);
    if (!probe->failed) check_tiles(probe, target);
}

void gv_level_zero_copy(struct probe *probe, struct target *from, struct target *to)
{
    const struct ze_device *source = from->handle, *sink = to->handle;
    if (source->is_gpu && sink->is_gpu && source->driver == sink->driver)
        gv_check_peers(probe, &engine, from, to);
}
