#ifndef GPUVET_FILTER_VULKAN_TOKEN_H
#define GPUVET_FILTER_VULKAN_TOKEN_H

#include "filter/tokens.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

struct vulkan_questions {
    PFN_vkGetPhysicalDeviceProperties properties;
    PFN_vkGetPhysicalDeviceProperties2 properties2; /* may be missing */
    PFN_vkEnumerateDeviceExtensionProperties extensions;
};

/* False if memory ran out. */
bool gv_vulkan_token(const struct vulkan_questions *ask, VkPhysicalDevice device,
                     struct token *token);

#endif
