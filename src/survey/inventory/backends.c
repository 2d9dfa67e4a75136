/* ggml's backends: those that are linked, the plugins, and the one that a variable names. */
#include "survey/inventory/parts.h"

#include "os/file.h"
#include "os/host.h"
#include "survey/inventory/names.h"
#include "survey/inventory/paths.h"

#include <string.h>

/* The orders of ggml's registry and of ggml_backend_load_all. "*" is every other name. */
static const char *const linked_order[] = {
    "cuda",   "hip",     "musa", "metal", "sycl", "vulkan",   "webgpu", "zdnn", "virtgpu", "opencl",
    "zendnn", "hexagon", "cann", "blas",  "rpc",  "openvino", "*",      "cpu",  NULL};
static const char *const plugin_order[] = {
    "blas",   "zendnn",  "zdnn",   "cann",    "cuda", "hip",      "metal", "rpc", "sycl",
    "vulkan", "virtgpu", "opencl", "hexagon", "musa", "openvino", "cpu",   NULL};

enum { MOST_GGML_BYTES = 1 << 20 };

struct plugin {
    const char *path, *api;
    bool is_variant; /* libggml-NAME-*.so, which ggml scores, and prefers to libggml-NAME.so */
};
typedef LIST(struct plugin) plugin_list;

static bool is_listed(struct arena *arena, const struct inventory *inventory, const char *api,
                      const struct library *library)
{
    EACH (const struct driver, driver, inventory->drivers) {
        if (!gv_same(driver->api, api)) continue;
        if (gv_same_file(arena, driver->library, library->path)) return true;
        /* In a wheel, libggml-cpu.so is a copy of the linked libggml-cpu.so.0 beside it. */
        if (driver->form == FORM_LINKED &&
            gv_same(gv_library_stem(arena, driver->library), library->stem) &&
            gv_same(gv_folder_of(arena, driver->library), gv_folder_of(arena, library->path)))
            return true;
    }
    return false;
}

static void add_backend(struct arena *arena, const struct library *library, const char *api,
                        enum driver_form form, struct inventory *inventory)
{
    if (is_listed(arena, inventory, api, library)) return;
    struct driver driver = {
        .id = library->path, .api = api, .library = library->path, .form = form};
    driver.problem = gv_library_problem(arena, library);
    APPEND(arena, inventory->drivers, driver);
}

static size_t add_linked(const struct finder *finder, struct inventory *inventory)
{
    size_t before = inventory->drivers.count;
    EACH_WORD (turn, linked_order) {
        EACH (const struct library, library, finder->loaded) {
            const char *api = gv_backend_api(finder->arena, library->stem);
            if (!api) continue;
            bool known = gv_is_among(api, linked_order);
            if (gv_same(known ? api : "*", *turn))
                add_backend(finder->arena, library, api, FORM_LINKED, inventory);
        }
    }
    return inventory->drivers.count - before;
}

/* ---- Where plugins lie ---- */

/* Gives how many the folder holds. */
static size_t list_plugins(const struct finder *finder, const char *folder, bool known_only,
                           plugin_list *plugins)
{
    struct arena *arena = finder->arena;
    bool windows = finder->format == FORMAT_PE;
    const char *prefix = windows ? "ggml-" : "libggml-", *extension = windows ? ".dll" : ".so";
    size_t before = plugins->count;
    text_list names = gv_list_matching(arena, folder, windows ? "ggml-*" : "libggml-*");
    EACH (const char *, name, names) {
        const char *spelling = windows ? gv_lower(arena, *name) : *name;
        if (!gv_starts(spelling, prefix) || !gv_ends(spelling, extension)) continue;
        const char *api = gv_backend_api(arena, gv_library_stem(arena, *name));
        if (!api || (known_only && !gv_is_among(api, plugin_order))) continue;
        const char *rest = spelling + strlen(prefix) + strlen(api);
        if (*rest != '-' && !gv_same(rest, extension)) continue;
        struct plugin plugin = {gv_path_in(arena, folder, *name), api, *rest == '-'};
        APPEND(arena, *plugins, plugin);
    }
    return plugins->count - before;
}

/* The absolute paths among a library's constants. */
static text_list paths_in_file(struct arena *arena, const char *path)
{
    text_list paths = {0};
    const char *bytes;
    size_t size;
    if (gv_read_file(arena, path, MOST_GGML_BYTES, &bytes, &size)) return paths;
    const char *end = bytes + size;
    for (const char *at = bytes; (at = memchr(at, '/', (size_t)(end - at))) != NULL;) {
        size_t length = strlen(at);
        bool starts_text = at > bytes && !at[-1];
        if (starts_text && length > 4 && gv_same(gv_printable(arena, at), at) &&
            !gv_starts(at, "/proc/") && !gv_ends(at, ".cpp") && paths.count < MOST_IMPORTS)
            APPEND(arena, paths, at);
        at += starts_text ? length : 1;
    }
    return paths;
}

