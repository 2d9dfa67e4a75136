/* fault_vk_icd.c - a Vulkan driver (ICD) for tests. It forwards to lavapipe, presents
 * up to 12 GPUs of your choice, and fails on request. Linux only. Never install it.
 *
 * Build:  cc -O2 -shared -fPIC -pthread -o NAME.so fault_vk_icd.c -ldl
 * Select: VK_DRIVER_FILES=/abs/NAME.json[:/abs/OTHER.json], where NAME.json is
 *   {"file_format_version":"1.0.0","ICD":{"library_path":"./NAME.so","api_version":"1.3.0"}}
 *
 * One copy (not a link) of the library is one driver. fault.h has the form of its settings:
 *
 *   log=/abs/events.log
 *   name=Bad iGPU,type=integrated,uuid=b0,pci=0000:0e:00.0,fault=submit:error
 *   name=Good dGPU,uuid=a0,pci=0000:03:00.0,vendor=0x1002,mem=16384
 *
 * Driver line
 *   real=PATH        the lavapipe library (default libvulkan_lvp.so)
 *   fault=STAGE:ACTION   STAGE is load, instance, enumerate or exit. exit happens in a
 *                    destructor when the process ends normally; _exit() skips it
 *   noise=MIB        each instance creation writes this much binary junk and fake JSON
 *                    lines to stdout, and as much again to stderr
 *   daemon=SECONDS   the first instance creation forks a child that keeps every inherited
 *                    descriptor open this long; it stays in the process group
 *   slow=SECONDS     the first pipeline creation in a process burns CPU this long (by the
 *                    clock), then works, like a cold shader compiler
 *   clash=NAME       instance creation aborts if a library with this file name is loaded
 *                    too (libfoo.so also matches libfoo.so.1)
 *   group=N          its first N devices are one device group
 *   log=FILE         appends lines "PID EXE-BASENAME EVENT DEVICE-NAME", each event once
 *                    per device and process, before any fault at the same stage:
 *                      load     the library was loaded (name "-" if it has no device)
 *                      compute  work was submitted after a dispatch was recorded
 * Device line
 *   name=TEXT  type=discrete|integrated|virtual|cpu|other (default discrete)
 *   uuid=HEX (up to 32 digits, zeros appended; default: from NAME and the position)
 *   pci=0000:03:00.0  vendor=0x1002  product=0x744c  driver_id=N (a VkDriverId)
 *   mem=MIB          the heap size reported; it is not enforced
 *   fault=STAGE:ACTION   STAGE is device, pipeline or submit (each queue submission once
 *                    a compute dispatch has been recorded on this device)
 *   fault=wrong      shaders run, but what they write to buffers and images is changed:
 *                    an integer x to 3x + 91, a float to x/2 + 0.371. Loops, addressing
 *                    and transfer commands are untouched. Not changed: compare-exchange,
 *                    atomic increment and decrement, VK_EXT_shader_object shaders, and all
 *                    but the first element of an array that is stored in one piece
 *   unless=VARIABLE  the device has no faults while this variable is set
 *   fault=noop       compute dispatches are dropped and success is reported
 *
 * actions.h has the ACTIONs; error at submit is a lost device. A line may hold several
 * faults; fault=none does nothing. SECONDS may have a
 * fraction. Once loaded, the library stays loaded. Devices are listed in file order, but
 * the loader and Mesa's layer sort them unless VK_LOADER_DISABLE_SELECT=1 and
 * NODEVICE_SELECT=1 are set. load:exit0 can deadlock in an old loader's own destructor.
 */
#define _GNU_SOURCE
#define VK_NO_PROTOTYPES
#include "fault.h"
#include "nuisances.h"
#include "wrong_spirv.h"

#include <pthread.h>
#include <stdatomic.h>
#include <vulkan/vulkan.h>

#define MAX_GPUS 12

