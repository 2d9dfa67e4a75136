#include "survey/libraries.h"

#include "os/file.h"
#include "survey/cache_entry.h"
#include "survey/inventory.h"
#include "survey/inventory/finder.h"

/* Drivers also load code that they have just compiled, from files that do not last. */
static bool lasts(const char *path)
{
    return !gv_starts(path, "/proc/") && gv_quick_file_facts(path).is_regular;
}

/* The first spelling is the loader's, whose links may come to point elsewhere. Each further one
 * would cost every launch a look at the file. */
static text_list each_once(struct arena *arena, text_list loaded)
{
    text_list paths = {0}, real_paths = {0};
    EACH (const char *, path, loaded) {
        const char *real = lasts(*path) ? gv_text_or(gv_real_path(arena, *path), *path) : NULL;
        if (!real || gv_list_has(real_paths, real)) continue;
        APPEND(arena, real_paths, real);
        APPEND(arena, paths, *path);
    }
    return paths;
}

/* A library can name folders of its own for its imports. */
static void collect_missing(struct arena *arena, text_list *paths, variable_list environment,
                            const char *driver)
{
    struct finder finder = gv_finder(arena, environment);
    finder.thorough = true;
    gv_follow_library(&finder, &finder.program, driver);
    text_list folders = {0};
    APPEND(arena, folders, gv_folder_of(arena, driver));
    EACH (const struct library, library, finder.loaded) {
        EACH (const char *, folder, library->first) gv_add_once(arena, &folders, *folder);
        EACH (const char *, folder, library->last) gv_add_once(arena, &folders, *folder);
    }
    EACH (const struct library, library, finder.loaded) {
        if (library->presence == LIBRARY_FOUND) continue;
        EACH (const char *, folder, folders)
            gv_add_once(arena, paths,
                        gv_format(arena, "%s/%s", *folder, gv_base_name(library->name)));
    }
}

text_list gv_trial_libraries(struct arena *arena, const struct surveyor *surveyor,
                             const struct trial *trial, text_list loaded)
{
    const struct inventory *inventory = &surveyor->survey->inventory;
    text_list paths = each_once(arena, loaded);
    if (!gv_failed(trial->outcome.status) && !gv_missed_library(trial)) return paths;
    EACH (const char *, id, trial->order.drivers) {
        const struct driver *driver = gv_find_driver(inventory, *id);
        if (!driver) continue;
        /* A child that died could not tell by which links it had reached its last libraries. */
        text_list imports = gv_imported_libraries(arena, &inventory->program, surveyor->environment,
                                                  driver->library);
        EACH (const char *, path, imports) gv_add_once(arena, &paths, *path);
        if (gv_may_lack_library(trial))
            collect_missing(arena, &paths, surveyor->environment, driver->library);
    }
    return paths;
}
