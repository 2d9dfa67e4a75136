/* The backends of a bundle, each found with its own folder first on the search path. */
#include "survey/inventory/parts.h"

#include "os/file.h"
#include "program/bundle.h"
#include "survey/inventory/names.h"
#include "survey/inventory/paths.h"

/* The first of this stem that can be loaded. */
static const char *library_in(struct finder *finder, const char *folder, const char *stem)
{
    struct arena *arena = finder->arena;
    text_list names = gv_list_matching(arena, folder, gv_format(arena, "*%s.*", stem));
    EACH (const char *, name, names) {
        const char *path = gv_path_in(arena, folder, *name);
        if (gv_same(gv_library_stem(arena, *name), stem) &&
            gv_find_library(finder, &finder->program, path).presence == LIBRARY_FOUND)
            return path;
    }
    return NULL;
}

static const char *damaged(struct arena *arena, const struct program *program, const char *path,
                           const char *loss)
{
    return gv_format(arena,
                     "%s is damaged or for another machine, so %s cannot load %s; install %s again",
                     path, program->family, loss, program->family);
}

static void add_part(struct finder *finder, struct bundle_part part, struct inventory *inventory)
{
    struct arena *arena = finder->arena;
    struct program *program = &inventory->program;
    struct library runner = {0};
    EACH (const char *, folder, finder->program.first) APPEND(arena, runner.first, *folder);
    APPEND(arena, runner.first, program->bundle);
    gv_add_once(arena, &runner.first, part.folder);

    size_t first = inventory->drivers.count;
    gv_add_plugins_in(finder, &runner, part.folder, inventory);
    for (size_t i = first; i < inventory->drivers.count; i++) {
        struct driver *driver = &inventory->drivers.at[i];
        driver->architectures = part.architectures;
        if (part.ruled_out_by)
            driver->problem = (struct outcome){STATUS_MASKED, .detail = part.ruled_out_by};
        else if (driver->problem.status != STATUS_UNTESTED)
            APPEND(arena, program->flaws, damaged(arena, program, driver->library, "it"));
    }
}

bool gv_add_bundle(struct finder *finder, const struct bundling *bundling,
                   struct inventory *inventory)
{
    struct arena *arena = finder->arena;
    struct program *program = &inventory->program;
    const struct bundle bundle = bundling->find(arena, program->folder, finder->environment);
    if (!bundle.folder) return false;
    program->bundle = bundle.folder;
    program->flaws = bundle.flaws;
    program->loads_plugins = true;
    program->ggml = library_in(finder, bundle.folder, "ggml");
    program->ggml_base = library_in(finder, bundle.folder, "ggml-base");
    EACH (const struct bundle_part, part, bundle.parts)
        if (!program->ggml_base) program->ggml_base = library_in(finder, part->folder, "ggml-base");
    if (!program->ggml_base) {
        if (!program->flaws.count)
            APPEND(arena, program->flaws,
                   damaged(arena, program, gv_path_in(arena, bundle.folder, "*ggml-base*"),
                           "any backend"));
        return true;
    }
    EACH (const struct bundle_part, part, bundle.parts) add_part(finder, *part, inventory);
    add_part(finder, (struct bundle_part){.folder = bundle.folder}, inventory);
    return true;
}
