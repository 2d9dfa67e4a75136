/* What the fault drivers need of the system, for Linux and Windows. Paths are UTF-8. */
#ifndef RIG_SYSTEM_H
#define RIG_SYSTEM_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PATH_ROOM = 4096 };

struct path {
    char text[PATH_ROOM];
};

#ifdef _WIN32
#include <windows.h>

#define EXPORT __declspec(dllexport)
#define SEPARATOR '\\'

static inline struct path module_path(HMODULE module)
{
    struct path path = {""};
    wchar_t wide[PATH_ROOM] = L"";
    GetModuleFileNameW(module, wide, PATH_ROOM);
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, path.text, PATH_ROOM, NULL, NULL);
    return path;
}

static inline struct path own_path(void)
{
    static const wchar_t anchor;
    HMODULE self = NULL;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, &anchor, &self);
    return module_path(self);
}

static inline struct path program_path(void)
{
    return module_path(NULL);
}

static inline FILE *open_file(const char *path, bool to_append)
{
    wchar_t wide[PATH_ROOM] = L"";
    MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, PATH_ROOM);
    return _wfopen(wide, to_append ? L"abN" : L"rbN");
}

static inline bool is_loaded(const char *name)
{
    return GetModuleHandleA(name) != NULL;
}

/* A module that was asked for by address, as in own_path, stays. */
static inline void stay_loaded(void)
{
    own_path();
}

static inline double now(void)
{
    return (double)GetTickCount64() / 1e3;
}

static inline void sleep_for(double seconds)
{
    Sleep((DWORD)(seconds * 1e3));
}

#else
#include <dlfcn.h>
#include <link.h>
#include <time.h>

#define EXPORT __attribute__((visibility("default")))
#define SEPARATOR '/'

/* As the loader spelt it. */
static inline struct path own_path(void)
{
    static const char anchor;
    struct path path = {""};
    Dl_info self;
    if (dladdr(&anchor, &self)) snprintf(path.text, PATH_ROOM, "%s", self.dli_fname);
    return path;
}

static inline struct path program_path(void)
{
    struct path path = {""};
    if (readlink("/proc/self/exe", path.text, PATH_ROOM - 1) < 0) *path.text = '?';
    return path;
}

static inline FILE *open_file(const char *path, bool to_append)
{
    return fopen(path, to_append ? "ae" : "re");
}

static inline int has_name(struct dl_phdr_info *library, size_t size, void *wanted)
{
    (void)size;
    const char *name = basename(library->dlpi_name);
    size_t length = strlen(wanted);
    return !strncmp(name, wanted, length) && (!name[length] || name[length] == '.');
}

/* libfoo.so also matches libfoo.so.1. */
static inline bool is_loaded(const char *name)
{
    return dl_iterate_phdr(has_name, (void *)name);
}

/* Loaders open and close a driver several times; staying loaded makes its constructor run once per
 * process, and its destructor only at the end. */
static inline void stay_loaded(void)
{
    struct path self = own_path();
    if (!dlopen(self.text, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE)) abort();
}

static inline double now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + (double)t.tv_nsec / 1e9;
}

static inline void sleep_for(double seconds)
{
    time_t whole = (time_t)seconds;
    nanosleep(&(struct timespec){whole, (long)((seconds - (double)whole) * 1e9)}, NULL);
}
#endif

static inline const char *file_name(const char *path)
{
    const char *last = strrchr(path, SEPARATOR);
    return last ? last + 1 : path;
}

static inline struct path joined(const char *start, const char *end)
{
    struct path path;
    if (snprintf(path.text, PATH_ROOM, "%s%s", start, end) >= PATH_ROOM) abort();
    return path;
}

/* The library's own path with an ending added. */
static inline struct path own_path_and(const char *ending)
{
    struct path self = own_path();
    return joined(self.text, ending);
}

static inline bool exists(struct path path)
{
    FILE *file = open_file(path.text, false);
    return file && fclose(file) == 0;
}

/* Cuts the next field off `*rest`, as strsep does where there is one. */
static inline char *next_field(char **rest, char separator)
{
    char *field = *rest;
    *rest = field ? strchr(field, separator) : NULL;
    if (*rest) *(*rest)++ = '\0';
    return field;
}

#endif
