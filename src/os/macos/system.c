/* Metal has no driver files, so its devices are known only through a program's ggml backend. */
#include "os/system.h"

#include "os/file.h"
#include "os/posix/vulkan.h"

#include <mach/mach.h>
#include <sys/sysctl.h>
#include <sys/time.h>
#include <unistd.h>

/* Homebrew's on Apple's processors, Homebrew's on Intel's and the Vulkan SDK's, MacPorts'. */
static const char *const prefixes[] = {"/opt/homebrew", "/usr/local", "/opt/local"};

static bool ask_kernel(const char *name, void *value, size_t size)
{
    return sysctlbyname(name, value, &size, NULL, 0) == 0;
}

static const char *kernel_text(struct arena *arena, const char *name)
{
    char text[256] = "";
    return ask_kernel(name, text, sizeof text - 1) && *text ? gv_copy(arena, text) : NULL;
}

static uint64_t available_bytes(void)
{
    vm_statistics64_data_t pages;
    mach_msg_type_number_t count = HOST_VM_INFO64_COUNT;
    vm_size_t page_size = 0;
    mach_port_t host = mach_host_self();
    bool known =
        host_page_size(host, &page_size) == KERN_SUCCESS &&
        host_statistics64(host, HOST_VM_INFO64, (host_info64_t)&pages, &count) == KERN_SUCCESS;
    mach_port_deallocate(mach_task_self(), host);
    return known ? ((uint64_t)pages.free_count + pages.inactive_count) * page_size : 0;
}

void gv_system_describe(struct arena *arena, struct inventory *inventory)
{
    inventory->os = "macos";
    inventory->machine = kernel_text(arena, "hw.model");
    inventory->elevated = geteuid() != getuid() || getegid() != getgid();
    ask_kernel("hw.memsize", &inventory->memory_bytes, sizeof inventory->memory_bytes);
    inventory->available_bytes = available_bytes();
}

text_list gv_system_registered(struct arena *arena, variable_list environment, enum registered what,
                               const char *loader)
{
    /* Apple's OpenCL is a framework, not a loader, and takes no drivers. */
    if (what == REGISTERED_OPENCL_DRIVERS) return (text_list){0};
    const char *prefix = gv_folder_of(arena, gv_folder_of(arena, loader));
    const char *own = prefix ? gv_format(arena, "%s/etc:%s/share", prefix, prefix) : NULL;
    return gv_vulkan_folders(arena, environment, what, own);
}

text_list gv_system_library_paths(struct arena *arena, variable_list environment, const char *name)
{
    text_list paths = {0};
    text_list folders = gv_split(arena, gv_value(environment, "DYLD_FALLBACK_LIBRARY_PATH"), ':');
    EACH (const char *, folder, folders)
        if (gv_is_absolute(*folder)) APPEND(arena, paths, gv_format(arena, "%s/%s", *folder, name));
    for (size_t i = 0; i < COUNT(prefixes); i++)
        APPEND(arena, paths, gv_format(arena, "%s/lib/%s", prefixes[i], name));
    return paths;
}

/* A folder's time changes when something is put into it. */
text_list gv_system_library_indexes(struct arena *arena)
{
    text_list folders = {0};
    for (size_t i = 0; i < COUNT(prefixes); i++)
        APPEND(arena, folders, gv_format(arena, "%s/lib", prefixes[i]));
    return folders;
}

const char *gv_system_epoch(struct arena *arena)
{
    struct timeval woke = {0};
    ask_kernel("kern.waketime", &woke, sizeof woke);
    const char *boot = kernel_text(arena, "kern.bootsessionuuid");
    return gv_format(arena, "%s+%ld", gv_text_or(boot, "unknown"), (long)woke.tv_sec);
}
