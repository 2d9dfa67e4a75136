/* The program, and the ggml that it would load. */
#include "survey/inventory/parts.h"

#include "os/file.h"
#include "os/host.h"
#include "os/process.h"
#include "program/intent.h"
#include "program/option_files.h"
#include "program/serving.h"
#include "survey/inventory/names.h"
#include "survey/inventory/paths.h"

/* What someone has most likely meant by a word that is no program. */
static const char *advice_on(struct arena *arena, const char *name)
{
    struct file_facts here = gv_file_facts(name);
    if (here.is_regular && here.is_executable)
        return gv_format(arena, "; the one in this folder is './%s'", name);
    if (here.is_regular) return "; put the program that reads it in front, or make it executable";
    if (gv_matches(name, "* -*")) return "; leave out the quotation marks around the command";
    if (gv_matches(name, "*=*")) return "; set variables in front of gpuvet";
    bool is_dash = gv_starts(name, "\xe2\x80\x93") || gv_starts(name, "\xe2\x80\x94");
    return is_dash ? "; type two hyphens in place of that dash" : "";
}

static const char *find_program(struct finder *finder, const char *name, struct program *program)
{
    struct arena *arena = finder->arena;
    const char *path = gv_find_executable(arena, name, gv_value(finder->environment, "PATH"));
    struct file_facts facts = gv_file_facts(gv_text_or(path, name));
    if (!path && !gv_has_folder(name))
        return gv_format(arena, "no program named '%s' was found in PATH%s", name,
                         advice_on(arena, name));
    if (!facts.exists)
        return gv_format(arena, "the program '%s' does not exist%s", name, advice_on(arena, name));
    if (facts.is_folder) return gv_format(arena, "'%s' is a folder, not a program", name);
    if (!path || !facts.is_executable)
        return gv_format(arena, "the program '%s' is not executable%s", name,
                         advice_on(arena, name));
    program->path = gv_text_or(gv_real_path(arena, path), path);
    program->folder = gv_folder_of(arena, program->path);
    gv_set_program(finder, program->path);
    return NULL;
}

/* ---- ggml in a folder ---- */

/* The first of a folder's libraries with this stem, under any version or wheel's name. */
static const char *library_among(struct finder *finder, const char *folder, text_list names,
                                 const char *stem)
{
    struct arena *arena = finder->arena;
    EACH (const char *, name, names) {
        if (!gv_contains_any_case(*name, stem) || !gv_same(gv_library_stem(arena, *name), stem))
            continue;
        const char *path = gv_path_in(arena, folder, *name);
        if (gv_find_library(finder, &finder->program, path).presence == LIBRARY_FOUND) return path;
    }
    return NULL;
}

/* Follows the ggml in a folder as if the program had opened it. Gives the stems of the folder's
 * libraries, or none if ggml is not there. */
static text_list follow_folder(struct finder *finder, const char *folder)
{
    struct arena *arena = finder->arena;
    text_list names = gv_list_folder(arena, folder);
    const char *base = library_among(finder, folder, names, "ggml-base");
    if (!base) return (text_list){0};

    text_list first = {0}, stems = {0};
    APPEND(arena, first, folder);
    EACH (const char *, other, finder->program.first) gv_add_once(arena, &first, *other);
    finder->program.first = first;
    /* A wheel holds copies where an install has links: the base that counts is the imported one. */
    const char *ggml = library_among(finder, folder, names, "ggml");
    if (ggml) gv_follow_library(finder, &finder->program, ggml);
    if (!gv_loaded_library(finder, "ggml-base").path)
        gv_follow_library(finder, &finder->program, base);
    EACH (const char *, name, names)
        if (gv_starts(*name, gv_os_names.library_prefix) &&
            (gv_contains_any_case(*name, ".so") || gv_matches(*name, "*.dll") ||
             gv_ends(*name, ".dylib")))
            APPEND(arena, stems, gv_library_stem(arena, *name));
    return stems;
}

static const char *follow_request(struct finder *finder, const char *given, text_list *stems,
                                  text_list *plugin_folders)
{
    struct arena *arena = finder->arena;
    const char *root = gv_full_path(arena, given);
    struct file_facts facts = gv_file_facts(root);
    if (!facts.exists) return gv_format(arena, "the ggml folder '%s' does not exist", given);
    if (!facts.is_folder)
        return gv_format(arena, "'%s' is a file: name the folder that holds ggml's libraries",
                         given);

    const char *bin = gv_path_in(arena, root, "bin"), *lib = gv_path_in(arena, root, "lib");
    const char *folders[] = {root, lib, gv_path_in(arena, root, "lib64"),
                             gv_path_in(arena, lib, gv_processor.triplet), bin};
    finder->loaded.count = 0; /* these libraries take the place of the program's own */
    for (size_t i = 0; i < COUNT(folders); i++) {
        *stems = follow_folder(finder, folders[i]);
        if (!stems->count) continue;
        APPEND(arena, *plugin_folders, folders[i]);
        if (i) gv_add_once(arena, plugin_folders, bin);
        return NULL;
    }
    return gv_format(arena,
                     "no %sggml-base for this machine is in '%s', nor in its lib or bin folder",
                     gv_os_names.library_prefix, given);
}