enum stage { LOAD, INSTANCE, ENUMERATE, EXIT, DEVICE, PIPELINE, SUBMIT, STAGES };

struct gpu {
    char name[VK_MAX_PHYSICAL_DEVICE_NAME_SIZE];
    VkPhysicalDeviceType type;
    uint8_t uuid[VK_UUID_SIZE];
    uint32_t pci[4], vendor, product, driver_id, mem_mib;
    bool has_pci, wrong, noop, cured;
    action *fault[STAGES];
    atomic_bool dispatched;
    atomic_int logged_by; /* the process that last logged "compute" */
};

static struct {
    char real[PATH_MAX], log[PATH_MAX], clash[NAME_MAX + 1];
    uint32_t noise_mib, gpu_count, group;
    double daemon, slow;
    action *fault[STAGES];
    struct gpu gpus[MAX_GPUS];
} driver = {.real = "libvulkan_lvp.so"};

/* The functions we intercept. Lavapipe's entry points do not depend on the
 * instance or device they were asked for, so one pointer each is enough. */
#define HOOKS(X)                                                                                   \
    X(CreateInstance)                                                                              \
    X(DestroyInstance)                                                                             \
    X(EnumeratePhysicalDevices)                                                                    \
    X(EnumeratePhysicalDeviceGroups)                                                               \
    X(EnumerateDeviceExtensionProperties)                                                          \
    X(GetPhysicalDeviceProperties)                                                                 \
    X(GetPhysicalDeviceProperties2)                                                                \
    X(GetPhysicalDeviceMemoryProperties)                                                           \
    X(GetPhysicalDeviceMemoryProperties2)                                                          \
    X(CreateDevice)                                                                                \
    X(GetDeviceProcAddr)                                                                           \
    X(GetDeviceQueue)                                                                              \
    X(GetDeviceQueue2)                                                                             \
    X(AllocateCommandBuffers)                                                                      \
    X(CreateShaderModule)                                                                          \
    X(CreateComputePipelines)                                                                      \
    X(CmdDispatch) X(CmdDispatchBase) X(CmdDispatchIndirect) X(QueueSubmit) X(QueueSubmit2)

#define DECLARE(fn) static PFN_vk##fn real_##fn;
HOOKS(DECLARE)
static PFN_vkGetInstanceProcAddr real_get_proc, real_get_physical_proc;

/* ---- settings ---- */

static bool parse_type(const char *text, VkPhysicalDeviceType *out)
{
    static const char *const types[] = {"other", "integrated", "discrete", "virtual", "cpu", NULL};
    int type = find_word(text, types);
    *out = (VkPhysicalDeviceType)type;
    return type >= 0;
}

static bool parse_driver_setting(const char *key, char *value)
{
    static const char *const stages[] = {"load", "instance", "enumerate", "exit", NULL};
    if (SAME(key, "real")) return parse_text(value, driver.real, sizeof driver.real);
    if (SAME(key, "log")) return parse_text(value, driver.log, sizeof driver.log);
    if (SAME(key, "clash")) return parse_text(value, driver.clash, sizeof driver.clash);
    if (SAME(key, "group")) return parse_number(value, &driver.group);
    if (SAME(key, "noise")) return parse_number(value, &driver.noise_mib);
    if (SAME(key, "daemon")) return parse_seconds(value, &driver.daemon);
    if (SAME(key, "slow")) return parse_seconds(value, &driver.slow);
    return SAME(key, "fault") && parse_fault(value, stages, driver.fault + LOAD);
}

