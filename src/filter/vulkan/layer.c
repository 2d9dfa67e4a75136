/* A Vulkan layer that leaves the devices in HIDDEN_VULKAN out of both kinds of listing. It has no
 * part in a VkDevice's calls, so it costs them nothing. This file runs inside the user's program.
 */
#include "filter/vulkan_token.h"
#include "model/filters.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_layer.h>

/* What lies beneath the layer, for one instance. */
struct below {
    struct below *next;
    const void *key;
    PFN_vkGetInstanceProcAddr find;
    PFN_vkDestroyInstance destroy;
    PFN_vkEnumeratePhysicalDevices devices;
    PFN_vkEnumeratePhysicalDeviceGroups groups;
    struct vulkan_questions ask;
};

static struct below *instances;
static atomic_flag busy = ATOMIC_FLAG_INIT;

static void lock(void)
{
    while (atomic_flag_test_and_set(&busy)) continue;
}

/* Other layers may wrap a handle, but it always begins with the loader's table. */
static const void *key_of(VkInstance instance)
{
    return *(const void *const *)instance;
}

static struct below *below_of(VkInstance instance, bool forget)
{
    lock();
    struct below **link = &instances;
    while (*link && (*link)->key != key_of(instance)) link = &(*link)->next;
    struct below *found = *link;
    if (found && forget) *link = found->next;
    atomic_flag_clear(&busy);
    return found;
}

/* ---- Listings ---- */

struct listing {
    VkPhysicalDevice *devices; /* to be freed, also after an error */
    uint32_t count;
};

static VkResult list_visible(const struct below *below, VkInstance instance,
                             struct listing *visible)
{
    uint32_t count = 0;
    VkResult result = below->devices(instance, &count, NULL);
    if (result < 0 || !count) return result;
    visible->devices = calloc(count, sizeof(VkPhysicalDevice));
    struct token *tokens = calloc(count, sizeof *tokens);
    result = visible->devices && tokens ? below->devices(instance, &count, visible->devices)
                                        : VK_ERROR_OUT_OF_HOST_MEMORY;
    for (uint32_t i = 0; result >= 0 && i < count; i++) {
        if (!gv_vulkan_token(&below->ask, visible->devices[i], &tokens[i]))
            result = VK_ERROR_OUT_OF_HOST_MEMORY;
        else if (!gv_is_hidden(getenv(HIDDEN_VULKAN), tokens, i))
            visible->devices[visible->count++] = visible->devices[i];
    }
    free(tokens);
    return result;
}

/* Vulkan's way to answer with `found` things, of which the caller has room for `*count`. */
static VkResult conclude(uint32_t found, uint32_t *count, bool has_room)
{
    if (has_room && found > *count) return VK_INCOMPLETE;
    *count = found;
    return VK_SUCCESS;
}

static VKAPI_ATTR VkResult VKAPI_CALL list_devices(VkInstance instance, uint32_t *count,
                                                   VkPhysicalDevice *devices)
{
    struct listing visible = {0};
    VkResult result = list_visible(below_of(instance, false), instance, &visible);
    for (uint32_t i = 0; result >= 0 && devices && i < visible.count && i < *count; i++)
        devices[i] = visible.devices[i];
    free(visible.devices);
    return result < 0 ? result : conclude(visible.count, count, devices != NULL);
}

static VkPhysicalDeviceGroupProperties narrowed(const VkPhysicalDeviceGroupProperties *group,
                                                struct listing visible)
{
    VkPhysicalDeviceGroupProperties rest = {.sType = group->sType};
    for (uint32_t i = 0; i < group->physicalDeviceCount && i < VK_MAX_DEVICE_GROUP_SIZE; i++) {
        uint32_t at = 0;
        while (at < visible.count && visible.devices[at] != group->physicalDevices[i]) at++;
        if (at < visible.count)
            rest.physicalDevices[rest.physicalDeviceCount++] = group->physicalDevices[i];
    }
    rest.subsetAllocation = group->subsetAllocation && rest.physicalDeviceCount > 1;
    return rest;
}

static VKAPI_ATTR VkResult VKAPI_CALL list_groups(VkInstance instance, uint32_t *count,
                                                  VkPhysicalDeviceGroupProperties *groups)
{
    const struct below *below = below_of(instance, false);
    struct listing visible = {0};
    uint32_t total = 0, found = 0;
    VkResult result = list_visible(below, instance, &visible);
    if (result >= 0) result = below->groups(instance, &total, NULL);
    VkPhysicalDeviceGroupProperties *all = calloc((size_t)total + 1, sizeof *all);
    if (!all) result = VK_ERROR_OUT_OF_HOST_MEMORY;
    for (uint32_t i = 0; result >= 0 && i < total; i++)
        all[i].sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GROUP_PROPERTIES;
    if (result >= 0 && total) result = below->groups(instance, &total, all);
    for (uint32_t i = 0; result >= 0 && i < total; i++) {
        VkPhysicalDeviceGroupProperties group = narrowed(&all[i], visible);
        if (!group.physicalDeviceCount) continue;
        if (groups && found < *count) {
            group.pNext = groups[found].pNext;
            groups[found] = group;
        }
        found++;
    }
    free(all);
    free(visible.devices);
    return result < 0 ? result : conclude(found, count, groups != NULL);
}

/* ---- Instances ---- */

static bool is_version_1_0(const VkInstanceCreateInfo *info)
{
    return !info->pApplicationInfo || info->pApplicationInfo->apiVersion < VK_API_VERSION_1_1;
}

