#include "os/windows/spawn.h"

#include <stdlib.h>
#include <string.h>

static int name_length(const wchar_t *entry)
{
    return *entry ? (int)wcscspn(entry + 1, L"=") + 1 : 0;
}

static int by_name(const void *first, const void *second)
{
    const wchar_t *a = *(const wchar_t *const *)first, *b = *(const wchar_t *const *)second;
    return CompareStringOrdinal(a, name_length(a), b, name_length(b), TRUE) - CSTR_EQUAL;
}

/* Windows expects the entries sorted, whatever their case. */
static wchar_t *environment_block(struct arena *arena, text_list entries)
{
    LIST(const wchar_t *) wide = {0};
    size_t size = 2;
    EACH (const char *, entry, entries) {
        if (**entry) APPEND(arena, wide, gv_wide(arena, *entry));
        size += strlen(*entry) + 1;
    }
    if (wide.count) qsort((void *)wide.at, wide.count, sizeof *wide.at, by_name);
    wchar_t *block = gv_alloc(arena, size, sizeof *block), *end = block;
    if (!block) return NULL;
    EACH (const wchar_t *, entry, wide) {
        size_t length = wcslen(*entry) + 1;
        end = wmemcpy(end, *entry, length) + length;
    }
    return block;
}

/* NULL on failure. */
static LPPROC_THREAD_ATTRIBUTE_LIST inherit_only(struct arena *arena, HANDLE *handles, size_t count)
{
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    LPPROC_THREAD_ATTRIBUTE_LIST list = gv_alloc(arena, size, 1);
    if (!list || !InitializeProcThreadAttributeList(list, 1, 0, &size)) return NULL;
    if (UpdateProcThreadAttribute(list, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, (void *)handles,
                                  count * sizeof *handles, NULL, NULL))
        return list;
    DeleteProcThreadAttributeList(list);
    return NULL;
}

/* A process can only get a DLL folder by inheriting its parent's, so that is set for a moment. */
static DWORD create_suspended(struct arena *arena, const struct spawn *spawn,
                              STARTUPINFOEXW *startup, PROCESS_INFORMATION *process)
{
    const wchar_t *executable = gv_module_path(arena, spawn->executable);
    wchar_t *line = (wchar_t *)gv_wide(arena, spawn->command_line);
    wchar_t *block = spawn->environment ? environment_block(arena, *spawn->environment) : NULL;
    const wchar_t *folder = spawn->dll_folder ? gv_module_path(arena, spawn->dll_folder) : NULL;
    wchar_t *before = folder ? gv_alloc(arena, WIDE_LIMIT, sizeof *before) : NULL;
    if (arena->failed) return ERROR_NOT_ENOUGH_MEMORY;
    if (wcslen(line) >= WIDE_LIMIT - 1) return ERROR_FILENAME_EXCED_RANGE;
    DWORD flags = spawn->flags | CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT;
    if (startup->lpAttributeList) flags |= EXTENDED_STARTUPINFO_PRESENT;

    if (before) {
        GetDllDirectoryW(WIDE_LIMIT, before);
        SetDllDirectoryW(folder);
    }
    BOOL created = CreateProcessW(executable, line, NULL, NULL, TRUE, flags, block, NULL,
                                  &startup->StartupInfo, process);
    DWORD error = created ? 0 : GetLastError();
    if (before) SetDllDirectoryW(*before ? before : NULL);
    return error;
}

DWORD gv_spawn(struct arena *arena, const struct spawn *spawn, PROCESS_INFORMATION *process)
{
    STARTUPINFOEXW startup = {.StartupInfo = {.cb = sizeof startup.StartupInfo,
                                              .dwFlags = STARTF_USESTDHANDLES,
                                              .hStdInput = spawn->input,
                                              .hStdOutput = spawn->output,
                                              .hStdError = spawn->errors}};
    if (spawn->inherited_count) {
        startup.StartupInfo.cb = sizeof startup;
        startup.lpAttributeList = inherit_only(arena, spawn->inherited, spawn->inherited_count);
        if (!startup.lpAttributeList) return ERROR_NOT_ENOUGH_MEMORY;
    }
    /* A file that is no program must give an error, not a dialog. */
    DWORD mode = 0;
    SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);
    DWORD error = create_suspended(arena, spawn, &startup, process);
    SetThreadErrorMode(mode, NULL);
    if (startup.lpAttributeList) DeleteProcThreadAttributeList(startup.lpAttributeList);
    if (error) return error;

    bool placed = AssignProcessToJobObject(spawn->job, process->hProcess) || !spawn->needs_job;
    if (placed && ResumeThread(process->hThread) != (DWORD)-1) return 0;
    error = GetLastError();
    TerminateProcess(process->hProcess, 1);
    CloseHandle(process->hThread);
    CloseHandle(process->hProcess);
    *process = (PROCESS_INFORMATION){0};
    return error;
}

bool gv_limit_job(HANDLE job, DWORD limits)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION all = {.BasicLimitInformation = {.LimitFlags = limits}};
    return SetInformationJobObject(job, JobObjectExtendedLimitInformation, &all, sizeof all);
}

HANDLE gv_inheritable(HANDLE handle)
{
    HANDLE self = GetCurrentProcess(), copy = NULL;
    if (!handle || handle == INVALID_HANDLE_VALUE) return NULL;
    return DuplicateHandle(self, handle, self, &copy, 0, TRUE, DUPLICATE_SAME_ACCESS) ? copy : NULL;
}

DWORD gv_spawn_and_wait(struct arena *arena, struct spawn spawn, DWORD *exit_code)
{
    /* Whoever ends this process means to end the program, as where one replaces the other. */
    spawn.job = CreateJobObjectW(NULL, NULL);
    gv_limit_job(spawn.job, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_BREAKAWAY_OK);
    spawn.input = gv_inheritable(GetStdHandle(STD_INPUT_HANDLE));
    spawn.output = gv_inheritable(GetStdHandle(STD_OUTPUT_HANDLE));
    spawn.errors = gv_inheritable(GetStdHandle(STD_ERROR_HANDLE));
    PROCESS_INFORMATION process = {0};
    DWORD error = gv_spawn(arena, &spawn, &process);
    gv_close_handle(spawn.input);
    gv_close_handle(spawn.output);
    gv_close_handle(spawn.errors);
    if (!error && (WaitForSingleObject(process.hProcess, INFINITE) == WAIT_FAILED ||
                   !GetExitCodeProcess(process.hProcess, exit_code)))
        error = GetLastError();
    gv_close_handle(process.hThread);
    gv_close_handle(process.hProcess);
    /* What the program left running on purpose may stay. */
    gv_limit_job(spawn.job, JOB_OBJECT_LIMIT_BREAKAWAY_OK);
    gv_close_handle(spawn.job);
    return error;
}