static bool parse_setting(void *device, const char *key, char *value)
{
    static const char *const stages[] = {"device", "pipeline", "submit", NULL};
    struct gpu *gpu = device;
    if (!gpu) return parse_driver_setting(key, value);
    if (SAME(key, "name")) return parse_text(value, gpu->name, sizeof gpu->name);
    if (SAME(key, "type")) return parse_type(value, &gpu->type);
    if (SAME(key, "uuid")) return parse_uuid(value, gpu->uuid);
    if (SAME(key, "pci")) return gpu->has_pci = parse_pci(value, gpu->pci);
    if (SAME(key, "vendor")) return parse_number(value, &gpu->vendor);
    if (SAME(key, "product")) return parse_number(value, &gpu->product);
    if (SAME(key, "driver_id")) return parse_number(value, &gpu->driver_id);
    if (SAME(key, "mem")) return parse_number(value, &gpu->mem_mib);
    if (SAME(key, "unless")) return gpu->cured |= getenv(value) != NULL, true;
    if (!SAME(key, "fault")) return false;
    if (SAME(value, "wrong")) return gpu->wrong = true;
    if (SAME(value, "noop")) return gpu->noop = true;
    return parse_fault(value, stages, gpu->fault + DEVICE);
}

static void *add_gpu(const char *library)
{
    if (driver.gpu_count == MAX_GPUS) give_up("more than 12 devices", library);
    struct gpu *gpu = &driver.gpus[driver.gpu_count];
    uint64_t hash = 0;
    for (const char *c = basename(library); *c; c++) hash = hash * 1099511628211u + (uint8_t)*c;
    memcpy(gpu->uuid, &hash, sizeof hash);
    gpu->uuid[VK_UUID_SIZE - 1] = (uint8_t)driver.gpu_count;
    gpu->type = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    snprintf(gpu->name, sizeof gpu->name, "Fake GPU %u", driver.gpu_count++);
    return gpu;
}

/* ---- misbehaviour ---- */

static void compile_slowly(void)
{
    for (double end = now() + driver.slow; now() < end;) continue;
}

static void start_daemon(void)
{
    fork_daemon(driver.daemon);
}

__attribute__((constructor)) static void on_load(void)
{
    struct path self = own_path();
    stay_loaded();
    read_settings(self.text, add_gpu, parse_setting);
    for (struct gpu *gpu = driver.gpus; gpu < driver.gpus + driver.gpu_count; gpu++) {
        if (!gpu->cured) continue;
        gpu->wrong = gpu->noop = false;
        memset(gpu->fault, 0, sizeof gpu->fault);
    }
    if (!driver.gpu_count) log_event(driver.log, "load", "-");
    for (uint32_t i = 0; i < driver.gpu_count; i++)
        log_event(driver.log, "load", driver.gpus[i].name);
    if (fails(driver.fault[LOAD])) return;

    void *real = dlopen(driver.real, RTLD_NOW | RTLD_NODELETE);
    if (!real) give_up("cannot load lavapipe", dlerror());
    VkResult (*negotiate)(uint32_t *) = dlsym(real, "vk_icdNegotiateLoaderICDInterfaceVersion");
    if (negotiate && negotiate(&(uint32_t){5}) == VK_SUCCESS)
        real_get_proc = (PFN_vkGetInstanceProcAddr)dlsym(real, "vk_icdGetInstanceProcAddr");
    real_get_physical_proc =
        (PFN_vkGetInstanceProcAddr)dlsym(real, "vk_icdGetPhysicalDeviceProcAddr");
    if (!real_get_proc) give_up("not a Vulkan driver", driver.real);
}

__attribute__((destructor)) static void on_unload(void)
{
    fails(driver.fault[EXIT]);
}

/* ---- which handle belongs to what ---- */

/* Entries are never removed: an address that is used again is recorded again. */
static struct owner {
    const void *handle;
    void *value;
} * owners;
static size_t owner_count;
static pthread_mutex_t owners_lock = PTHREAD_MUTEX_INITIALIZER;

static size_t find_owner(const void *handle)
{
    size_t i = 0;
    while (i < owner_count && owners[i].handle != handle) i++;
    return i;
}

