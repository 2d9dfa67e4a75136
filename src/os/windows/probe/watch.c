/* Here gpuvet always waits for the program, in a job that ends with it. So watching only has to
 * hear it: through a pipe, or by reading a console's screen afterwards, which leaves it a console.
 */
#include "os/watch.h"

#include "os/host.h"
#include "os/windows/files.h"

#include <string.h>
#include <tlhelp32.h>

enum { OUTPUT, ERRORS, RELAYS };
enum { RELAY_BYTES = 16 * 1024, SCREEN_LINES = 200, OBEYED_WITHIN_MS = 30 * 1000 };
enum { GRACE_MS = 10 * 1000, LAST_WORDS_MS = 1000, MOST_LAST_TURNS = 4096 };

struct relay {
    HANDLE target, source, programs_end, thread;
    HANDLE is_full, is_heard; /* the thread waits until the watcher has heard each piece */
    volatile LONG is_writing;
    DWORD size;
    char bytes[RELAY_BYTES];
};

struct watcher {
    struct arena *arena;
    struct watch_hooks hooks;
    struct relay *relays[RELAYS];
    HANDLE streams[RELAYS]; /* as they were inherited */
    HANDLE starter;         /* the thread that waits for the program */
    DWORD status;
    SHORT first_row;           /* of the console, as the program started */
    LARGE_INTEGER input_start; /* of the last start, if standard input is a file */
    bool has_file, has_news, has_ended;
};

static const DWORD stream_numbers[RELAYS] = {STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};
static volatile LONG64 told_ms;

/* The console tells the program itself. As it closes, returning would end both too early. */
static BOOL WINAPI note_interrupt(DWORD event)
{
    InterlockedExchange64(&told_ms, (LONG64)gv_now_ms());
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
    return TRUE;
}

struct watcher *gv_open_watcher(struct arena *arena, struct watch_hooks hooks, const char **problem)
{
    struct watcher *watcher = NEW(arena, struct watcher);
    *problem = "out of memory";
    if (!watcher) return NULL;
    *watcher = (struct watcher){.arena = arena, .hooks = hooks};
    for (int i = 0; i < RELAYS; i++) watcher->streams[i] = GetStdHandle(stream_numbers[i]);
    SetConsoleCtrlHandler(note_interrupt, TRUE);
    return watcher;
}

/* ---- Hearing ---- */

static DWORD WINAPI pass_on(void *user)
{
    struct relay *relay = user;
    while (ReadFile(relay->source, relay->bytes, sizeof relay->bytes, &relay->size, NULL)) {
        InterlockedExchange(&relay->is_writing, 1);
        DWORD error = gv_write_all(relay->target, relay->bytes, relay->size);
        InterlockedExchange(&relay->is_writing, 0);
        SignalObjectAndWait(relay->is_full, relay->is_heard, INFINITE, FALSE);
        if (error == ERROR_NO_DATA || error == ERROR_BROKEN_PIPE) break;
    }
    CloseHandle(relay->source);
    return 0;
}

static bool is_console(HANDLE stream)
{
    DWORD mode;
    return GetConsoleMode(stream, &mode);
}

static struct relay *open_relay(struct watcher *watcher, HANDLE target)
{
    struct relay *relay = NEW(watcher->arena, struct relay);
    if (!relay || !CreatePipe(&relay->source, &relay->programs_end, NULL, 4 * RELAY_BYTES))
        return NULL;
    relay->target = target;
    relay->is_full = CreateEventW(NULL, FALSE, FALSE, NULL);
    relay->is_heard = CreateEventW(NULL, FALSE, FALSE, NULL);
    if (relay->is_full && relay->is_heard)
        relay->thread = CreateThread(NULL, 0, pass_on, relay, 0, NULL);
    return relay->thread ? relay : NULL;
}

