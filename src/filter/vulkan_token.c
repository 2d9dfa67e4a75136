#include "filter/vulkan_token.h"

#include <stdlib.h>
#include <string.h>

static bool has(const VkExtensionProperties *extensions, uint32_t count, const char *name)
{
    for (uint32_t i = 0; i < count; i++)
        if (strncmp(extensions[i].extensionName, name, VK_MAX_EXTENSION_NAME_SIZE) == 0)
            return true;
    return false;
}

bool gv_vulkan_token(const struct vulkan_questions *ask, VkPhysicalDevice device,
                     struct token *token)
{
    uint32_t count = 0;
    if (ask->extensions(device, NULL, &count, NULL) < 0) count = 0;
    VkExtensionProperties *extensions = calloc((size_t)count + 1, sizeof *extensions);
    if (!extensions) return false;
    if (count && ask->extensions(device, NULL, &count, extensions) < 0) count = 0;
    bool has_pci = has(extensions, count, VK_EXT_PCI_BUS_INFO_EXTENSION_NAME);
    bool has_driver = has(extensions, count, VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME);
    free(extensions);

    VkPhysicalDeviceProperties basics = {0};
    ask->properties(device, &basics);
    VkPhysicalDeviceDriverProperties driver = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDevicePCIBusInfoPropertiesEXT pci = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT,
        .pNext = has_driver || basics.apiVersion >= VK_API_VERSION_1_2 ? &driver : NULL};
    VkPhysicalDeviceIDProperties ids = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES,
                                        .pNext = has_pci ? &pci : pci.pNext};
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = &ids};
    if (basics.apiVersion >= VK_API_VERSION_1_1 && ask->properties2) ask->properties2(device, &all);

    unsigned id = (unsigned)driver.driverID % 100;
    const char driver_id[] = {(char)('0' + id / 10), (char)('0' + id % 10), '\0'};
    struct token_facts facts = {.name = basics.deviceName,
                                .driver = driver_id,
                                .pci = {pci.pciDomain, pci.pciBus, pci.pciDevice, pci.pciFunction}};
    memcpy(facts.uuid, ids.deviceUUID, sizeof facts.uuid);
    *token = gv_token(&facts);
    return true;
}
