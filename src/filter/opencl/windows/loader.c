/* The filter on Windows, where no variable hides a driver: an OpenCL.dll that reads no registry. */
#include "filter/opencl/devices.h"
#include "filter/opencl/marker.h"
#include "filter/opencl/windows/dispatch.h"
#include "filter/opencl/windows/vendors.h"
#include "model/filters.h"

#include <string.h>
#include <wchar.h>
#include <windows.h>

enum { VARIABLE_LIMIT = 32768 };

static void add_driver(const wchar_t *path)
{
    HMODULE library = LoadLibraryW(path);
    if (!library && wcschr(path, L'\\') && GetLastError() == ERROR_MOD_NOT_FOUND)
        library = LoadLibraryExW(path, NULL, LOAD_WITH_ALTERED_SEARCH_PATH);
    if (!library || GetProcAddress(library, FILTER_MARKER_NAME)) return;
    gv_add_driver(
        (find_function)(function)GetProcAddress(library, "clGetExtensionFunctionAddress"));
}

/* Khronos' loader starts with the driver of the adapter that Windows prefers for this program,
 * and many programs take the first platform. */
static void rank_platforms(void)
{
    const char *suffixes[MAX_PLATFORMS];
    size_t count = gv_offered.count > 1 ? gv_preferred_vendors(suffixes, MAX_PLATFORMS) : 0;
    uint32_t placed = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t at = 0;
        while (at < gv_offered.count && strcmp(gv_offered.at[at]->suffix, suffixes[i]) != 0) at++;
        if (at < placed || at == gv_offered.count) continue;
        struct platform *preferred = gv_offered.at[at];
        for (; at > placed; at--) gv_offered.at[at] = gv_offered.at[at - 1];
        gv_offered.at[placed++] = preferred;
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
    gv_hide_devices();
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
    return platform || !gv_offered.count ? platform : gv_offered.at[0]->object;
}

static struct object *platform_in(const word *properties)
{
    return or_first_platform(gv_named_platform(properties));
}

EXPORT int32_t clGetPlatformIDs(uint32_t room, struct object **found, uint32_t *count)
{
    initialise();
    return gv_list_platforms(room, found, count);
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

EXPORT int32_t clGetDeviceIDs(struct object *platform, uint64_t type, uint32_t room, word *found,
                              uint32_t *count)
{
    return gv_list_devices(gv_platform_of(or_first_platform(platform)), type, room, found, count);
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

EXPORT word clCreateContextFromType(const word *properties, uint64_t type, word notify, word user,
                                    int32_t *code)
{
    return gv_context_of_type(gv_platform_of(platform_in(properties)), properties, type, notify,
                              user, code);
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
    return found ? found : gv_vendors_extension(name);
}

EXPORT function clGetExtensionFunctionAddressForPlatform(struct object *platform, const char *name)
{
    if (!platform || !name) return NULL;
    function own = own_extension(name);
    function find = gv_slot_of(platform, SLOT_clGetExtensionFunctionAddressForPlatform);
    return own || !find ? own : ((find_for_platform)find)(platform, name);
}
