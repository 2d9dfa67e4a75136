/* bare cuda|vulkan|opencl
 *
 * The least that a program does with an API: load it, list its devices, and open a context on each.
 * It proves nothing about them. Exits with 1 unless it opened a GPU. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

enum { MOST = 64 };

static void *find(const char *library, const char *name)
{
    void *handle = dlopen(library, RTLD_NOW);
    void *function = handle ? dlsym(handle, name) : NULL;
    if (!function) exit(1);
    return function;
}

#define CALL(library, name) ((__typeof__(&name))find(library, #name))
#define CUDA(name) CALL("libcuda.so.1", name)
#define VULKAN(name) CALL("libvulkan.so.1", name)
#define OPENCL(name) CALL("libOpenCL.so.1", name)

int cuInit(unsigned flags);
int cuDeviceGetCount(int *count);
int cuDeviceGet(int *device, int index);
int cuDevicePrimaryCtxRetain(void **context, int device);

static int open_cuda(void)
{
    int count = 0, opened = 0;
    if (CUDA(cuInit)(0) || CUDA(cuDeviceGetCount)(&count)) return 0;
    for (int i = 0, device; i < count; i++) {
        void *context;
        opened +=
            !CUDA(cuDeviceGet)(&device, i) && !CUDA(cuDevicePrimaryCtxRetain)(&context, device);
    }
    return opened;
}

static int open_vulkan(void)
{
    VkInstanceCreateInfo about = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
    VkInstance instance;
    VkPhysicalDevice devices[MOST];
    uint32_t count = MOST;
    if (VULKAN(vkCreateInstance)(&about, NULL, &instance) != VK_SUCCESS) return 0;
    if (VULKAN(vkEnumeratePhysicalDevices)(instance, &count, devices) < 0) return 0;
    int opened = 0;
    for (uint32_t i = 0; i < count; i++) {
        VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueCount = 1,
                                         .pQueuePriorities = &(float){1}};
        VkDeviceCreateInfo wanted = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queue};
        VkPhysicalDeviceProperties properties;
        VkDevice device;
        VULKAN(vkGetPhysicalDeviceProperties)(devices[i], &properties);
        if (VULKAN(vkCreateDevice)(devices[i], &wanted, NULL, &device) == VK_SUCCESS)
            opened += properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU;
    }
    return opened;
}

static int open_opencl(void)
{
    cl_platform_id platforms[MOST];
    cl_uint platform_count = 0;
    if (OPENCL(clGetPlatformIDs)(MOST, platforms, &platform_count)) return 0;
    int opened = 0;
    for (cl_uint p = 0; p < platform_count && p < MOST; p++) {
        cl_device_id devices[MOST];
        cl_uint count = 0;
        if (OPENCL(clGetDeviceIDs)(platforms[p], CL_DEVICE_TYPE_GPU, MOST, devices, &count))
            continue;
        for (cl_uint i = 0; i < count && i < MOST; i++)
            opened += OPENCL(clCreateContext)(NULL, 1, &devices[i], NULL, NULL, NULL) != NULL;
    }
    return opened;
}

int main(int count, char **words)
{
    if (count != 2) return 2;
    if (strcmp(words[1], "cuda") == 0) return !open_cuda();
    if (strcmp(words[1], "vulkan") == 0) return !open_vulkan();
    return strcmp(words[1], "opencl") == 0 ? !open_opencl() : 2;
}
