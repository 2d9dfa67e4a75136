#include "os/windows/win32.h"

#include "base/utf8.h"

#include <string.h>

enum { HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, SURROGATE_BITS = 0x3ff };
enum { FIRST_PAIRED = 0x10000, REPLACEMENT = 0xfffd };

/* Takes one character off the front of `*text`. */
static uint32_t take_utf8(const char **text)
{
    const unsigned char *bytes = (const unsigned char *)*text;
    size_t length = gv_utf8_length(*text);
    if (bytes[0] == 0xed && (bytes[1] & 0xc0) == 0x80 && (bytes[2] & 0xc0) == 0x80) length = 3;
    *text += length ? length : 1;
    return length ? gv_utf8_code((const char *)bytes, length) : REPLACEMENT;
}

const wchar_t *gv_wide(struct arena *arena, const char *text)
{
    wchar_t *wide = text ? gv_alloc(arena, strlen(text) + 1, sizeof *wide) : NULL;
    if (!wide) return L"";
    for (wchar_t *end = wide; *text;) {
        uint32_t point = take_utf8(&text);
        if (point >= FIRST_PAIRED) {
            *end++ = (wchar_t)(HIGH_SURROGATE + ((point - FIRST_PAIRED) >> 10));
            point = LOW_SURROGATE + (point & SURROGATE_BITS);
        }
        *end++ = (wchar_t)point;
    }
    return wide;
}

const char *gv_narrow(struct arena *arena, const wchar_t *text)
{
    char *narrow = gv_alloc(arena, wcslen(text) + 1, 3);
    if (!narrow) return "";
    for (char *end = narrow; *text; text++) {
        uint32_t point = *text;
        if (IS_SURROGATE_PAIR(text[0], text[1])) {
            text++;
            point = FIRST_PAIRED + ((point & SURROGATE_BITS) << 10) + (*text & SURROGATE_BITS);
        }
        end = gv_put_utf8(end, point);
    }
    return narrow;
}

static const wchar_t *full_path(struct arena *arena, const char *path)
{
    const wchar_t *wide = gv_wide(arena, path);
    DWORD room = GetFullPathNameW(wide, 0, NULL, NULL);
    wchar_t *full = room ? gv_alloc(arena, room, sizeof *full) : NULL;
    DWORD length = full ? GetFullPathNameW(wide, room, full, NULL) : 0;
    return length && length < room ? full : L"";
}

const wchar_t *gv_file_path(struct arena *arena, const char *path)
{
    const wchar_t *full = full_path(arena, path);
    const char *text = gv_narrow(arena, full);
    if (!*full || gv_starts(text, "\\\\?\\") || gv_starts(text, "\\\\.\\")) return full;
    if (gv_starts(text, "\\\\")) return gv_wide(arena, gv_format(arena, "\\\\?\\UNC%s", text + 1));
    return gv_wide(arena, gv_format(arena, "\\\\?\\%s", text));
}

const wchar_t *gv_module_path(struct arena *arena, const char *path)
{
    const wchar_t *full = full_path(arena, path);
    return wcslen(full) < MAX_PATH ? full : gv_file_path(arena, path);
}

const char *gv_portable_path(struct arena *arena, const wchar_t *path)
{
    char *text = (char *)gv_narrow(arena, path);
    for (char *c = text; *c; c++)
        if (*c == '\\') *c = '/';
    if (gv_starts(text, "//?/UNC/")) return gv_format(arena, "/%s", text + strlen("//?/UNC"));
    return gv_matches(text, "//?/*:/*") ? text + strlen("//?/") : text;
}

const char *gv_module_file(struct arena *arena, HMODULE module)
{
    for (DWORD room = 2 * MAX_PATH; room < 8 * WIDE_LIMIT; room *= 8) {
        wchar_t *path = gv_alloc(arena, room, sizeof *path);
        DWORD length = path ? GetModuleFileNameW(module, path, room) : 0;
        if (length < room) return length ? gv_portable_path(arena, path) : NULL;
    }
    return NULL;
}

const char *gv_system_file(struct arena *arena, const char *name)
{
    wchar_t folder[MAX_PATH] = L"";
    GetSystemDirectoryW(folder, MAX_PATH);
    return gv_format(arena, "%s/%s", gv_portable_path(arena, folder), name);
}

text_list gv_split_path_list(struct arena *arena, const char *search_path)
{
    text_list folders = {0};
    for (const char *c = gv_text_or(search_path, ""); *c; c += *c == ';') {
        char *folder = gv_alloc(arena, strlen(c) + 1, 1), *end = folder;
        if (!folder) break;
        /* Quotes let a folder's name hold the separator. */
        for (bool quoted = false; *c && (quoted || *c != ';'); c++) {
            if (*c == '"')
                quoted = !quoted;
            else
                *end++ = (char)(*c == '\\' ? '/' : *c);
        }
        if (end > folder + 1 && end[-1] == '/') end[-1] = '\0';
        if (*folder) APPEND(arena, folders, folder);
    }
    return folders;
}

const char *gv_error_words(struct arena *arena, DWORD error)
{
    wchar_t words[512];
    DWORD flags =
        FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
    DWORD length = FormatMessageW(flags, NULL, error, 0, words, (DWORD)COUNT(words), NULL);
    while (length && wcschr(L" .\r\n", words[length - 1])) words[--length] = L'\0';
    /* Some messages leave a place for the file's name, which the caller has already given. */
    for (wchar_t *place; length && (place = wcsstr(words, L"%1")) != NULL;)
        wmemcpy(place, L"it", 2);
    return gv_format(arena, "%s (Windows error %lu)", length ? gv_narrow(arena, words) : "failed",
                     error);
}

const char *gv_last_error(struct arena *arena)
{
    return gv_error_words(arena, GetLastError());
}

const char *gv_exit_words(struct arena *arena, DWORD code)
{
    static const struct {
        DWORD code;
        const char *words;
    } known[] = {
        {0x40000015, "fatal exit"},
        {0x80000002, "misaligned access"},
        {0x80000003, "breakpoint"},
        {0xC0000005, "access violation"},
        {0xC0000006, "a page could not be read"},
        {0xC0000008, "invalid handle"},
        {0xC0000017, "out of memory"},
        {0xC000001D, "illegal instruction"},
        {0xC000007B, "a DLL is damaged or for another processor"},
        {0xC0000094, "division by zero"},
        {0xC0000096, "privileged instruction"},
        {0xC00000FD, "stack overflow"},
        {0xC0000135, "a DLL is missing"},
        {0xC0000138, "a DLL lacks a function"},
        {0xC0000139, "a DLL lacks a function"},
        {0xC000013A, "interrupted"},
        {0xC0000142, "a DLL failed to initialise"},
        {0xC0000374, "heap corruption"},
        {0xC0000409, "fail-fast"},
        {0xC0000420, "failed assertion"},
        {0xC0000602, "fail-fast"},
        {0xC06D007E, "a delay-loaded DLL is missing"},
        {0xC06D007F, "a delay-loaded DLL lacks a function"},
        {0xE06D7363, "uncaught C++ exception"},
    };
    for (size_t i = 0; i < COUNT(known); i++)
        if (known[i].code == code) return gv_format(arena, "%s (0x%08lX)", known[i].words, code);
    return gv_format(arena, code > 0xffff ? "exit status 0x%08lX" : "exit status %lu", code);
}

void gv_close_handle(HANDLE handle)
{
    if (handle && handle != INVALID_HANDLE_VALUE) CloseHandle(handle);
}
