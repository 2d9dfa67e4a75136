/* What the fault DLLs share. A copy named NAME.dll takes its settings from NAME.dll.ini beside it.
 */
#ifndef TESTS_WINDOWS_FAULT_H
#define TESTS_WINDOWS_FAULT_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <windows.h>

#define EXPORT __declspec(dllexport)

enum { SETTING_ROOM = 256, PATH_ROOM = 1024 };

static inline void file_beside(wchar_t *path, const wchar_t *ending)
{
    static const wchar_t anchor;
    HMODULE self = NULL;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, &anchor, &self);
    DWORD length = GetModuleFileNameW(self, path, PATH_ROOM - 8);
    wmemcpy(path + length, ending, wcslen(ending) + 1);
}

/* From the section [N]. Gives `value`, which is empty if there is no such setting. */
static inline char *setting(int section, const wchar_t *key, char *value)
{
    wchar_t path[PATH_ROOM], name[] = {(wchar_t)(L'0' + section), 0}, wide[SETTING_ROOM];
    file_beside(path, L".ini");
    GetPrivateProfileStringW(name, key, L"", wide, SETTING_ROOM, path);
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, value, SETTING_ROOM, NULL, NULL);
    return value;
}

/* Appends a line to NAME.dll.log. */
static inline void log_event(const char *event)
{
    wchar_t path[PATH_ROOM];
    file_beside(path, L".log");
    FILE *file = _wfopen(path, L"a");
    if (!file) return;
    fprintf(file, "%s\n", event);
    fclose(file);
}

/* Starts the program that FAULT_DAEMON holds, which inherits all that it can. */
static inline void start_daemon(void)
{
    wchar_t line[PATH_ROOM];
    GetEnvironmentVariableW(L"FAULT_DAEMON", line, PATH_ROOM);
    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION process;
    if (CreateProcessW(NULL, line, NULL, NULL, TRUE, DETACHED_PROCESS, NULL, NULL, &startup,
                       &process))
        log_event("daemon");
}

/* Logs each way in which a death here would be kept off the user's screen. */
static inline void log_confinement(void)
{
    const UINT quiet = SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX;
    BOOL in_job = FALSE;
    if (IsProcessInJob(GetCurrentProcess(), NULL, &in_job) && in_job) log_event("job");
    if ((GetErrorMode() & quiet) == quiet) log_event("no-dialogs");
    if (GetConsoleCP() && !GetConsoleWindow()) log_event("hidden-console");
}

static inline void commit_fault(const char *fault)
{
    if (!strcmp(fault, "fail-fast")) __asm__ volatile("int $0x29" : : "c"(7));
    if (!strcmp(fault, "access")) *(volatile int *)16 = 0;
    if (!strcmp(fault, "exit0")) ExitProcess(0);
    if (!strcmp(fault, "missing")) ExitProcess(0xC0000135);
    if (!strcmp(fault, "hang")) Sleep(INFINITE);
    if (!strcmp(fault, "scanned")) Sleep(17000); /* longer than any other stage may stall */
    if (!strcmp(fault, "curious")) log_confinement();
    if (!strcmp(fault, "daemon")) start_daemon();
    if (!strcmp(fault, "busy"))
        for (ULONGLONG end = GetTickCount64() + 4000; GetTickCount64() < end;) continue;
    if (!strcmp(fault, "noise"))
        for (int i = 0; i < 20000; i++) puts("{\"type\": \"done\"} and other chatter of a driver");
}

#endif
