/* The Vulkan and OpenCL drivers and layers that are registered with Windows. */
#include "os/system.h"
#include "os/windows/security.h"

#include <cfgmgr32.h>

/* Display adapters, and the software components that come with their drivers. */
static const wchar_t *const device_classes[] = {L"{4d36e968-e325-11ce-bfc1-08002be10318}",
                                                L"{5c4c3332-344d-483c-8739-259e934c9cc8}"};

#if defined(_M_ARM64) || defined(__aarch64__)
#define PACKAGE_PROCESSOR "arm64"
#else
#define PACKAGE_PROCESSOR "x64"
#endif

static const struct place {
    const wchar_t *device_value; /* in a device's key */
    const char *in_package;      /* under the folder of Microsoft's compatibility pack */
    const wchar_t *khronos_key;
} places[] = {
    [REGISTERED_VULKAN_DRIVERS] = {L"VulkanDriverName", "", L"SOFTWARE\\Khronos\\Vulkan\\Drivers"},
    [REGISTERED_VULKAN_LAYERS] = {L"VulkanImplicitLayers", NULL,
                                  L"SOFTWARE\\Khronos\\Vulkan\\ImplicitLayers"},
    [REGISTERED_OPENCL_DRIVERS] = {L"OpenCLDriverName", "/" PACKAGE_PROCESSOR "/OpenCLOn12.dll",
                                   L"SOFTWARE\\Khronos\\OpenCL\\Vendors"},
};

struct search {
    struct arena *arena;
    wchar_t *text; /* room for WIDE_LIMIT characters and two NULs */
    text_list found;
};

static void add(struct search *search, const char *path)
{
    EACH (const char *, known, search->found)
        if (gv_same_any_case(*known, path)) return;
    if (*path) APPEND(search->arena, search->found, path);
}

static bool is_running(wchar_t *device_id)
{
    DEVINST device = 0;
    ULONG status = 0, problem = 0;
    return CM_Locate_DevNodeW(&device, device_id, CM_LOCATE_DEVNODE_NORMAL) == CR_SUCCESS &&
           CM_Get_DevNode_Status(&status, &problem, device, 0) == CR_SUCCESS &&
           !(status & DN_HAS_PROBLEM);
}

/* A card that was removed or disabled leaves its key behind, which the loaders pass over. Gives the
 * names of such keys, in lower case. */
static text_list idle_keys(struct arena *arena, const wchar_t *device_class)
{
    text_list keys = {0};
    ULONG room = 0;
    if (CM_Get_Device_ID_List_SizeW(&room, device_class, CM_GETIDLIST_FILTER_CLASS) != CR_SUCCESS)
        return keys;
    wchar_t *ids = gv_alloc(arena, (size_t)room + 2, sizeof *ids);
    if (!ids ||
        CM_Get_Device_ID_ListW(device_class, ids, room, CM_GETIDLIST_FILTER_CLASS) != CR_SUCCESS)
        return keys;
    for (wchar_t *id = ids; *id; id += wcslen(id) + 1) {
        DEVINST device = 0;
        wchar_t key[MAX_PATH] = L"";
        ULONG size = sizeof key - sizeof *key;
        if (!is_running(id) &&
            CM_Locate_DevNodeW(&device, id, CM_LOCATE_DEVNODE_PHANTOM) == CR_SUCCESS &&
            CM_Get_DevNode_Registry_PropertyW(device, CM_DRP_DRIVER, NULL, key, &size, 0) ==
                CR_SUCCESS)
            APPEND(arena, keys, gv_lower(arena, gv_base_name(gv_narrow(arena, key))));
    }
    return keys;
}

/* The value holds one path or several. */
static void add_value(struct search *search, HKEY parent, const wchar_t *key, const wchar_t *value)
{
    DWORD size = WIDE_LIMIT * sizeof *search->text, type = 0;
    if (RegGetValueW(parent, key, value, RRF_RT_REG_SZ | RRF_RT_REG_MULTI_SZ, &type, search->text,
                     &size) != ERROR_SUCCESS)
        return;
    wmemset(search->text + size / sizeof *search->text, L'\0', 2);
    for (const wchar_t *path = search->text; *path; path += wcslen(path) + 1) {
        add(search, gv_portable_path(search->arena, path));
        if (type != REG_MULTI_SZ) break;
    }
}

