/* Between gpuvet's text and the Windows API: UTF-16, paths and error codes. */
#ifndef GPUVET_OS_WINDOWS_WIN32_H
#define GPUVET_OS_WINDOWS_WIN32_H

#include "base/text.h"

#include <wchar.h>
#include <windows.h>

/* The longest path, variable or command line, with its NUL. */
enum { WIDE_LIMIT = 32768 };

/* Both directions keep unpaired surrogates, so that every name survives the round trip. They give
 * empty text when memory runs out. */
const wchar_t *gv_wide(struct arena *arena, const char *text);
const char *gv_narrow(struct arena *arena, const wchar_t *text);

/* Absolute, and in the \\?\ form that has no limit on length: for files. */
const wchar_t *gv_file_path(struct arena *arena, const char *path);
/* Absolute, and in that form only if it is too long for the usual one: for programs and libraries,
 * which get to see their own paths. */
const wchar_t *gv_module_path(struct arena *arena, const char *path);
/* A path from Windows as gpuvet spells it: with `/`, and without \\?\. */
const char *gv_portable_path(struct arena *arena, const wchar_t *path);

/* The path of a loaded library, or with NULL of the executable. NULL if there is none. */
const char *gv_module_file(struct arena *arena, HMODULE module);
/* A file in System32. */
const char *gv_system_file(struct arena *arena, const char *name);
/* The folders in a value of PATH. */
text_list gv_split_path_list(struct arena *arena, const char *search_path);

const char *gv_error_words(struct arena *arena, DWORD error);
const char *gv_last_error(struct arena *arena);
/* "exit status 3", "fail-fast (0xC0000409)" */
const char *gv_exit_words(struct arena *arena, DWORD code);

/* Accepts both of Windows' ways to say that there is no handle. */
void gv_close_handle(HANDLE handle);

#endif
