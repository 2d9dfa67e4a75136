/* What a Vulkan device says of itself. */
#include "probe/native/vulkan.h"

#include "filter/vulkan_token.h"
#include "probe/native/facts.h"

/* VkDriverId, as numbers since older headers lack some. */
enum { DRIVER_NVIDIA = 4, DRIVER_INTEL_WINDOWS = 5, DRIVER_MOLTENVK = 14 };

/* Rules match a driver's name, which releases may reword. Its id stays, so the name comes from
 * that.
 */
static const struct known_driver {
    const char *name;
    int id;
    bool translated;
} known_drivers[] = {
    {"AMD proprietary driver", 1, false},
    {"AMD open-source driver", 2, false},
    {"radv", 3, false},
    {"NVIDIA", DRIVER_NVIDIA, false},
    {"Intel Corporation", DRIVER_INTEL_WINDOWS, false},
    {"Intel open-source Mesa driver", 6, false},
    {"MoltenVK", DRIVER_MOLTENVK, true},
    {"venus", 22, true},
    {"Dozen", 23, true},
    {"NVK", 24, false},
};

struct extensions {
    bool pci, budget, driver;
};

static struct extensions find_extensions(struct vulkan_device *device)
{
    struct extensions has = {0};
    struct arena scratch = {0};
    uint32_t count = 0;
    PFN_vkEnumerateDeviceExtensionProperties list =
        device->vk->vkEnumerateDeviceExtensionProperties;
    if (list(device->physical, NULL, &count, NULL) < 0) return has;
    VkExtensionProperties *all = gv_alloc(&scratch, count, sizeof *all);
    if (!all || list(device->physical, NULL, &count, all) < 0) count = 0;
    for (uint32_t i = 0; i < count; i++) {
        has.pci |= gv_same(all[i].extensionName, VK_EXT_PCI_BUS_INFO_EXTENSION_NAME);
        has.budget |= gv_same(all[i].extensionName, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME);
        has.driver |= gv_same(all[i].extensionName, VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME);
        device->is_subset |= gv_same(all[i].extensionName, PORTABILITY_SUBSET);
    }
    gv_arena_free(&scratch);
    return has;
}

/* Each vendor packs the number in its own way, and some lose digits that their text still has. */
static const char *driver_version(struct arena *arena, const VkPhysicalDeviceProperties *basics,
                                  const VkPhysicalDeviceDriverProperties *driver)
{
    unsigned version = basics->driverVersion;
    int id = (int)driver->driverID;
    const char *info = gv_field_text(arena, driver->driverInfo, sizeof driver->driverInfo);
    const char *in_text = gv_version_in(arena, info);
    if (in_text && (id == DRIVER_NVIDIA || id == DRIVER_MOLTENVK || gv_starts(info, "Mesa ")))
        return in_text;
    if (id == DRIVER_NVIDIA || (!id && basics->vendorID == VENDOR_NVIDIA))
        return gv_format(arena, "%u.%u.%u", version >> 22, version >> 14 & 255, version >> 6 & 255);
    if (id == DRIVER_INTEL_WINDOWS)
        return gv_format(arena, "%u.%u", version >> 14, version & 16383);
    return gv_format(arena, "%u.%u.%u", version >> 22, version >> 12 & 1023, version & 4095);
}

static void describe_driver(struct arena *arena, const VkPhysicalDeviceDriverProperties *driver,
                            struct sighting *sighting)
{
    sighting->driver_name = gv_field_text(arena, driver->driverName, sizeof driver->driverName);
    for (size_t i = 0; i < COUNT(known_drivers); i++) {
        if (known_drivers[i].id != (int)driver->driverID) continue;
        sighting->driver_name = known_drivers[i].name;
        sighting->translated = known_drivers[i].translated;
    }
}

