/* Lists Vulkan devices through the loader, so that its variables and implicit layers apply. */
#include "probe/native/vulkan.h"

#include "os/probe.h"
#include "probe/native/native.h"

#include <vulkan/vk_icd.h>

#define IMPORT(name) {#name, offsetof(struct vulkan, name)},
static const struct import imports[] = {VULKAN_FUNCTIONS(IMPORT)};

static const struct error_code codes[] = {
    ERROR_CODE(VK_ERROR_OUT_OF_HOST_MEMORY, BUSY),
    ERROR_CODE(VK_ERROR_OUT_OF_DEVICE_MEMORY, BUSY),
    ERROR_CODE(VK_ERROR_INCOMPATIBLE_DRIVER, ERROR),
    ERROR_CODE(VK_ERROR_INITIALIZATION_FAILED, ERROR),
    ERROR_CODE(VK_ERROR_DEVICE_LOST, ERROR),
    ERROR_CODE(VK_ERROR_MEMORY_MAP_FAILED, ERROR),
    ERROR_CODE(VK_ERROR_LAYER_NOT_PRESENT, ERROR),
    ERROR_CODE(VK_ERROR_FEATURE_NOT_PRESENT, ERROR),
    ERROR_CODE(VK_ERROR_EXTENSION_NOT_PRESENT, ERROR),
    ERROR_CODE(VK_ERROR_UNKNOWN, ERROR),
};

bool gv_vulkan_judge(struct probe *probe, const char *function, VkResult result)
{
    return result >= 0 || gv_judge(probe, codes, COUNT(codes), function, result);
}

static VkResult create_instance(PFN_vkCreateInstance create, uint32_t version, bool portability,
                                VkInstance *instance)
{
    /* Spelt out, since older headers lack VK_KHR_portability_enumeration and its flag. */
    static const char *const extension = "VK_KHR_portability_enumeration";
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .pApplicationName = "gpuvet",
                                     .apiVersion = version};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .flags = portability,
                                 .pApplicationInfo = &application,
                                 .enabledExtensionCount = portability,
                                 .ppEnabledExtensionNames = &extension};
    return create(&info, NULL, instance);
}

/* Asks a driver itself, behind the loader's back, whether it simply has no device. */
static bool is_empty(struct arena *arena, const struct driver *driver)
{
    const char *problem = NULL;
    void *icd = driver->library ? gv_library_open(arena, driver->library, &problem) : NULL;
    if (!icd) return true;
    PFN_vkNegotiateLoaderICDInterfaceVersion negotiate =
        (PFN_vkNegotiateLoaderICDInterfaceVersion)gv_library_function(
            icd, "vk_icdNegotiateLoaderICDInterfaceVersion");
    PFN_vkGetInstanceProcAddr find =
        (PFN_vkGetInstanceProcAddr)gv_library_function(icd, "vk_icdGetInstanceProcAddr");
    uint32_t interface_version = 5, count = 0;
    if (!find || (negotiate && negotiate(&interface_version) != VK_SUCCESS)) return true;

    VkInstance instance = NULL;
    PFN_vkCreateInstance create = (PFN_vkCreateInstance)find(NULL, "vkCreateInstance");
    if (!create || create_instance(create, VK_API_VERSION_1_0, false, &instance) < 0) return true;
    PFN_vkEnumeratePhysicalDevices enumerate =
        (PFN_vkEnumeratePhysicalDevices)find(instance, "vkEnumeratePhysicalDevices");
    VkResult result = enumerate ? enumerate(instance, &count, NULL) : VK_SUCCESS;
    return result == VK_ERROR_INCOMPATIBLE_DRIVER || (result >= 0 && !count);
}

/* The loader gives VK_ERROR_INITIALIZATION_FAILED both for no device and for a driver's error. */
static bool all_are_empty(struct probe *probe)
{
    EACH (const char *const, id, probe->order->drivers) {
        const struct driver *driver = gv_find_driver(probe->inventory, *id);
        bool is_icd = driver && gv_same(driver->api, gv_vulkan_probe.api);
        if (is_icd && !is_empty(probe->arena, driver)) return false;
    }
    return true;
}

static void list_devices(struct probe *probe, const struct vulkan *vk, VkInstance instance)
{
    uint32_t count = 0;
    VkResult result = vk->vkEnumeratePhysicalDevices(instance, &count, NULL);
    if (result < 0 || !count) vk->vkDestroyInstance(instance, NULL);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER) return;
    if (result == VK_ERROR_INITIALIZATION_FAILED && all_are_empty(probe)) return;
    if (!gv_vulkan_judge(probe, "vkEnumeratePhysicalDevices", result) || !count) return;
    if (!gv_is_credible(probe, count)) return;

    VkPhysicalDevice *physicals = gv_alloc(probe->arena, count, sizeof(VkPhysicalDevice));
    struct vulkan_device *devices = gv_alloc(probe->arena, count, sizeof *devices);
    if (!physicals || !devices) return;
    const uint32_t promised = count;
    result = vk->vkEnumeratePhysicalDevices(instance, &count, physicals);
    if (!gv_vulkan_judge(probe, "vkEnumeratePhysicalDevices", result)) return;
    /* Programs ask again until the listing is whole, so they would never get further. */
    if (result == VK_INCOMPLETE && count < promised) {
        gv_fail(probe, STATUS_ERROR, "the listing is cut short");
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        devices[i] = (struct vulkan_device){.vk = vk, .physical = physicals[i]};
        struct sighting sighting = gv_vulkan_describe(probe->arena, &devices[i]);
        sighting.index = (int)i;
        gv_sight(probe, &gv_vulkan_probe, sighting, &devices[i]);
    }
}

static void list(struct probe *probe, const struct driver *driver)
{
    /* The loader would load the driver in the midst of other work, and hide why it could not. */
    const char *load_problem = NULL;
    gv_enter(probe, STAGE_LOAD, NULL);
    bool loaded = !driver || !driver->library ||
                  gv_library_open(probe->arena, driver->library, &load_problem);
    const struct vulkan *vk = gv_import(probe, gv_open_loader(probe, gv_vulkan_probe.api), imports,
                                        COUNT(imports), sizeof *vk);
    if (!vk) return;
    if (!vk->vkCreateInstance || !vk->vkQueueWaitIdle) {
        gv_fail(probe, STATUS_UNTESTED, "the Vulkan loader lacks functions of Vulkan 1.0");
        return;
    }

    if (loaded) gv_enter(probe, STAGE_ENUMERATE, NULL);
    VkInstance instance = NULL;
    uint32_t version = vk->vkGetPhysicalDeviceProperties2 ? VK_API_VERSION_1_2 : VK_API_VERSION_1_0;
    bool portability = gv_same(probe->inventory->os, "macos");
    VkResult result = create_instance(vk->vkCreateInstance, version, portability, &instance);
    if (portability && result == VK_ERROR_EXTENSION_NOT_PRESENT)
        result = create_instance(vk->vkCreateInstance, version, false, &instance);

    if (result == VK_ERROR_INCOMPATIBLE_DRIVER && !loaded)
        gv_fail(probe, STATUS_ERROR, "%s", load_problem);
    else if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
        gv_fail(probe, STATUS_NO_DEVICES, "vkCreateInstance: VK_ERROR_INCOMPATIBLE_DRIVER");
    else if (gv_vulkan_judge(probe, "vkCreateInstance", result))
        list_devices(probe, vk, instance);
}

const struct api_probe gv_vulkan_probe = {
    .api = "vulkan", .list = list, .check = gv_vulkan_check, .close = gv_vulkan_close};
