/* Prints what each way of asking Vulkan or OpenCL for devices gives: "WAY: NAME@BUS NAME@BUS".
 *
 *   list_devices vulkan MINOR [LOADER]   as a program for Vulkan 1.MINOR
 *   list_devices opencl [LOADER]
 *
 * A + joins the devices of a group. Without an address, "@BUS" is left out. */
#define CL_TARGET_OPENCL_VERSION 300
#define VK_NO_PROTOTYPES
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

enum { MOST = 16 };
static void *loader;
static VkInstance instance;
static unsigned minor;

#define VK(name)                                                                                   \
    ((PFN_##name)((PFN_vkGetInstanceProcAddr)dlsym(loader, "vkGetInstanceProcAddr"))(instance,     \
                                                                                     #name))
#define CL(name) ((__typeof__(name) *)dlsym(loader, #name))

static void print_vulkan(const char *before, VkPhysicalDevice device)
{
    VkPhysicalDevicePCIBusInfoPropertiesEXT pci = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT};
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = &pci};
    if (minor) VK(vkGetPhysicalDeviceProperties2)(device, &all);
    VK(vkGetPhysicalDeviceProperties)(device, &all.properties);
    printf(pci.pciBus ? "%s%s@%02x" : "%s%s", before, all.properties.deviceName, pci.pciBus);
}

static const char *opens(VkPhysicalDevice physical)
{
    VkDevice device = NULL;
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue};
    if (VK(vkCreateDevice)(physical, &info, NULL, &device) != VK_SUCCESS) return "no";
    VK(vkDestroyDevice)(device, NULL);
    return "yes";
}

static int list_vulkan(void)
{
    const char *extension = VK_KHR_DEVICE_GROUP_CREATION_EXTENSION_NAME;
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .apiVersion = VK_MAKE_API_VERSION(0, 1, minor, 0)};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application,
                                 .enabledExtensionCount = !minor,
                                 .ppEnabledExtensionNames = &extension};
    VkPhysicalDevice devices[MOST];
    VkPhysicalDeviceGroupProperties groups[MOST] = {0};
    uint32_t count = MOST, one = 1;
    if (VK(vkCreateInstance)(&info, NULL, &instance)) return 1;
    if (VK(vkEnumeratePhysicalDevices)(instance, &count, devices)) return 1;
    printf("devices:");
    for (uint32_t i = 0; i < count; i++) print_vulkan(" ", devices[i]);
    printf("\nfirst opens: %s\n", count ? opens(devices[0]) : "none");
    printf("room for one: %d\ngroups:", VK(vkEnumeratePhysicalDevices)(instance, &one, devices));

    PFN_vkEnumeratePhysicalDeviceGroups list =
        minor ? VK(vkEnumeratePhysicalDeviceGroups) : VK(vkEnumeratePhysicalDeviceGroupsKHR);
    for (int i = 0; i < MOST; i++)
        groups[i].sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GROUP_PROPERTIES;
    if (list(instance, &count, NULL) || count > MOST || list(instance, &count, groups)) return 1;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t k = 0; k < groups[i].physicalDeviceCount; k++)
            print_vulkan(k ? "+" : " ", groups[i].physicalDevices[k]);
    puts("");
    VK(vkDestroyInstance)(instance, NULL);
    return 0;
}

static void print_opencl(cl_device_id device)
{
    char name[256] = "";
    cl_device_pci_bus_info_khr pci = {0};
    CL(clGetDeviceInfo)(device, CL_DEVICE_NAME, sizeof name, name, NULL);
    CL(clGetDeviceInfo)(device, CL_DEVICE_PCI_BUS_INFO_KHR, sizeof pci, &pci, NULL);
    printf(pci.pci_bus ? " %s@%02x" : " %s", name, pci.pci_bus);
}

/* Gives the last device. */
static cl_device_id print_of_type(cl_platform_id platform, cl_device_type type)
{
    cl_device_id devices[MOST];
    cl_uint count = 0;
    if (CL(clGetDeviceIDs)(platform, type, 0, NULL, &count) || count > MOST ||
        CL(clGetDeviceIDs)(platform, type, count, devices, NULL))
        return NULL;
    for (cl_uint i = 0; i < count; i++) print_opencl(devices[i]);
    return devices[count - 1];
}

static void print_context(cl_platform_id platform)
{
    cl_context_properties named[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    cl_context context =
        CL(clCreateContextFromType)(named, CL_DEVICE_TYPE_ALL, NULL, NULL, &(cl_int){0});
    cl_device_id devices[MOST];
    size_t size = 0;
    if (context) CL(clGetContextInfo)(context, CL_CONTEXT_DEVICES, sizeof devices, devices, &size);
    for (size_t i = 0; i < size / sizeof(cl_device_id); i++) print_opencl(devices[i]);
}

static int list_opencl(void)
{
    cl_platform_id platforms[MOST], its = NULL;
    cl_device_id last = NULL;
    cl_uint count = 0;
    if (CL(clGetPlatformIDs)(MOST, platforms, &count)) count = 0;
    printf("platforms: %u\ndevices:", count);
    for (cl_uint i = 0; i < count; i++) last = print_of_type(platforms[i], CL_DEVICE_TYPE_ALL);
    printf("\ndefault:");
    for (cl_uint i = 0; i < count; i++) print_of_type(platforms[i], CL_DEVICE_TYPE_DEFAULT);
    printf("\ncontext:");
    for (cl_uint i = 0; i < count; i++) print_context(platforms[i]);
    printf("\nbeside the last:");
    if (last) CL(clGetDeviceInfo)(last, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &its, NULL);
    if (its) print_of_type(its, CL_DEVICE_TYPE_ALL);
    puts("");
    return 0;
}

int main(int argc, char **argv)
{
    if (argc > 2 && strcmp(argv[1], "vulkan") == 0) {
        minor = (unsigned)strtoul(argv[2], NULL, 10);
        loader = dlopen(argc > 3 ? argv[3] : "libvulkan.so.1", RTLD_NOW);
        return loader ? list_vulkan() : 2;
    }
    loader = dlopen(argc > 2 ? argv[2] : "libOpenCL.so.1", RTLD_NOW);
    return loader ? list_opencl() : 2;
}
