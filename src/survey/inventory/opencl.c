/* OpenCL's drivers, as the program's loader finds them. Two loaders are in use, and they read
 * different variables: ocl-icd, and Khronos', which vendors' toolkits ship. */
#include "survey/inventory/parts.h"

#include "os/file.h"
#include "os/host.h"
#include "os/system.h"
#include "survey/inventory/paths.h"

#include <string.h>

enum { MOST_ICD_BYTES = 64 << 10, MOST_LOADER_BYTES = 2 << 20 };

struct opencl {
    struct finder *finder;
    struct arena *arena;
    const struct library *loader;
    struct inventory *inventory;
    const char *vendors, *vendor_path, *filenames; /* the variables' values */
};

/* The system's loader takes hard links for one library too. */
static bool is_one_library(struct arena *arena, const char *a, const char *b)
{
    uint64_t identity = a && b ? gv_quick_file_facts(a).identity : 0;
    return identity ? identity == gv_quick_file_facts(b).identity : gv_same_file(arena, a, b);
}

static void add_driver(const struct opencl *opencl, struct driver driver)
{
    EACH (struct driver, known, opencl->inventory->drivers) {
        if (known->form != FORM_NATIVE || !gv_same(known->api, "opencl")) continue;
        if (!gv_same(known->id, driver.id) &&
            !is_one_library(opencl->arena, known->library, driver.library))
            continue;
        /* Windows has only Khronos' loader, which takes a library once. */
        if (opencl->finder->format == FORMAT_PE) return;
        /* Where the loader is unknown, one manifest is met once for each loader that it may be. */
        known->listed_again |= !driver.manifest || !gv_same(known->manifest, driver.manifest);
        return;
    }
    APPEND(opencl->arena, opencl->inventory->drivers, driver);
}

static void add_library(const struct opencl *opencl, const char *name, const char *manifest)
{
    struct library library = gv_find_library(opencl->finder, opencl->loader, name);
    struct driver driver = {.id = gv_text_or(manifest, library.path),
                            .api = "opencl",
                            .library = library.path,
                            .manifest = manifest,
                            .problem = gv_library_problem(opencl->arena, &library)};
    if (!opencl->finder->uses_current_folder && gv_has_folder(name) && !gv_is_absolute(name))
        driver.problem = (struct outcome){.status = STATUS_UNSUPPORTED,
                                          .detail = "its path depends on the current folder"};
    if (!driver.problem.status && opencl->loader->presence != LIBRARY_FOUND)
        driver.problem = (struct outcome){.status = STATUS_UNSUPPORTED,
                                          .detail = "no OpenCL loader is installed"};
    add_driver(opencl, driver);
}

/* A path that the user has put in a variable is meant, even if it is relative. */
static void add_named_library(const struct opencl *opencl, const char *name)
{
    add_library(opencl, gv_has_folder(name) ? gv_full_path(opencl->arena, name) : name, NULL);
}

/* Both loaders take the first line as it is, so a stray space or carriage return loses a driver. */
static void add_manifest(const struct opencl *opencl, const char *path)
{
    struct arena *arena = opencl->arena;
    const char *text = "", *problem = "it is not a regular file";
    size_t size;
    if (gv_quick_file_facts(path).is_regular)
        problem = gv_read_file(arena, path, MOST_ICD_BYTES, &text, &size);
    const char *name = problem ? NULL : gv_copy_bytes(arena, text, strcspn(text, "\n"));
    if (!problem && !*name) problem = "it names no library";
    if (!problem && gv_ends(name, "\r")) problem = "its line ends with a carriage return";
    if (!problem) {
        add_library(opencl, name, path);
        return;
    }
    struct driver driver = {.id = path, .api = "opencl", .library = path, .manifest = path};
    driver.problem.status = STATUS_ERROR;
    driver.problem.detail = gv_format(arena, "broken manifest: %s", problem);
    add_driver(opencl, driver);
}

static void add_folder(const struct opencl *opencl, const char *folder)
{
    folder = gv_full_path(opencl->arena, folder);
    text_list names = gv_list_folder(opencl->arena, folder);
    EACH (const char *, name, names)
        if (gv_ends(*name, ".icd")) add_manifest(opencl, gv_path_in(opencl->arena, folder, *name));
}

static text_list registered(const struct opencl *opencl)
{
    const char *loader = opencl->loader->presence == LIBRARY_FOUND ? opencl->loader->path : NULL;
    return gv_system_registered(opencl->arena, opencl->finder->environment,
                                REGISTERED_OPENCL_DRIVERS, loader);
}

