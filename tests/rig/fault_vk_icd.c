/* fault_vk_icd.c - a Vulkan driver (ICD) for tests. It forwards to lavapipe, presents
 * up to 12 GPUs of your choice, and fails on request. Linux only. Never install it.
 *
 * Build:  cc -O2 -shared -fPIC -pthread -o NAME.so fault_vk_icd.c -ldl
 * Select: VK_DRIVER_FILES=/abs/NAME.json[:/abs/OTHER.json], where NAME.json is
 *   {"file_format_version":"1.0.0","ICD":{"library_path":"./NAME.so","api_version":"1.3.0"}}
 *
 * One copy (not a link) of the library is one driver. Its settings come only from the
 * file NAME.so.conf beside it. The first line describes the driver and may be empty;
 * each further line is one device. Lines that start with # do not count. Settings are
 * separated by commas, so no value can contain one. For example:
 *
 *   log=/abs/events.log
 *   name=Bad iGPU,type=integrated,uuid=b0,pci=0000:0e:00.0,fault=submit:error
 *   name=Good dGPU,uuid=a0,pci=0000:03:00.0,vendor=0x1002,mem=16384
 *
 * A missing file, a bad setting or a lavapipe that will not load ends the process with
 * a message and status 78, so that a broken test is not mistaken for a working one.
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
 *   log=FILE         appends lines "PID EXE-BASENAME EVENT DEVICE-NAME", each event once
 *                    per device and process, before any fault at the same stage:
 *                      load     the library was loaded (name "-" if it has no device)
 *                      compute  work was submitted after a dispatch was recorded
 * Device line
 *   name=TEXT  type=discrete|integrated|virtual|cpu|other (default discrete)
 *   uuid=HEX (up to 32 digits, zeros appended; default: from NAME and the position)
 *   pci=0000:03:00.0  vendor=0x1002  driver_id=N (a VkDriverId)
 *   mem=MIB          the heap size reported; it is not enforced
 *   fault=STAGE:ACTION   STAGE is device, pipeline or submit (each queue submission once
 *                    a compute dispatch has been recorded on this device)
 *   fault=wrong      shaders run, but what they write to buffers and images is changed:
 *                    an integer x to 3x + 91, a float to x/2 + 0.371. Loops, addressing
 *                    and transfer commands are untouched. Not changed: compare-exchange,
 *                    atomic increment and decrement, VK_EXT_shader_object shaders, and all
 *                    but the first element of an array that is stored in one piece
 *   fault=noop       compute dispatches are dropped and success is reported
 *
 * ACTION is segv, abort, hang (sleeps forever), spin (100% CPU forever), exit0 (calls
 * exit(0)) or error (returns one; device lost at submit). The exit stage takes only the
 * first four. A line may hold several faults; fault=none does nothing. SECONDS may have a
 * fraction. Once loaded, the library stays loaded. Devices are listed in file order, but
 * the loader and Mesa's layer sort them unless VK_LOADER_DISABLE_SELECT=1 and
 * NODEVICE_SELECT=1 are set. load:exit0 can deadlock in an old loader's own destructor.
 */
#define _GNU_SOURCE
#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

#define EXPORT __attribute__((visibility("default")))
#define COUNT(a) (sizeof(a) / sizeof((a)[0]))
#define SAME(a, b) (strcmp(a, b) == 0)
#define MAX_GPUS 12

enum stage { LOAD, INSTANCE, ENUMERATE, EXIT, DEVICE, PIPELINE, SUBMIT, STAGES };
enum action { WORK, SEGV, ABORT, HANG, SPIN, EXIT0, ERROR };

struct gpu {
    char name[VK_MAX_PHYSICAL_DEVICE_NAME_SIZE];
    VkPhysicalDeviceType type;
    uint8_t uuid[VK_UUID_SIZE];
    uint32_t pci[4], vendor, driver_id, mem_mib;
    bool has_pci, wrong, noop;
    enum action fault[STAGES];
    atomic_bool dispatched;
    atomic_int logged_by; /* the process that last logged "compute" */
};

static struct {
    char real[PATH_MAX], log[PATH_MAX], clash[NAME_MAX + 1];
    uint32_t noise_mib, gpu_count;
    double daemon, slow;
    enum action fault[STAGES];
    struct gpu gpus[MAX_GPUS];
} driver = {.real = "libvulkan_lvp.so"};

