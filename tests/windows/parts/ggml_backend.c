/* A ggml backend. With LINKS_OPENCL it is ggml-opencl.dll, and has a device for each platform.
 * Otherwise it is a plugin. Section 0 of its settings has its name (ROCm or HTP), and a fault at
 * its start; each further one is a device: name, pci, integrated=yes, and a fault at a multiply. */
#include "ggml.h"

enum { GPU = 1, INTEGRATED_GPU = 2 };

static struct backend backend = {.api_version = 2};
static char faults[4][SETTING_ROOM];

static void before_multiply(const struct device *device)
{
    const char *fault = faults[device - backend.devices];
    if (*fault) fputs("ROCm error: unknown error\n", stderr);
    fflush(stderr);
    commit_fault(fault);
}

static struct device *add_device(void)
{
    struct device *device = &backend.devices[backend.count];
    *device = (struct device){.type = GPU, .before_multiply = before_multiply};
    snprintf(device->label, sizeof device->label, "%s%u", backend.name, (unsigned)backend.count++);
    return device;
}

#ifdef LINKS_OPENCL
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

struct backend *ggml_backend_opencl_reg(void)
{
    cl_platform_id platforms[4];
    cl_uint count = 0;
    if (backend.name || !ggml_version()) return &backend;
    backend.name = "OpenCL";
    if (clGetPlatformIDs(4, platforms, &count) != CL_SUCCESS) return &backend;
    for (cl_uint i = 0; i < count; i++)
        clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, SETTING_ROOM, add_device()->name, NULL);
    return &backend;
}
#else
/* HIP on Windows: indices only, in any order, up to the first that is none. ROCR's mask is unread.
 */
static bool is_visible(int index)
{
    const char *mask = getenv("HIP_VISIBLE_DEVICES");
    if (!mask) mask = getenv("CUDA_VISIBLE_DEVICES");
    if (!mask || strcmp(backend.name, "ROCm")) return true;
    for (; *mask >= '0' && *mask <= '9'; mask += mask[1] == ',' ? 2 : 1)
        if (*mask - '0' == index) return true;
    return false;
}

struct backend *ggml_backend_init(void)
{
    static char name[SETTING_ROOM];
    char text[SETTING_ROOM];
    if (backend.name || !ggml_version()) return &backend;
    backend.name = setting(0, L"name", name);
    commit_fault(setting(0, L"fault", text));
    for (int section = 1; *setting(section, L"name", text); section++) {
        if (!is_visible(section - 1)) continue;
        setting(section, L"fault", faults[backend.count]);
        struct device *device = add_device();
        setting(section, L"name", device->name);
        setting(section, L"pci", device->pci);
        if (*setting(section, L"integrated", text)) device->type = INTEGRATED_GPU;
    }
    return &backend;
}
#endif
