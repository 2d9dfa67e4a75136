/* What listing and checking Vulkan devices share. */
#ifndef GPUVET_PROBE_NATIVE_VULKAN_H
#define GPUVET_PROBE_NATIVE_VULKAN_H

#include "probe/native/engine.h"
#include "probe/native/library.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

/* clang-format off */
#define VULKAN_FUNCTIONS(X)                                                                        \
    X(vkCreateInstance) X(vkDestroyInstance) X(vkEnumeratePhysicalDevices)                         \
    X(vkEnumerateDeviceExtensionProperties) X(vkGetPhysicalDeviceProperties)                       \
    X(vkGetPhysicalDeviceProperties2) X(vkGetPhysicalDeviceFeatures2)                              \
    X(vkGetPhysicalDeviceMemoryProperties) X(vkGetPhysicalDeviceMemoryProperties2)                 \
    X(vkGetPhysicalDeviceQueueFamilyProperties) X(vkCreateDevice) X(vkDestroyDevice)               \
    X(vkGetDeviceQueue) X(vkCreateBuffer) X(vkDestroyBuffer) X(vkGetBufferMemoryRequirements)      \
    X(vkAllocateMemory) X(vkFreeMemory) X(vkBindBufferMemory) X(vkMapMemory)                       \
    X(vkCreateShaderModule) X(vkDestroyShaderModule) X(vkCreateDescriptorSetLayout)                \
    X(vkDestroyDescriptorSetLayout) X(vkCreatePipelineLayout) X(vkDestroyPipelineLayout)           \
    X(vkCreateComputePipelines) X(vkDestroyPipeline) X(vkCreateDescriptorPool)                     \
    X(vkDestroyDescriptorPool) X(vkAllocateDescriptorSets) X(vkUpdateDescriptorSets)               \
    X(vkCreateCommandPool) X(vkDestroyCommandPool) X(vkAllocateCommandBuffers)                     \
    X(vkBeginCommandBuffer) X(vkEndCommandBuffer) X(vkCmdPipelineBarrier) X(vkCmdCopyBuffer)       \
    X(vkCmdBindPipeline) X(vkCmdBindDescriptorSets) X(vkCmdDispatch) X(vkQueueSubmit)              \
    X(vkQueueWaitIdle)
/* clang-format on */

/* A loader exports all of Vulkan 1.0. The names that end in 2 may be missing. */
struct vulkan {
#define DECLARE(name) PFN_##name name;
    VULKAN_FUNCTIONS(DECLARE)
#undef DECLARE
};

struct vulkan_buffer {
    VkBuffer buffer;
    VkDeviceMemory memory;
    void *mapped;
};

struct vulkan_device {
    const struct vulkan *vk;
    VkPhysicalDevice physical;
    bool is_subset; /* it has VK_KHR_portability_subset, which must then be enabled */

    VkDevice device;
    VkQueue queue;
    VkCommandPool command_pool;
    VkCommandBuffer commands;
    struct vulkan_buffer slots[SLOT_COUNT], staging, pinned;
    VkShaderModule shader;
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkPipeline pipeline;
    VkDescriptorPool set_pool;
    VkDescriptorSet set;
};

#define PORTABILITY_SUBSET "VK_KHR_portability_subset"

bool gv_vulkan_judge(struct probe *probe, const char *function, VkResult result);
#define VULKAN(vk, function, ...) gv_vulkan_judge(probe, #function, (vk)->function(__VA_ARGS__))

/* All that the device says of itself, but its index. */
struct sighting gv_vulkan_describe(struct arena *arena, struct vulkan_device *device);
void gv_vulkan_check(struct probe *probe, struct target *target);
void gv_vulkan_close(struct target *target);

#endif
