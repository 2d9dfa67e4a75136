/* Serves as a Vulkan driver, and as a loader that dies of it whatever the variables say. */
#include "fault.h"

void vkCreateInstance(void)
{
    commit_fault("fail-fast");
}

void vkQueueWaitIdle(void)
{
}