/* Under Vulkan 1.0 a device tells its address and UUID only through extensions. The loader passes
 * each on to the drivers that have it. */
static VkResult create_below(PFN_vkCreateInstance create, VkInstanceCreateInfo info,
                             const VkAllocationCallbacks *allocator, VkInstance *instance)
{
    static const char *const needed[] = {VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME,
                                         VK_KHR_EXTERNAL_MEMORY_CAPABILITIES_EXTENSION_NAME};
    enum { NEEDED = sizeof needed / sizeof *needed };
    if (!is_version_1_0(&info)) return create(&info, allocator, instance);
    const char **names = calloc((size_t)info.enabledExtensionCount + NEEDED, sizeof *names);
    if (!names) return VK_ERROR_OUT_OF_HOST_MEMORY;
    uint32_t count = 0;
    for (; count < NEEDED; count++) names[count] = needed[count];
    for (uint32_t i = 0; i < info.enabledExtensionCount; i++) {
        const char *name = info.ppEnabledExtensionNames[i];
        if (strcmp(name, needed[0]) != 0 && strcmp(name, needed[1]) != 0) names[count++] = name;
    }
    info.enabledExtensionCount = count;
    info.ppEnabledExtensionNames = names;
    VkResult result = create(&info, allocator, instance);
    free((void *)names);
    return result;
}

/* The next layer's way in. The loader's chain is then left pointing at the one after. */
static PFN_vkGetInstanceProcAddr take_link(const VkInstanceCreateInfo *info)
{
    VkLayerInstanceCreateInfo *chain = (VkLayerInstanceCreateInfo *)info->pNext;
    while (chain && (chain->sType != VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO ||
                     chain->function != VK_LAYER_LINK_INFO))
        chain = (VkLayerInstanceCreateInfo *)chain->pNext;
    if (!chain) return NULL;
    const VkLayerInstanceLink *link = chain->u.pLayerInfo;
    chain->u.pLayerInfo = link->pNext;
    return link->pfnNextGetInstanceProcAddr;
}

#define NEXT(name) ((PFN_##name)find(*instance, #name))

static VKAPI_ATTR VkResult VKAPI_CALL create_instance(const VkInstanceCreateInfo *info,
                                                      const VkAllocationCallbacks *allocator,
                                                      VkInstance *instance)
{
    PFN_vkGetInstanceProcAddr find = take_link(info);
    PFN_vkCreateInstance create =
        find ? (PFN_vkCreateInstance)find(NULL, "vkCreateInstance") : NULL;
    if (!create) return VK_ERROR_INITIALIZATION_FAILED;
    struct below *below = malloc(sizeof *below);
    VkResult result =
        below ? create_below(create, *info, allocator, instance) : VK_ERROR_OUT_OF_HOST_MEMORY;
    if (result < 0) {
        free(below);
        return result;
    }
    *below = (struct below){.key = key_of(*instance),
                            .find = find,
                            .destroy = NEXT(vkDestroyInstance),
                            .devices = NEXT(vkEnumeratePhysicalDevices),
                            .groups = NEXT(vkEnumeratePhysicalDeviceGroups),
                            .ask = {NEXT(vkGetPhysicalDeviceProperties),
                                    is_version_1_0(info) ? NEXT(vkGetPhysicalDeviceProperties2KHR)
                                                         : NEXT(vkGetPhysicalDeviceProperties2),
                                    NEXT(vkEnumerateDeviceExtensionProperties)}};
    if (!below->groups) below->groups = NEXT(vkEnumeratePhysicalDeviceGroupsKHR);
    lock();
    below->next = instances;
    instances = below;
    atomic_flag_clear(&busy);
    return result;
}

static VKAPI_ATTR void VKAPI_CALL destroy_instance(VkInstance instance,
                                                   const VkAllocationCallbacks *allocator)
{
    struct below *below = instance ? below_of(instance, true) : NULL;
    if (below) below->destroy(instance, allocator);
    free(below);
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL find_function(VkInstance instance, const char *name)
{
    if (strcmp(name, "vkGetInstanceProcAddr") == 0) return (PFN_vkVoidFunction)find_function;
    if (strcmp(name, "vkCreateInstance") == 0) return (PFN_vkVoidFunction)create_instance;
    if (strcmp(name, "vkDestroyInstance") == 0) return (PFN_vkVoidFunction)destroy_instance;
    const struct below *below = instance ? below_of(instance, false) : NULL;
    PFN_vkVoidFunction next = below ? below->find(instance, name) : NULL;
    if (!next) return NULL;
    if (strcmp(name, "vkEnumeratePhysicalDevices") == 0) return (PFN_vkVoidFunction)list_devices;
    if (strcmp(name, "vkEnumeratePhysicalDeviceGroups") == 0 ||
        strcmp(name, "vkEnumeratePhysicalDeviceGroupsKHR") == 0)
        return (PFN_vkVoidFunction)list_groups;
    return next;
}

/* The manifest names it. With no function for devices, the loader leaves the layer out of theirs.
 */
EXPORT VKAPI_ATTR VkResult VKAPI_CALL gpuvet_vulkan_layer(VkNegotiateLayerInterface *offer)
{
    if (offer->loaderLayerInterfaceVersion < 2) return VK_ERROR_INITIALIZATION_FAILED;
    offer->loaderLayerInterfaceVersion = 2;
    offer->pfnGetInstanceProcAddr = find_function;
    return VK_SUCCESS;
}
