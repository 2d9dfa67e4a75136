#include "survey/libraries.h"

#include "os/file.h"
#include "survey/cache_entry.h"
#include "survey/inventory.h"
#include "survey/inventory/finder.h"

/* Every spelling of a file is kept: the loader's goes through links that may come to point
 * elsewhere, and a child that died could only tell where they led. */
static void collect(struct arena *arena, text_list *paths, text_list more)
{
    /* Drivers also load code that they have just compiled, from files that do not last. */
    EACH (const char *, path, more)
        if (!gv_starts(*path, "/proc/") && gv_quick_file_facts(*path).is_regular)
            gv_add_once(arena, paths, *path);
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
    text_list paths = {0};
    collect(arena, &paths, loaded);
    if (!gv_failed(trial->outcome.status)) return paths;
    EACH (const char *, id, trial->order.drivers) {
        const struct driver *driver = gv_find_driver(inventory, *id);
        if (!driver) continue;
        collect(arena, &paths,
                gv_imported_libraries(arena, &inventory->program, surveyor->environment,
                                      driver->library));
        if (gv_may_lack_library(trial))
            collect_missing(arena, &paths, surveyor->environment, driver->library);
    }
    return paths;
}
