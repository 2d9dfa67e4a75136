/* A small program without ggml. It opens the APIs that its arguments name, in that order, or else
 * all. It uses every device that it sees: a kernel on the stand-ins for CUDA and HIP, a queue,
 * device or context on the others. It prints what ggml_user.c prints. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define VK_NO_PROTOTYPES
#include "../../../src/probe/native/level_zero_abi.h"

#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

enum { MOST = 64, SIDE = 64, PATIENCE_SECONDS = 20 };

static struct device {
    const char *api;
    char pci[32], name[256];
    bool (*works)(const struct device *);
    void *handle, *driver;
    int index;
} devices[MOST];
static int device_count;
static void *cuda, *hip, *level_zero, *opencl, *vulkan;

/* All these functions take integers and pointers, and return a status. */
#define CALL(library, name, ...) ((int (*)())dlsym(library, name))(__VA_ARGS__)

static struct device *add(const char *api, bool (*works)(const struct device *), int index)
{
    if (device_count == MOST) _exit(78);
    devices[device_count] = (struct device){.api = api, .works = works, .index = index};
    return &devices[device_count++];
}

static void set_pci(struct device *device, unsigned domain, unsigned bus, unsigned slot)
{
    snprintf(device->pci, sizeof device->pci, "%04x:%02x:%02x.0", domain, bus, slot);
}

/* The stand-ins' device memory is the host's. */
static bool multiplies(void *library, const char *launch, void *function)
{
    static float ones[SIDE * SIDE], product[SIDE * SIDE];
    float *a = ones, *c = product;
    void *arguments[] = {&a, &a, &c};
    for (int i = 0; i < SIDE * SIDE; i++) ones[i] = product[i] = 1;
    if (CALL(library, launch, function, SIDE, 1, 1, SIDE, 1, 1, 0, NULL, arguments, NULL))
        return false;
    for (int i = 0; i < SIDE * SIDE; i++)
        if (!(product[i] > SIDE - 1 && product[i] < SIDE + 1)) return false;
    return true;
}

static bool cuda_works(const struct device *device)
{
    void *context = NULL, *module = NULL;
    return !CALL(cuda, "cuDevicePrimaryCtxRetain", &context, device->index) &&
           !CALL(cuda, "cuCtxSetCurrent", context) &&
           !CALL(cuda, "cuModuleLoadData", &module, ".version") &&
           multiplies(cuda, "cuLaunchKernel", module);
}

static void list_cuda(void)
{
    int count = 0;
    if (!cuda || CALL(cuda, "cuInit", 0) || CALL(cuda, "cuDeviceGetCount", &count)) return;
    for (int i = 0; i < count; i++) {
        struct device *device = add("cuda", cuda_works, i);
        CALL(cuda, "cuDeviceGetName", device->name, (int)sizeof device->name, i);
        CALL(cuda, "cuDeviceGetPCIBusId", device->pci, (int)sizeof device->pci, i);
    }
}

static bool hip_works(const struct device *device)
{
    void *module = NULL;
    return !CALL(hip, "hipSetDevice", device->index) &&
           !CALL(hip, "hipModuleLoadData", &module, "--offload-arch=gfx1201") &&
           multiplies(hip, "hipModuleLaunchKernel", module);
}

static void list_hip(void)
{
    int count = 0;
    if (!hip || CALL(hip, "hipInit", 0) || CALL(hip, "hipGetDeviceCount", &count)) return;
    for (int i = 0; i < count; i++) {
        char properties[1024] = "";
        struct device *device = add("hip", hip_works, i);
        CALL(hip, "hipGetDeviceProperties", properties, i);
        memcpy(device->name, properties, sizeof device->name);
        CALL(hip, "hipDeviceGetPCIBusId", device->pci, (int)sizeof device->pci, i);
    }
}

static bool level_zero_works(const struct device *device)
{
    void *queue = NULL;
    struct ze_command_queue_desc desc = {.ordinal = 1};
    return !CALL(level_zero, "zeCommandQueueCreate", device->driver, device->handle, &desc, &queue);
}

