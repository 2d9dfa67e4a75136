#include "os/system.h"

#include "os/file.h"
#include "os/linux/sysfs.h"
#include "os/posix/vulkan.h"

#include <sys/auxv.h>
#include <time.h>

#if defined(__x86_64__)
#define TRIPLET "x86_64-linux-gnu"
#elif defined(__aarch64__)
#define TRIPLET "aarch64-linux-gnu"
#else
#define TRIPLET "." /* ld.so.cache knows the folder */
#endif

void gv_system_describe(struct arena *arena, struct inventory *inventory)
{
    inventory->os = "linux";
    inventory->elevated = getauxval(AT_SECURE) != 0;
    gv_read_sysfs(arena, "", inventory);
}

/* ---- Manifests ---- */

/* Where a loader that is not the distribution's was installed, or NULL. */
static const char *own_prefix(struct arena *arena, const char *loader)
{
    if (!loader || gv_starts(loader, "/lib") || gv_starts(loader, "/usr/lib")) return NULL;
    const char *folder = gv_folder_of(arena, gv_text_or(gv_real_path(arena, loader), loader));
    if (gv_ends(folder, "/" TRIPLET)) folder = gv_folder_of(arena, folder);
    return gv_starts(gv_base_name(folder), "lib") ? gv_folder_of(arena, folder) : NULL;
}

static bool is_conda(struct arena *arena, const char *prefix)
{
    return prefix && gv_file_facts(gv_format(arena, "%s/conda-meta", prefix)).is_folder;
}

/* conda-forge's ocl-icd looks in its environment alone. Toolkits' loaders look in /etc. */
static text_list opencl_folders(struct arena *arena, const char *prefix)
{
    text_list folders = {0};
    const char *own = prefix ? gv_format(arena, "%s/etc/OpenCL/vendors", prefix) : NULL;
    bool has_own = is_conda(arena, prefix) && gv_file_facts(own).is_folder;
    APPEND(arena, folders, has_own ? own : "/etc/OpenCL/vendors");
    return folders;
}

text_list gv_system_registered(struct arena *arena, variable_list environment, enum registered what,
                               const char *loader)
{
    const char *prefix = own_prefix(arena, loader);
    if (what == REGISTERED_OPENCL_DRIVERS) return opencl_folders(arena, prefix);
    /* The loader's sysconfdir, which conda-forge sets to share. */
    const char *own =
        prefix ? gv_format(arena, "%s/%s", prefix, is_conda(arena, prefix) ? "share" : "etc")
               : NULL;
    return gv_vulkan_folders(arena, environment, what, own);
}

/* ---- Libraries ---- */

static void add_under(struct arena *arena, text_list *paths, const char *folder, const char *name)
{
    if (!gv_empty(folder)) APPEND(arena, *paths, gv_format(arena, "%s/%s", folder, name));
}

static bool is_runtime(const char *name)
{
    return gv_starts(name, "libcuda.") || gv_starts(name, "libamdhip64.") ||
           gv_starts(name, "libze_loader.");
}

text_list gv_system_library_paths(struct arena *arena, variable_list environment, const char *name)
{
    /* The dynamic loader's defaults on the common distributions, and where NixOS keeps drivers. */
    static const char *const folders[] = {
#ifndef __GLIBC__
        "/usr/local/lib",
#endif
        ("/usr/lib/" TRIPLET), "/usr/lib64", "/usr/lib", "/run/opengl-driver/lib"};
    static const char *const old_folders[] = {("/lib/" TRIPLET), "/lib64", "/lib"};
    text_list paths = {0};
    for (size_t i = 0; i < COUNT(folders); i++) add_under(arena, &paths, folders[i], name);
    /* Most launches look for runtimes in vain, and no vendor puts one outside /usr. */
    for (size_t i = 0; i < COUNT(old_folders) && !is_runtime(name); i++)
        add_under(arena, &paths, old_folders[i], name);
    if (gv_starts(name, "libcuda.")) add_under(arena, &paths, "/usr/lib/wsl/lib", name);
    if (gv_starts(name, "libamdhip64.")) {
        const char *leaf = gv_format(arena, "lib/%s", name);
        add_under(arena, &paths, gv_value(environment, "ROCM_PATH"), leaf);
        add_under(arena, &paths, "/opt/rocm", leaf);
    }
    return paths;
}

text_list gv_system_library_indexes(struct arena *arena)
{
    text_list files = {0};
    APPEND(arena, files, "/etc/ld.so.cache");
    return files;
}

/* ---- The epoch ---- */

static int64_t nanoseconds(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* The two clocks differ by exactly the time slept, but cannot be read at one instant. Readings
 * before and after bound the difference, and are repeated until both bounds round alike. */
static long long seconds_slept(void)
{
    const int64_t second = 1000000000;
    int64_t least = 0, most = 1;
    for (int tries = 0; tries < 100 && least != most; tries++) {
        int64_t before = nanoseconds(CLOCK_MONOTONIC), boot = nanoseconds(CLOCK_BOOTTIME);
        least = (boot - nanoseconds(CLOCK_MONOTONIC) + second / 2) / second;
        most = (boot - before + second / 2) / second;
    }
    return least;
}

const char *gv_system_epoch(struct arena *arena)
{
    const char *boot = gv_kernel_text(arena, "/proc/sys/kernel/random", "boot_id");
    return gv_format(arena, "%s+%lld", gv_text_or(boot, "unknown"), seconds_slept());
}
