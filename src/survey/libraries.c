#include "survey/libraries.h"

#include "os/file.h"
#include "survey/cache_entry.h"
#include "survey/inventory.h"
#include "survey/inventory/finder.h"

struct collection {
    struct arena *arena;
    text_list paths, real_paths;
};

/* The first spelling is the loader's, whose links may come to point elsewhere. */
static void collect(struct collection *collection, text_list paths)
{
    EACH (const char *, path, paths) {
        /* Drivers also load code that they have just compiled, from files that do not last. */
        if (gv_starts(*path, "/proc/") || !gv_file_facts(*path).is_regular) continue;
        const char *real = gv_or(gv_real_path(collection->arena, *path), *path);
        if (gv_listed(collection->real_paths, real)) continue;
        APPEND(collection->arena, collection->real_paths, real);
        APPEND(collection->arena, collection->paths, *path);
    }
}

/* A library can name folders of its own for its imports. */
static void collect_missing(struct collection *collection, variable_list environment,
                            const char *driver)
{
    struct arena *arena = collection->arena;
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
            gv_add_once(arena, &collection->paths,
                        gv_format(arena, "%s/%s", *folder, gv_base_name(library->name)));
    }
}

text_list gv_trial_libraries(struct arena *arena, const struct surveyor *surveyor,
                             const struct trial *trial, text_list loaded)
{
    const struct inventory *inventory = &surveyor->survey->inventory;
    struct collection collection = {.arena = arena};
    collect(&collection, loaded);
    if (!gv_failed(trial->outcome.status)) return collection.paths;
    EACH (const char *, id, trial->order.drivers) {
        const struct driver *driver = gv_find_driver(inventory, *id);
        if (!driver) continue;
        collect(&collection, gv_imported_libraries(arena, &inventory->program,
                                                   surveyor->environment, driver->library));
        if (gv_may_lack_library(trial))
            collect_missing(&collection, surveyor->environment, driver->library);
    }
    return collection.paths;
}
