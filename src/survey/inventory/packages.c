/* The engines that an interpreter has as packages. */
#include "survey/inventory/parts.h"

#include "os/file.h"
#include "survey/inventory/names.h"
#include "survey/inventory/paths.h"

static bool has_accelerator_backend(const struct finder *finder, const char *folder)
{
    struct arena *arena = finder->arena;
    text_list names = gv_list_matching(arena, folder, "*ggml-*");
    EACH (const char *, name, names) {
        const char *api = gv_backend_api(arena, gv_library_stem(arena, *name));
        if (api && !gv_is_host_api(api)) return true;
    }
    return false;
}

/* The libraries of the interpreter's own prefix may have plugins beside the interpreter. */
static text_list folders_of(const struct finder *finder, const char *given)
{
    struct arena *arena = finder->arena;
    text_list folders = {0};
    const char *folder = gv_full_path(arena, given),
               *bin = gv_folder_of(arena, finder->program.path);
    APPEND(arena, folders, folder);
    if (gv_same(gv_folder_of(arena, folder), gv_folder_of(arena, bin)))
        gv_add_once(arena, &folders, bin);
    return folders;
}

text_list gv_take_packages(struct finder *finder, struct installed *installed)
{
    struct arena *arena = finder->arena;
    if (!installed->packages.count) return (text_list){0};
    finder->loaded.count = 0;
    gv_set_program(finder, installed->interpreter);

    /* One ggml can be checked: the first that reaches an accelerator. */
    const struct package *first = NULL, *best = NULL;
    EACH (struct package, package, installed->packages) {
        if (package->api) continue;
        if (!first) first = package;
        text_list folders = folders_of(finder, package->folder);
        bool accelerates = !best && !gv_empty(gv_value(finder->environment, "GGML_BACKEND_PATH"));
        EACH (const char *, folder, folders)
            accelerates |= has_accelerator_backend(finder, *folder);
        if (!accelerates)
            package->api = "cpu";
        else if (best)
            APPEND(arena, installed->others, package->name);
        else
            best = package;
    }
    /* A ggml for the CPU says nothing about what the program does with the others. */
    if (!best && !installed->others.count) best = first;
    EACH (struct package, package, installed->packages) package->is_its_ggml = package == best;
    return best ? folders_of(finder, best->folder) : (text_list){0};
}

void gv_add_packages(struct finder *finder, struct inventory *inventory)
{
    struct arena *arena = finder->arena;
    struct installed *installed = &inventory->program.installed;
    bool has_framework = false;
    EACH (struct package, package, installed->packages) {
        if (package->is_its_ggml && !inventory->program.ggml_base) {
            installed->problem = gv_format(
                arena, "%s has no libggml-base for this machine (install it again)", package->name);
            APPEND(arena, installed->others, package->name);
            package->is_its_ggml = false;
        }
        if (!package->is_framework || gv_is_host_api(package->api)) continue;
        has_framework = true;
        APPEND(arena, inventory->drivers,
               (struct driver){package->folder, package->api, package->folder,
                               .form = FORM_FRAMEWORK});
    }
    installed->may_use_any_api |= installed->others.count && !has_framework;
    if (installed->runtime) gv_follow_library(finder, &finder->program, installed->runtime);
}
