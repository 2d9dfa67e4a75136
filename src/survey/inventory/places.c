#include "survey/inventory/places.h"

#include "model/apis.h"
#include "os/file.h"
#include "os/host.h"
#include "survey/inventory/paths.h"

#include <string.h>

enum { MOST_PLACES = 256 };

/* Beside the library: what was unpacked with it, and in site-packages the vendors' wheels. */
static const char *const near_places[] = {".",
                                          "lib",
                                          "../lib",
                                          "../lib64",
                                          "*",
                                          "../cudart*",
                                          "../vendor/*",
                                          "../../nvidia/*/lib",
                                          "../../nvidia/*/bin",
                                          "../../torch/lib",
                                          NULL};

/* A first part with `$` is a variable. */
static const char *const linux_places[] = {"$CONDA_PREFIX/lib",
                                           "$CONDA_PREFIX/targets/*/lib",
                                           "$CONDA_PREFIX/lib/python3*/site-packages/nvidia/*/lib",
                                           "$VIRTUAL_ENV/lib/python3*/site-packages/nvidia/*/lib",
                                           "$CUDA_HOME/lib*",
                                           "$CUDA_PATH/lib*",
                                           "$ROCM_PATH/lib",
                                           "$ROCM_PATH/llvm/lib",
                                           "$HIP_PATH/lib",
                                           "$ONEAPI_ROOT/*/latest/lib",
                                           "$VULKAN_SDK/lib",
                                           "/usr/lib/wsl/lib",
                                           "/usr/local/nvidia/lib64",
                                           "/usr/lib64-nvidia",
                                           "/run/opengl-driver/lib",
                                           "/usr/local/cuda/lib64",
                                           "/usr/local/cuda-*/lib64",
                                           "/opt/cuda/lib64",
                                           "/opt/rocm/lib",
                                           "/opt/rocm/llvm/lib",
                                           "/opt/rocm-*/lib",
                                           "/opt/rocm-*/llvm/lib",
                                           "/opt/intel/oneapi/*/latest/lib",
                                           "/usr/local/lib",
                                           "/usr/local/lib64",
                                           "$HOME/.local/lib/python3*/site-packages/nvidia/*/lib",
                                           NULL};

static const char *const windows_places[] = {
    "$CONDA_PREFIX/Library/bin",
    "$VIRTUAL_ENV/Lib/site-packages/nvidia/*/bin",
    "$CUDA_PATH/bin",
    "$CUDA_PATH/bin/x64",
    "$HIP_PATH/bin",
    "$PROGRAMFILES/NVIDIA GPU Computing Toolkit/CUDA/*/bin",
    "$PROGRAMFILES/AMD/ROCm/*/bin",
    NULL};

/* The folders that a pattern means, with later versions first. */
static text_list matching(struct arena *arena, const char *root, const char *pattern)
{
    text_list folders = {0}, parts = gv_split(arena, pattern, '/');
    if (!gv_empty(root) && gv_is_absolute(root)) APPEND(arena, folders, root);
    EACH (const char *, part, parts) {
        text_list deeper = {0};
        EACH (const char *, folder, folders) {
            text_list names = strchr(*part, '*') ? gv_list_matching(arena, *folder, *part)
                                                 : (text_list){part, 1, 1};
            while (names.count-- && deeper.count < MOST_PLACES) {
                const char *path = gv_path_in(arena, *folder, names.at[names.count]);
                if (gv_quick_file_facts(path).is_folder) APPEND(arena, deeper, path);
            }
        }
        folders = deeper;
    }
    return folders;
}

/* A toolkit's stubs have the right names, and compute nothing. */
static void add_place(struct arena *arena, text_list *places, const char *folder)
{
    if (places->count < MOST_PLACES && !gv_ends(folder, "/stubs") &&
        !strpbrk(folder, gv_os_names.library_breaks) && !strchr(folder, '$'))
        gv_add_once(arena, places, gv_full_path(arena, folder));
}

text_list gv_stray_places(struct arena *arena, variable_list environment, const char *library)
{
    text_list places = {0};
    const char *home = gv_folder_of(arena, library);
    const uint64_t rights = gv_quick_file_facts(home).rights;
    EACH_WORD (pattern, near_places) {
        const text_list folders =
            gv_is_shared_place(home) ? (text_list){0} : matching(arena, home, *pattern);
        EACH (const char *const, folder, folders) {
            const struct file_facts facts = gv_file_facts(*folder);
            if (facts.is_private || facts.rights == rights) add_place(arena, &places, *folder);
        }
    }
    EACH_WORD (pattern, gv_same(gv_os_names.os, "windows") ? windows_places : linux_places) {
        const size_t size = strcspn(*pattern, "/");
        const char *root =
            size ? gv_value(environment, gv_copy_bytes(arena, *pattern + 1, size - 1)) : "/";
        const text_list folders = matching(arena, root, *pattern + size + 1);
        EACH (const char *const, folder, folders) add_place(arena, &places, *folder);
    }
    return places;
}

bool gv_is_shared_place(const char *folder)
{
    const char *rest = folder + (gv_starts(folder, "/usr/") ? strlen("/usr") : 0);
    return gv_same(rest, "/lib") || gv_same(rest, "/lib64") ||
           (gv_matches(rest, "/lib/*-linux-*") && !strchr(rest + strlen("/lib/"), '/')) ||
           gv_matches(folder, "*/Windows/System32");
}