static void remember(const void *handle, void *value)
{
    pthread_mutex_lock(&owners_lock);
    size_t i = find_owner(handle);
    if (i == owner_count) owners = allocated(realloc(owners, ++owner_count * sizeof *owners));
    owners[i] = (struct owner){handle, value};
    pthread_mutex_unlock(&owners_lock);
}

/* Gives a struct family for an instance; a struct gpu for a physical device,
 * device, queue or command buffer. */
static void *recall(const void *handle)
{
    pthread_mutex_lock(&owners_lock);
    size_t i = find_owner(handle);
    void *value = i < owner_count ? owners[i].value : NULL;
    pthread_mutex_unlock(&owners_lock);
    if (!value) give_up("cannot continue", "unknown Vulkan handle");
    return value;
}

/* ---- instances ---- */

/* A lavapipe instance has one device, so each GPU gets an instance of its own.
 * The application sees only the first. */
struct family {
    uint32_t count;
    VkInstance members[MAX_GPUS];
};

static void destroy_family(struct family *family, const VkAllocationCallbacks *alloc)
{
    while (family->count) real_DestroyInstance(family->members[--family->count], alloc);
    free(family);
}

static VkResult hook_CreateInstance(const VkInstanceCreateInfo *info,
                                    const VkAllocationCallbacks *alloc, VkInstance *out)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_daemon);
    make_noise(driver.noise_mib);
    abort_beside(driver.clash);
    if (fails(driver.fault[INSTANCE])) return VK_ERROR_INITIALIZATION_FAILED;

    struct family *family = allocated(calloc(1, sizeof *family));
    do {
        VkResult result = real_CreateInstance(info, alloc, &family->members[family->count]);
        if (result != VK_SUCCESS) {
            destroy_family(family, alloc);
            return result;
        }
#define FETCH(fn)                                                                                  \
    if (!real_##fn) real_##fn = (PFN_vk##fn)real_get_proc(family->members[0], "vk" #fn)
        FETCH(DestroyInstance);
        FETCH(EnumeratePhysicalDevices);
    } while (++family->count < driver.gpu_count);
    remember(*out = family->members[0], family);
    return VK_SUCCESS;
}

static void hook_DestroyInstance(VkInstance inst, const VkAllocationCallbacks *alloc)
{
    if (inst) destroy_family(recall(inst), alloc);
}

static VkResult hook_EnumeratePhysicalDevices(VkInstance inst, uint32_t *count,
                                              VkPhysicalDevice *list)
{
    if (fails(driver.fault[ENUMERATE])) return VK_ERROR_INITIALIZATION_FAILED;
    struct family *family = recall(inst);
    if (!list || *count > driver.gpu_count) *count = driver.gpu_count;
    for (uint32_t i = 0; list && i < *count; i++) {
        uint32_t found = 1;
        if (real_EnumeratePhysicalDevices(family->members[i], &found, &list[i]) < 0 || !found)
            return VK_ERROR_INITIALIZATION_FAILED;
        remember(list[i], &driver.gpus[i]);
    }
    return *count < driver.gpu_count ? VK_INCOMPLETE : VK_SUCCESS;
}

static VkResult hook_EnumeratePhysicalDeviceGroups(VkInstance inst, uint32_t *count,
                                                   VkPhysicalDeviceGroupProperties *list)
{
    VkPhysicalDevice devices[MAX_GPUS];
    uint32_t total = MAX_GPUS, joined = driver.group ? driver.group - 1 : 0;
    VkResult result = hook_EnumeratePhysicalDevices(inst, &total, list ? devices : NULL);
    if (result < 0) return result;
    if (!list || *count > total - joined) *count = total - joined;
    for (uint32_t i = 0; list && i < *count; i++) {
        list[i].physicalDeviceCount = i ? 1 : 1 + joined;
        list[i].subsetAllocation = list[i].physicalDeviceCount > 1;
        memset(list[i].physicalDevices, 0, sizeof list[i].physicalDevices);
        memcpy(list[i].physicalDevices, devices + (i ? i + joined : 0),
               list[i].physicalDeviceCount * sizeof(VkPhysicalDevice));
    }
    return *count < total - joined ? VK_INCOMPLETE : VK_SUCCESS;
}

