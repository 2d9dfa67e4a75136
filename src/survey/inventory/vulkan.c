/* Vulkan's drivers and implicit layers, as its loader finds them. */
#include "survey/inventory/parts.h"

#include "os/file.h"
#include "os/host.h"
#include "os/system.h"
#include "survey/inventory/manifest.h"
#include "survey/inventory/paths.h"

#include <string.h>

enum { MOST_MANIFEST_BYTES = 1 << 20, MOST_GLOBS = 16 };

struct vulkan {
    struct finder *finder;
    struct arena *arena;
    const struct library *loader;
    variable_list variables; /* none when elevated */
};

/* ---- Manifests ---- */

/* A second name for a manifest is kept, because the loader's filters go by name. */
static void add_manifest(struct arena *arena, text_list *manifests, const char *path)
{
    const char *name = gv_base_name(path);
    EACH (const char *, known, *manifests)
        if (gv_ends(*known, name) && gv_same(gv_base_name(*known), name) &&
            gv_same_file(arena, *known, path))
            return;
    APPEND(arena, *manifests, path);
}

static void add_place(struct arena *arena, text_list *manifests, const char *place)
{
    place = gv_full_path(arena, place);
    if (gv_ends(place, ".json")) {
        /* Naming a file that does not exist is the usual way to ask for no driver. */
        if (gv_quick_file_facts(place).exists) add_manifest(arena, manifests, place);
        return;
    }
    text_list names = gv_list_folder(arena, place);
    EACH (const char *, name, names)
        if (gv_ends(*name, ".json"))
            add_manifest(arena, manifests, gv_path_in(arena, place, *name));
}

/* `instead` and `added` are the values of the variables that replace and extend the search. */
static text_list find_manifests(const struct vulkan *vulkan, enum registered what,
                                const char *instead, const char *added)
{
    struct arena *arena = vulkan->arena;
    text_list manifests = {0};
    text_list places = gv_split(arena, instead ? instead : added, gv_os_names.list_separator);
    EACH (const char *, place, places)
        if (**place) add_place(arena, &manifests, *place);
    if (instead) return manifests;
    const char *loader = vulkan->loader->presence == LIBRARY_FOUND ? vulkan->loader->path : NULL;
    bool windows = vulkan->finder->format == FORMAT_PE; /* its folders come from variables */
    places = gv_system_registered(arena, windows ? vulkan->finder->environment : vulkan->variables,
                                  what, loader);
    EACH (const char *, place, places)
        if (gv_is_absolute(*place)) add_place(arena, &manifests, *place);
    return manifests;
}

static const char *read_manifest(struct arena *arena, const char *path, struct manifest *manifest)
{
    const char *text;
    size_t size;
    struct file_facts facts = gv_quick_file_facts(path);
    if (facts.exists && !facts.is_regular) return "it is not a regular file";
    const char *problem = gv_read_file(arena, path, MOST_MANIFEST_BYTES, &text, &size);
    return problem ? problem : gv_parse_manifest(arena, text, manifest);
}

static struct library find_library(const struct vulkan *vulkan, const char *manifest,
                                   const struct manifest_entry *entry)
{
    struct arena *arena = vulkan->arena;
    const char *name = entry->library_path;
    if (gv_has_folder(name) && !gv_is_absolute(name))
        name = gv_full_path(arena, gv_path_in(arena, gv_folder_of(arena, manifest), name));
    struct library library = gv_find_library(vulkan->finder, vulkan->loader, name);
    if (gv_same(entry->library_arch, sizeof(void *) == 8 ? "32" : "64"))
        library.presence = LIBRARY_FOREIGN;
    return library;
}

/* ---- Filters ---- */

/* The loader takes `*` for a wildcard only at either end. */
static bool glob_matches(const char *name, const char *glob)
{
    const char *inner = *glob ? strchr(glob + 1, '*') : NULL;
    return (!inner || !inner[1]) && gv_matches(name, glob);
}

static bool filter_matches(const struct vulkan *vulkan, const char *variable, const char *name)
{
    text_list globs = gv_split(vulkan->arena, gv_value(vulkan->variables, variable), ',');
    size_t count = 0;
    EACH (const char *, glob, globs) {
        if (!**glob) continue;
        if (count++ == MOST_GLOBS) break;
        if (gv_same_any_case(*glob, "~all~") || glob_matches(name, *glob)) return true;
    }
    return false;
}

/* The variable that keeps this manifest's driver from loading, or NULL. */
static const char *masking_variable(const struct vulkan *vulkan, const char *manifest)
{
    const char *select = "VK_LOADER_DRIVERS_SELECT", *disable = "VK_LOADER_DRIVERS_DISABLE";
    const char *name = gv_base_name(manifest);
    if (filter_matches(vulkan, select, name)) return NULL;
    if (filter_matches(vulkan, disable, name)) return disable;
    const char *selected = gv_text_or(gv_value(vulkan->variables, select), "");
    return selected[strspn(selected, ",")] ? select : NULL;
}

/* ---- Drivers ---- */

