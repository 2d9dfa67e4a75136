/* A stand-in for Level Zero's loader, with one driver for NPUs and then one for GPUs. See
 * standin_runtime.h. A card with tiles= is listed whole, as in the composite hierarchy;
 * for flat tiles, give several devices one address. As with the real loader, there are no NPUs
 * unless the library of their driver opens. */
#define IS_RUNTIME
#include "standin_runtime.h"

#include "../../../src/probe/native/level_zero_abi.h"

#define DECLARE(name, ...) int name(__VA_ARGS__);
ZE_FUNCTIONS(DECLARE)

enum { INVALID_ARGUMENT = 0x78000004, COMPUTE_GROUP = 1 };

static bool npu_driver, gpu_driver; /* their addresses are the handles */

/* Each allocation on a device starts with its owner. */
struct allocation {
    const struct device *owner;
    float values[];
};

/* There is one list, which holds one command until it is executed. */
static struct {
    struct device *device;
    void *to;
    const void *from;
    size_t size;
    unsigned threads;
    bool closed;
} command;
static struct {
    float *arguments[3];
    unsigned group_size;
} the_kernel;
static struct allocation *allocations[1024];
static size_t allocation_count;

static const struct device *owner_of(const void *memory)
{
    for (size_t i = 0; i < allocation_count; i++)
        if (allocations[i]->values == memory) return allocations[i]->owner;
    return NULL;
}

int zeInit(uint32_t flags)
{
    const char *mask = getenv("ZE_AFFINITY_MASK");
    char padded[MOST_LINE], entry[32];
    snprintf(padded, sizeof padded, ",%s,", mask ? mask : "");
    bool has_npu_driver = dlopen("libze_intel_npu.so.1", RTLD_LAZY) != NULL;
    standin.visible_count = 0;
    for (int i = 0, gpus = 0; i < standin.count; i++) {
        bool npu = number(&standin.all[i], "npu");
        if (npu && !has_npu_driver) continue;
        if (!npu) snprintf(entry, sizeof entry, ",%d,", gpus++);
        if (npu || !mask || !*mask || strstr(padded, entry))
            standin.visible[standin.visible_count++] = &standin.all[i];
    }
    return flags ? INVALID_ARGUMENT : start(&standin, GV_ZE_RESULT_ERROR_UNINITIALIZED);
}

int zeDriverGet(uint32_t *count, void **drivers)
{
    *count = 2;
    if (drivers) drivers[0] = &npu_driver, drivers[1] = &gpu_driver;
    return 0;
}

int zeDriverGetProperties(void *driver, struct ze_driver_properties *properties)
{
    properties->driverVersion = (uint32_t)number(&standin.driver, "version");
    return driver ? 0 : INVALID_ARGUMENT;
}

int zeDeviceGet(void *driver, uint32_t *count, void **devices)
{
    *count = 0;
    for (int i = 0; i < standin.visible_count; i++) {
        if ((driver == &npu_driver) != (number(standin.visible[i], "npu") != 0)) continue;
        if (devices) devices[*count] = standin.visible[i];
        ++*count;
    }
    return 0;
}

int zeDeviceGetSubDevices(void *device, uint32_t *count, void **tiles)
{
    static struct device sound = {.line = ",name=tile,"}, last;
    *count = (uint32_t)number(device, "tiles");
    snprintf(last.line, sizeof last.line, ",name=tile%.1000s", ((struct device *)device)->line);
    for (uint32_t i = 0; tiles && i < *count; i++) tiles[i] = i + 1 < *count ? &sound : &last;
    return 0;
}

int zeDeviceGetProperties(void *device, struct ze_device_properties *properties)
{
    if (properties->pNext) return GV_ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    properties->type = number(device, "npu") ? 5 : GV_ZE_DEVICE_TYPE_GPU;
    properties->vendorId = 0x8086;
    properties->flags = (uint32_t)number(device, "integrated");
    give(device, "uuid", properties->uuid, sizeof properties->uuid);
    return give(device, "name", properties->name, sizeof properties->name);
}

int zeDeviceGetMemoryProperties(void *device, uint32_t *count,
                                struct ze_device_memory_properties *properties)
{
    *count = 2;
    for (int i = 0; properties && i < 2; i++)
        properties[i].totalSize = (uint64_t)number(device, "mem") << 19;
    return 0;
}

int zeDevicePciGetPropertiesExt(void *device, struct ze_pci_ext_properties *properties)
{
    struct value address = setting(device, "pci");
    char *at = address.text;
    properties->address.domain = (uint32_t)strtoul(at, &at, 16);
    properties->address.bus = (uint32_t)strtoul(at + 1, &at, 16);
    properties->address.device = (uint32_t)strtoul(at + 1, &at, 16);
    properties->address.function = (uint32_t)strtoul(at + 1, &at, 16);
    return 0;
}

int zeDeviceGetCommandQueueGroupProperties(void *device, uint32_t *count,
                                           struct ze_command_queue_group_properties *properties)
{
    *count = 2;
    if (properties) properties[0].flags = 2, properties[COMPUTE_GROUP].flags = 3;
    return device ? 0 : INVALID_ARGUMENT;
}

