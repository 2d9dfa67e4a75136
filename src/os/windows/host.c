#include "os/host.h"

#include "os/file.h"
#include "os/windows/security.h"

#include <ntsecapi.h>
#include <stdlib.h>
#include <string.h>

const struct os_names gv_os_names = {.os = "windows",
                                     .list_separator = ';',
                                     .library_path = "PATH",
                                     .library_breaks = ";",
                                     .executable = ".exe",
                                     .library_prefix = ""};

static void add_entry(struct arena *arena, variable_list *list, const wchar_t *entry)
{
    char *name = (char *)gv_narrow(arena, entry);
    /* cmd keeps each drive's current folder under a name such as "=C:". */
    char *equals = *name ? strchr(name + 1, '=') : NULL;
    if (!equals) return;
    *equals = '\0';
    for (char *c = name; *c; c++)
        if (*c >= 'a' && *c <= 'z') *c = (char)(*c - 'a' + 'A');
    if (!gv_variable(*list, name)) gv_set(arena, list, name, equals + 1);
}

variable_list gv_host_environment(struct arena *arena)
{
    variable_list list = {0};
    wchar_t *block = GetEnvironmentStringsW();
    if (!block) {
        arena->failed = true;
        return list;
    }
    for (const wchar_t *entry = block; *entry; entry += wcslen(entry) + 1)
        add_entry(arena, &list, entry);
    FreeEnvironmentStringsW(block);
    return list;
}

bool gv_host_set_variable(const char *name, const char *value)
{
    struct arena scratch = {0};
    const wchar_t *wide_name = gv_wide(&scratch, name), *wide_value = gv_wide(&scratch, value);
    /* The C runtime has its own copy, which getenv reads and which cannot hold an empty value. */
    bool set = !scratch.failed && *wide_name && _wputenv_s(wide_name, wide_value) == 0 &&
               (!value || SetEnvironmentVariableW(wide_name, wide_value));
    if (set && !value) SetEnvironmentVariableW(wide_name, NULL);
    gv_arena_free(&scratch);
    return set;
}

static const char *real_module_file(struct arena *arena, HMODULE module)
{
    const char *path = gv_module_file(arena, module);
    return path ? gv_text_or(gv_real_path(arena, path), path) : NULL;
}

const char *gv_host_executable(struct arena *arena)
{
    return real_module_file(arena, NULL);
}

const char *gv_host_module(struct arena *arena)
{
    DWORD how =
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    HMODULE module = NULL;
    if (!GetModuleHandleExW(how, (const void *)&gv_os_names, &module)) return NULL;
    return real_module_file(arena, module);
}

const char *gv_host_current_folder(struct arena *arena)
{
    return gv_real_path(arena, ".");
}

const char *gv_host_name(struct arena *arena)
{
    wchar_t name[256];
    DWORD room = (DWORD)COUNT(name);
    return GetComputerNameExW(ComputerNameDnsHostname, name, &room) ? gv_narrow(arena, name) : NULL;
}

const char *gv_host_user_name(struct arena *arena)
{
    wchar_t name[257];
    DWORD room = (DWORD)COUNT(name);
    return GetUserNameW(name, &room) ? gv_narrow(arena, name) : NULL;
}

const char *gv_host_credentials(struct arena *arena)
{
    /* Services and remote desktops have sessions of their own, and see other adapters. */
    DWORD session = 0;
    ProcessIdToSessionId(GetCurrentProcessId(), &session);
    return gv_format(arena, "%s session %lu elevated %d", gv_text_or(gv_user_sid(arena), "unknown"),
                     session, gv_is_elevated(arena));
}

const char *gv_host_limits(struct arena *arena)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION job = {0};
    QueryInformationJobObject(NULL, JobObjectExtendedLimitInformation, &job, sizeof job, NULL);
    return gv_format(arena, "%llu,%llu", (unsigned long long)job.ProcessMemoryLimit,
                     (unsigned long long)job.JobMemoryLimit);
}

static const char *folder_in(struct arena *arena, variable_list environment, const char *name)
{
    const char *path = gv_value(environment, name);
    return gv_is_absolute(path) ? gv_portable_path(arena, gv_wide(arena, path)) : NULL;
}

const char *gv_user_folder(struct arena *arena, variable_list environment, enum user_folder which)
{
    static const struct {
        const char *variable, *under_home;
    } places[] = {
        [FOLDER_HOME] = {"USERPROFILE", ""},
        [FOLDER_CACHE] = {"LOCALAPPDATA", "/AppData/Local"},
        [FOLDER_SETTINGS] = {"APPDATA", "/AppData/Roaming"},
        [FOLDER_STATE] = {"LOCALAPPDATA", "/AppData/Local"},
        [FOLDER_TEMPORARY] = {"TEMP", "/AppData/Local/Temp"},
    };
    if (which == FOLDER_RUNTIME) return NULL;
    const char *folder = which == FOLDER_TEMPORARY ? folder_in(arena, environment, "TMP") : NULL;
    if (!folder) folder = folder_in(arena, environment, places[which].variable);
    if (folder) return folder;
    const char *home = folder_in(arena, environment, "USERPROFILE");
    return home ? gv_format(arena, "%s%s", home, places[which].under_home) : NULL;
}

uint64_t gv_calendar_ms(void)
{
    const uint64_t ms_from_1601_to_1970 = UINT64_C(11644473600000);
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    return ((uint64_t)now.dwHighDateTime << 32 | now.dwLowDateTime) / 10000 - ms_from_1601_to_1970;
}

uint64_t gv_now_ms(void)
{
    enum { TICKS_PER_MS = 10 * 1000 };
    ULONGLONG ticks = 0;
    QueryUnbiasedInterruptTime(&ticks);
    return ticks / TICKS_PER_MS;
}

void gv_sleep_ms(uint32_t milliseconds)
{
    Sleep(milliseconds);
}

uint64_t gv_random_seed(void)
{
    uint64_t seed = 0;
    if (RtlGenRandom(&seed, sizeof seed)) return seed;
    LARGE_INTEGER now;
    QueryPerformanceCounter(&now);
    return (uint64_t)now.QuadPart ^ (uint64_t)GetCurrentThreadId() << 32;
}
