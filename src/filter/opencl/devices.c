#include "filter/opencl/devices.h"

#include "model/filters.h"

#include <stdlib.h>

#define TYPE_DEFAULT 1U
#define TYPE_ALL 0xffffffffU

typedef int32_t (*list_function)(struct object *, uint64_t, uint32_t, word *, uint32_t *);

struct devices {
    word at[MAX_DEVICES];
    uint32_t count;
    int32_t error;
};

static struct devices visible(const struct platform *platform, uint64_t type)
{
    list_function list = (list_function)platform->table[SLOT_clGetDeviceIDs];
    struct devices devices = {0};
    uint32_t count = 0;
    devices.error =
        list ? list(platform->object, type, MAX_DEVICES, devices.at, &count) : BAD_PLATFORM;
    for (uint32_t i = 0; !devices.error && i < count && i < MAX_DEVICES; i++) {
        uint32_t at = 0;
        while (at < platform->hidden_count && platform->hidden[at] != devices.at[i]) at++;
        if (at == platform->hidden_count) devices.at[devices.count++] = devices.at[i];
    }
    if (!devices.error && !devices.count) devices.error = NO_DEVICE_FOUND;
    return devices;
}

/* The first that stays takes the place of a hidden default. */
static struct devices of_type(const struct platform *platform, uint64_t type)
{
    struct devices devices = visible(platform, type);
    if (devices.error != NO_DEVICE_FOUND || !(type & TYPE_DEFAULT)) return devices;
    devices = visible(platform, TYPE_ALL);
    if (devices.count) devices.count = 1;
    return devices;
}

void gv_hide_devices(void)
{
    static struct token tokens[4 * MAX_DEVICES];
    const char *list = getenv(HIDDEN_OPENCL);
    if (!list) return;
    const struct offered all = gv_offered;
    size_t place = 0;
    gv_offered.count = 0;
    for (uint32_t p = 0; p < all.count; p++) {
        struct platform *platform = all.at[p];
        info_function about = (info_function)platform->table[SLOT_clGetPlatformInfo];
        info_function ask = (info_function)platform->table[SLOT_clGetDeviceInfo];
        const struct devices devices = visible(platform, TYPE_ALL);
        for (uint32_t i = 0; ask && i < devices.count && place < sizeof tokens / sizeof *tokens;
             i++) {
            tokens[place] = gv_opencl_token(about, platform->object, ask, devices.at[i]);
            if (gv_is_hidden(list, tokens, place++))
                platform->hidden[platform->hidden_count++] = devices.at[i];
        }
        if (!devices.count || platform->hidden_count < devices.count)
            gv_offered.at[gv_offered.count++] = platform;
    }
}

int32_t gv_list_devices(const struct platform *platform, uint64_t type, uint32_t room, word *found,
                        uint32_t *count)
{
    list_function list = platform ? (list_function)platform->table[SLOT_clGetDeviceIDs] : NULL;
    if (!list) return BAD_PLATFORM;
    if (!platform->hidden_count) return list(platform->object, type, room, found, count);
    if (found ? !room : !count) return BAD_VALUE;
    const struct devices devices = of_type(platform, type);
    for (uint32_t i = 0; found && i < room && i < devices.count; i++) found[i] = devices.at[i];
    if (count) *count = devices.count;
    return devices.error;
}

word gv_context_of_type(const struct platform *platform, const word *properties, uint64_t type,
                        word notify, word user, int32_t *code)
{
    typedef word (*from_type)(const word *, uint64_t, word, word, int32_t *);
    typedef word (*from_devices)(const word *, uint32_t, const word *, word, word, int32_t *);
    if (!platform) return gv_refuse(code, BAD_PLATFORM);
    function create =
        platform
            ->table[platform->hidden_count ? SLOT_clCreateContext : SLOT_clCreateContextFromType];
    if (!create) return gv_refuse(code, BAD_PLATFORM);
    if (!platform->hidden_count) return ((from_type)create)(properties, type, notify, user, code);
    const struct devices devices = of_type(platform, type);
    if (devices.error) return gv_refuse(code, devices.error);
    return ((from_devices)create)(properties, devices.count, devices.at, notify, user, code);
}
