/* The engine for Vulkan. */
#include "probe/native/vulkan.h"

#include <string.h>

#include "multiply_spirv.h"

#define VK(function, ...) VULKAN(self->vk, function, __VA_ARGS__)

enum { MAPPABLE = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT };

/* The first memory type that has both sets of flags, else the first with those that are needed. */
static uint32_t memory_type(const struct vulkan_device *self, uint32_t allowed,
                            VkMemoryPropertyFlags needed, VkMemoryPropertyFlags wished)
{
    VkPhysicalDeviceMemoryProperties memory = {0};
    self->vk->vkGetPhysicalDeviceMemoryProperties(self->physical, &memory);
    uint32_t fallback = UINT32_MAX;
    for (uint32_t i = 0; i < memory.memoryTypeCount && i < VK_MAX_MEMORY_TYPES; i++) {
        VkMemoryPropertyFlags flags = memory.memoryTypes[i].propertyFlags;
        if (!(allowed >> i & 1) || (flags & needed) != needed) continue;
        if ((flags & wished) == wished) return i;
        if (fallback == UINT32_MAX) fallback = i;
    }
    return fallback;
}

static bool make_buffer(struct probe *probe, const struct vulkan_device *self,
                        VkMemoryPropertyFlags needed, VkMemoryPropertyFlags wished,
                        struct vulkan_buffer *made)
{
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = BUFFER_BYTES,
                               .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                        VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                        VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    if (!VK(vkCreateBuffer, self->device, &info, NULL, &made->buffer)) return false;
    VkMemoryRequirements needs = {0};
    self->vk->vkGetBufferMemoryRequirements(self->device, made->buffer, &needs);
    VkMemoryAllocateInfo memory = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                   .allocationSize = needs.size,
                                   .memoryTypeIndex =
                                       memory_type(self, needs.memoryTypeBits, needed, wished)};
    if (memory.memoryTypeIndex == UINT32_MAX)
        return gv_fail(probe, STATUS_UNSUPPORTED, "no memory type suits a buffer");
    return VK(vkAllocateMemory, self->device, &memory, NULL, &made->memory) &&
           VK(vkBindBufferMemory, self->device, made->buffer, made->memory, 0) &&
           (!needed ||
            VK(vkMapMemory, self->device, made->memory, 0, VK_WHOLE_SIZE, 0, &made->mapped));
}

static uint32_t compute_family(const struct vulkan_device *self)
{
    VkQueueFamilyProperties families[32] = {{0}};
    uint32_t count = COUNT(families);
    self->vk->vkGetPhysicalDeviceQueueFamilyProperties(self->physical, &count, families);
    for (uint32_t i = 0; i < count && i < COUNT(families); i++) {
        if (families[i].queueFlags & VK_QUEUE_COMPUTE_BIT) return i;
    }
    return UINT32_MAX;
}

static bool make_device(struct probe *probe, struct vulkan_device *self, uint32_t family)
{
    static const char *const extension = PORTABILITY_SUBSET;
    const float priority = 1;
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = family,
                                     .queueCount = 1,
                                     .pQueuePriorities = &priority};
    VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue,
                               .enabledExtensionCount = self->is_subset,
                               .ppEnabledExtensionNames = &extension};
    VkDevice device = NULL;
    if (!VK(vkCreateDevice, self->physical, &info, NULL, &device)) return false;
    self->device = device;
    self->vk->vkGetDeviceQueue(device, family, 0, &self->queue);
    return true;
}

static bool make_commands(struct probe *probe, struct vulkan_device *self, uint32_t family)
{
    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                    .queueFamilyIndex = family};
    if (!VK(vkCreateCommandPool, self->device, &pool, NULL, &self->command_pool)) return false;
    VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandPool = self->command_pool,
                                        .commandBufferCount = 1};
    return VK(vkAllocateCommandBuffers, self->device, &info, &self->commands);
}

