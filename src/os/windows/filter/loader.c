/* An OpenCL loader that reads no registry, and offers only the drivers that OPENCL_FILTER_VARIABLE
 * lists. This file runs inside the user's program. */
#include "model/setup.h"
#include "os/windows/filter/dispatch.h"
#include "os/windows/filter/marker.h"
#include "os/windows/filter/vendors.h"

#include <string.h>
#include <wchar.h>
#include <windows.h>

enum { MAX_PLATFORMS = 64, VARIABLE_LIMIT = 32768 };
enum { PLATFORM_SUFFIX = 0x0920, CONTEXT_PLATFORM = 0x1084 };

typedef function (*find_function)(const char *);
typedef function (*find_for_platform)(struct object *, const char *);
typedef int32_t (*info_function)(struct object *, uint32_t, size_t, void *, size_t *);

static struct platform {
    struct object *object;
    find_function find;
    char suffix[32];            /* ends the names of its extension functions */
    function table[SLOT_COUNT]; /* for a driver that leaves its table to the loader */
} platforms[MAX_PLATFORMS];
static struct platform *ranked[MAX_PLATFORMS]; /* as the program sees them */
static uint32_t platform_count;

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
    if (!object || !object->table || platform_count == MAX_PLATFORMS) return;
    for (uint32_t i = 0; i < platform_count; i++)
        if (platforms[i].object == object) return;
    struct platform *platform = &platforms[platform_count];
    *platform = (struct platform){.object = object, .find = find};
    if ((uintptr_t)object->table[0] == ICD2_TAG && !manage_table(platform)) return;
    info_function info = (info_function)gv_slot_of(object, SLOT_clGetPlatformInfo);
    if (!info) return;
    info(object, PLATFORM_SUFFIX, sizeof platform->suffix - 1, platform->suffix, NULL);
    ranked[platform_count++] = platform;
}

static void add_driver(const wchar_t *path)
{
    typedef int32_t (*list_function)(uint32_t, struct object **, uint32_t *);
    HMODULE library = LoadLibraryW(path);
    if (!library && wcschr(path, L'\\') && GetLastError() == ERROR_MOD_NOT_FOUND)
        library = LoadLibraryExW(path, NULL, LOAD_WITH_ALTERED_SEARCH_PATH);
    if (!library || GetProcAddress(library, FILTER_MARKER_NAME)) return;
    find_function find =
        (find_function)(function)GetProcAddress(library, "clGetExtensionFunctionAddress");
    list_function list = find ? (list_function)find("clIcdGetPlatformIDsKHR") : NULL;
    struct object *found[MAX_PLATFORMS] = {0};
    uint32_t count = 0;
    if (!list || list(0, NULL, &count) != 0 || !count) return;
    if (count > MAX_PLATFORMS) count = MAX_PLATFORMS;
    if (list(count, found, NULL) != 0) return;
    for (uint32_t i = 0; i < count; i++) add_platform(found[i], find);
}

/* Khronos' loader starts with the driver of the adapter that Windows prefers for this program,
 * and many programs take the first platform. */
static void rank_platforms(void)
{
    const char *suffixes[MAX_PLATFORMS];
    size_t count = platform_count > 1 ? gv_preferred_vendors(suffixes, MAX_PLATFORMS) : 0;
    uint32_t placed = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t at = 0;
        while (at < platform_count && strcmp(ranked[at]->suffix, suffixes[i]) != 0) at++;
        if (at < placed || at == platform_count) continue;
        struct platform *preferred = ranked[at];
        for (; at > placed; at--) ranked[at] = ranked[at - 1];
        ranked[placed++] = preferred;
    }
}

static BOOL CALLBACK load_drivers(INIT_ONCE *once, void *parameter, void **context)
{
    static wchar_t list[VARIABLE_LIMIT];
    (void)once, (void)parameter, (void)context;
    GetEnvironmentVariableW(L"" OPENCL_FILTER_VARIABLE, list, VARIABLE_LIMIT);
    if (wcscmp(list, L"none") == 0) return TRUE;
    const wchar_t *end = list + wcslen(list);
    for (wchar_t *c = list; c < end; c++) {
        if (*c == L'/') *c = L'\\';
        if (*c == L';') *c = L'\0';
    }
    for (const wchar_t *path = list; path < end; path += wcslen(path) + 1)
        if (*path) add_driver(path);
    rank_platforms();
    return TRUE;
}

