/* fault_vk_layer.c - an implicit Vulkan layer for tests that segfaults in vkCreateDevice,
 * as a broken overlay or screen recorder does. Listing devices still works, and every
 * driver looks equally guilty. Linux only. Never install it. Instead of that fault:
 *   -DALLOC   it segfaults in vkAllocateMemory
 *   -DSHORT   of several devices it lists only the first, and says VK_INCOMPLETE
 *
 * Build:  mkdir -p DIR/vulkan/implicit_layer.d
 *         cc -O2 -shared -fPIC -o DIR/vulkan/implicit_layer.d/fault_vk_layer.so fault_vk_layer.c
 *         cp fault_vk_layer.json DIR/vulkan/implicit_layer.d/
 * Select: XDG_DATA_HOME=/abs/DIR, or XDG_DATA_DIRS=/abs/DIR:/usr/local/share:/usr/share
 *
 * The layer is called VK_LAYER_TEST_fault and has no settings. Any of these turns it off:
 *   DISABLE_FAULT_VK_LAYER=1                       (the manifest's disable_environment)
 *   VK_LOADER_LAYERS_DISABLE=VK_LAYER_TEST_fault   (or '~implicit~'; loader 1.3.234 on)
 */
#define _GNU_SOURCE
#define VK_NO_PROTOTYPES
#include "fault.h"

#include <vulkan/vk_layer.h>

/* Every instance of a process is taken to have the same layers below this one. */
static PFN_vkGetInstanceProcAddr next_get_proc;
static PFN_vkGetDeviceProcAddr next_get_device_proc;
static PFN_vkEnumeratePhysicalDevices next_enumerate;
static VkInstance instance;

static const enum {
    AT_DEVICE,
    AT_ALLOCATION,
    AT_LISTING
} fault =
#if defined(ALLOC)
    AT_ALLOCATION;
#elif defined(SHORT)
    AT_LISTING;
#else
    AT_DEVICE;
#endif

static VkResult create_instance(const VkInstanceCreateInfo *info,
                                const VkAllocationCallbacks *alloc, VkInstance *out)
{
    VkLayerInstanceCreateInfo *link = (VkLayerInstanceCreateInfo *)info->pNext;
    while (link && (link->sType != VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO ||
                    link->function != VK_LAYER_LINK_INFO))
        link = (VkLayerInstanceCreateInfo *)link->pNext;
    if (!link) return VK_ERROR_INITIALIZATION_FAILED;

    next_get_proc = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    PFN_vkCreateInstance create = (PFN_vkCreateInstance)next_get_proc(NULL, "vkCreateInstance");
    VkResult result = create(info, alloc, out);
    if (result != VK_SUCCESS) return result;
    instance = *out;
    next_enumerate =
        (PFN_vkEnumeratePhysicalDevices)next_get_proc(instance, "vkEnumeratePhysicalDevices");
    return VK_SUCCESS;
}

static VkResult enumerate(VkInstance inst, uint32_t *count, VkPhysicalDevice *list)
{
    if (list && *count > 1) *count = 1;
    return next_enumerate(inst, count, list);
}

static VkResult create_device(VkPhysicalDevice dev, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *alloc, VkDevice *out)
{
    if (fault == AT_DEVICE) act_segv();
    VkLayerDeviceCreateInfo *link = (VkLayerDeviceCreateInfo *)info->pNext;
    while (link && (link->sType != VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO ||
                    link->function != VK_LAYER_LINK_INFO))
        link = (VkLayerDeviceCreateInfo *)link->pNext;
    if (!link) return VK_ERROR_INITIALIZATION_FAILED;

    PFN_vkGetInstanceProcAddr get_proc = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    next_get_device_proc = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    return ((PFN_vkCreateDevice)get_proc(instance, "vkCreateDevice"))(dev, info, alloc, out);
}

static PFN_vkVoidFunction get_device_proc(VkDevice dev, const char *name)
{
    if (SAME(name, "vkGetDeviceProcAddr")) return (PFN_vkVoidFunction)get_device_proc;
    if (fault == AT_ALLOCATION && SAME(name, "vkAllocateMemory"))
        return (PFN_vkVoidFunction)act_segv;
    return next_get_device_proc(dev, name);
}

static PFN_vkVoidFunction get_instance_proc(VkInstance inst, const char *name)
{
    if (!strcmp(name, "vkGetInstanceProcAddr")) return (PFN_vkVoidFunction)get_instance_proc;
    if (!strcmp(name, "vkCreateInstance")) return (PFN_vkVoidFunction)create_instance;
    if (!strcmp(name, "vkCreateDevice")) return (PFN_vkVoidFunction)create_device;
    if (fault == AT_LISTING && SAME(name, "vkEnumeratePhysicalDevices"))
        return (PFN_vkVoidFunction)enumerate;
    return next_get_proc ? next_get_proc(inst, name) : NULL;
}

EXPORT VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
    if (pVersionStruct->loaderLayerInterfaceVersion < 2) return VK_ERROR_INITIALIZATION_FAILED;
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = get_instance_proc;
    pVersionStruct->pfnGetDeviceProcAddr = get_device_proc;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
