/* ELF's loader gives an import the library of that name that the process holds already. Else it
 * tries the executable's RPATH, unless the importer has a RUNPATH. The executable's RUNPATH serves
 * its own imports only. No variable says all that, so wherever the probe's loader would pick
 * another file, the probe loads the right one beforehand. */
#include "survey/surroundings.h"

#include "os/host.h"
#include "survey/inventory/finder.h"
#include "survey/inventory/names.h"
#include "survey/inventory/paths.h"
#include "survey/stamp.h"

enum { SEEN = 1, PRELOADED = 2, JUDGED = 4, ACCELERATES = 8 };

struct comparison {
    struct arena *arena;
    struct finder program, probe; /* the two processes; the probe holds nothing */
    unsigned char *marks;         /* for each library that the program holds */
    text_list preloaded;
};

bool gv_has_own_folders(const struct program *program)
{
    return program->bundle || program->search_first.count || program->search_last.count;
}

/* The position of what the program holds under this name, or the count of all that it holds. */
static size_t position_of(const struct finder *program, const char *name)
{
    size_t at = 0;
    while (at < program->loaded.count && (program->loaded.at[at].presence != LIBRARY_FOUND ||
                                          !gv_same(program->loaded.at[at].name, name)))
        at++;
    return at;
}

/* The file that the probe would give to this importer, or NULL. */
static const char *probes_choice(struct comparison *both, struct library importer, const char *name)
{
    /* The folders after its own are those of its importers, which the probe may not load. */
    if (importer.first.count > importer.binary.rpath.count)
        importer.first.count = importer.binary.rpath.count;
    struct library found = gv_find_library(&both->probe, &importer, name);
    return found.presence == LIBRARY_FOUND ? found.path : NULL;
}

static void preload_unless(struct comparison *both, size_t at, const char *choice)
{
    const char *path = both->program.loaded.at[at].path;
    if (both->marks[at] & PRELOADED || (choice && gv_same_file(both->arena, choice, path))) return;
    both->marks[at] |= PRELOADED;
    APPEND(both->arena, both->preloaded, path);
}

