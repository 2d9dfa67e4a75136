#include "launch/filters.h"

#include "os/host.h"

#include <string.h>

#define LAYER_NAME "VK_LAYER_GPUVET_filter"

/* The build says which filters this system has. A last byte keeps each array from being empty. */
static const unsigned char vulkan_layer[] = {
#ifdef HAS_VULKAN_LAYER
#include "vulkan_layer.inc"
#endif
    0};
static const unsigned char opencl_filter[] = {
#ifdef HAS_OPENCL_FILTER
#include "opencl_filter.inc"
#endif
    0};
static const unsigned char library_filter[] = {
#ifdef HAS_LIBRARY_FILTER
#include "library_filter.inc"
#endif
    0};
#define FILE_OF(array, file)                                                                       \
    ((struct entry){.name = (file), .bytes = (const char *)(array), .size = sizeof(array) - 1})

struct entry gv_opencl_filter(const char *name)
{
    return FILE_OF(opencl_filter, name);
}

static const char *provide(struct launch *launch, struct contents contents, const char *hidden)
{
    const char *problem = NULL;
    contents.kind = "filter";
    contents.exact = true;
    const char *folder = gv_provide(launch, &contents, &problem);
    if (!folder)
        gv_add_once(
            launch->arena, &launch->problems,
            gv_format(launch->arena,
                      "cannot write a filter (%s), so the program may use %s. " FILES_ADVICE,
                      problem, hidden));
    return folder;
}

/* The file's path, or NULL. */
static const char *provide_file(struct launch *launch, struct entry file, const char *hidden)
{
    const char *folder = provide(launch, (struct contents){.entries = {&file, 1, 1}}, hidden);
    return folder ? gv_format(launch->arena, "%s/%s", folder, file.name) : NULL;
}

/* At the end, so that what the user has there keeps its precedence. */
static void extend(struct arena *arena, variable_list *edits, const char *name, const char *list,
                   char separator, const char *item)
{
    text_list items = gv_split(arena, list, separator);
    gv_add_once(arena, &items, item);
    gv_set(arena, edits, name, gv_join(arena, items, (char[]){separator, '\0'}));
}

static struct entry layer_manifest(struct arena *arena, const char *library)
{
    /* Old loaders pass over an implicit layer for an older Vulkan than the program's, and all of
     * them over one with no switch. */
    const char *text = gv_format(
        arena,
        "{\"file_format_version\": \"1.1.0\", \"layer\": {\n"
        "  \"name\": \"" LAYER_NAME "\", \"type\": \"GLOBAL\", \"library_path\": \"%s\",\n"
        "  \"api_version\": \"1.4.0\", \"implementation_version\": \"1\",\n"
        "  \"description\": \"Hides the devices in " HIDDEN_VULKAN "\",\n"
        "  \"functions\": {\"vkNegotiateLoaderLayerInterfaceVersion\": \"gpuvet_vulkan_layer\"},\n"
        "  \"disable_environment\": {\"" HIDDEN_VULKAN "_DISABLE\": \"1\"}}}\n",
        library);
    return (struct entry){.name = "gpuvet.json", .bytes = text, .size = strlen(text)};
}

/* An implicit layer survives a program's own choice of layers. Only loaders from 1.3.296 have
 * variables for those, but on Linux all of them search XDG's folders. */
static void switch_layer_on(struct launch *launch, variable_list now, variable_list *edits)
{
    struct arena *arena = launch->arena;
    bool on_windows = gv_same(gv_os_names.os, "windows");
    struct entry files[] = {
        FILE_OF(vulkan_layer, on_windows ? "gpuvet-vulkan.dll" : "gpuvet-vulkan.so"),
        layer_manifest(arena, on_windows ? ".\\\\gpuvet-vulkan.dll" : "./gpuvet-vulkan.so")};
    const struct contents contents = {.inner = on_windows ? NULL : "vulkan/implicit_layer.d",
                                      .entries = {files, COUNT(files), COUNT(files)}};
    const char *folder = provide(launch, contents, "Vulkan devices that were to be hidden");
    if (!folder) return;

    const char separator = gv_os_names.list_separator;
    const char *instead = "VK_IMPLICIT_LAYER_PATH", *added = "VK_ADD_IMPLICIT_LAYER_PATH";
    if (on_windows) {
        folder = gv_replace(arena, folder, '/', "\\");
        extend(arena, edits, added, gv_value(now, added), separator, folder);
    } else {
        extend(arena, edits, "XDG_CONFIG_DIRS",
               gv_text_or(gv_value(now, "XDG_CONFIG_DIRS"), "/etc/xdg"), separator,
               gv_folder_of(arena, gv_folder_of(arena, folder)));
    }
    if (gv_value(now, instead))
        extend(arena, edits, instead, gv_value(now, instead), separator, folder);
    if (strpbrk(gv_text_or(gv_value(now, "VK_LOADER_LAYERS_DISABLE"), ""), "*~"))
        extend(arena, edits, "VK_LOADER_LAYERS_ENABLE", gv_value(now, "VK_LOADER_LAYERS_ENABLE"),
               ',', LAYER_NAME);
}

void gv_switch_filters_on(struct launch *launch, variable_list environment, variable_list *edits)
{
    struct arena *arena = launch->arena;
    bool hides_devices = gv_value(*edits, HIDDEN_VULKAN) != NULL;
    const char *libraries = gv_value(*edits, HIDDEN_LIBRARIES);
    if (!hides_devices && !libraries) return;
    variable_list now = gv_edited(arena, environment, *edits);
    if (hides_devices) switch_layer_on(launch, now, edits);
    const char *auditor =
        libraries ? provide_file(launch, FILE_OF(library_filter, "gpuvet-libraries.so"), libraries)
                  : NULL;
    if (auditor) extend(arena, edits, "LD_AUDIT", gv_value(now, "LD_AUDIT"), ':', auditor);
}

text_list gv_filtered_drivers(struct launch *launch, text_list libraries, variable_list *edits)
{
    if (!gv_value(launch->setup->edits, HIDDEN_OPENCL)) return libraries;
    const char *filter = provide_file(launch, gv_opencl_filter("gpuvet-opencl.so"),
                                      "OpenCL devices that were to be hidden");
    if (!filter) return libraries;
    gv_set(launch->arena, edits, OPENCL_FILTER_VARIABLE, gv_join(launch->arena, libraries, ";"));
    text_list alone = {0};
    APPEND(launch->arena, alone, filter);
    return alone;
}