/* The functions we intercept. Lavapipe's entry points do not depend on the
 * instance or device they were asked for, so one pointer each is enough. */
#define HOOKS(X)                                                                                   \
    X(CreateInstance)                                                                              \
    X(DestroyInstance) X(EnumeratePhysicalDevices) X(EnumeratePhysicalDeviceGroups)                \
        X(EnumerateDeviceExtensionProperties) X(GetPhysicalDeviceProperties)                       \
            X(GetPhysicalDeviceProperties2) X(GetPhysicalDeviceMemoryProperties)                   \
                X(GetPhysicalDeviceMemoryProperties2) X(CreateDevice) X(GetDeviceProcAddr)         \
                    X(GetDeviceQueue) X(GetDeviceQueue2) X(AllocateCommandBuffers)                 \
                        X(CreateShaderModule) X(CreateComputePipelines) X(CmdDispatch)             \
                            X(CmdDispatchBase) X(CmdDispatchIndirect) X(QueueSubmit)               \
                                X(QueueSubmit2)

#define DECLARE(fn) static PFN_vk##fn real_##fn;
HOOKS(DECLARE)
static PFN_vkGetInstanceProcAddr real_get_proc, real_get_physical_proc;

static _Noreturn void give_up(const char *problem, const char *detail)
{
    fprintf(stderr, "fault_vk_icd: %s: %s\n", problem, detail);
    _exit(78);
}

static void *allocated(void *memory)
{
    if (!memory) give_up("cannot continue", "out of memory");
    return memory;
}

/* ---- settings ---- */

/* The position of word in a list that ends with NULL, or -1. */
static int find_word(const char *word, const char *const *list)
{
    for (int i = 0; list[i]; i++)
        if (SAME(word, list[i])) return i;
    return -1;
}

static bool parse_text(const char *text, char *out, size_t room)
{
    return *text && (size_t)snprintf(out, room, "%s", text) < room;
}

static bool parse_number(const char *text, uint32_t *out)
{
    char *end;
    unsigned long long value = strtoull(text, &end, 0);
    *out = (uint32_t)value;
    return end != text && !*end && value <= UINT32_MAX;
}

static bool parse_seconds(const char *text, double *out)
{
    /* Not strtod: the host program's locale may use a decimal comma. */
    double scale = 1;
    for (*out = 0; *text >= '0' && *text <= '9'; text++) *out = *out * 10 + (*text - '0');
    if (*text == '.')
        for (text++; *text >= '0' && *text <= '9'; text++) *out += (*text - '0') * (scale /= 10);
    return !*text && *out <= 1e6;
}

static bool parse_uuid(const char *text, uint8_t *uuid)
{
    size_t digits = strlen(text);
    if (digits % 2 || digits > 2 * VK_UUID_SIZE || strspn(text, "0123456789abcdefABCDEF") != digits)
        return false;
    memset(uuid, 0, VK_UUID_SIZE);
    for (size_t i = 0; i < digits / 2; i++) sscanf(text + 2 * i, "%2hhx", &uuid[i]);
    return true;
}

static bool parse_pci(const char *text, uint32_t *pci)
{
    char extra;
    return sscanf(text, "%x:%x:%x.%x%c", pci, pci + 1, pci + 2, pci + 3, &extra) == 4;
}

static bool parse_type(const char *text, VkPhysicalDeviceType *out)
{
    static const char *const types[] = {"other", "integrated", "discrete", "virtual", "cpu", NULL};
    int type = find_word(text, types);
    *out = (VkPhysicalDeviceType)type;
    return type >= 0;
}

/* Parses STAGE:ACTION, accepting the stages from first to last. */
static bool parse_fault(char *text, enum action *fault, int first, int last)
{
    static const char *const stages[] = {"load",   "instance", "enumerate", "exit",
                                         "device", "pipeline", "submit",    NULL};
    static const char *const actions[] = {"",     "segv",  "abort", "hang",
                                          "spin", "exit0", "error", NULL};
    if (SAME(text, "none")) return true;
    int stage = find_word(strsep(&text, ":"), stages);
    int action = text ? find_word(text, actions) : -1;
    if (stage < first || stage > last || action <= WORK || (stage == EXIT && action > SPIN))
        return false;
    fault[stage] = (enum action)action;
    return true;
}