/* NOLINTNEXTLINE(misc-no-recursion): each library is entered once */
static void compare_imports(struct comparison *both, size_t at)
{
    if (both->marks[at] & SEEN) return;
    both->marks[at] |= SEEN;
    const struct library *library = &both->program.loaded.at[at];
    EACH (const char *, name, library->binary.imports) {
        size_t import = position_of(&both->program, *name);
        if (import == both->program.loaded.count) continue;
        compare_imports(both, import);
        preload_unless(both, import, probes_choice(both, *library, *name));
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): each library is entered once */
static bool leads_to_accelerator(struct comparison *both, size_t at)
{
    if (at == both->program.loaded.count) return false;
    if (both->marks[at] & JUDGED) return both->marks[at] & ACCELERATES;
    both->marks[at] |= JUDGED;
    const struct library *library = &both->program.loaded.at[at];
    bool leads = gv_library_api(library->stem) || gv_starts(library->stem, "ggml");
    EACH (const char *, name, library->binary.imports)
        leads = leads || leads_to_accelerator(both, position_of(&both->program, *name));
    if (leads) both->marks[at] |= ACCELERATES;
    return leads;
}

/* A driver also opens libraries that no import names, and those too would get the program's copy
 * of, say, libstdc++. What leads to an accelerator is left to the order. */
static void compare_with_system(struct comparison *both, size_t at)
{
    const struct library *library = &both->program.loaded.at[at];
    if (library->presence != LIBRARY_FOUND || leads_to_accelerator(both, at)) return;
    const char *choice = probes_choice(both, (struct library){0}, library->name);
    if (!choice) return;
    compare_imports(both, at);
    preload_unless(both, at, choice);
}

static struct finder started_program(struct arena *arena, const struct program *program,
                                     variable_list environment)
{
    struct finder finder = gv_finder(arena, environment);
    finder.thorough = true;
    const char *path =
        program->installed.packages.count ? program->installed.interpreter : program->path;
    if (path) gv_set_program(&finder, path);
    gv_follow_imports(&finder, &finder.program);
    /* The libraries that --ggml names take the place of the program's own. */
    const char *imported = gv_loaded_library(&finder, "ggml-base").path;
    if (imported && !gv_same_file(arena, imported, program->ggml_base)) finder.loaded.count = 0;
    return finder;
}

static void open_order(struct finder *process, const struct program *program, text_list files)
{
    /* A ggml that the program opens by itself is taken to find what lies beside it. */
    const struct library ggml_opener = {.first = program->search_first};
    EACH (const char *, path, files) {
        bool is_ggml = gv_starts(gv_library_stem(process->arena, *path), "ggml");
        gv_follow_library(process, is_ggml ? &ggml_opener : &process->program, *path);
    }
}

/* A bundle's runners have its folder first on their search path, and then their backends'. */
static text_list with_bundle(struct arena *arena, const struct surveyor *surveyor,
                             const struct order *order, text_list first)
{
    const char *bundle = surveyor->survey->inventory.program.bundle;
    if (!bundle) return first;
    text_list folders = {0}, files = gv_order_files(surveyor, order);
    EACH (const char *, folder, first) APPEND(arena, folders, *folder);
    gv_add_once(arena, &folders, bundle);
    EACH (const char *, file, files) {
        const char *folder = gv_folder_of(arena, *file);
        if (gv_same(gv_folder_of(arena, folder), bundle)) gv_add_once(arena, &folders, folder);
    }
    return folders;
}

static struct surroundings of_elf_program(struct arena *arena, const struct surveyor *surveyor,
                                          const struct order *order)
{
    const struct program *program = &surveyor->survey->inventory.program;
    variable_list environment = gv_edited(arena, surveyor->environment, order->setup.edits);
    const struct surroundings of_runner = {
        gv_os_names.library_path, with_bundle(arena, surveyor, order, (text_list){0}), {0}};
    environment = gv_with_folders(arena, environment, &of_runner);
    struct comparison both = {.arena = arena,
                              .program = started_program(arena, program, environment)};
    struct surroundings surroundings = {
        gv_os_names.library_path,
        with_bundle(arena, surveyor, order, both.program.program.first),
        {0}};
    size_t at_start = both.program.loaded.count;
    text_list files = gv_order_files(surveyor, order);
    open_order(&both.program, program, files);

    both.probe = gv_finder(arena, gv_with_folders(arena, environment, &surroundings));
    both.probe.uses_current_folder = true;
    both.marks = gv_alloc(arena, both.program.loaded.count + 1, 1);
    if (!both.marks) return surroundings;
    for (size_t at = 0; at < at_start; at++) compare_with_system(&both, at);
    for (size_t at = at_start; at < both.program.loaded.count; at++) compare_imports(&both, at);
    surroundings.libraries = both.preloaded;
    return surroundings;
}

struct surroundings gv_surroundings(struct arena *arena, const struct surveyor *surveyor,
                                    const struct order *order)
{
    const struct program *program = &surveyor->survey->inventory.program;
    /* Only drivers need them. A command finds its own, and the program's could break it. */
    if (order->action > ACTION_CHECK || !gv_has_own_folders(program))
        return (struct surroundings){0};
    enum format format = gv_finder(arena, surveyor->environment).format;
    if (format == FORMAT_ELF) return of_elf_program(arena, surveyor, order);
    if (format == FORMAT_PE || program->bundle)
        return (struct surroundings){gv_os_names.library_path,
                                     with_bundle(arena, surveyor, order, program->search_first),
                                     {0}};

    /* LC_RPATH serves only names with @rpath, where DYLD_LIBRARY_PATH would override any path. */
    struct surroundings last_resort = {.variable = "DYLD_FALLBACK_LIBRARY_PATH"};
    EACH (const char *, folder, program->search_last) APPEND(arena, last_resort.folders, *folder);
    if (gv_empty(gv_value(surveyor->environment, last_resort.variable)))
        APPEND(arena, last_resort.folders, "/usr/local/lib:/usr/lib"); /* dyld's default */
    return last_resort;
}