static void hear_screen(struct watcher *watcher, HANDLE console, SHORT first_row)
{
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (!GetConsoleScreenBufferInfo(console, &screen)) return;
    int last = screen.dwCursorPosition.Y, first = last - SCREEN_LINES;
    /* Once the screen scrolls, rows keep no number. */
    if (first < first_row && last < screen.dwSize.Y - 1) first = first_row;
    char line[1024];
    for (int row = first < 0 ? 0 : first; row <= last; row++) {
        DWORD size = (DWORD)screen.dwSize.X;
        if (size >= sizeof line) size = sizeof line - 1;
        if (!ReadConsoleOutputCharacterA(console, line, size, (COORD){0, (SHORT)row}, &size))
            return;
        if (size && line[size - 1] == ' ')
            line[size++] = '\n'; /* else it goes on in the next row */
        watcher->hooks.hear(watcher->hooks.user, line, size);
    }
}

/* ---- Starting ---- */

static DWORD WINAPI start_program(void *user)
{
    const struct watcher *watcher = user;
    return (DWORD)watcher->hooks.start(watcher->hooks.user);
}

/* The program gets the standard streams, so the relays stand in for them until it has started. */
static void take_streams_back(struct watcher *watcher)
{
    for (int i = 0; i < RELAYS; i++) {
        struct relay *relay = watcher->relays[i];
        SetStdHandle(stream_numbers[i], watcher->streams[i]);
        if (!relay) continue;
        gv_close_handle(relay->programs_end);
        relay->programs_end = NULL;
    }
}

const char *gv_watch_start(struct watcher *watcher, bool hears_output)
{
    CONSOLE_SCREEN_BUFFER_INFO screen = {0};
    GetConsoleScreenBufferInfo(watcher->streams[ERRORS], &screen);
    watcher->first_row = screen.dwCursorPosition.Y;
    /* A program that starts again needs the input that it had read. */
    HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
    if (watcher->has_file) SetFilePointerEx(input, watcher->input_start, NULL, FILE_BEGIN);
    watcher->has_file =
        GetFileType(input) == FILE_TYPE_DISK &&
        SetFilePointerEx(input, (LARGE_INTEGER){0}, &watcher->input_start, FILE_CURRENT);
    bool is_ready = true;
    for (int i = hears_output ? OUTPUT : ERRORS; i < RELAYS && is_ready; i++) {
        HANDLE stream = watcher->streams[i];
        if (!stream || stream == INVALID_HANDLE_VALUE || is_console(stream)) continue;
        watcher->relays[i] = open_relay(watcher, stream);
        is_ready =
            watcher->relays[i] && SetStdHandle(stream_numbers[i], watcher->relays[i]->programs_end);
    }
    if (is_ready) watcher->starter = CreateThread(NULL, 0, start_program, watcher, 0, NULL);
    if (watcher->starter) return NULL;
    const char *problem = gv_last_error(watcher->arena);
    take_streams_back(watcher);
    return problem;
}

const char *gv_watch_lost_input(const struct watcher *watcher)
{
    (void)watcher;
    bool is_pipe = GetFileType(GetStdHandle(STD_INPUT_HANDLE)) == FILE_TYPE_PIPE;
    return is_pipe ? "the pipe on standard input" : NULL;
}

/* ---- Waiting ---- */

/* Gives whether anything happened. */
static bool take_turn(struct watcher *watcher, DWORD milliseconds)
{
    HANDLE handles[2 * RELAYS + 1];
    DWORD count = 0;
    for (int i = 0; i < RELAYS; i++) {
        if (!watcher->relays[i]) continue;
        handles[count++] = watcher->relays[i]->is_full;
        handles[count++] = watcher->relays[i]->thread;
    }
    if (watcher->starter) handles[count++] = watcher->starter;
    if (!count) Sleep(milliseconds);
    DWORD index =
        count ? WaitForMultipleObjects(count, handles, FALSE, milliseconds) : WAIT_TIMEOUT;
    if (index >= count) return false;

    for (int i = 0; i < RELAYS; i++) {
        struct relay *relay = watcher->relays[i];
        if (relay && handles[index] == relay->is_full) {
            watcher->has_news |=
                watcher->hooks.hear(watcher->hooks.user, relay->bytes, relay->size);
            SetEvent(relay->is_heard);
        } else if (relay && handles[index] == relay->thread) {
            take_streams_back(watcher);
            CloseHandle(relay->thread);
            CloseHandle(relay->is_full);
            CloseHandle(relay->is_heard);
            watcher->relays[i] = NULL;
        }
    }
    if (handles[index] != watcher->starter) return true;
    GetExitCodeThread(watcher->starter, &watcher->status);
    CloseHandle(watcher->starter);
    watcher->starter = NULL;
    watcher->has_ended = true;
    take_streams_back(watcher);
    return true;
}

