/* The filter on Linux: a driver that stands for the others. So it serves every loader, also one
 * that a program brings along under another name.
 *
 * Programs get the drivers' own objects and call the drivers directly. Only two entries in a
 * driver's table are turned to the filter, and in place: Intel's driver refuses an object that
 * points at any other table, and a wrapped platform could be unwrapped through its devices. */
#include "filter/opencl/devices.h"
#include "filter/opencl/marker.h"
#include "model/filters.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* ---- What takes the drivers' place ---- */

/* A loader may pass on a call that names no platform, so each needs functions of its own. */
#define EACH_NARROWED(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7)
static const struct platform *narrowed[8];

#define DEFINE(n)                                                                                  \
    static int32_t list_##n(struct object *named, uint64_t type, uint32_t room, word *found,       \
                            uint32_t *count)                                                       \
    {                                                                                              \
        return gv_list_devices(named ? gv_platform_of(named) : narrowed[n], type, room, found,     \
                               count);                                                             \
    }                                                                                              \
    static word context_##n(const word *properties, uint64_t type, word notify, word user,         \
                            int32_t *code)                                                         \
    {                                                                                              \
        struct object *named = gv_named_platform(properties);                                      \
        return gv_context_of_type(named ? gv_platform_of(named) : narrowed[n], properties, type,   \
                                  notify, user, code);                                             \
    }
EACH_NARROWED(DEFINE)

static const enum slot turned[] = {SLOT_clGetDeviceIDs, SLOT_clCreateContextFromType};
#define ROW(n) {(function)list_##n, (function)context_##n},
static const function replacements[][2] = {EACH_NARROWED(ROW)};
enum { MOST_NARROWED = sizeof replacements / sizeof *replacements };

/* ---- Turning a table ---- */

static uintptr_t page_of(uintptr_t address)
{
    return address - address % (uintptr_t)sysconf(_SC_PAGESIZE);
}

/* The dynamic loader protects the whole pages of a library's constant pointers. */
static int protects(struct dl_phdr_info *library, size_t size, void *address)
{
    (void)size;
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        uintptr_t start = library->dlpi_addr + library->dlpi_phdr[i].p_vaddr;
        if (library->dlpi_phdr[i].p_type == PT_GNU_RELRO && (uintptr_t)address >= page_of(start) &&
            (uintptr_t)address < page_of(start + library->dlpi_phdr[i].p_memsz))
            return 1;
    }
    return 0;
}

static void turn(function *entry, function replacement)
{
    char *page = (char *)entry - ((uintptr_t)entry - page_of((uintptr_t)entry));
    if (mprotect(page, 1, PROT_READ | PROT_WRITE) != 0) return;
    *entry = replacement;
    if (dl_iterate_phdr(protects, page)) mprotect(page, 1, PROT_READ);
}

static void narrow_platforms(void)
{
    for (size_t i = 0, n = 0; i < gv_offered.count && n < MOST_NARROWED; i++) {
        if (!gv_offered.at[i]->hidden_count) continue;
        narrowed[n] = gv_offered.at[i];
        function *table = (function *)narrowed[n]->object->table;
        for (size_t k = 0; k < 2; k++) turn(&table[turned[k]], replacements[n][k]);
        n++;
    }
}

/* ---- Loading ---- */

static void add_driver(const char *path)
{
    void *library = dlopen(path, RTLD_LAZY);
    if (!library || dlsym(library, FILTER_MARKER_NAME)) return;
    void *address = dlsym(library, "clGetExtensionFunctionAddress");
    find_function find = NULL;
    memcpy(&find, &address, sizeof find);
    gv_add_driver(find);
}

static void load_drivers(void)
{
    for (const char *entry = getenv(OPENCL_FILTER_VARIABLE); entry && *entry;
         entry += strspn(entry, ";")) {
        char path[PATH_MAX] = "";
        size_t length = strcspn(entry, ";");
        if (length && length < sizeof path) add_driver(memcpy(path, entry, length));
        entry += length;
    }
    gv_hide_devices();
    narrow_platforms();
}

/* ---- What a loader asks of a driver ---- */

static int32_t list_platforms(uint32_t room, struct object **found, uint32_t *count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_drivers);
    return gv_list_platforms(room, found, count);
}

static int32_t platform_info(void *object, uint32_t what, size_t room, void *to, size_t *size)
{
    const struct platform *platform = gv_platform_of(object);
    if (!platform) return BAD_PLATFORM;
    return ((info_function)platform->table[SLOT_clGetPlatformInfo])(object, what, room, to, size);
}

/* For drivers that leave their table to the loader. */
static function find_in_platform(struct object *object, const char *name)
{
    const struct platform *platform = gv_platform_of(object);
    for (size_t n = 0; platform && n < MOST_NARROWED; n++)
        for (size_t k = 0; k < 2; k++)
            if (narrowed[n] == platform && strcmp(name, gv_slot_names[turned[k]]) == 0)
                return replacements[n][k];
    function find = platform ? platform->find("clIcdGetFunctionAddressForPlatformKHR") : NULL;
    return find ? ((find_for_platform)find)(object, name) : NULL;
}

static int32_t set_loaders_table(struct object *object, void *table)
{
    const struct platform *platform = gv_platform_of(object);
    function set = platform ? platform->find("clIcdSetPlatformDispatchDataKHR") : NULL;
    return set ? ((int32_t(*)(struct object *, void *))set)(object, table) : BAD_PLATFORM;
}

EXPORT function clGetExtensionFunctionAddress(const char *name)
{
    if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0) return (function)list_platforms;
    if (strcmp(name, "clGetPlatformInfo") == 0) return (function)platform_info;
    if (strcmp(name, "clIcdGetFunctionAddressForPlatformKHR") == 0)
        return (function)find_in_platform;
    if (strcmp(name, "clIcdSetPlatformDispatchDataKHR") == 0) return (function)set_loaders_table;
    return gv_vendors_extension(name);
}
