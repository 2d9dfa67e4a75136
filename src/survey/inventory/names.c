#include "survey/inventory/names.h"

#include <string.h>

/* The C and C++ runtimes, OpenMP, networking, and the core of Windows and macOS. */
static const char *const common_libraries[] = {
    "c",          "m",           "dl",       "rt",       "pthread",    "util",
    "ld-*",       "stdc++*",     "c++*",     "gcc_s*",   "atomic",     "gomp*",
    "omp*",       "z",           "ssl*",     "crypto*",  "curl*",      "selinux",
    "tinfo*",     "api-ms-*",    "ext-ms-*", "kernel32", "ntdll",      "msvc*",
    "vcruntime*", "vcomp*",      "ucrtbase", "advapi32", "user32",     "shell32",
    "ws2_32",     "winpthread*", "system",   "objc",     "foundation", NULL,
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
    api_list apis = gv_apis();
    EACH (const struct api, api, apis)
        if (gv_is_api_entry(stem, api) || gv_matches_any(stem, api->user_stems)) return api->name;
    return NULL;
}

bool gv_is_api_entry(const char *stem, const struct api *api)
{
    return gv_matches_any(stem, api->entry_stems);
}

bool gv_is_common_library(const char *stem)
{
    return gv_matches_any(stem, common_libraries);
}