/* A relay that is writing has a slow reader. One that stays quiet is held by another process. */
static void drain(struct watcher *watcher)
{
    for (int turns = 0;
         turns < MOST_LAST_TURNS && (watcher->relays[OUTPUT] || watcher->relays[ERRORS]);) {
        if (take_turn(watcher, LAST_WORDS_MS)) {
            turns++;
            continue;
        }
        bool is_writing = false;
        for (int i = 0; i < RELAYS; i++)
            is_writing |= watcher->relays[i] && watcher->relays[i]->is_writing;
        if (!is_writing) return;
    }
}

void gv_watch_attend(struct watcher *watcher)
{
    enum { MOST_TURNS = 256 };
    for (int i = 0; i < MOST_TURNS && take_turn(watcher, 0); i++) continue;
}

enum watch_event gv_watch_wait(struct watcher *watcher, uint32_t milliseconds)
{
    enum { STEP_MS = 100 };
    for (uint64_t end = gv_now_ms() + milliseconds;;) {
        if (watcher->has_ended) {
            drain(watcher);
            if (is_console(watcher->streams[ERRORS]))
                hear_screen(watcher, watcher->streams[ERRORS], watcher->first_row);
            watcher->has_ended = watcher->has_news = false;
            return WATCH_ENDED;
        }
        if (watcher->has_news) {
            take_streams_back(watcher);
            watcher->has_news = false;
            return WATCH_NEWS;
        }
        bool has_limit = milliseconds != UNTIL_AN_EVENT;
        if ((has_limit && gv_now_ms() >= end) ||
            (!watcher->starter && gv_watch_told_to_stop(watcher)))
            return WATCH_NOTHING;
        take_turn(watcher, has_limit ? STEP_MS : INFINITE);
    }
}

int64_t gv_watch_status(const struct watcher *watcher)
{
    return watcher->status;
}

int64_t gv_watch_told_to_stop(const struct watcher *watcher)
{
    (void)watcher;
    return told_ms && gv_now_ms() - (uint64_t)told_ms < OBEYED_WITHIN_MS ? CONTROL_C_EXIT : 0;
}

/* ---- Ending ---- */

static uint64_t birth_of(HANDLE process)
{
    FILETIME born = {0}, other;
    GetProcessTimes(process, &born, &other, &other, &other);
    return (uint64_t)born.dwHighDateTime << 32 | born.dwLowDateTime;
}

/* A process that is older than its parent has only the number of one that is long gone. */
static void kill_children(DWORD parent, uint64_t born)
{
    HANDLE list = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
    PROCESSENTRY32W entry = {.dwSize = sizeof entry};
    for (BOOL more = Process32FirstW(list, &entry); more; more = Process32NextW(list, &entry)) {
        if (entry.th32ParentProcessID != parent || !lstrcmpiW(entry.szExeFile, L"conhost.exe"))
            continue;
        HANDLE child = OpenProcess(PROCESS_TERMINATE | PROCESS_QUERY_LIMITED_INFORMATION, FALSE,
                                   entry.th32ProcessID);
        if (child && birth_of(child) >= born) {
            TerminateProcess(child, 1);
            kill_children(entry.th32ProcessID, birth_of(child));
        }
        gv_close_handle(child);
    }
    gv_close_handle(list);
}

/* Windows has no way to ask one process of a console to end. */
void gv_watch_clear(struct watcher *watcher)
{
    if (watcher->starter) kill_children(GetCurrentProcessId(), birth_of(GetCurrentProcess()));
    for (uint64_t end = gv_now_ms() + GRACE_MS; watcher->starter && gv_now_ms() < end;)
        take_turn(watcher, LAST_WORDS_MS);
    drain(watcher);
    watcher->has_ended = watcher->has_news = false;
}

int gv_close_watcher(struct watcher *watcher, int64_t status)
{
    /* A relay that another process holds open is still reading into the arena. */
    if (watcher->relays[OUTPUT] || watcher->relays[ERRORS]) ExitProcess((UINT)status);
    return (int)status;
}
