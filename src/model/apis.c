#include "model/apis.h"

#define BACKEND(...) {__VA_ARGS__},
#define NATIVE(id, ...) {__VA_ARGS__},
static const struct api apis[] = {
#include "model/apis.def"
};

api_list gv_apis(void)
{
    return (api_list){.at = apis, .count = COUNT(apis)};
}

const struct api *gv_api(const char *name)
{
    static const struct api unknown = {.serves = COMPUTE_GPU | COMPUTE_NPU};
    for (size_t i = 0; i < COUNT(apis); i++)
        if (gv_same(apis[i].name, name)) return &apis[i];
    return &unknown;
}

const char *const *gv_api_files(const struct api *api, const char *os)
{
    if (gv_same(os, "windows")) return api->windows_files;
    return gv_same(os, "macos") ? api->macos_files : api->linux_files;
}

bool gv_is_host_api(const char *name)
{
    return gv_api(name)->serves == COMPUTE_CPU;
}

bool gv_is_second_choice(const char *driver_name)
{
    /* AMDVLK and AMD's own after RADV, NVK after NVIDIA's, Mesa's OpenCL after the vendor's. */
    static const char *const names[] = {"AMD open-source", "AMD proprietary", "NVK", "rusticl",
                                        "Clover"};
    for (size_t i = 0; i < COUNT(names); i++)
        if (gv_contains_any_case(driver_name, names[i])) return true;
    return false;
}
