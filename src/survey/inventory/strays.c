#include "survey/inventory/strays.h"

#include "os/file.h"
#include "os/host.h"
#include "survey/inventory/finder.h"
#include "survey/inventory/names.h"
#include "survey/inventory/paths.h"
#include "survey/inventory/places.h"

#include <string.h>

enum { MOST_FOLDERS_ADDED = 8, MOST_SPARES = 4 };

struct hunt {
    struct arena *arena;
    variable_list environment;
    struct inventory *inventory;
};

static text_list user_path(const struct hunt *hunt)
{
    return gv_split_any(hunt->arena, gv_value(hunt->environment, gv_os_names.library_path),
                        gv_os_names.library_breaks);
}

static const char *as_value(struct arena *arena, text_list path)
{
    return gv_join(arena, path, (char[]){gv_os_names.list_separator, '\0'});
}

/* ---- What a process would hold under a library path ---- */

static struct finder process_under(const struct hunt *hunt, text_list path)
{
    struct variable edit = {.name = gv_os_names.library_path, .value = as_value(hunt->arena, path)};
    struct finder finder = gv_finder(
        hunt->arena, gv_edited(hunt->arena, hunt->environment, (variable_list){&edit, 1, 1}));
    finder.thorough = finder.is_literal = true;
    finder.ldcache = hunt->inventory->ldcache;
    if (hunt->inventory->program.path) gv_set_program(&finder, hunt->inventory->program.path);
    return finder;
}

static void open_driver(const struct hunt *hunt, struct finder *finder, const struct driver *driver)
{
    const struct program *program = &hunt->inventory->program;
    struct library opener = {0};
    EACH (const char *, folder, program->search_first) APPEND(hunt->arena, opener.first, *folder);
    gv_add_once(hunt->arena, &opener.first, program->bundle);
    if (program->bundle && gv_is_backend(driver))
        gv_add_once(hunt->arena, &opener.first, gv_folder_of(hunt->arena, driver->library));
    gv_follow_library(finder, &opener, driver->library);
}

static struct finder whole_process(const struct hunt *hunt, text_list path)
{
    struct finder finder = process_under(hunt, path);
    gv_follow_imports(&finder, &finder.program);
    EACH (const struct driver, driver, hunt->inventory->drivers)
        if (gv_is_backend(driver) && !gv_is_host_api(driver->api))
            open_driver(hunt, &finder, driver);
    return finder;
}

static const struct library *held_as(const struct finder *process, const char *name)
{
    EACH (const struct library, library, process->loaded)
        if (library->presence == LIBRARY_FOUND && gv_same(library->name, name)) return library;
    return NULL;
}

/* Whether the program keeps every library that it has, but for the one of this name. */
static bool keeps_libraries(const struct hunt *hunt, const struct finder *before, text_list path,
                            const char *but)
{
    const struct finder after = whole_process(hunt, path);
    EACH (const struct library, library, after.loaded) {
        const struct library *had = held_as(before, library->name);
        if (had && !gv_same(had->name, but) && !gv_same_file(hunt->arena, had->path, library->path))
            return false;
    }
    return true;
}

/* ---- Missing libraries ---- */

static text_list missing_under(const struct hunt *hunt, const struct finder *program,
                               const struct driver *driver, text_list path)
{
    struct finder finder = process_under(hunt, path);
    open_driver(hunt, &finder, driver);
    text_list names = {0};
    EACH (const struct library, library, finder.loaded)
        if (library->presence != LIBRARY_FOUND && !held_as(program, library->name) &&
            !gv_starts(library->stem, "ggml") && !gv_matches(library->stem, "*-ms-*"))
            gv_add_once(hunt->arena, &names, library->name);
    return names;
}

static bool holds(const struct hunt *hunt, const char *folder, const char *name)
{
    struct finder finder = gv_finder(hunt->arena, hunt->environment);
    return gv_find_library(&finder, &finder.program, gv_path_in(hunt->arena, folder, name))
               .presence == LIBRARY_FOUND;
}

static text_list with(struct arena *arena, text_list path, const char *folder)
{
    text_list longer = {0};
    EACH (const char *, each, path) APPEND(arena, longer, *each);
    APPEND(arena, longer, folder);
    return longer;
}

/* What is found may need more in its turn. Gives none unless they supply everything. */
static text_list folders_for(const struct hunt *hunt, const struct finder *program,
                             const struct driver *driver)
{
    struct arena *arena = hunt->arena;
    const text_list places = gv_stray_places(arena, hunt->environment, driver->library);
    text_list path = user_path(hunt), added = {0}, missing = driver->lacks;
    while (missing.count && added.count < MOST_FOLDERS_ADDED && !arena->failed) {
        const char *found = NULL;
        EACH (const char *, place, places)
            if (!found && !gv_list_has(path, *place) && holds(hunt, *place, missing.at[0]) &&
                keeps_libraries(hunt, program, with(arena, path, *place), NULL))
                found = *place;
        if (!found) break;
        APPEND(arena, added, found);
        path = with(arena, path, found);
        missing = missing_under(hunt, program, driver, path);
    }
    return missing.count ? (text_list){0} : added;
}

static void add_lacks(const struct hunt *hunt, struct driver *driver)
{
    const struct finder program = whole_process(hunt, user_path(hunt));
    driver->lacks = missing_under(hunt, &program, driver, user_path(hunt));
    if (driver->lacks.count) driver->found_in = folders_for(hunt, &program, driver);
}

