#include "survey/inventory/names.h"

#include <string.h>

static const struct {
    const char *pattern, *api;
    bool is_entry;
} api_libraries[] = {
    {"vulkan", "vulkan", true},        {"vulkan-1", "vulkan", true}, {"moltenvk", "vulkan", false},
    {"opencl", "opencl", true},        {"cuda", "cuda", true},       {"nvcuda", "cuda", true},
    {"cudart*", "cuda", false},        {"cublas*", "cuda", false},   {"amdhip64*", "hip", true},
    {"ze_loader", "level-zero", true}, {"metal", "metal", true},
};

/* The C and C++ runtimes, OpenMP, networking, and the core of Windows and macOS. */
static const char *const common_libraries[] = {
    "c",        "m",       "dl",     "rt",          "pthread", "util",     "ld-*",
    "stdc++*",  "c++*",    "gcc_s*", "atomic",      "gomp*",   "omp*",     "z",
    "ssl*",     "crypto*", "curl*",  "selinux",     "tinfo*",  "api-ms-*", "ext-ms-*",
    "kernel32", "ntdll",   "msvc*",  "vcruntime*",  "vcomp*",  "ucrtbase", "advapi32",
    "user32",   "shell32", "ws2_32", "winpthread*", "system",  "objc",     "foundation",
};

/* auditwheel adds 8 hex digits to a name, and delvewheel 32. */
static size_t without_hash(const char *name, size_t size)
{
    size_t dash = size;
    while (dash && name[dash - 1] != '-') dash--;
    size_t digits = size - dash;
    bool hashed = dash > 1 && digits >= 8 && strspn(name + dash, "0123456789abcdef") == digits;
    return hashed ? dash - 1 : size;
}

const char *gv_library_stem(struct arena *arena, const char *path)
{
    const char *name = gv_lower(arena, gv_base_name(path));
    if (gv_starts(name, "lib")) name += 3;
    size_t size = strcspn(name, ".");
    for (size_t shorter; (shorter = without_hash(name, size)) < size;) size = shorter;
    return gv_copy_bytes(arena, name, size);
}

const char *gv_backend_api(struct arena *arena, const char *stem)
{
    if (!gv_starts(stem, "ggml-")) return NULL;
    const char *name = stem + strlen("ggml-");
    const char *api = gv_copy_bytes(arena, name, strcspn(name, "-"));
    return gv_empty(api) || gv_same(api, "base") ? NULL : api;
}

const char *gv_library_api(const char *stem)
{
    for (size_t i = 0; i < COUNT(api_libraries); i++)
        if (gv_matches(stem, api_libraries[i].pattern)) return api_libraries[i].api;
    return NULL;
}

bool gv_is_api_entry(const char *stem, const char *api)
{
    for (size_t i = 0; i < COUNT(api_libraries); i++)
        if (api_libraries[i].is_entry && gv_same(api, api_libraries[i].api) &&
            gv_matches(stem, api_libraries[i].pattern))
            return true;
    return false;
}

bool gv_is_common_library(const char *stem)
{
    for (size_t i = 0; i < COUNT(common_libraries); i++)
        if (gv_matches(stem, common_libraries[i])) return true;
    return false;
}
