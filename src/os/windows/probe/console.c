#include "os/console.h"

#include "os/windows/files.h"

#include <string.h>

enum { ESCAPES = ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING };

static volatile LONG interrupted;

static HANDLE handle_of(enum console_stream stream)
{
    return GetStdHandle(stream == CONSOLE_OUTPUT ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
}

struct terminal gv_console_terminal(enum console_stream stream)
{
    HANDLE console = handle_of(stream);
    DWORD mode = 0;
    if (!GetConsoleMode(console, &mode)) return (struct terminal){0};
    struct terminal terminal = {.present = true,
                                .has_escapes = SetConsoleMode(console, mode | ESCAPES) != 0};
    SetConsoleMode(console, mode);
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (GetConsoleScreenBufferInfo(console, &screen))
        terminal.width = (size_t)screen.srWindow.Right + 1 - (size_t)screen.srWindow.Left;
    return terminal;
}

/* As UTF-16, so that the console's code page neither matters nor has to change. */
static DWORD write_console(HANDLE console, const wchar_t *text)
{
    enum { CHUNK = 8192 };
    for (size_t left = wcslen(text); left;) {
        DWORD size = left < CHUNK ? (DWORD)left : CHUNK;
        if (size < left && IS_HIGH_SURROGATE(text[size - 1])) size--;
        if (!WriteConsoleW(console, text, size, &size, NULL)) return GetLastError();
        if (!size) return ERROR_WRITE_FAULT;
        text += size;
        left -= size;
    }
    return 0;
}

const char *gv_console_write(struct arena *arena, enum console_stream stream, const char *text)
{
    HANDLE handle = handle_of(stream);
    DWORD mode = 0, error = 0;
    if (GetConsoleMode(handle, &mode)) {
        SetConsoleMode(handle, mode | ESCAPES);
        error = write_console(handle, gv_wide(arena, text));
        SetConsoleMode(handle, mode);
    } else {
        error = gv_write_all(handle, text, strlen(text));
    }
    return error ? gv_error_words(arena, error) : NULL;
}

static BOOL WINAPI note_interrupt(DWORD event)
{
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) return FALSE;
    InterlockedExchange(&interrupted, 1);
    return TRUE;
}

void gv_console_watch_interrupt(bool watch)
{
    SetConsoleCtrlHandler(note_interrupt, watch);
    if (!watch && interrupted) ExitProcess(CONTROL_C_EXIT);
}

bool gv_console_interrupted(void)
{
    return interrupted != 0;
}

static BOOL WINAPI outlast_program(DWORD event)
{
    /* When the console closes, returning would end this process, and with it the program, in the
     * few seconds that Windows gives it to tidy up. */
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
    return TRUE;
}

void gv_console_leave_interrupt_to_program(void)
{
    /* The console tells the program itself. Unlike ignoring Ctrl-C, a handler is not inherited. */
    SetConsoleCtrlHandler(outlast_program, TRUE);
}

const char *gv_publish_file(struct arena *arena, const char *path, const char *text)
{
    struct file_facts facts = gv_file_facts(path);
    if (facts.is_folder) return "it is a folder";
    if (!facts.exists || facts.is_regular)
        return gv_replace_file(arena, gv_text_or(gv_real_path(arena, path), path), text,
                               strlen(text), NULL);
    HANDLE device = gv_open_existing(arena, path, GENERIC_WRITE, 0);
    DWORD error =
        device == INVALID_HANDLE_VALUE ? GetLastError() : gv_write_all(device, text, strlen(text));
    gv_close_handle(device);
    return error ? gv_error_words(arena, error) : NULL;
}