/* Drivers load at the first call, since DllMain may not load libraries. */
static void initialise(void)
{
    static INIT_ONCE once = INIT_ONCE_STATIC_INIT;
    InitOnceExecuteOnce(&once, load_drivers, NULL, NULL);
}

static struct object *or_first_platform(struct object *platform)
{
    initialise();
    return platform || !platform_count ? platform : ranked[0]->object;
}

static struct object *platform_in(const word *properties)
{
    for (; properties && properties[0]; properties += 2)
        if ((uintptr_t)properties[0] == CONTEXT_PLATFORM) return properties[1];
    return or_first_platform(NULL);
}

EXPORT int32_t clGetPlatformIDs(uint32_t room, struct object **found, uint32_t *count)
{
    if (found ? !room : !count) return BAD_VALUE;
    initialise();
    if (count) *count = platform_count;
    for (uint32_t i = 0; found && i < room && i < platform_count; i++) found[i] = ranked[i]->object;
    return platform_count ? 0 : NO_PLATFORM_FOUND;
}

static int32_t ask_platform(enum slot slot, struct object *platform, WORDS_5)
{
    function target = gv_slot_of(platform, slot);
    return target ? ((int32_t(*)(WORDS_5))target)(a, b, c, d, e) : BAD_PLATFORM;
}

EXPORT int32_t clGetPlatformInfo(WORDS_5)
{
    a = or_first_platform(a);
    return ask_platform(SLOT_clGetPlatformInfo, a, a, b, c, d, e);
}

EXPORT int32_t clGetDeviceIDs(WORDS_5)
{
    a = or_first_platform(a);
    return ask_platform(SLOT_clGetDeviceIDs, a, a, b, c, d, e);
}

static int32_t clGetGLContextInfoKHR(WORDS_5)
{
    return ask_platform(SLOT_clGetGLContextInfoKHR, platform_in((word *)a), a, b, c, d, e);
}

EXPORT word clCreateContext(word properties, uint32_t count, struct object **devices, word notify,
                            word user, int32_t *code)
{
    typedef word (*create)(word, uint32_t, struct object **, word, word, int32_t *);
    if (!count || !devices) return gv_refuse(code, BAD_VALUE);
    create target = (create)gv_slot_of(devices[0], SLOT_clCreateContext);
    if (!target) return gv_refuse(code, BAD_DEVICE);
    return target(properties, count, devices, notify, user, code);
}

EXPORT word clCreateContextFromType(WORDS_5)
{
    function target = gv_slot_of(platform_in((word *)a), SLOT_clCreateContextFromType);
    return target ? ((word(*)(WORDS_5))target)(a, b, c, d, e) : gv_refuse(e, BAD_PLATFORM);
}

EXPORT int32_t clWaitForEvents(uint32_t count, struct object **events)
{
    if (!count || !events) return BAD_VALUE;
    function target = gv_slot_of(events[0], SLOT_clWaitForEvents);
    return target ? ((int32_t(*)(uint32_t, struct object **))target)(count, events) : BAD_EVENT;
}

/* A hint, which names no platform. */
EXPORT int32_t clUnloadCompiler(void)
{
    return 0;
}

EXPORT word clSVMAlloc(WORDS_4)
{
    function target = gv_slot_of(a, SLOT_clSVMAlloc);
    return target ? ((word(*)(WORDS_4))target)(a, b, c, d) : NULL;
}

EXPORT void clSVMFree(WORDS_2)
{
    function target = gv_slot_of(a, SLOT_clSVMFree);
    if (target) ((void (*)(WORDS_2))target)(a, b);
}

static function own_extension(const char *name)
{
    if (strcmp(name, "clGetGLContextInfoKHR") == 0) return (function)clGetGLContextInfoKHR;
    return gv_extension(name);
}

EXPORT function clGetExtensionFunctionAddress(const char *name)
{
    if (!name) return NULL;
    initialise();
    function found = own_extension(name);
    for (uint32_t i = 0; !found && i < platform_count; i++) {
        size_t length = strlen(name), tail = strlen(platforms[i].suffix);
        if (tail && tail <= length && strcmp(name + length - tail, platforms[i].suffix) == 0)
            found = platforms[i].find(name);
    }
    return found;
}

EXPORT function clGetExtensionFunctionAddressForPlatform(struct object *platform, const char *name)
{
    if (!platform || !name) return NULL;
    function own = own_extension(name);
    function find = gv_slot_of(platform, SLOT_clGetExtensionFunctionAddressForPlatform);
    return own || !find ? own : ((find_for_platform)find)(platform, name);
}
