#include "survey/inventory.h"

#include "os/file.h"
#include "os/system.h"
#include "program/family.h"
#include "program/serving.h"
#include "survey/inventory/names.h"
#include "survey/inventory/parts.h"

/* An API's loader or runtime: the copy that the program imports, else the one it would open. */
static struct library find_entry(struct finder *finder, const struct api *api, const char *os)
{
    EACH (const struct library, library, finder->loaded)
        if (library->presence == LIBRARY_FOUND && gv_is_api_entry(library->stem, api))
            return *library;
    /* The program's own copy comes before a newer one of the system's. */
    struct library entry = {0};
    EACH_WORD (name, gv_api_files(api, os)) {
        struct library library = gv_find_library(finder, &finder->program, *name);
        if (library.presence != LIBRARY_FOUND) continue;
        const char *folder = gv_folder_of(finder->arena, library.path);
        if (gv_list_has(finder->program.first, folder) || gv_list_has(finder->program.last, folder))
            return library;
        if (!entry.path) entry = library;
    }
    return entry;
}

static void add_runtime(struct finder *finder, const struct api *api, struct inventory *inventory)
{
    const char *path = find_entry(finder, api, inventory->os).path;
    struct driver driver = {.id = path, .api = api->name, .library = path};
    if (path) APPEND(finder->arena, inventory->drivers, driver);
}

/* With its folders, since it is the loader that opens a driver which a manifest only names. */
static struct library add_loader(struct finder *finder, const struct api *api,
                                 struct inventory *inventory)
{
    struct library loader = find_entry(finder, api, inventory->os);
    if (!loader.path) return (struct library){.first = finder->program.first};
    APPEND(finder->arena, inventory->loaders, (struct loader){api->name, loader.path});
    return loader.binary.imports.count ? loader
                                       : gv_follow_library(finder, &finder->program, loader.path);
}

static void add_model(struct finder *finder, const struct request *request,
                      struct inventory *inventory)
{
    struct program *program = &inventory->program;
    const struct serving *serving = gv_family_of(program)->serving;
    if (!serving || !program->path) return;
    program->model = serving->find(finder->arena, program, request->command, finder->environment);
    APPEND(finder->arena, program->model.parsers, program->path);
    EACH (const struct library, library, finder->loaded)
        if (library->presence == LIBRARY_FOUND &&
            gv_matches(gv_base_name(library->path), serving->parser_library))
            APPEND(finder->arena, program->model.parsers, library->path);
    if (!program->model.is_named && !request->benches) return;
    EACH (const struct library, library, finder->loaded)
        if (library->presence == LIBRARY_FOUND)
            APPEND(finder->arena, program->model.files, library->path);
    const char *name = gv_same(inventory->os, "windows") ? "nvml.dll" : "libnvidia-ml.so.1";
    struct library gauge = gv_find_library(finder, &finder->program, name);
    if (gauge.presence == LIBRARY_FOUND)
        APPEND(finder->arena, inventory->loaders, (struct loader){MEMORY_GAUGE, gauge.path});
}

/* Libraries lie in PREFIX/lib, or on Windows in PREFIX/Library/bin. */
static bool is_from_conda(struct arena *arena, const struct program *program)
{
    const char *library = gv_text_or(program->bundle, program->ggml_base);
    if (!library) return false;
    const char *up = gv_contains_any_case(library, "/Library/bin/") ? "../.." : "..";
    return gv_quick_file_facts(
               gv_format(arena, "%s/%s/conda-meta", gv_folder_of(arena, library), up))
        .is_folder;
}

const char *gv_take_inventory(struct arena *arena, const struct request *request,
                              variable_list environment, struct inventory *inventory)
{
    *inventory = (struct inventory){0};
    gv_system_describe(arena, inventory);
    struct finder finder = gv_finder(arena, environment);
    const char *problem = gv_add_program(&finder, request, inventory);
    if (problem) return problem;
    gv_add_packages(&finder, inventory);
    add_model(&finder, request, inventory);
    inventory->program.is_from_conda = is_from_conda(arena, &inventory->program);

    api_list apis = gv_apis();
    EACH (const struct api, api, apis) {
        if (api->loader) {
            struct library loader = add_loader(&finder, api, inventory);
            (api->loader == LOADER_VULKAN ? gv_add_vulkan : gv_add_opencl)(&finder, &loader,
                                                                           inventory);
        } else if (gv_api_files(api, inventory->os)) {
            add_runtime(&finder, api, inventory);
        }
    }
    inventory->ldcache = finder.ldcache;
    return NULL;
}

text_list gv_imported_libraries(struct arena *arena, const struct program *program,
                                variable_list environment, const char *library)
{
    struct finder finder = gv_finder(arena, environment);
    finder.thorough = true;
    finder.uses_current_folder = program->path != NULL;
    finder.program.path = program->path;
    /* Windows looks beside a library that is opened by its path. */
    if (finder.format == FORMAT_PE)
        APPEND(arena, finder.program.first, gv_folder_of(arena, library));
    EACH (const char *, folder, program->search_first) APPEND(arena, finder.program.first, *folder);
    EACH (const char *, folder, program->search_last) APPEND(arena, finder.program.first, *folder);
    gv_follow_library(&finder, &finder.program, library);

    text_list paths = {0};
    for (size_t i = 1; i < finder.loaded.count; i++)
        if (finder.loaded.at[i].presence == LIBRARY_FOUND)
            gv_add_once(arena, &paths, finder.loaded.at[i].path);
    return paths;
}
