#include "os/lease.h"

#include "os/windows/files.h"
#include "os/windows/security.h"

#include <psapi.h>

enum { TRIES = 100, PAUSE_MS = 10, MOST_PROCESSES = 16384 };

struct lease gv_take_lease(struct arena *arena, const char *path)
{
    const DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    const wchar_t *wide = gv_file_path(arena, path);
    SECURITY_ATTRIBUTES *security = gv_private_security(arena);
    for (int i = 0; i < TRIES && !arena->failed; i++) {
        OVERLAPPED at = {0};
        HANDLE file = CreateFileW(wide, GENERIC_READ, sharing, security, OPEN_ALWAYS, 0, NULL);
        if (LockFileEx(file, LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &at))
            return (struct lease){true, (intptr_t)file};
        gv_close_handle(file);
        Sleep(PAUSE_MS);
    }
    return (struct lease){0};
}

void gv_end_lease(struct lease lease)
{
    if (!lease.is_held) return;
    UnlockFile((HANDLE)lease.handle, 0, 0, 1, 0);
    gv_close_handle((HANDLE)lease.handle);
}

text_list gv_running_executables(struct arena *arena)
{
    text_list paths = {0};
    DWORD *ids = gv_alloc(arena, MOST_PROCESSES, sizeof *ids), size = 0;
    wchar_t *path = gv_alloc(arena, WIDE_LIMIT, sizeof *path);
    if (!ids || !path || !K32EnumProcesses(ids, MOST_PROCESSES * sizeof *ids, &size)) return paths;
    for (size_t i = 0; i < size / sizeof *ids; i++) {
        HANDLE process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, ids[i]);
        DWORD room = WIDE_LIMIT;
        if (process && QueryFullProcessImageNameW(process, 0, path, &room))
            APPEND(arena, paths, gv_portable_path(arena, path));
        gv_close_handle(process);
    }
    return paths;
}

uint64_t gv_seconds_since_boot(void)
{
    return GetTickCount64() / 1000;
}