static void add_places(const struct opencl *opencl, text_list places)
{
    EACH (const char *, place, places) {
        if (opencl->finder->format == FORMAT_PE)
            add_library(opencl, *place, NULL);
        else
            add_folder(opencl, *place);
    }
}

static bool loader_mentions(const struct opencl *opencl, const char *text)
{
    return opencl->loader->presence == LIBRARY_FOUND &&
           gv_file_mentions(opencl->arena, opencl->loader->path,
                            (struct extent){0, MOST_LOADER_BYTES}, text);
}

/* The CUDA toolkit's copy joins the folder and a file's name with nothing between them. */
static bool finds_vendors(const struct opencl *opencl)
{
    if (gv_ends(opencl->vendors, "/")) return true;
    return *opencl->vendors &&
           !(loader_mentions(opencl, "OCL_ICD_FILENAMES") && loader_mentions(opencl, "%s%s") &&
             !loader_mentions(opencl, "%s/%s"));
}

static void add_as_khronos(const struct opencl *opencl)
{
    bool trusted = !opencl->inventory->elevated;
    text_list names =
        gv_split(opencl->arena, trusted ? opencl->filenames : NULL, gv_os_names.list_separator);
    EACH (const char *, name, names)
        if (**name) add_named_library(opencl, *name);
    if (!trusted || !opencl->vendors || opencl->finder->format == FORMAT_PE)
        add_places(opencl, registered(opencl));
    else if (finds_vendors(opencl))
        add_folder(opencl, opencl->vendors);
}

/* A bare name is tried among the usual manifests first. */
static void add_named_manifest(const struct opencl *opencl, text_list folders, const char *name)
{
    struct arena *arena = opencl->arena;
    const char *path = gv_full_path(arena, name);
    EACH (const char *, folder, folders) {
        const char *usual = gv_full_path(arena, gv_path_in(arena, *folder, name));
        if (gv_has_folder(name) || !gv_quick_file_facts(usual).exists) continue;
        path = usual;
        break;
    }
    if (gv_quick_file_facts(path).exists) add_manifest(opencl, path);
}

static void add_as_ocl_icd(const struct opencl *opencl)
{
    const char *vendors = opencl->vendors, *vendor_path = opencl->vendor_path;
    text_list folders =
        gv_empty(vendor_path) ? registered(opencl) : (text_list){&vendor_path, 1, 1};
    if (gv_empty(vendors))
        add_places(opencl, folders);
    else if (gv_quick_file_facts(vendors).is_folder)
        add_folder(opencl, vendors);
    else if (gv_ends(vendors, ".icd"))
        add_named_manifest(opencl, folders, vendors);
    /* Anything else is a library. One that does not exist is a way to ask for no driver. */
    else if (gv_quick_file_facts(vendors).exists ||
             gv_find_library(opencl->finder, opencl->loader, vendors).presence)
        add_named_library(opencl, vendors);
}

static bool loaders_agree(const struct opencl *opencl)
{
    if (!gv_empty(opencl->filenames) || !gv_empty(opencl->vendor_path)) return false;
    return !opencl->vendors ||
           (!opencl->inventory->elevated && gv_quick_file_facts(opencl->vendors).is_folder);
}

void gv_add_opencl(struct finder *finder, const struct library *loader, struct inventory *inventory)
{
    struct opencl opencl = {.finder = finder,
                            .arena = finder->arena,
                            .loader = loader,
                            .inventory = inventory,
                            .vendors = gv_value(finder->environment, "OCL_ICD_VENDORS"),
                            .vendor_path = gv_value(finder->environment, "OPENCL_VENDOR_PATH"),
                            .filenames = gv_value(finder->environment, "OCL_ICD_FILENAMES")};
    if (finder->format == FORMAT_PE || loaders_agree(&opencl)) {
        add_as_khronos(&opencl);
        return;
    }
    /* Each names a variable that the other lacks. One that is neither gets the drivers of both. */
    bool ocl_icd = loader_mentions(&opencl, "OPENCL_VENDOR_PATH");
    bool khronos = loader_mentions(&opencl, "OCL_ICD_FILENAMES");
    if (khronos || !ocl_icd) add_as_khronos(&opencl);
    if (ocl_icd || !khronos) add_as_ocl_icd(&opencl);
}