/* ---- identity ---- */

static void disguise(const struct gpu *gpu, VkPhysicalDeviceProperties *props)
{
    memcpy(props->deviceName, gpu->name, sizeof gpu->name);
    props->deviceType = gpu->type;
    if (gpu->vendor) props->vendorID = gpu->vendor;
    if (gpu->product) props->deviceID = gpu->product;
}

static void hook_GetPhysicalDeviceProperties(VkPhysicalDevice dev,
                                             VkPhysicalDeviceProperties *props)
{
    real_GetPhysicalDeviceProperties(dev, props);
    disguise(recall(dev), props);
}

static void hook_GetPhysicalDeviceProperties2(VkPhysicalDevice dev,
                                              VkPhysicalDeviceProperties2 *props)
{
    const struct gpu *gpu = recall(dev);
    real_GetPhysicalDeviceProperties2(dev, props);
    disguise(gpu, &props->properties);
    for (VkBaseOutStructure *s = props->pNext; s; s = s->pNext) {
        if (s->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES)
            memcpy(((VkPhysicalDeviceIDProperties *)s)->deviceUUID, gpu->uuid, VK_UUID_SIZE);
        if (s->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES)
            memcpy(((VkPhysicalDeviceVulkan11Properties *)s)->deviceUUID, gpu->uuid, VK_UUID_SIZE);
        if (s->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES && gpu->driver_id)
            ((VkPhysicalDeviceDriverProperties *)s)->driverID = gpu->driver_id;
        if (s->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES && gpu->driver_id)
            ((VkPhysicalDeviceVulkan12Properties *)s)->driverID = gpu->driver_id;
        if (s->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT &&
            gpu->has_pci) {
            VkPhysicalDevicePCIBusInfoPropertiesEXT *pci = (void *)s;
            pci->pciDomain = gpu->pci[0];
            pci->pciBus = gpu->pci[1];
            pci->pciDevice = gpu->pci[2];
            pci->pciFunction = gpu->pci[3];
        }
    }
}

static VkDeviceSize heap_size(VkPhysicalDevice dev)
{
    const struct gpu *gpu = recall(dev);
    return (VkDeviceSize)gpu->mem_mib << 20;
}

static void hook_GetPhysicalDeviceMemoryProperties(VkPhysicalDevice dev,
                                                   VkPhysicalDeviceMemoryProperties *props)
{
    real_GetPhysicalDeviceMemoryProperties(dev, props);
    if (heap_size(dev)) props->memoryHeaps[0].size = heap_size(dev);
}

static void hook_GetPhysicalDeviceMemoryProperties2(VkPhysicalDevice dev,
                                                    VkPhysicalDeviceMemoryProperties2 *props)
{
    VkDeviceSize size = heap_size(dev);
    real_GetPhysicalDeviceMemoryProperties2(dev, props);
    if (!size) return;
    props->memoryProperties.memoryHeaps[0].size = size;
    for (VkBaseOutStructure *s = props->pNext; s; s = s->pNext)
        if (s->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT) {
            VkPhysicalDeviceMemoryBudgetPropertiesEXT *budget = (void *)s;
            budget->heapBudget[0] = size;
            budget->heapUsage[0] = 0;
        }
}

/* Appends VK_EXT_pci_bus_info to lavapipe's list when pci= is set. */
static VkResult hook_EnumerateDeviceExtensionProperties(VkPhysicalDevice dev, const char *layer,
                                                        uint32_t *count,
                                                        VkExtensionProperties *list)
{
    const struct gpu *gpu = recall(dev);
    uint32_t room = list ? *count : UINT32_MAX;
    VkResult result = real_EnumerateDeviceExtensionProperties(dev, layer, count, list);
    if (result != VK_SUCCESS || layer || !gpu->has_pci) return result;
    if (*count == room) return VK_INCOMPLETE;
    if (list) list[*count] = (VkExtensionProperties){VK_EXT_PCI_BUS_INFO_EXTENSION_NAME, 2};
    ++*count;
    return VK_SUCCESS;
}