/* The folder may be huge, so is not listed for this. */
static bool holds_ggml(const struct finder *finder, const char *folder)
{
    static const char *const names[][3] = {
        [FORMAT_ELF] = {"libggml-base.so", "libggml-base.so.0", "libggml-base.so.1"},
        [FORMAT_PE] = {"ggml-base.dll", "libggml-base.dll"},
        [FORMAT_MACHO] = {"libggml-base.dylib", "libggml-base.0.dylib", "libggml-base.1.dylib"},
    };
    for (size_t i = 0; i < COUNT(names[0]) && names[finder->format][i]; i++)
        if (gv_file_facts(gv_path_in(finder->arena, folder, names[finder->format][i])).is_regular)
            return true;
    return false;
}

/* ---- What the imports say ---- */

static bool imports(struct arena *arena, const struct library *library, const char *pattern)
{
    EACH (const char *, name, library->binary.imports) {
        const char *stem = gv_library_stem(arena, *name);
        if (gv_matches(stem, pattern) && !gv_same(stem, "ggml-base")) return true;
    }
    return false;
}

/* A tool may keep its own code in a library. */
static bool is_own_code(const struct library *library)
{
    return gv_ends(library->stem, "-impl");
}

static bool calls(struct arena *arena, const struct library *library, const char *function)
{
    return imports(arena, library, "ggml") &&
           gv_file_mentions(arena, library->path, library->binary.symbols, function);
}

/* Whether it calls a function whose name starts so, or must because its ggml links no backend.
 * Libraries on top of ggml import them too, but call them only for some options. */
static bool loads_with(const struct finder *finder, const char *function)
{
    struct library ggml = gv_loaded_library(finder, "ggml");
    if (!imports(finder->arena, ggml.path ? &ggml : &finder->program, "ggml-*")) return true;
    if (calls(finder->arena, &finder->program, function)) return true;
    EACH (const struct library, library, finder->loaded)
        if (is_own_code(library) && calls(finder->arena, library, function)) return true;
    return false;
}

static bool own_code_calls(const struct traits *traits, const char *function)
{
    const struct finder *finder = traits->files;
    const struct library *program = &finder->program;
    EACH (const struct library, library, finder->loaded)
        if (is_own_code(library) &&
            gv_file_mentions(finder->arena, library->path, library->binary.symbols, function))
            return true;
    return gv_file_mentions(finder->arena, program->path, program->binary.symbols, function);
}

static struct traits traits_of(const struct finder *finder, const struct program *program)
{
    struct traits traits = {.path = program->path,
                            .folder = program->folder,
                            .is_binary = finder->program.binary.imports.count > 0,
                            .is_native = finder->program.binary.format == finder->format &&
                                         finder->program.binary.fits,
                            .shows_calls = finder->program.binary.symbols.size > 0,
                            .calls = own_code_calls,
                            .files = finder};
    EACH (const struct library, library, finder->loaded)
        if (library->presence == LIBRARY_FOUND)
            APPEND(finder->arena, traits.libraries, library->stem);
    return traits;
}

static void add_apis(const struct finder *finder, struct program *program)
{
    EACH (const struct library, library, finder->loaded)
        gv_add_once(finder->arena, &program->apis, gv_library_api(library->stem));
}

static void add_search_folders(const struct finder *finder, struct program *program)
{
    /* dyld tries the user's folders before any of the program's. */
    text_list *first =
        finder->format == FORMAT_MACHO ? &program->search_last : &program->search_first;
    EACH (const char *, folder, finder->program.first) APPEND(finder->arena, *first, *folder);
    /* Backends also inherit the folders of libggml and of whatever imports that. */
    text_list inherited = gv_loaded_library(finder, "ggml").first;
    EACH (const char *, folder, inherited) gv_add_once(finder->arena, first, *folder);
    EACH (const char *, folder, finder->program.last)
        gv_add_once(finder->arena, &program->search_last, *folder);
}

/* A family's parser is in the program's own code, or in a library that its tools have in common. */
static bool parser_mentions(const struct finder *finder, const char *text)
{
    const struct extent whole = {0, UINT64_MAX};
    EACH (const struct library, library, finder->loaded)
        if ((is_own_code(library) || gv_ends(library->stem, "-common")) &&
            gv_file_mentions(finder->arena, library->path, whole, text))
            return true;
    return gv_file_mentions(finder->arena, finder->program.path, whole, text);
}

