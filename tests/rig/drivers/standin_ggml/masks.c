/* Which devices a process sees, and in what order. */
#include "standin.h"

struct gpu *visible[MOST_GPUS];
size_t visible_count;

static struct gpu *find_visible(const char *entry, bool first_match)
{
    struct gpu *match = NULL;
    if (*entry && !entry[strspn(entry, "0123456789")]) {
        size_t index = strtoul(entry, NULL, 10);
        return index < visible_count ? visible[index] : NULL;
    }
    for (size_t i = 0; strlen(entry) > strlen("GPU-") && i < visible_count; i++) {
        if (strncasecmp(visible[i]->uuid, entry, strlen(entry))) continue;
        if (match) return first_match ? match : NULL;
        match = visible[i];
    }
    return match;
}

/* HIP's own stage skips repeats, accepts ambiguous prefixes and refuses leading zeros. */
static void apply_mask(const char *mask, bool hip_stage)
{
    char text[1024], *rest = text, *entry;
    struct gpu *kept[MOST_GPUS] = {0}, *g;
    size_t count = 0;
    if (!mask) return;
    snprintf(text, sizeof text, "%s", mask);
    while ((entry = next_field(&rest, ',')) && (g = find_visible(entry, hip_stage))) {
        size_t at = 0;
        if (hip_stage && entry[0] == '0' && entry[1]) break;
        while (at < count && kept[at] != g) at++;
        if (at == count)
            kept[count++] = g;
        else if (!hip_stage)
            break;
    }
    memcpy(visible, kept, sizeof kept);
    visible_count = count;
}

static int by_pci(const void *a, const void *b)
{
    return strcmp((*(struct gpu *const *)a)->pci, (*(struct gpu *const *)b)->pci);
}

#ifdef LINKS_OPENCL
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

static bool has_platforms(void)
{
    cl_platform_id platforms[MOST_GPUS];
    cl_uint count = 0;
    if (clGetPlatformIDs(MOST_GPUS, platforms, &count) != CL_SUCCESS) return false;
    for (cl_uint i = 0; i < count; i++) {
        struct gpu *g = add_gpu("opencl");
        clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof g->name, g->name, NULL);
    }
    return count;
}
#elif defined(_WIN32)
static bool has_platforms(void)
{
    give_up("backend=opencl", "needs -DLINKS_OPENCL here");
}
#else
static bool has_platforms(void)
{
    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW), *platforms[16];
    int32_t (*list)(uint32_t, void **, uint32_t *) =
        loader ? dlsym(loader, "clGetPlatformIDs") : NULL;
    uint32_t found = 0;
    return list && list(COUNT(platforms), platforms, &found) == 0 && found;
}
#endif

#ifdef _WIN32
static int by_place(const void *a, const void *b)
{
    return (int)(*(struct gpu *const *)a - *(struct gpu *const *)b);
}

static void apply_hip_masks(const char *mask)
{
    apply_mask(mask, true);
    qsort(visible, visible_count, sizeof(struct gpu *), by_place);
}
#else
static void apply_hip_masks(const char *mask)
{
    apply_mask(getenv("ROCR_VISIBLE_DEVICES"), false);
    apply_mask(mask, true);
}
#endif

void choose_visible(void)
{
    const char *hip = getenv("HIP_VISIBLE_DEVICES"), *cuda = getenv("CUDA_VISIBLE_DEVICES");
    const char *order = getenv("CUDA_DEVICE_ORDER");
    if (backend.flavour == OPENCL && !has_platforms()) return;
    for (; visible_count < backend.gpu_count; visible_count++)
        visible[visible_count] = &backend.gpus[visible_count];
    if (backend.flavour == HIP) apply_hip_masks(hip ? hip : cuda);
    if (backend.flavour != CUDA) return;
    if (order && SAME(order, "PCI_BUS_ID"))
        qsort(visible, visible_count, sizeof(struct gpu *), by_pci);
    apply_mask(cuda, false);
}