/* ---- devices ---- */

static VkResult hook_CreateDevice(VkPhysicalDevice dev, const VkDeviceCreateInfo *info,
                                  const VkAllocationCallbacks *alloc, VkDevice *out)
{
    struct gpu *gpu = recall(dev);
    if (fails(gpu->fault[DEVICE])) return VK_ERROR_INITIALIZATION_FAILED;
    const char *names[info->enabledExtensionCount + 1];
    VkDeviceCreateInfo copy = *info;
    copy.ppEnabledExtensionNames = names;
    copy.enabledExtensionCount = 0;
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        if (!SAME(info->ppEnabledExtensionNames[i], VK_EXT_PCI_BUS_INFO_EXTENSION_NAME))
            names[copy.enabledExtensionCount++] = info->ppEnabledExtensionNames[i];
    VkResult result = real_CreateDevice(dev, &copy, alloc, out);
    if (result == VK_SUCCESS) remember(*out, gpu);
    return result;
}

static void hook_GetDeviceQueue(VkDevice dev, uint32_t family, uint32_t index, VkQueue *out)
{
    real_GetDeviceQueue(dev, family, index, out);
    remember(*out, recall(dev));
}

static void hook_GetDeviceQueue2(VkDevice dev, const VkDeviceQueueInfo2 *info, VkQueue *out)
{
    real_GetDeviceQueue2(dev, info, out);
    remember(*out, recall(dev));
}

static VkResult hook_AllocateCommandBuffers(VkDevice dev, const VkCommandBufferAllocateInfo *info,
                                            VkCommandBuffer *out)
{
    VkResult result = real_AllocateCommandBuffers(dev, info, out);
    for (uint32_t i = 0; result == VK_SUCCESS && i < info->commandBufferCount; i++)
        remember(out[i], recall(dev));
    return result;
}

/* ---- compute ---- */

static VkResult hook_CreateShaderModule(VkDevice dev, const VkShaderModuleCreateInfo *info,
                                        const VkAllocationCallbacks *alloc, VkShaderModule *out)
{
    const struct gpu *gpu = recall(dev);
    if (!gpu->wrong) return real_CreateShaderModule(dev, info, alloc, out);
    VkShaderModuleCreateInfo copy = *info;
    uint32_t *code = corrupt_spirv(info->pCode, &copy.codeSize);
    copy.pCode = code;
    VkResult result = real_CreateShaderModule(dev, &copy, alloc, out);
    free(code);
    return result;
}

/* Code given inline, with no shader module, must be corrupted too. */
static VkResult create_wrong_pipeline(VkDevice dev, VkPipelineCache cache,
                                      VkComputePipelineCreateInfo info,
                                      const VkAllocationCallbacks *alloc, VkPipeline *out)
{
    const VkBaseInStructure *s = info.stage.module ? NULL : info.stage.pNext;
    while (s && s->sType != VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO) s = s->pNext;
    if (!s) return real_CreateComputePipelines(dev, cache, 1, &info, alloc, out);

    VkShaderModuleCreateInfo module = *(const VkShaderModuleCreateInfo *)s;
    uint32_t *code = corrupt_spirv(module.pCode, &module.codeSize);
    module.pCode = code;
    module.pNext = info.stage.pNext; /* lavapipe takes the first one in the chain */
    info.stage.pNext = &module;
    VkResult result = real_CreateComputePipelines(dev, cache, 1, &info, alloc, out);
    free(code);
    return result;
}