int zeDeviceCanAccessPeer(void *device, void *peer, uint8_t *can)
{
    *can = ((struct device *)device)->can_reach_peers = device != peer;
    return 0;
}

int zeContextCreate(void *driver, const struct ze_context_desc *desc, void **context)
{
    *context = driver;
    return desc->stype == GV_ZE_STRUCTURE_TYPE_CONTEXT_DESC ? 0 : INVALID_ARGUMENT;
}

int zeCommandQueueCreate(void *context, void *device, const struct ze_command_queue_desc *desc,
                         void **queue)
{
    *queue = standin.current = device;
    return context && desc->ordinal == COMPUTE_GROUP ? step(device, "context") : INVALID_ARGUMENT;
}

int zeCommandListCreate(void *context, void *device, const struct ze_command_list_desc *desc,
                        void **list)
{
    *list = device;
    return context && desc->commandQueueGroupOrdinal == COMPUTE_GROUP ? 0 : INVALID_ARGUMENT;
}

int zeCommandListAppendMemoryCopy(void *list, void *to, const void *from, size_t size, void *event,
                                  uint32_t count, void **waits)
{
    if (command.device == list || event || count || waits) return INVALID_ARGUMENT;
    /* An NPU reaches only memory that its driver gave out. */
    if (number(list, "npu") && to != standin.pinned && from != standin.pinned)
        return INVALID_ARGUMENT;
    command.device = list, command.to = to, command.from = from, command.size = size;
    command.threads = 0;
    return 0;
}

int zeCommandListAppendLaunchKernel(void *list, void *kernel, const struct ze_group_count *groups,
                                    void *event, uint32_t count, void **waits)
{
    if (command.device == list || !kernel || event || count || waits) return INVALID_ARGUMENT;
    command.device = list;
    command.threads =
        groups->groupCountX * groups->groupCountY * groups->groupCountZ * the_kernel.group_size;
    return 0;
}

int zeCommandListClose(void *list)
{
    command.closed = list == command.device;
    return 0;
}

int zeCommandListReset(void *list)
{
    if (list == command.device) memset(&command, 0, sizeof command);
    return 0;
}

int zeCommandQueueExecuteCommandLists(void *queue, uint32_t count, void **lists, void *fence)
{
    return command.closed && count == 1 && lists[0] == queue && !fence ? 0 : INVALID_ARGUMENT;
}

int zeCommandQueueSynchronize(void *queue, uint64_t timeout)
{
    static const struct device whole = {.line = ",name=whole card,"};
    const struct device *device =
        number(queue, "tiles") && !is(queue, "name", "tile") ? &whole : queue;
    const struct device *sink = owner_of(command.to);
    float **arguments = the_kernel.arguments;
    if (!timeout) return 1;
    if (command.threads)
        return multiply(&standin, device, "kernel", arguments[0], arguments[1], arguments[2],
                        command.threads);
    if (sink && sink != queue)
        return transfer_to_peer(&standin, queue, sink, command.to, command.from, command.size);
    return transfer(&standin, device, command.to, command.from, command.size);
}

int zeMemAllocDevice(void *context, const struct ze_device_mem_alloc_desc *desc, size_t size,
                     size_t alignment, void *device, void **memory)
{
    if (!context || desc->flags || alignment & (alignment - 1)) return INVALID_ARGUMENT;
    struct allocation *made = allocation_count < 1024 ? calloc(1, sizeof *made + size) : NULL;
    if (!made) return GV_ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
    made->owner = device;
    allocations[allocation_count++] = made;
    *memory = made->values;
    return 0;
}

int zeMemAllocHost(void *context, const struct ze_host_mem_alloc_desc *desc, size_t size,
                   size_t alignment, void **memory)
{
    if (!context || desc->flags || alignment & (alignment - 1)) return INVALID_ARGUMENT;
    return allocate_pinned(&standin, memory, size);
}

int zeModuleCreate(void *context, void *device, const struct ze_module_desc *desc, void **module,
                   void **log)
{
    const uint32_t *words = desc->pInputModule;
    *module = *log = device;
    if (!context || desc->inputSize < 20 || words[0] != 0x07230203) return INVALID_ARGUMENT;
    return number(device, "npu") ? GV_ZE_RESULT_ERROR_UNSUPPORTED_FEATURE : step(device, "compile");
}

int zeModuleBuildLogGetString(void *log, size_t *size, char *text)
{
    static const char words[] = "compiling\nerror: the backend gave up\n";
    *size = sizeof words;
    if (text) memcpy(text, words, sizeof words);
    return log ? 0 : INVALID_ARGUMENT;
}

int zeKernelCreate(void *module, const struct ze_kernel_desc *desc, void **kernel)
{
    *kernel = module;
    return strcmp(desc->pKernelName, "multiply") ? INVALID_ARGUMENT : 0;
}

int zeKernelSetGroupSize(void *kernel, uint32_t x, uint32_t y, uint32_t z)
{
    the_kernel.group_size = x * y * z;
    return kernel ? 0 : INVALID_ARGUMENT;
}

int zeKernelSetArgumentValue(void *kernel, uint32_t index, size_t size, const void *value)
{
    if (!kernel || index >= 3 || size != sizeof(float *)) return INVALID_ARGUMENT;
    memcpy(&the_kernel.arguments[index], value, size);
    return 0;
}
