/* The program, and the ggml that it would load. */
#include "survey/inventory/parts.h"

#include "decide/llama_options.h"
#include "os/file.h"
#include "os/host.h"
#include "os/process.h"
#include "survey/inventory/names.h"
#include "survey/inventory/paths.h"

static const char *find_program(struct finder *finder, const char *name, struct program *program)
{
    struct arena *arena = finder->arena;
    const char *path = gv_find_executable(arena, name, gv_value(finder->environment, "PATH"));
    struct file_facts facts = gv_file_facts(gv_or(path, name));
    if (!path && !gv_has_folder(name))
        return gv_format(arena, "no program named '%s' was found in PATH", name);
    if (!facts.exists) return gv_format(arena, "the program '%s' does not exist", name);
    if (facts.is_folder) return gv_format(arena, "'%s' is a folder, not a program", name);
    if (!path || !facts.is_executable)
        return gv_format(arena, "the program '%s' is not executable", name);
    program->path = gv_or(gv_real_path(arena, path), path);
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
        if (!gv_mentions(*name, stem) || !gv_same(gv_library_stem(arena, *name), stem)) continue;
        const char *path = gv_path_in(arena, folder, *name);
        if (gv_find_library(finder, &finder->program, path).presence == LIBRARY_FOUND) return path;
    }
    return NULL;
}

/* Follows the ggml in a folder as if the program had opened it. False if there is none. */
static bool follow_folder(struct finder *finder, const char *folder, struct program *program)
{
    struct arena *arena = finder->arena;
    text_list names = gv_list_folder(arena, folder);
    const char *base = library_among(finder, folder, names, "ggml-base");
    if (!base) return false;

    text_list first = {0};
    APPEND(arena, first, folder);
    EACH (const char *, other, finder->program.first) gv_add_once(arena, &first, *other);
    finder->program.first = first;
    /* A wheel holds copies where an install has links: the base that counts is the imported one. */
    const char *ggml = library_among(finder, folder, names, "ggml");
    if (ggml) gv_follow_library(finder, &finder->program, ggml);
    if (!gv_loaded_library(finder, "ggml-base").path)
        gv_follow_library(finder, &finder->program, base);
    program->is_llama = library_among(finder, folder, names, "llama") != NULL;
    return true;
}

static const char *follow_request(struct finder *finder, const char *given, struct program *program,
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
        if (!follow_folder(finder, folders[i], program)) continue;
        APPEND(arena, *plugin_folders, folders[i]);
        if (i) gv_add_once(arena, plugin_folders, bin);
        return NULL;
    }
    return gv_format(arena,
                     "no %sggml-base for this machine is in '%s', nor in its lib or bin folder",
                     gv_os_names.library_prefix, given);
}

/* What lies beside an interpreter in a shared folder says nothing about the script it will run. */
static bool is_shared_interpreter(const struct program *program)
{
    static const char *const names[] = {"python*", "pypy*", "node*", "deno*", "bun",   "bun.*",
                                        "ruby*",   "perl*", "php*",  "lua*",  "java*", "julia*",
                                        "dotnet*", "pwsh*", "sh",    "bash*", "dash",  "zsh",
                                        "fish",    "env",   "env.*"};
    const char *folder = gv_base_name(program->folder);
    if (!gv_alike(folder, "bin") && !gv_alike(folder, "Scripts")) return false;
    for (size_t i = 0; i < COUNT(names); i++)
        if (gv_matches(gv_base_name(program->path), names[i])) return true;
    return false;
}

/* A program may open the ggml beside it at run time. Its folder may be huge, so is not listed. */
static bool has_ggml_beside(const struct finder *finder, const struct program *program)
{
    static const char *const names[][2] = {
        [FORMAT_ELF] = {"libggml-base.so", "libggml-base.so.0"},
        [FORMAT_PE] = {"ggml-base.dll", "libggml-base.dll"},
        [FORMAT_MACHO] = {"libggml-base.dylib", "libggml-base.0.dylib"},
    };
    if (!finder->program.binary.imports.count || is_shared_interpreter(program)) return false;
    for (size_t i = 0; i < COUNT(names[0]); i++)
        if (gv_file_facts(gv_path_in(finder->arena, program->folder, names[finder->format][i]))
                .is_regular)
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

static bool calls(struct arena *arena, const struct library *library, const char *function)
{
    return imports(arena, library, "ggml") &&
           gv_file_mentions(arena, library->path, library->binary.symbols, function);
}

/* Whether it calls a function whose name starts so, or must because its ggml links no backend.
 * libllama and libllama-common import them too, but call them only for some options. A tool of
 * llama.cpp may keep its own code in a library named like libllama-bench-impl. */
static bool loads_with(const struct finder *finder, const char *function)
{
    struct library ggml = gv_loaded_library(finder, "ggml");
    if (!imports(finder->arena, ggml.path ? &ggml : &finder->program, "ggml-*")) return true;
    if (calls(finder->arena, &finder->program, function)) return true;
    EACH (const struct library, library, finder->loaded)
        if (gv_ends(library->stem, "-impl") && calls(finder->arena, library, function)) return true;
    return false;
}

/* The parser is in libllama-common, or else linked in, where it alone calls the second function. */
static bool has_parser(struct arena *arena, const struct library *library)
{
    struct extent symbols = library->binary.symbols;
    return gv_file_mentions(arena, library->path, symbols, "common_params_parse") ||
           gv_file_mentions(arena, library->path, symbols, "llama_chat_builtin_templates");
}

/* Such are llama-bench, llama-simple, and other projects' programs. */
static bool ignores_variables(const struct finder *finder)
{
    EACH (const struct library, library, finder->loaded)
        if (gv_ends(library->stem, "-impl") && has_parser(finder->arena, library)) return false;
    return finder->program.binary.symbols.size && !has_parser(finder->arena, &finder->program);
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

const char *gv_add_program(struct finder *finder, const struct request *request,
                           struct inventory *inventory)
{
    struct program *program = &inventory->program;
    const char *problem = NULL;
    text_list plugin_folders = {0};
    if (request->command.count) problem = find_program(finder, request->command.at[0], program);
    if (problem) return problem;
    gv_follow_imports(finder, &finder->program);
    add_apis(finder, program);
    bool imports_ggml =
        gv_loaded_library(finder, "ggml").path || gv_loaded_library(finder, "ggml-base").path;
    bool imports_llama = gv_loaded_library(finder, "llama").path != NULL;

    program->ignores_variables = imports_llama && ignores_variables(finder);

    if (request->ggml) {
        problem = follow_request(finder, request->ggml, program, &plugin_folders);
        if (problem) return problem;
    } else if (program->folder) {
        APPEND(finder->arena, plugin_folders, program->folder);
        if (!imports_ggml && has_ggml_beside(finder, program))
            follow_folder(finder, program->folder, program);
    }
    if (imports_ggml) program->is_llama = imports_llama;
    add_apis(finder, program);
    add_search_folders(finder, program);
    program->ggml = gv_loaded_library(finder, "ggml").path;
    program->ggml_base = gv_loaded_library(finder, "ggml-base").path;
    if (!program->ggml_base) return NULL;

    program->loads_plugins = loads_with(finder, "ggml_backend_load");
    use_list uses = gv_llama_uses(finder->arena, program, request->command, finder->environment);
    bool looks_here = !request->ggml && imports_ggml && program->ggml &&
                      ((program->loads_plugins && loads_with(finder, "ggml_backend_load_all")) ||
                       gv_uses_load_plugins(uses));
    gv_add_backends(finder, plugin_folders, looks_here, inventory);
    return NULL;
}