static bool open_device(struct probe *probe, void *device, struct sighting *sighting)
{
    (void)sighting;
    struct vulkan_device *self = device;
    uint32_t family = compute_family(self);
    if (family == UINT32_MAX) return gv_fail(probe, STATUS_UNSUPPORTED, "no queue can compute");
    if (!make_device(probe, self, family) || !make_commands(probe, self, family)) return false;
    for (size_t i = 0; i < SLOT_COUNT; i++) {
        if (!make_buffer(probe, self, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, &self->slots[i]))
            return false;
    }
    return make_buffer(probe, self, MAPPABLE, 0, &self->staging);
}

static float *pin(struct probe *probe, void *device)
{
    struct vulkan_device *self = device;
    bool made =
        make_buffer(probe, self, MAPPABLE, VK_MEMORY_PROPERTY_HOST_CACHED_BIT, &self->pinned);
    return made ? self->pinned.mapped : NULL;
}

static bool begin(struct probe *probe, const struct vulkan_device *self)
{
    VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    return VK(vkBeginCommandBuffer, self->commands, &info);
}

/* Runs the commands, and makes what they wrote visible to later ones and to the host. */
static bool finish(struct probe *probe, const struct vulkan_device *self)
{
    VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT |
                         VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT |
                         VK_ACCESS_HOST_READ_BIT};
    VkPipelineStageFlags stages =
        VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
    self->vk->vkCmdPipelineBarrier(self->commands, stages, stages | VK_PIPELINE_STAGE_HOST_BIT, 0,
                                   1, &barrier, 0, NULL, 0, NULL);
    VkSubmitInfo work = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                         .commandBufferCount = 1,
                         .pCommandBuffers = &self->commands};
    return VK(vkEndCommandBuffer, self->commands) &&
           VK(vkQueueSubmit, self->queue, 1, &work, VK_NULL_HANDLE) &&
           VK(vkQueueWaitIdle, self->queue);
}

static bool copy(struct probe *probe, const struct vulkan_device *self,
                 const struct vulkan_buffer *from, const struct vulkan_buffer *to, size_t size)
{
    if (!begin(probe, self)) return false;
    VkBufferCopy region = {.size = size};
    self->vk->vkCmdCopyBuffer(self->commands, from->buffer, to->buffer, 1, &region);
    return finish(probe, self);
}

static bool write_slot(struct probe *probe, void *device, enum slot to, const float *from,
                       size_t size)
{
    const struct vulkan_device *self = device;
    if (from == self->pinned.mapped)
        return copy(probe, self, &self->pinned, &self->slots[to], size);
    memcpy(self->staging.mapped, from, size);
    return copy(probe, self, &self->staging, &self->slots[to], size);
}

static bool read_slot(struct probe *probe, void *device, enum slot from, float *to, size_t size)
{
    const struct vulkan_device *self = device;
    if (to == self->pinned.mapped)
        return copy(probe, self, &self->slots[from], &self->pinned, size);
    /* Left as it was, the staging buffer could still hold the very values that are expected. */
    memcpy(self->staging.mapped, to, size);
    if (!copy(probe, self, &self->slots[from], &self->staging, size)) return false;
    memcpy(to, self->staging.mapped, size);
    return true;
}

static bool make_layouts(struct probe *probe, struct vulkan_device *self)
{
    VkDescriptorSetLayoutBinding bindings[SLOT_COUNT];
    for (uint32_t i = 0; i < SLOT_COUNT; i++)
        bindings[i] = (VkDescriptorSetLayoutBinding){i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                                     VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    VkDescriptorSetLayoutCreateInfo set = {.sType =
                                               VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                           .bindingCount = SLOT_COUNT,
                                           .pBindings = bindings};
    VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .setLayoutCount = 1,
                                         .pSetLayouts = &self->set_layout};
    return VK(vkCreateDescriptorSetLayout, self->device, &set, NULL, &self->set_layout) &&
           VK(vkCreatePipelineLayout, self->device, &layout, NULL, &self->layout);
}

