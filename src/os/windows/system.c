/* What Windows says about the machine, and where it looks for libraries. */
#include "os/system.h"

#include "os/adapters.h"
#include "os/host.h"
#include "os/windows/security.h"

void gv_system_describe(struct arena *arena, struct inventory *inventory)
{
    inventory->os = gv_os_names.os;
    inventory->elevated = gv_is_elevated(arena);
    MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
    if (GlobalMemoryStatusEx(&memory)) {
        inventory->memory_bytes = memory.ullTotalPhys;
        inventory->available_bytes = memory.ullAvailPhys;
    }
    const char *dxgi = gv_system_file(arena, "dxgi.dll");
    APPEND(
        arena, inventory->drivers,
        (struct driver){.id = dxgi, .api = ADAPTERS_API, .library = dxgi, .form = FORM_ADAPTERS});
}

text_list gv_system_library_paths(struct arena *arena, variable_list environment, const char *name)
{
    text_list paths = {0};
    const char *in_system = gv_system_file(arena, name);
    const char *windows = gv_folder_of(arena, gv_folder_of(arena, in_system));
    APPEND(arena, paths, in_system);
    APPEND(arena, paths, gv_format(arena, "%s/%s", windows, name));
    text_list folders = gv_split_path_list(arena, gv_value(environment, "PATH"));
    EACH (const char *, folder, folders)
        gv_add_once(arena, &paths, gv_format(arena, "%s/%s", *folder, name));
    return paths;
}

text_list gv_system_library_indexes(struct arena *arena)
{
    /* Installing a driver adds to the driver store, and puts its runtimes into System32. */
    text_list folders = {0};
    APPEND(arena, folders, gv_folder_of(arena, gv_system_file(arena, "")));
    APPEND(arena, folders, gv_system_file(arena, "DriverStore/FileRepository"));
    return folders;
}

const char *gv_system_epoch(struct arena *arena)
{
    enum { TIME_OF_DAY = 3 };
    struct {
        uint64_t boot, now, zone_bias;
        uint32_t zone, reserved;
        uint64_t clock_changes, asleep;
    } times = {0};
    typedef LONG(WINAPI * query_function)(int, void *, ULONG, ULONG *);
    query_function query = (query_function)(void (*)(void))GetProcAddress(
        GetModuleHandleW(L"ntdll.dll"), "NtQuerySystemInformation");
    if (query) query(TIME_OF_DAY, &times, sizeof times, NULL);
    /* Setting the clock moves the time of the boot. With Fast Startup, a shutdown is a sleep. */
    return gv_format(arena, "%llx-%llx", (unsigned long long)(times.boot - times.clock_changes),
                     (unsigned long long)times.asleep);
}
