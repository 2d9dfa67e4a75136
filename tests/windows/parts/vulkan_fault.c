/* Serves as a Vulkan driver, and as a loader that dies of it whatever the variables say. */
#include "fault.h"

void vkCreateInstance(void)
{
    act_fail_fast();
}

void vkQueueWaitIdle(void)
{
}
