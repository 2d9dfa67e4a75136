#include "decide/apis.h"

#include "model/request.h"

enum { OWN, OWN_LOW_LEVEL, PORTABLE, LEAST_SERVED, ANY_KIND = COMPUTE_GPU | COMPUTE_NPU };

static const struct api apis[] = {
    {"cuda", OWN, COMPUTE_GPU, VENDOR_NVIDIA, "CUDA", .mask = "CUDA_VISIBLE_DEVICES",
     .hide_all = "-1", .mask_is_shared = true},
    {"hip", OWN, COMPUTE_GPU, VENDOR_AMD, "ROCm", .mask = "HIP_VISIBLE_DEVICES", .hide_all = "-1"},
    {"metal", OWN, COMPUTE_GPU, .label = "MTL"},
    {"sycl", OWN, COMPUTE_GPU, VENDOR_INTEL, "SYCL", .mask = "ONEAPI_DEVICE_SELECTOR",
     .hide_all = "!*:*", .mask_prefix = "level_zero:"},
    {"level-zero", OWN_LOW_LEVEL, ANY_KIND, VENDOR_INTEL, .mask = "ZE_AFFINITY_MASK",
     .hide_all = "9999", .mask_is_shared = true},
    {"vulkan", PORTABLE, COMPUTE_GPU, .label = "Vulkan", .has_loader = true},
    {"opencl", LEAST_SERVED, COMPUTE_GPU, .has_loader = true},
    {"webgpu", LEAST_SERVED, .serves = COMPUTE_GPU},
    {"hexagon", OWN, COMPUTE_NPU, .label = "HTP"},
    {"cann", OWN, COMPUTE_NPU, .label = "CANN"},
};

const struct api *gv_api(const char *name)
{
    static const struct api unknown = {.rank = OWN, .serves = ANY_KIND};
    for (size_t i = 0; i < COUNT(apis); i++)
        if (gv_same(apis[i].name, name)) return &apis[i];
    return &unknown;
}

bool gv_is_api(const struct api *api, const char *name)
{
    return gv_same(api->name, name);
}

bool gv_is_second_choice(const char *driver_name)
{
    /* AMDVLK and AMD's own after RADV, NVK after NVIDIA's, Mesa's OpenCL after the vendor's. */
    static const char *const names[] = {"AMD open-source", "AMD proprietary", "NVK", "rusticl",
                                        "Clover"};
    for (size_t i = 0; i < COUNT(names); i++)
        if (gv_mentions(driver_name, names[i])) return true;
    return false;
}