/* GGML_BACKEND_DIR is a constant in libggml, unless the compiler has taken it apart. Then the
 * places that Debian and Homebrew choose are tried. */
static void list_built_in_folder(const struct finder *finder, const char *ggml,
                                 plugin_list *plugins)
{
    static const char *const usual[] = {"ggml/backends0", "ggml", "../libexec"};
    struct arena *arena = finder->arena;
    text_list folders = paths_in_file(arena, ggml);
    const char *home = gv_folder_of(arena, gv_text_or(gv_real_path(arena, ggml), ggml));
    for (size_t i = 0; i < COUNT(usual); i++)
        APPEND(arena, folders, gv_path_in(arena, home, usual[i]));
    EACH (const char *, folder, folders)
        if (list_plugins(finder, gv_full_path(arena, *folder), false, plugins)) return;
}

static plugin_list find_plugins(const struct finder *finder, const struct program *program,
                                text_list folders, bool links_backends)
{
    plugin_list plugins = {0};
    if (program->ggml && !links_backends) list_built_in_folder(finder, program->ggml, &plugins);
    EACH (const char *, folder, folders) list_plugins(finder, *folder, false, &plugins);
    /* It cannot run without backends, so it must be told where they are: most likely by ggml. */
    if (!links_backends && !plugins.count)
        list_plugins(finder, gv_folder_of(finder->arena, program->ggml_base), false, &plugins);
    return plugins;
}

/* ---- Plugins in ggml's order ---- */

static struct library open_plugin(struct finder *finder, const char *path)
{
    struct library ggml = gv_loaded_library(finder, "ggml");
    return gv_follow_library(finder, ggml.path ? &ggml : &finder->program, path);
}

/* Every variant is loaded to be scored. Of the plain files only the first is ever tried. */
static void add_known_plugins(struct finder *finder, plugin_list plugins, const char *api,
                              struct inventory *inventory)
{
    EACH (const struct plugin, plugin, plugins) {
        if (!plugin->is_variant || !gv_same(plugin->api, api)) continue;
        struct library library = open_plugin(finder, plugin->path);
        add_backend(finder->arena, &library, api, FORM_PLUGIN, inventory);
    }
    EACH (const struct plugin, plugin, plugins) {
        if (plugin->is_variant || !gv_same(plugin->api, api)) continue;
        struct library library = open_plugin(finder, plugin->path);
        add_backend(finder->arena, &library, api, FORM_PLUGIN, inventory);
        return;
    }
}

/* A newer ggml may know these. Those for another processor are firmware, such as Hexagon's. */
static void add_unknown_plugins(struct finder *finder, plugin_list plugins, const char *extra,
                                struct inventory *inventory)
{
    EACH (const struct plugin, plugin, plugins) {
        if (gv_is_among(plugin->api, plugin_order)) continue;
        if (extra && gv_same_file(finder->arena, extra, plugin->path)) continue;
        struct library library = open_plugin(finder, plugin->path);
        if (library.presence == LIBRARY_FOUND)
            add_backend(finder->arena, &library, plugin->api, FORM_PLUGIN, inventory);
    }
}

static void add_extra(struct arena *arena, const struct library *extra, struct inventory *inventory)
{
    /* Under another name it may still be a link to a backend that is listed. */
    EACH (const struct driver, driver, inventory->drivers)
        if (driver->library && gv_same_file(arena, driver->library, extra->path)) return;
    const char *api =
        gv_text_or(gv_backend_api(arena, extra->stem), gv_text_or(extra->stem, "ggml"));
    add_backend(arena, extra, api, FORM_EXTRA, inventory);
}

void gv_add_plugins_in(struct finder *finder, const struct library *opener, const char *folder,
                       struct inventory *inventory)
{
    plugin_list plugins = {0};
    list_plugins(finder, folder, true, &plugins);
    EACH (const struct plugin, plugin, plugins) {
        struct library library = gv_follow_library(finder, opener, plugin->path);
        add_backend(finder->arena, &library, plugin->api, FORM_PLUGIN, inventory);
    }
}

void gv_add_backends(struct finder *finder, text_list folders, bool with_current_folder,
                     struct inventory *inventory)
{
    bool links_backends = add_linked(finder, inventory) > 0;
    plugin_list plugins = find_plugins(finder, &inventory->program, folders, links_backends);
    const char *current = with_current_folder ? gv_host_current_folder(finder->arena) : NULL;
    if (current && !gv_list_has(folders, current)) list_plugins(finder, current, true, &plugins);
    EACH_WORD (turn, plugin_order) add_known_plugins(finder, plugins, *turn, inventory);

    const char *named = gv_value(finder->environment, "GGML_BACKEND_PATH");
    struct library extra = {0};
    if (!gv_empty(named))
        extra =
            open_plugin(finder, gv_has_folder(named) ? gv_full_path(finder->arena, named) : named);
    add_unknown_plugins(finder, plugins, extra.path, inventory);
    if (extra.path) add_extra(finder->arena, &extra, inventory);
}