static bool make_set(struct probe *probe, struct vulkan_device *self)
{
    VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, SLOT_COUNT};
    VkDescriptorPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .maxSets = 1,
                                       .poolSizeCount = 1,
                                       .pPoolSizes = &size};
    if (!VK(vkCreateDescriptorPool, self->device, &pool, NULL, &self->set_pool)) return false;
    VkDescriptorSetAllocateInfo set = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                       .descriptorPool = self->set_pool,
                                       .descriptorSetCount = 1,
                                       .pSetLayouts = &self->set_layout};
    if (!VK(vkAllocateDescriptorSets, self->device, &set, &self->set)) return false;
    for (uint32_t i = 0; i < SLOT_COUNT; i++) {
        VkDescriptorBufferInfo buffer = {self->slots[i].buffer, 0, BUFFER_BYTES};
        VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = self->set,
                                      .dstBinding = i,
                                      .descriptorCount = 1,
                                      .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                      .pBufferInfo = &buffer};
        self->vk->vkUpdateDescriptorSets(self->device, 1, &write, 0, NULL);
    }
    return true;
}

static bool compile(struct probe *probe, void *device)
{
    struct vulkan_device *self = device;
    VkShaderModuleCreateInfo shader = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                       .codeSize = sizeof gv_multiply_spirv,
                                       .pCode = gv_multiply_spirv};
    if (!make_layouts(probe, self) || !make_set(probe, self) ||
        !VK(vkCreateShaderModule, self->device, &shader, NULL, &self->shader))
        return false;
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = self->shader,
                  .pName = "main"},
        .layout = self->layout};
    return VK(vkCreateComputePipelines, self->device, VK_NULL_HANDLE, 1, &info, NULL,
              &self->pipeline);
}

static bool launch(struct probe *probe, void *device)
{
    const struct vulkan_device *self = device;
    if (!begin(probe, self)) return false;
    self->vk->vkCmdBindPipeline(self->commands, VK_PIPELINE_BIND_POINT_COMPUTE, self->pipeline);
    self->vk->vkCmdBindDescriptorSets(self->commands, VK_PIPELINE_BIND_POINT_COMPUTE, self->layout,
                                      0, 1, &self->set, 0, NULL);
    self->vk->vkCmdDispatch(self->commands, GROUP_COUNT, 1, 1);
    return finish(probe, self);
}

void gv_vulkan_check(struct probe *probe, struct target *target)
{
    static const struct engine engine = {.open = open_device,
                                         .pin = pin,
                                         .write = write_slot,
                                         .read = read_slot,
                                         .compile = compile,
                                         .launch = launch};
    gv_check_compute(probe, &engine, target);
}

static void free_buffer(const struct vulkan_device *self, const struct vulkan_buffer *buffer)
{
    self->vk->vkDestroyBuffer(self->device, buffer->buffer, NULL);
    self->vk->vkFreeMemory(self->device, buffer->memory, NULL);
}

/* Unlike those of other APIs, Vulkan's drivers may crash at exit if a device is left open. */
void gv_vulkan_close(struct target *target)
{
    const struct vulkan_device *self = target->handle;
    const struct vulkan *vk = self->vk;
    if (!self->device) return;
    vk->vkDestroyCommandPool(self->device, self->command_pool, NULL);
    vk->vkDestroyPipeline(self->device, self->pipeline, NULL);
    vk->vkDestroyShaderModule(self->device, self->shader, NULL);
    vk->vkDestroyDescriptorPool(self->device, self->set_pool, NULL);
    vk->vkDestroyPipelineLayout(self->device, self->layout, NULL);
    vk->vkDestroyDescriptorSetLayout(self->device, self->set_layout, NULL);
    for (size_t i = 0; i < SLOT_COUNT; i++) free_buffer(self, &self->slots[i]);
    free_buffer(self, &self->staging);
    free_buffer(self, &self->pinned);
    vk->vkDestroyDevice(self->device, NULL);
}