static struct driver read_driver(const struct vulkan *vulkan, const char *path)
{
    struct driver driver = {.id = path, .api = "vulkan", .manifest = path, .library = path};
    struct manifest manifest = {0};
    const char *problem = read_manifest(vulkan->arena, path, &manifest);
    if (!problem && gv_empty(manifest.driver.library_path)) problem = "it names no library";
    if (problem) {
        driver.problem.status = STATUS_ERROR;
        driver.problem.detail = gv_format(vulkan->arena, "broken manifest: %s", problem);
    } else {
        struct library library = find_library(vulkan, path, &manifest.driver);
        driver.library = library.path;
        driver.problem = gv_library_problem(vulkan->arena, &library);
    }
    if (!driver.problem.status && vulkan->loader->presence != LIBRARY_FOUND)
        driver.problem = (struct outcome){.status = STATUS_UNSUPPORTED,
                                          .detail = "no Vulkan loader is installed"};
    const char *mask = masking_variable(vulkan, path);
    if (mask) driver.problem = (struct outcome){.status = STATUS_MASKED, .detail = mask};
    return driver;
}

static void add_drivers(const struct vulkan *vulkan, struct inventory *inventory)
{
    const char *files = gv_value(vulkan->variables, "VK_DRIVER_FILES");
    if (!files) files = gv_value(vulkan->variables, "VK_ICD_FILENAMES");
    text_list manifests = find_manifests(vulkan, REGISTERED_VULKAN_DRIVERS, files,
                                         gv_value(vulkan->variables, "VK_ADD_DRIVER_FILES"));
    EACH (const char *, path, manifests) {
        struct driver driver = read_driver(vulkan, *path);
        APPEND(vulkan->arena, inventory->drivers, driver);
    }
}

/* ---- Layers ---- */

/* A layer's own variables count even when elevated. On Windows their letter case does not. */
static const char *own_value(const struct finder *finder, const char *name)
{
    if (finder->format != FORMAT_PE) return gv_value(finder->environment, name);
    EACH (const struct variable, variable, finder->environment)
        if (gv_same_any_case(variable->name, name)) return variable->value;
    return NULL;
}

static bool is_on(const struct vulkan *vulkan, const struct manifest_entry *layer)
{
    /* The loader passes over an implicit layer that offers no way to switch it off. */
    if (gv_empty(layer->name) || gv_empty(layer->disable.name) || gv_same(layer->type, "DEVICE"))
        return false;
    if (own_value(vulkan->finder, layer->disable.name)) return false;
    if (filter_matches(vulkan, "VK_LOADER_LAYERS_ENABLE", layer->name)) return true;
    const char *disable = "VK_LOADER_LAYERS_DISABLE";
    if ((filter_matches(vulkan, disable, layer->name) ||
         gv_contains_any_case(gv_value(vulkan->variables, disable), "~implicit~")) &&
        !filter_matches(vulkan, "VK_LOADER_LAYERS_ALLOW", layer->name))
        return false;
    return !layer->enable.name ||
           gv_same(own_value(vulkan->finder, layer->enable.name), layer->enable.value);
}

static void add_layer(const struct vulkan *vulkan, const char *path,
                      const struct manifest_entry *entry, struct inventory *inventory)
{
    if (!is_on(vulkan, entry)) return;
    EACH (const struct layer, known, inventory->layers)
        if (gv_same(known->name, entry->name)) return;
    struct library library = {0}; /* a layer that only gathers others has none */
    if (!gv_empty(entry->library_path)) library = find_library(vulkan, path, entry);
    if (library.presence == LIBRARY_FOREIGN) return;
    struct layer layer = {entry->name, path, library.path, entry->disable.name,
                          gv_text_or(entry->disable.value, "1")};
    APPEND(vulkan->arena, inventory->layers, layer);
}

static void add_layers(const struct vulkan *vulkan, struct inventory *inventory)
{
    text_list manifests = find_manifests(vulkan, REGISTERED_VULKAN_LAYERS,
                                         gv_value(vulkan->variables, "VK_IMPLICIT_LAYER_PATH"),
                                         gv_value(vulkan->variables, "VK_ADD_IMPLICIT_LAYER_PATH"));
    EACH (const char *, path, manifests) {
        struct manifest manifest = {0};
        if (read_manifest(vulkan->arena, *path, &manifest)) continue;
        EACH (const struct manifest_entry, entry, manifest.layers)
            add_layer(vulkan, *path, entry, inventory);
    }
    for (const char *const *name = gv_layer_switches; *name; name++)
        if (!gv_empty(gv_value(vulkan->variables, *name)))
            APPEND(vulkan->arena, inventory->layers, (struct layer){.name = *name});
}

void gv_add_vulkan(struct finder *finder, const struct library *loader, struct inventory *inventory)
{
    struct vulkan vulkan = {finder, finder->arena, loader, {0}};
    if (!inventory->elevated) vulkan.variables = finder->environment;
    add_drivers(&vulkan, inventory);
    add_layers(&vulkan, inventory);
}