static bool parse_driver_setting(const char *key, char *value)
{
    if (SAME(key, "real")) return parse_text(value, driver.real, sizeof driver.real);
    if (SAME(key, "log")) return parse_text(value, driver.log, sizeof driver.log);
    if (SAME(key, "clash")) return parse_text(value, driver.clash, sizeof driver.clash);
    if (SAME(key, "noise")) return parse_number(value, &driver.noise_mib);
    if (SAME(key, "daemon")) return parse_seconds(value, &driver.daemon);
    if (SAME(key, "slow")) return parse_seconds(value, &driver.slow);
    return SAME(key, "fault") && parse_fault(value, driver.fault, LOAD, EXIT);
}

static bool parse_gpu_setting(struct gpu *gpu, const char *key, char *value)
{
    if (SAME(key, "name")) return parse_text(value, gpu->name, sizeof gpu->name);
    if (SAME(key, "type")) return parse_type(value, &gpu->type);
    if (SAME(key, "uuid")) return parse_uuid(value, gpu->uuid);
    if (SAME(key, "pci")) return gpu->has_pci = parse_pci(value, gpu->pci);
    if (SAME(key, "vendor")) return parse_number(value, &gpu->vendor);
    if (SAME(key, "driver_id")) return parse_number(value, &gpu->driver_id);
    if (SAME(key, "mem")) return parse_number(value, &gpu->mem_mib);
    if (!SAME(key, "fault")) return false;
    if (SAME(value, "wrong")) return gpu->wrong = true;
    if (SAME(value, "noop")) return gpu->noop = true;
    return parse_fault(value, gpu->fault, DEVICE, SUBMIT);
}

/* Parses one device's line or, when gpu is NULL, the driver's. */
static void parse_line(char *line, struct gpu *gpu)
{
    for (char *value; (value = strsep(&line, ","));) {
        if (!*value) continue;
        char shown[128];
        snprintf(shown, sizeof shown, "%s", value);
        const char *key = strsep(&value, "=");
        if (!value || !*value ||
            !(gpu ? parse_gpu_setting(gpu, key, value) : parse_driver_setting(key, value)))
            give_up(gpu ? "bad device setting" : "bad driver setting", shown);
    }
}

static struct gpu *add_gpu(const char *library)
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

static void read_settings(const char *library)
{
    char path[PATH_MAX + 8], *line = NULL;
    size_t room = 0;
    snprintf(path, sizeof path, "%s.conf", library);
    FILE *file = fopen(path, "re");
    if (!file) give_up("cannot read", path);
    for (bool first = true; getline(&line, &room, file) >= 0;) {
        line[strcspn(line, "\r\n")] = 0;
        if (*line == '#') continue;
        if (first)
            parse_line(line, NULL);
        else if (*line)
            parse_line(line, add_gpu(library));
        first = false;
    }
    free(line);
    fclose(file);
}

/* ---- misbehaviour ---- */

/* Carries out an action; true means "return an error". */
static bool fails(enum action action)
{
    static volatile int *volatile nowhere;
    static volatile unsigned turns;
    switch (action) {
    case SEGV: *nowhere = 1; break; /* unlike raise(), a handler cannot return past this */
    case ABORT: abort();
    case HANG:
        for (;;) pause();
    case SPIN:
        for (;;) turns++;
    case EXIT0: exit(0);
    case WORK:
    case ERROR: break;
    }
    return action != WORK;
}

static void log_event(const char *event, const char *name)
{
    char exe[PATH_MAX] = "", line[1024];
    if (!*driver.log) return;
    if (readlink("/proc/self/exe", exe, sizeof exe - 1) < 0) strcpy(exe, "?");
    for (char *space; (space = strchr(exe, ' '));) *space = '_';
    int size = snprintf(line, sizeof line, "%d %.255s %s %.255s\n", (int)getpid(), basename(exe),
                        event, name);
    int fd = open(driver.log, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0 || write(fd, line, (size_t)size) != size) give_up("cannot write", driver.log);
    close(fd);
}

static double now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + (double)t.tv_nsec / 1e9;
}

static void compile_slowly(void)
{
    for (double end = now() + driver.slow; now() < end;) continue;
}

static void start_daemon(void)
{
    if (driver.daemon <= 0 || fork() != 0) return;
    for (double end = now() + driver.daemon; now() < end;) poll(NULL, 0, 20);
    _exit(0);
}