static void describe_identity(struct arena *arena, const struct vulkan_device *device,
                              struct extensions has, VkPhysicalDeviceDriverProperties *driver,
                              struct sighting *sighting)
{
    VkPhysicalDevicePCIBusInfoPropertiesEXT pci = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT,
        .pNext = has.driver ? driver : NULL};
    VkPhysicalDeviceIDProperties ids = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES,
                                        .pNext = has.pci ? &pci : pci.pNext};
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = &ids};
    device->vk->vkGetPhysicalDeviceProperties2(device->physical, &all);
    sighting->uuid = gv_hex_id(arena, ids.deviceUUID, UUID_BYTES);
    sighting->luid = ids.deviceLUIDValid ? gv_hex_id(arena, ids.deviceLUID, LUID_BYTES) : NULL;
    sighting->pci = gv_pci_from(arena, pci.pciDomain, pci.pciBus, pci.pciDevice, pci.pciFunction);
}

static bool has_16_bit_storage(const struct vulkan_device *device)
{
    VkPhysicalDevice16BitStorageFeatures storage = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES};
    VkPhysicalDeviceFeatures2 features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                          .pNext = &storage};
    device->vk->vkGetPhysicalDeviceFeatures2(device->physical, &features);
    return storage.storageBuffer16BitAccess;
}

/* All heaps of an integrated GPU are the same memory. A card's smaller local heap is only a window
 * on its largest. */
static void describe_memory(const struct vulkan_device *device, bool has_budget,
                            struct sighting *sighting)
{
    VkPhysicalDeviceMemoryBudgetPropertiesEXT budget = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
    VkPhysicalDeviceMemoryProperties2 all = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, .pNext = &budget};
    const VkPhysicalDeviceMemoryProperties *memory = &all.memoryProperties;
    if (has_budget)
        device->vk->vkGetPhysicalDeviceMemoryProperties2(device->physical, &all);
    else
        device->vk->vkGetPhysicalDeviceMemoryProperties(device->physical, &all.memoryProperties);

    for (uint32_t i = 0; i < memory->memoryHeapCount && i < VK_MAX_MEMORY_HEAPS; i++) {
        const VkMemoryHeap *heap = &memory->memoryHeaps[i];
        uint64_t allowed = budget.heapBudget[i], used = budget.heapUsage[i];
        uint64_t left = allowed > used ? allowed - used : 0;
        if (sighting->kind == KIND_INTEGRATED) {
            sighting->memory_bytes += heap->size;
            sighting->free_bytes += left;
        } else if (heap->flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT &&
                   heap->size > sighting->memory_bytes) {
            sighting->memory_bytes = heap->size;
            sighting->free_bytes = left;
        }
    }
}

static enum kind kind_of(VkPhysicalDeviceType type)
{
    switch (type) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: return KIND_DISCRETE;
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU: return KIND_INTEGRATED;
    case VK_PHYSICAL_DEVICE_TYPE_CPU: return KIND_SOFTWARE;
    default: return KIND_UNKNOWN;
    }
}

struct sighting gv_vulkan_describe(struct arena *arena, struct vulkan_device *device)
{
    VkPhysicalDeviceProperties basics = {0};
    device->vk->vkGetPhysicalDeviceProperties(device->physical, &basics);
    struct sighting sighting = {
        .name = gv_field_text(arena, basics.deviceName, sizeof basics.deviceName),
        .vendor = basics.vendorID,
        .product = basics.deviceID,
        .kind = kind_of(basics.deviceType)};

    bool has_1_1 =
        basics.apiVersion >= VK_API_VERSION_1_1 && device->vk->vkGetPhysicalDeviceProperties2;
    struct extensions has = find_extensions(device);
    has.driver |= basics.apiVersion >= VK_API_VERSION_1_2;
    VkPhysicalDeviceDriverProperties driver = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    if (has_1_1) describe_identity(arena, device, has, &driver, &sighting);
    describe_driver(arena, &driver, &sighting);
    sighting.driver_version = driver_version(arena, &basics, &driver);
    describe_memory(device, has_1_1 && has.budget, &sighting);
    if (!has_1_1 || !has_16_bit_storage(device)) sighting.ggml_lacks = "16-bit storage";
    const struct vulkan_questions ask = {device->vk->vkGetPhysicalDeviceProperties,
                                         device->vk->vkGetPhysicalDeviceProperties2,
                                         device->vk->vkEnumerateDeviceExtensionProperties};
    struct token token;
    if (gv_vulkan_token(&ask, device->physical, &token))
        sighting.token = gv_copy(arena, token.text);
    return sighting;
}