/* A framework may open libraries by itself, so a lack counts only if its failure names it. */
static void add_framework_lacks(const struct hunt *hunt, struct driver *driver, const char *words)
{
    struct driver core = {.api = driver->api, .library = hunt->inventory->program.installed.core};
    if (!core.library || !gv_quick_file_facts(core.library).is_regular) return;
    add_lacks(hunt, &core);
    EACH (const char *, name, core.lacks)
        if (core.found_in.count && gv_contains_any_case(words, *name)) {
            driver->lacks = core.lacks;
            driver->found_in = core.found_in;
        }
}

static void add_built_on(const struct hunt *hunt, struct driver *driver)
{
    struct source source;
    if (!gv_open_source(hunt->arena, driver->library, &source)) return;
    const struct binary binary = gv_parse_binary(hunt->arena, &source, true);
    gv_close_source(&source);
    EACH (const char *, name, binary.imports)
        if (!driver->built_on &&
            gv_matches_any(gv_library_stem(hunt->arena, *name), gv_api(driver->api)->user_stems))
            driver->built_on = *name;
}

/* ---- Other copies of a runtime ---- */

/* The library path under which the program gets the spare and nothing else that is new; or NULL.
 * A folder that all programs share never goes first, nor does one go that holds more than stand-ins
 * for the driver: what a program opens as it runs cannot be foreseen. */
static const char *path_for(const struct hunt *hunt, const char *shadow, const char *spare)
{
    struct arena *arena = hunt->arena;
    const char *name = gv_base_name(spare), *wrong = gv_folder_of(arena, shadow),
               *right = gv_folder_of(arena, spare);
    const text_list inherited = user_path(hunt);
    const struct finder before = whole_process(hunt, inherited);
    bool may_go = strstr(wrong, "/stubs") || strstr(wrong, "/compat");
    text_list paths[2] = {{0}};
    APPEND(arena, paths[1], right);
    EACH (const char *, folder, inherited) {
        const char *full = gv_full_path(arena, gv_text_or(*folder, "."));
        if (!may_go || !gv_same(full, wrong)) APPEND(arena, paths[0], *folder);
        if (!gv_same(full, right)) APPEND(arena, paths[1], *folder);
    }
    for (size_t i = 0; i < (gv_is_shared_place(right) ? 1 : COUNT(paths)); i++) {
        struct finder process = whole_process(hunt, paths[i]);
        const struct library got = gv_find_library(&process, &process.program, name);
        if (got.presence == LIBRARY_FOUND && gv_same_file(arena, got.path, spare) &&
            keeps_libraries(hunt, &before, paths[i], name))
            return as_value(arena, paths[i]);
    }
    return NULL;
}

static bool is_known(const struct hunt *hunt, const char *shadow, const char *path)
{
    EACH (const struct driver, spare, hunt->inventory->spares)
        if (gv_same_file(hunt->arena, spare->library, path)) return true;
    return gv_same_file(hunt->arena, shadow, path);
}

static void add_spares(const struct hunt *hunt, const struct driver *runtime)
{
    struct arena *arena = hunt->arena;
    struct finder finder = gv_finder(arena, hunt->environment);
    finder.ldcache = hunt->inventory->ldcache;
    const text_list copies = gv_copies_of(&finder, runtime->library);
    EACH (const char *const, path, copies) {
        if (hunt->inventory->spares.count >= MOST_SPARES || strstr(*path, "/stubs/") ||
            is_known(hunt, runtime->library, *path))
            continue;
        struct driver spare = {.id = *path, .api = runtime->api, .library = *path};
        spare.library_path = path_for(hunt, runtime->library, *path);
        APPEND(arena, hunt->inventory->spares, spare);
    }
}

/* ---- Which drivers ---- */

static void look_into(const struct hunt *hunt, struct driver *driver, const struct trial *trial)
{
    const struct outcome outcome = trial->outcome;
    bool has_not_loaded = driver->form == FORM_PROGRAM
                              ? trial->order.action == ACTION_ASK
                              : outcome.stage == STAGE_LOAD && !gv_fatal(outcome.status);
    /* dyld keeps the system's libraries in a cache, so no file tells what it would miss. */
    if (has_not_loaded && !driver->lacks.count && !gv_same(gv_os_names.os, "macos")) {
        if (driver->form == FORM_FRAMEWORK)
            add_framework_lacks(hunt, driver, outcome.detail);
        else
            add_lacks(hunt, driver);
    }
    if (gv_is_backend(driver) && gv_api(driver->api)->user_stems && !driver->built_on)
        add_built_on(hunt, driver);
    if (driver->form == FORM_NATIVE && !gv_api(driver->api)->loader &&
        !trial->order.setup.edits.count)
        add_spares(hunt, driver);
}

void gv_add_strays(struct arena *arena, variable_list environment, struct survey *survey,
                   size_t first)
{
    const struct hunt hunt = {arena, environment, &survey->inventory};
    for (size_t i = first; i < survey->trials.count; i++) {
        const struct trial *trial = &survey->trials.at[i];
        const struct order *order = &trial->order;
        if (trial->outcome.status == STATUS_OK || order->together || !order->drivers.count ||
            gv_variable(order->setup.edits, gv_os_names.library_path))
            continue;
        EACH (struct driver, driver, survey->inventory.drivers)
            if (gv_same(driver->id, order->drivers.at[0]) && !gv_is_host_api(driver->api) &&
                !(driver->form == FORM_PROGRAM && trial->outcome.status == STATUS_NO_DEVICES))
                look_into(&hunt, driver, trial);
    }
}
