/* A program to start. Its first argument says what it does:
 *
 *   show ARGUMENT...    prints each argument as hex UTF-16, one a line
 *   get NAME...         the same for variables, with "-" for one that is unset
 *   exit HEX            ends with that code
 *   status COMMAND      runs the rest of its line, and prints the whole exit code
 *   with NAME VALUE -- COMMAND  runs the rest of its line with a variable set
 *   copy                copies its input to its output
 *   sleep               prints "!" and waits for ten minutes
 *   count-interrupts    sends Ctrl-C to its console, and ends with 40 plus the number it got
 *   interrupt FILE COMMAND  runs the rest of its line, and sends Ctrl-C once FILE exists
 *   console FILE COMMAND  runs the rest of its line in a new console, and saves the screen
 *   kill COMMAND        runs the rest of its line, and ends it once it has printed "!" */
#include "fault.h"

static volatile LONG interrupts;

static void show(const wchar_t *text)
{
    if (!text) putchar('-');
    for (; text && *text; text++) printf("%04x", *text);
    putchar('\n');
}

static HANDLE start(wchar_t *line, HANDLE output, DWORD flags)
{
    STARTUPINFOW startup = {.cb = sizeof startup,
                            .dwFlags = STARTF_USESTDHANDLES,
                            .hStdOutput = output,
                            .hStdError = output};
    PROCESS_INFORMATION process;
    if (!CreateProcessW(NULL, line, NULL, NULL, TRUE, flags, NULL, NULL, &startup, &process))
        abort();
    return process.hProcess;
}

/* Starts what follows `word` on this process's own command line. */
static HANDLE start_after(const wchar_t *word, HANDLE output)
{
    return start(wcsstr(GetCommandLineW(), word) + wcslen(word) + 1, output, 0);
}

static DWORD wait_for(HANDLE process)
{
    DWORD code = 0;
    WaitForSingleObject(process, INFINITE);
    GetExitCodeProcess(process, &code);
    return code;
}

static BOOL WINAPI count_interrupt(DWORD event)
{
    if (event == CTRL_C_EVENT) InterlockedIncrement(&interrupts);
    return TRUE;
}

static int count_interrupts(void)
{
    SetConsoleCtrlHandler(count_interrupt, TRUE);
    GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0);
    for (int i = 0; i < 1000 && !interrupts; i++) Sleep(10);
    Sleep(500); /* for a second one, and for a parent that would die of the first */
    return 40 + interrupts;
}

static int interrupt_at(const wchar_t *path)
{
    SetConsoleCtrlHandler(count_interrupt, TRUE);
    HANDLE process = start_after(path, GetStdHandle(STD_OUTPUT_HANDLE));
    for (int i = 0; i < 6000 && GetFileAttributesW(path) == INVALID_FILE_ATTRIBUTES; i++) Sleep(10);
    GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0);
    printf("status %08lX\n", wait_for(process));
    return 0;
}

static int run_in_console(const wchar_t *path)
{
    SECURITY_ATTRIBUTES inheritable = {sizeof inheritable, NULL, TRUE};
    static wchar_t screen[8192];
    if (!getenv("HAS_OWN_CONSOLE")) {
        /* AllocConsole's has a window, and so needs a display. */
        SetEnvironmentVariableW(L"HAS_OWN_CONSOLE", L"yes");
        return (int)wait_for(start(GetCommandLineW(), NULL, CREATE_NO_WINDOW));
    }
    SetConsoleCtrlHandler(NULL, FALSE);
    SetConsoleCtrlHandler(count_interrupt, TRUE);
    HANDLE console =
        CreateFileW(L"CONOUT$", GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE,
                    &inheritable, OPEN_EXISTING, 0, NULL);
    DWORD code = wait_for(start_after(path, console)), count = 0;
    ReadConsoleOutputCharacterW(console, screen, 8192, (COORD){0, 0}, &count);
    FILE *file = _wfopen(path, L"wb");
    if (!file) return 1;
    fwrite(screen, sizeof *screen, count, file);
    fclose(file);
    return (int)code;
}

static int kill_when_running(void)
{
    SECURITY_ATTRIBUTES inheritable = {sizeof inheritable, NULL, TRUE};
    HANDLE reading = NULL, writing = NULL;
    CreatePipe(&reading, &writing, &inheritable, 0);
    HANDLE process = start_after(L" kill", writing);
    CloseHandle(writing);
    char c = 0;
    for (DWORD got = 0; c != '!';)
        if (!ReadFile(reading, &c, 1, &got, NULL)) return 1;
    return !TerminateProcess(process, 1);
}

int wmain(int argc, wchar_t **argv)
{
    const wchar_t *action = argc > 1 ? argv[1] : L"";
    for (int i = 2; i < argc; i++) {
        if (!wcscmp(action, L"show")) show(argv[i]);
        if (!wcscmp(action, L"get")) show(_wgetenv(argv[i]));
    }
    if (!wcscmp(action, L"exit")) ExitProcess(wcstoul(argv[2], NULL, 16));
    if (!wcscmp(action, L"status"))
        printf("status %08lX\n",
               wait_for(start_after(L" status", GetStdHandle(STD_OUTPUT_HANDLE))));
    if (!wcscmp(action, L"with") && SetEnvironmentVariableW(argv[2], argv[3]))
        return (int)wait_for(start_after(L" --", GetStdHandle(STD_OUTPUT_HANDLE)));
    if (!wcscmp(action, L"copy"))
        for (int c; (c = getchar()) != EOF;) putchar(c);
    if (!wcscmp(action, L"sleep")) {
        puts("!");
        fflush(stdout);
        Sleep(10 * 60 * 1000);
    }
    if (!wcscmp(action, L"count-interrupts")) return count_interrupts();
    if (!wcscmp(action, L"interrupt")) return interrupt_at(argv[2]);
    if (!wcscmp(action, L"console")) return run_in_console(argv[2]);
    return !wcscmp(action, L"kill") ? kill_when_running() : 0;
}
