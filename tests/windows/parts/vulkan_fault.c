/* Serves as a Vulkan driver that dies at its first call, and as the loader that has loaded it. */
#include "fault.h"

void *vk_icdGetInstanceProcAddr(void *instance, const char *name)
{
    (void)instance, (void)name;
    commit_fault("fail-fast");
    return NULL;
}

void *vkGetInstanceProcAddr(void *instance, const char *name)
{
    return vk_icdGetInstanceProcAddr(instance, name);
}