static void add_from_devices(struct search *search, const wchar_t *device_class,
                             const wchar_t *value)
{
    struct arena *arena = search->arena;
    const char *path = gv_format(arena, "SYSTEM\\CurrentControlSet\\Control\\Class\\%s",
                                 gv_narrow(arena, device_class));
    HKEY devices = NULL;
    if (RegOpenKeyExW(HKEY_LOCAL_MACHINE, gv_wide(arena, path), 0, KEY_READ, &devices)) return;
    text_list idle = idle_keys(arena, device_class);
    wchar_t key[MAX_PATH];
    for (DWORD i = 0; RegEnumKeyW(devices, i, key, MAX_PATH) == ERROR_SUCCESS; i++)
        if (!gv_list_has(idle, gv_lower(arena, gv_narrow(arena, key))))
            add_value(search, devices, key, value);
    RegCloseKey(devices);
}

/* Each value is named after a file, which is switched on if the value is the number 0. */
static void add_from_khronos(struct search *search, HKEY hive, const wchar_t *path)
{
    HKEY key = NULL;
    if (RegOpenKeyExW(hive, path, 0, KEY_QUERY_VALUE, &key)) return;
    LSTATUS status = ERROR_SUCCESS;
    for (DWORD i = 0; status == ERROR_SUCCESS || status == ERROR_MORE_DATA; i++) {
        DWORD room = WIDE_LIMIT - 1, type = 0, off = 1, size = sizeof off;
        status = RegEnumValueW(key, i, search->text, &room, NULL, &type, (BYTE *)&off, &size);
        if (status == ERROR_SUCCESS && type == REG_DWORD && !off)
            add(search, gv_portable_path(search->arena, search->text));
    }
    RegCloseKey(key);
}

/* The folder of the pack that offers Vulkan and OpenCL on top of Direct3D 12, or NULL. */
static const char *mapping_layers_folder(struct search *search)
{
    typedef LONG(WINAPI * list_function)(PCWSTR, UINT32 *, PWSTR *, UINT32 *, WCHAR *);
    typedef LONG(WINAPI * path_function)(PCWSTR, UINT32 *, PWSTR);
    HMODULE kernel = GetModuleHandleW(L"kernel32.dll");
    list_function list =
        (list_function)(void (*)(void))GetProcAddress(kernel, "GetPackagesByPackageFamily");
    path_function path_of =
        (path_function)(void (*)(void))GetProcAddress(kernel, "GetPackagePathByFullName");
    wchar_t *packages[16], folder[MAX_PATH];
    UINT32 count = (UINT32)COUNT(packages), room = WIDE_LIMIT, length = MAX_PATH;
    if (!list || !path_of ||
        list(L"Microsoft.D3DMappingLayers_8wekyb3d8bbwe", &count, packages, &room, search->text) ||
        !count || path_of(packages[0], &length, folder))
        return NULL;
    return gv_portable_path(search->arena, folder);
}

text_list gv_system_registered(struct arena *arena, variable_list environment, enum registered what,
                               const char *loader)
{
    (void)environment, (void)loader;
    const struct place *place = &places[what];
    struct search search = {arena, gv_alloc(arena, WIDE_LIMIT + 2, sizeof(wchar_t)), {0}};
    if (!search.text) return search.found;
    for (size_t i = 0; i < COUNT(device_classes); i++)
        add_from_devices(&search, device_classes[i], place->device_value);
    const char *package = place->in_package ? mapping_layers_folder(&search) : NULL;
    if (package) add(&search, gv_format(arena, "%s%s", package, place->in_package));
    add_from_khronos(&search, HKEY_LOCAL_MACHINE, place->khronos_key);
    if (what == REGISTERED_VULKAN_LAYERS && !gv_is_elevated(arena))
        add_from_khronos(&search, HKEY_CURRENT_USER, place->khronos_key);
    return search.found;
}