static void list_level_zero(void)
{
    void *drivers[MOST] = {0}, *found[MOST] = {0};
    uint32_t driver_count = MOST;
    if (!level_zero || CALL(level_zero, "zeInit", 0) ||
        CALL(level_zero, "zeDriverGet", &driver_count, drivers))
        return;
    for (uint32_t d = 0; d < driver_count; d++) {
        uint32_t count = MOST;
        if (CALL(level_zero, "zeDeviceGet", drivers[d], &count, found)) continue;
        for (uint32_t i = 0; i < count; i++) {
            struct ze_device_properties properties = {0};
            struct ze_pci_ext_properties pci = {0};
            struct device *device = add("level-zero", level_zero_works, 0);
            device->driver = drivers[d], device->handle = found[i];
            CALL(level_zero, "zeDeviceGetProperties", found[i], &properties);
            CALL(level_zero, "zeDevicePciGetPropertiesExt", found[i], &pci);
            memcpy(device->name, properties.name, sizeof device->name);
            set_pci(device, pci.address.domain, pci.address.bus, pci.address.device);
        }
    }
}

static bool opencl_works(const struct device *device)
{
    __typeof__(clCreateContext) *create = dlsym(opencl, "clCreateContext");
    return create(NULL, 1, &(cl_device_id){device->handle}, NULL, NULL, NULL) != NULL;
}

static void list_opencl(void)
{
    cl_platform_id platforms[MOST] = {0};
    cl_device_id found[MOST] = {0};
    cl_uint platform_count = 0, count = 0;
    if (!opencl || CALL(opencl, "clGetPlatformIDs", MOST, platforms, &platform_count)) return;
    for (cl_uint p = 0; p < platform_count; p++) {
        if (CALL(opencl, "clGetDeviceIDs", platforms[p], (cl_device_type)CL_DEVICE_TYPE_GPU, MOST,
                 found, &count))
            continue;
        for (cl_uint i = 0; i < count; i++) {
            cl_device_pci_bus_info_khr pci = {0};
            struct device *device = add("opencl", opencl_works, 0);
            device->handle = found[i];
            CALL(opencl, "clGetDeviceInfo", found[i], CL_DEVICE_NAME, sizeof device->name,
                 device->name, NULL);
            CALL(opencl, "clGetDeviceInfo", found[i], CL_DEVICE_PCI_BUS_INFO_KHR, sizeof pci, &pci,
                 NULL);
            set_pci(device, pci.pci_domain, pci.pci_bus, pci.pci_device);
        }
    }
}

static bool vulkan_works(const struct device *device)
{
    VkDevice made = NULL;
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue};
    return CALL(vulkan, "vkCreateDevice", device->handle, &info, NULL, &made) == VK_SUCCESS;
}

static void list_vulkan(void)
{
    VkInstance instance = NULL;
    VkPhysicalDevice found[MOST] = {0};
    uint32_t count = MOST;
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application};
    if (!vulkan || CALL(vulkan, "vkCreateInstance", &info, NULL, &instance) ||
        CALL(vulkan, "vkEnumeratePhysicalDevices", instance, &count, found))
        return;
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDevicePCIBusInfoPropertiesEXT pci = {
            .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT};
        VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                           .pNext = &pci};
        struct device *device = add("vulkan", vulkan_works, 0);
        device->handle = found[i];
        CALL(vulkan, "vkGetPhysicalDeviceProperties2", found[i], &all);
        memcpy(device->name, all.properties.deviceName, sizeof device->name);
        set_pci(device, pci.pciDomain, pci.pciBus, pci.pciDevice);
    }
}

/* A noisy driver may have left a line unfinished. */
static void say(const char *word, const struct device *device)
{
    printf("\n%s %s|%s|%s\n", word, device->api, device->pci, device->name);
}

static void open_api(const char *name)
{
    static const struct {
        const char *name, *file;
        void **library, (*list)(void);
    } apis[] = {
        {"cuda", "libcuda.so.1", &cuda, list_cuda},
        {"hip", "libamdhip64.so.6", &hip, list_hip},
        {"level-zero", "libze_loader.so.1", &level_zero, list_level_zero},
        {"opencl", "libOpenCL.so.1", &opencl, list_opencl},
        {"vulkan", "libvulkan.so.1", &vulkan, list_vulkan},
    };
    for (size_t i = 0; i < sizeof apis / sizeof *apis; i++) {
        if (name && strcmp(name, apis[i].name) != 0) continue;
        *apis[i].library = dlopen(apis[i].file, RTLD_NOW);
        apis[i].list();
    }
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("started");
    alarm(PATIENCE_SECONDS);
    if (argc == 1) open_api(NULL);
    for (int i = 1; i < argc; i++) open_api(argv[i]);
    for (int i = 0; i < device_count; i++) say("sees", &devices[i]);
    puts("\nlisted");
    for (int i = 0; i < device_count; i++) {
        alarm(PATIENCE_SECONDS);
        say(devices[i].works(&devices[i]) ? "works" : "fails", &devices[i]);
    }
    _exit(0); /* a driver's teardown is not gpuvet's to mend */
}