static void write_all(int fd, const char *data, size_t size)
{
    while (size) {
        ssize_t done = write(fd, data, size);
        if (done > 0)
            data += done, size -= (size_t)done;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return;
    }
}

static void make_noise(void)
{
    static const char json[] =
        "\n{\"ok\":true,\"status\":\"ok\",\"devices\":[{\"index\":0,\"name\":\"Noise GPU\"}]}\n"
        "{\"ok\":false,\"status\":\"error\",\"error\":\"noise\"}\n{\"name\":\"never closed\n";
    char block[4096];
    uint32_t state = 1;
    for (uint64_t left = (uint64_t)driver.noise_mib << 20; left; left -= sizeof block) {
        for (size_t i = 0; i < sizeof block; i++)
            block[i] = (char)((state = state * 1664525 + 1013904223) >> 24);
        memcpy(block + sizeof block / 2, json, sizeof json - 1);
        write_all(STDOUT_FILENO, block, sizeof block);
        write_all(STDERR_FILENO, block, sizeof block);
    }
}

static int is_rival(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)size, (void)unused;
    const char *name = basename(library->dlpi_name);
    size_t length = strlen(driver.clash);
    return !strncmp(name, driver.clash, length) && (!name[length] || name[length] == '.');
}

__attribute__((constructor)) static void on_load(void)
{
    /* Loaders open and close a driver several times. Staying loaded makes the
     * constructor run once per process, and the destructor only at its end. */
    Dl_info self;
    if (!dladdr(&driver, &self) || !dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
        give_up("cannot continue", "own library not found");
    read_settings(self.dli_fname);
    if (!driver.gpu_count) log_event("load", "-");
    for (uint32_t i = 0; i < driver.gpu_count; i++) log_event("load", driver.gpus[i].name);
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
    make_noise();
    if (*driver.clash && dl_iterate_phdr(is_rival, NULL)) abort();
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
    VkResult result = hook_EnumeratePhysicalDevices(inst, count, list ? devices : NULL);
    for (uint32_t i = 0; list && result >= 0 && i < *count; i++) {
        memset(list[i].physicalDevices, 0, sizeof list[i].physicalDevices);
        list[i].physicalDevices[0] = devices[i];
        list[i].physicalDeviceCount = 1;
        list[i].subsetAllocation = VK_FALSE;
    }
    return result;
}

/* ---- identity ---- */

static void disguise(const struct gpu *gpu, VkPhysicalDeviceProperties *props)
{
    memcpy(props->deviceName, gpu->name, sizeof gpu->name);
    props->deviceType = gpu->type;
    if (gpu->vendor) props->vendorID = gpu->vendor;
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

/* ---- fault=wrong: rewrite SPIR-V so that each value is damaged as it leaves the shader ---- */

enum {
    SPIRV_BOUND = 3,
    SPIRV_HEADER = 5,
    OP_CAPABILITY = 17,
    CAN_FLOAT16 = 9,
    CAN_INT16 = 22,
    CAN_INT8 = 39,
    OP_TYPE_VOID = 19,
    OP_TYPE_INT = 21,
    OP_TYPE_FLOAT = 22,
    OP_TYPE_VECTOR = 23,
    OP_TYPE_MATRIX = 24,
    OP_TYPE_ARRAY = 28,
    OP_TYPE_STRUCT = 30,
    OP_TYPE_POINTER = 32,
    OP_TYPE_FORWARD_POINTER = 39,
    OP_CONSTANT = 43,
    OP_LOAD = 61,
    OP_STORE = 62,
    OP_COPY_MEMORY = 63,
    OP_EXTRACT = 81,
    OP_INSERT = 82,
    OP_IMAGE_WRITE = 99,
    OP_IADD = 128,
    OP_FADD = 129,
    OP_IMUL = 132,
    OP_FMUL = 133,
    OP_SCALE = 143,
    OP_ATOMIC_STORE = 228,
    OP_ATOMIC_EXCHANGE = 229,
    OP_ATOMIC_IADD = 234,
    OP_ATOMIC_XOR = 242,
    OP_TYPE_COOP_MATRIX = 4456,
    OP_COOP_MATRIX_STORE = 4458,
    OP_ATOMIC_FADD = 6035,
    CLASS_UNIFORM = 2,
    CLASS_IMAGE = 11,
    CLASS_STORAGE_BUFFER = 12,
    CLASS_PHYSICAL_BUFFER = 5349,
};

struct rewrite {
    uint32_t *out, next_id;
    size_t words, room;
    struct {
        const uint32_t *declaration; /* of a type */
        uint32_t factor, offset;     /* of a scalar type: the constants we added */
        uint32_t type;               /* of a value */
    } * ids;
};

static uint32_t opcode(const uint32_t *inst)
{
    return inst[0] & 0xffff;
}
static uint32_t length(const uint32_t *inst)
{
    return inst[0] >> 16;
}

static void emit(struct rewrite *r, uint32_t op, const uint32_t *operands, uint32_t count)
{
    if (r->words + count + 1 > r->room) {
        r->room = 2 * (r->words + count + 1);
        r->out = allocated(realloc(r->out, r->room * sizeof *r->out));
    }
    r->out[r->words++] = (count + 1) << 16 | op;
    memcpy(r->out + r->words, operands, count * sizeof *operands);
    r->words += count;
}

/* Emits an instruction with a result type and a result, and returns the result. */
static uint32_t compute(struct rewrite *r, uint32_t op, uint32_t type, uint32_t count, uint32_t a,
                        uint32_t b, uint32_t c)
{
    emit(r, op, (uint32_t[]){type, r->next_id, a, b, c}, 2 + count);
    return r->next_id++;
}

/* An integer or IEEE float type; other float formats have one more operand. */
static bool is_scalar(const uint32_t *inst)
{
    return opcode(inst) == OP_TYPE_INT || (opcode(inst) == OP_TYPE_FLOAT && length(inst) == 3);
}

/* A shader may store narrow types without declaring that it does arithmetic on them. */
static void add_capability(struct rewrite *r, const uint32_t *scalar)
{
    uint32_t bits = scalar[2];
    uint32_t capability = opcode(scalar) == OP_TYPE_FLOAT ? CAN_FLOAT16
                          : bits == 16                    ? CAN_INT16
                                                          : CAN_INT8;
    if (bits < 32) emit(r, OP_CAPABILITY, &capability, 1);
}

/* 3x + 91 differs from x for every integer of every width. x/2 + 0.371 keeps
 * finite numbers finite and positive ones positive, so programs keep running. */
static void add_constants(struct rewrite *r, const uint32_t *scalar)
{
    uint32_t type = scalar[1], bits = scalar[2], words = bits == 64 ? 2 : 1;
    uint64_t factor = 3, offset = 91;
    if (opcode(scalar) == OP_TYPE_FLOAT) {
        factor = bits == 64 ? 0x3fe0000000000000 : bits == 32 ? 0x3f000000 : 0x3800;
        offset = bits == 64 ? 0x3fd7be76c8b43958 : bits == 32 ? 0x3ebdf3b6 : 0x35f0;
    }
    r->ids[type].factor = compute(r, OP_CONSTANT, type, words, (uint32_t)factor, factor >> 32, 0);
    r->ids[type].offset = compute(r, OP_CONSTANT, type, words, (uint32_t)offset, offset >> 32, 0);
}

/* Emits code that damages a value (of an array or matrix, the first element). */
static uint32_t damage(struct rewrite *r, uint32_t type, uint32_t value)
{
    const uint32_t *decl = r->ids[type].declaration;
    uint32_t op = decl ? opcode(decl) : 0, parts = 0;
    if (decl && is_scalar(decl)) {
        value = compute(r, op == OP_TYPE_INT ? OP_IMUL : OP_FMUL, type, 2, value,
                        r->ids[type].factor, 0);
        return compute(r, op == OP_TYPE_INT ? OP_IADD : OP_FADD, type, 2, value,
                       r->ids[type].offset, 0);
    }
    if (op == OP_TYPE_COOP_MATRIX && r->ids[decl[2]].factor) /* its length is not known here */
        value = compute(r, OP_SCALE, type, 2, value, r->ids[decl[2]].factor, 0);
    if (op == OP_TYPE_VECTOR) parts = decl[3];
    if (op == OP_TYPE_STRUCT) parts = length(decl) - 2;
    if (op == OP_TYPE_ARRAY || op == OP_TYPE_MATRIX || op == OP_TYPE_COOP_MATRIX) parts = 1;
    for (uint32_t i = 0; i < parts; i++) {
        uint32_t part_type = decl[op == OP_TYPE_STRUCT ? 2 + i : 2];
        uint32_t part = damage(r, part_type, compute(r, OP_EXTRACT, part_type, 2, value, i, 0));
        value = compute(r, OP_INSERT, type, 3, part, value, i);
    }
    return value;
}

/* The type a pointer points to if that is outside the shader, else 0. */
static uint32_t external_type(const struct rewrite *r, uint32_t pointer)
{
    const uint32_t *decl = r->ids[r->ids[pointer].type].declaration;
    if (!decl || opcode(decl) != OP_TYPE_POINTER) return 0;
    return decl[2] == CLASS_UNIFORM || decl[2] == CLASS_IMAGE || decl[2] == CLASS_STORAGE_BUFFER ||
                   decl[2] == CLASS_PHYSICAL_BUFFER
               ? decl[3]
               : 0;
}

/* The position of the operand that this instruction writes outside the shader, else 0. */
static uint32_t written_operand(const struct rewrite *r, const uint32_t *inst)
{
    uint32_t op = opcode(inst);
    if (op == OP_IMAGE_WRITE) return 3;
    if (op == OP_STORE || op == OP_COOP_MATRIX_STORE) return external_type(r, inst[1]) ? 2 : 0;
    if (op == OP_ATOMIC_STORE) return external_type(r, inst[1]) ? 4 : 0;
    if (op == OP_ATOMIC_EXCHANGE || op == OP_ATOMIC_FADD ||
        (op >= OP_ATOMIC_IADD && op <= OP_ATOMIC_XOR))
        return external_type(r, inst[3]) ? 6 : 0;
    return 0;
}

static void rewrite_instruction(struct rewrite *r, const uint32_t *inst)
{
    uint32_t op = opcode(inst), type = op == OP_COPY_MEMORY ? external_type(r, inst[1]) : 0;
    if (type) {
        uint32_t value = damage(r, type, compute(r, OP_LOAD, type, 1, inst[2], 0, 0));
        emit(r, OP_STORE, (uint32_t[]){inst[1], value}, 2);
        return;
    }
    uint32_t at = written_operand(r, inst);
    uint32_t value = at ? damage(r, r->ids[inst[at]].type, inst[at]) : 0;
    emit(r, op, inst + 1, length(inst) - 1);
    if (at) r->out[r->words - length(inst) + at] = value;
    if (is_scalar(inst)) add_constants(r, inst);
}

/* Takes valid SPIR-V, as Vulkan requires. The caller frees the result. */
static uint32_t *corrupt_spirv(const uint32_t *code, size_t *bytes)
{
    const uint32_t *end = code + *bytes / sizeof *code, bound = code[SPIRV_BOUND];
    struct rewrite r = {.next_id = bound, .words = SPIRV_HEADER, .room = SPIRV_HEADER};
    r.ids = allocated(calloc(bound, sizeof *r.ids));
    r.out =
        memcpy(allocated(calloc(SPIRV_HEADER, sizeof *code)), code, SPIRV_HEADER * sizeof *code);
    for (const uint32_t *inst = code + SPIRV_HEADER; inst < end && length(inst);
         inst += length(inst))
        if (is_scalar(inst)) add_capability(&r, inst);
    for (const uint32_t *inst = code + SPIRV_HEADER; inst < end && length(inst);
         inst += length(inst)) {
        uint32_t op = opcode(inst);
        if ((op >= OP_TYPE_VOID && op < OP_TYPE_FORWARD_POINTER) || op == OP_TYPE_COOP_MATRIX)
            r.ids[inst[1]].declaration = inst;
        else if (length(inst) > 2 && inst[1] < bound && inst[2] < bound &&
                 r.ids[inst[1]].declaration)
            r.ids[inst[2]].type = inst[1]; /* only a result type can come first */
        rewrite_instruction(&r, inst);
    }
    r.out[SPIRV_BOUND] = r.next_id;
    *bytes = r.words * sizeof *code;
    free(r.ids);
    return r.out;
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
    memset(out, 0, count * sizeof *out);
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
    if (atomic_exchange(&gpu->logged_by, getpid()) != getpid()) log_event("compute", gpu->name);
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