static VkResult hook_CreateComputePipelines(VkDevice dev, VkPipelineCache cache, uint32_t count,
                                            const VkComputePipelineCreateInfo *infos,
                                            const VkAllocationCallbacks *alloc, VkPipeline *out)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const struct gpu *gpu = recall(dev);
    pthread_once(&once, compile_slowly);
    memset(out, 0, count * sizeof(VkPipeline));
    if (fails(gpu->fault[PIPELINE])) return VK_ERROR_UNKNOWN;
    if (!gpu->wrong) return real_CreateComputePipelines(dev, cache, count, infos, alloc, out);
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < count && result == VK_SUCCESS; i++)
        result = create_wrong_pipeline(dev, cache, infos[i], alloc, &out[i]);
    return result;
}

/* Notes a dispatch; false means "drop it". */
static bool dispatches(VkCommandBuffer cmd)
{
    struct gpu *gpu = recall(cmd);
    gpu->dispatched = true;
    return !gpu->noop;
}

static void hook_CmdDispatch(VkCommandBuffer cmd, uint32_t x, uint32_t y, uint32_t z)
{
    if (dispatches(cmd)) real_CmdDispatch(cmd, x, y, z);
}

static void hook_CmdDispatchBase(VkCommandBuffer cmd, uint32_t x0, uint32_t y0, uint32_t z0,
                                 uint32_t x, uint32_t y, uint32_t z)
{
    if (dispatches(cmd)) real_CmdDispatchBase(cmd, x0, y0, z0, x, y, z);
}

static void hook_CmdDispatchIndirect(VkCommandBuffer cmd, VkBuffer buffer, VkDeviceSize offset)
{
    if (dispatches(cmd)) real_CmdDispatchIndirect(cmd, buffer, offset);
}

static bool submit_fails(VkQueue queue)
{
    struct gpu *gpu = recall(queue);
    if (!gpu->dispatched) return false;
    if (atomic_exchange(&gpu->logged_by, getpid()) != getpid())
        log_event(driver.log, "compute", gpu->name);
    return fails(gpu->fault[SUBMIT]);
}

static VkResult hook_QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *work,
                                 VkFence fence)
{
    return submit_fails(queue) ? VK_ERROR_DEVICE_LOST : real_QueueSubmit(queue, count, work, fence);
}

static VkResult hook_QueueSubmit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *work,
                                  VkFence fence)
{
    return submit_fails(queue) ? VK_ERROR_DEVICE_LOST
                               : real_QueueSubmit2(queue, count, work, fence);
}

/* ---- loader interface ---- */

static PFN_vkVoidFunction hook_GetDeviceProcAddr(VkDevice dev, const char *name);

static PFN_vkVoidFunction intercept(const char *name, PFN_vkVoidFunction real)
{
#define MATCH(fn)                                                                                  \
    if (SAME(name, "vk" #fn) || SAME(name, "vk" #fn "KHR")) {                                      \
        if (!real_##fn) real_##fn = (PFN_vk##fn)real;                                              \
        return (PFN_vkVoidFunction)hook_##fn;                                                      \
    }
    if (!real) return NULL;
    HOOKS(MATCH)
    return real;
}

static PFN_vkVoidFunction hook_GetDeviceProcAddr(VkDevice dev, const char *name)
{
    return intercept(name, real_GetDeviceProcAddr(dev, name));
}

EXPORT PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance inst, const char *name)
{
    return real_get_proc ? intercept(name, real_get_proc(inst, name)) : NULL;
}

/* A loader reaches functions newer than itself only through this. */
EXPORT PFN_vkVoidFunction vk_icdGetPhysicalDeviceProcAddr(VkInstance inst, const char *name)
{
    return real_get_physical_proc ? intercept(name, real_get_physical_proc(inst, name)) : NULL;
}

EXPORT VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version)
{
    if (*version > 5) *version = 5;
    return real_get_proc ? VK_SUCCESS : VK_ERROR_INCOMPATIBLE_DRIVER;
}