/* Those in files. The first kind may name the second. */
static void add_stored_options(const struct finder *finder, const struct request *request,
                               struct inventory *inventory)
{
    struct arena *arena = finder->arena;
    struct program *program = &inventory->program;
    struct intent intent = gv_read_intent(arena, inventory, request, finder->environment);
    if (!program->path || !intent.is_own_tool || !intent.reads_variables) return;
    /* A static program is too large to be searched at each launch, so a child does that. */
    program->has_config =
        gv_read_config_keys(arena, intent.family, finder->environment).count &&
        (gv_program_driver(inventory) || parser_mentions(finder, intent.family->config_mark));
    if (program->has_config) {
        program->stored = gv_read_config_files(arena, intent.family, finder->environment);
        intent = gv_read_intent(arena, inventory, request, finder->environment);
    }
    struct option_file presets =
        gv_read_presets(arena, intent.family, gv_intended(&intent, MEANS_PRESETS));
    EACH (const struct stored_option, option, presets.options)
        APPEND(arena, program->stored, *option);
    program->presets = presets.text;
    program->has_read_presets = presets.text != NULL;
}

static void add_if_static(const struct finder *finder, const struct traits *traits,
                          struct inventory *inventory)
{
    struct program *program = &inventory->program;
    const struct family *family = program->path ? gv_static_family(traits) : NULL;
    if (!family) return;
    *program = gv_in_family(*program, family);
    program->lister = family->serving->lister(finder->arena, program, finder->environment);
    APPEND(finder->arena, inventory->drivers,
           (struct driver){program->path, "ggml", program->path, .form = FORM_PROGRAM});
}

/* A GPU's kernels would make it larger, even where its runtime is linked in. */
static bool is_for_cpu_alone(const struct finder *finder, const struct program *program)
{
    const struct extent whole = {0, 16 << 20};
    const char *mark = gv_family_of(program)->static_mark;
    return mark && !program->apis.count && gv_quick_file_facts(program->path).size <= whole.size &&
           gv_file_mentions(finder->arena, program->path, whole, mark);
}

const char *gv_add_program(struct finder *finder, const struct request *request,
                           struct inventory *inventory)
{
    struct program *program = &inventory->program;
    const char *problem = NULL;
    if (request->command.count) problem = find_program(finder, request->command.at[0], program);
    if (problem) return problem;
    gv_follow_imports(finder, &finder->program);
    add_apis(finder, program);
    struct traits traits = traits_of(finder, program);
    const struct family *family = gv_recognise(&traits);
    bool imports_ggml =
        gv_list_has(traits.libraries, "ggml") || gv_list_has(traits.libraries, "ggml-base");
    program->ignores_variables = family->ignores_variables && family->ignores_variables(&traits);

    if (family->bundling && !request->ggml) {
        *program = gv_in_family(*program, family);
        add_search_folders(finder, program);
        if (gv_add_bundle(finder, family->bundling, inventory)) add_apis(finder, program);
        return NULL;
    }

    text_list folders = {0}, beside = {0};
    if (!request->ggml && !imports_ggml)
        program->installed =
            gv_find_installed(finder->arena, &traits, request->command, finder->environment);
    traits.has_packages = program->installed.packages.count > 0;
    if (traits.has_packages) {
        folders = gv_take_packages(finder, &program->installed);
        if (folders.count) beside = follow_folder(finder, folders.at[0]);
        /* From a mirror, an interpreter would not find its environment. */
        if (gv_list_has(folders, program->folder)) program->folder = NULL;
    } else if (request->ggml) {
        problem = follow_request(finder, request->ggml, &beside, &folders);
        if (problem) return problem;
    } else {
        folders = family->engine_folders(finder->arena, &traits);
        EACH (const char *, folder, folders)
            if (!imports_ggml && !beside.count && holds_ggml(finder, *folder))
                beside = follow_folder(finder, *folder);
    }
    if (!imports_ggml && beside.count) traits.libraries = beside;
    *program = gv_in_family(*program, gv_recognise(&traits));
    add_apis(finder, program);
    add_search_folders(finder, program);
    program->ggml = gv_loaded_library(finder, "ggml").path;
    program->ggml_base = gv_loaded_library(finder, "ggml-base").path;
    program->is_script = program->path && finder->program.binary.format == FORMAT_NONE;
    if (!program->ggml_base && is_for_cpu_alone(finder, program))
        APPEND(finder->arena, program->apis, "cpu");
    if (!program->ggml_base) add_if_static(finder, &traits, inventory);
    add_stored_options(finder, request, inventory);
    if (!program->ggml_base) return NULL;

    program->loads_plugins = loads_with(finder, "ggml_backend_load");
    struct intent intent = gv_read_intent(finder->arena, inventory, request, finder->environment);
    bool looks_here = !request->ggml && imports_ggml && program->ggml &&
                      ((program->loads_plugins && loads_with(finder, "ggml_backend_load_all")) ||
                       intent.loads_plugins);
    gv_add_backends(finder, folders, looks_here, inventory);
    return NULL;
}
