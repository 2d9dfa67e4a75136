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
    while ((entry = strsep(&rest, ",")) && (g = find_visible(entry, hip_stage))) {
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

void choose_visible(void)
{
    const char *hip = getenv("HIP_VISIBLE_DEVICES"), *cuda = getenv("CUDA_VISIBLE_DEVICES");
    const char *order = getenv("CUDA_DEVICE_ORDER");
    for (; visible_count < gpu_count; visible_count++)
        visible[visible_count] = &gpus[visible_count];
    if (flavour == HIP) {
        apply_mask(getenv("ROCR_VISIBLE_DEVICES"), false);
        apply_mask(hip ? hip : cuda, true);
    } else if (flavour == CUDA) {
        if (order && SAME(order, "PCI_BUS_ID"))
            qsort(visible, visible_count, sizeof(struct gpu *), by_pci);
        apply_mask(cuda, false);
    } else if (flavour == OPENCL) {
        void *loader = dlopen("libOpenCL.so.1", RTLD_NOW), *platforms[16];
        int32_t (*list)(uint32_t, void **, uint32_t *) =
            loader ? dlsym(loader, "clGetPlatformIDs") : NULL;
        uint32_t found = 0;
        if (!list || list(COUNT(platforms), platforms, &found) != 0 || !found) visible_count = 0;
    }
}
