#include "filter/opencl/platforms.h"

#include "filter/opencl/marker.h"

#include <string.h>

enum { PLATFORM_SUFFIX = 0x0920, CONTEXT_PLATFORM = 0x1084 };

static struct platform platforms[MAX_PLATFORMS];
static uint32_t platform_count;
struct offered gv_offered;

EXPORT void FILTER_MARKER(void)
{
}

static bool manage_table(struct platform *platform)
{
    typedef int32_t (*set_function)(struct object *, void *);
    find_for_platform find =
        (find_for_platform)platform->find("clIcdGetFunctionAddressForPlatformKHR");
    set_function set = (set_function)platform->find("clIcdSetPlatformDispatchDataKHR");
    if (!find || !set) return false;
    for (size_t slot = 0; slot < SLOT_COUNT; slot++)
        platform->table[slot] = find(platform->object, gv_slot_names[slot]);
    return set(platform->object, (void *)platform->table) == 0;
}

static void add_platform(struct object *object, find_function find)
{
    if (!object || !object->table || platform_count == MAX_PLATFORMS || gv_platform_of(object))
        return;
    struct platform *platform = &platforms[platform_count];
    *platform = (struct platform){.object = object, .find = find};
    if ((uintptr_t)object->table[0] == ICD2_TAG && !manage_table(platform)) return;
    for (enum slot slot = 0; slot <= SLOT_clCreateContextFromType; slot++)
        platform->table[slot] = gv_slot_of(object, slot);
    info_function info = (info_function)platform->table[SLOT_clGetPlatformInfo];
    if (!info) return;
    info(object, PLATFORM_SUFFIX, sizeof platform->suffix - 1, platform->suffix, NULL);
    platform_count++;
    gv_offered.at[gv_offered.count++] = platform;
}

void gv_add_driver(find_function find)
{
    typedef int32_t (*list_function)(uint32_t, struct object **, uint32_t *);
    list_function list = find ? (list_function)find("clIcdGetPlatformIDsKHR") : NULL;
    struct object *found[MAX_PLATFORMS] = {0};
    uint32_t count = 0;
    if (!list || list(0, NULL, &count) != 0 || !count) return;
    if (count > MAX_PLATFORMS) count = MAX_PLATFORMS;
    if (list(count, found, NULL) != 0) return;
    for (uint32_t i = 0; i < count; i++) add_platform(found[i], find);
}

struct platform *gv_platform_of(const struct object *object)
{
    for (uint32_t i = 0; i < platform_count; i++)
        if (platforms[i].object == object) return &platforms[i];
    return NULL;
}

struct object *gv_named_platform(const word *properties)
{
    for (; properties && properties[0]; properties += 2)
        if ((uintptr_t)properties[0] == CONTEXT_PLATFORM) return properties[1];
    return NULL;
}

int32_t gv_list_platforms(uint32_t room, struct object **found, uint32_t *count)
{
    if (found ? !room : !count) return BAD_VALUE;
    if (count) *count = gv_offered.count;
    for (uint32_t i = 0; found && i < room && i < gv_offered.count; i++)
        found[i] = gv_offered.at[i]->object;
    return gv_offered.count ? 0 : NO_PLATFORM_FOUND;
}

function gv_vendors_extension(const char *name)
{
    function found = NULL;
    for (uint32_t i = 0; !found && i < platform_count; i++) {
        size_t length = strlen(name), tail = strlen(platforms[i].suffix);
        if (tail && tail <= length && strcmp(name + length - tail, platforms[i].suffix) == 0)
            found = platforms[i].find(name);
    }
    return found;
}
