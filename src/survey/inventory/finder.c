#include "survey/inventory/finder.h"

#include "os/file.h"
#include "os/host.h"
#include "os/system.h"
#include "survey/inventory/names.h"
#include "survey/inventory/paths.h"

#include <string.h>

enum { MOST_LIBRARIES = 1024, MOST_FOLDERS = 256, MOST_LDCACHE_BYTES = 16 << 20 };

/* One search for one library. */
struct search {
    struct finder *finder;
    const struct library *importer;
    bool with_imports;
    struct library best;
};

struct finder gv_finder(struct arena *arena, variable_list environment)
{
    struct finder finder = {.arena = arena, .environment = environment, .format = FORMAT_ELF};
    if (gv_same(gv_os_names.os, "windows")) finder.format = FORMAT_PE;
    if (gv_same(gv_os_names.os, "macos")) finder.format = FORMAT_MACHO;
    return finder;
}

/* ---- Folders ---- */

/* Replaces the first occurrence of a token, if there is one. */
static const char *replace(struct arena *arena, const char *text, const char *token,
                           const char *value)
{
    const char *at = value ? strstr(text, token) : NULL;
    if (!at) return text;
    return gv_format(arena, "%.*s%s%s", (int)(at - text), text, value, at + strlen(token));
}

/* The full paths that an entry of a search path can mean for the file at `owner`. */
static text_list expand(const struct finder *finder, const char *entry, const char *owner)
{
    struct arena *arena = finder->arena;
    text_list spellings = {0}, paths = {0};
    if (strpbrk(entry, "$@")) {
        const char *origin = gv_folder_of(arena, owner);
        entry = replace(arena, replace(arena, entry, "${ORIGIN}", origin), "$ORIGIN", origin);
        entry = replace(arena, entry, "@loader_path", origin);
        entry =
            replace(arena, entry, "@executable_path", gv_folder_of(arena, finder->program.path));
        entry = replace(arena, entry, "${PLATFORM}", gv_processor.platform);
        entry = replace(arena, entry, "$PLATFORM", gv_processor.platform);
        entry = replace(arena, entry, "${LIB}", "$LIB");
    }
    if (strstr(entry, "$LIB")) { /* each distribution has its own meaning for it */
        const char *meanings[] = {gv_path_in(arena, "lib", gv_processor.triplet), "lib64", "lib"};
        for (size_t i = 0; i < COUNT(meanings); i++)
            APPEND(arena, spellings, replace(arena, entry, "$LIB", meanings[i]));
    } else {
        APPEND(arena, spellings, entry);
    }
    EACH (const char *, spelling, spellings)
        if (finder->uses_current_folder || gv_is_absolute(*spelling))
            APPEND(arena, paths, gv_full_path(arena, gv_text_or(*spelling, ".")));
    return paths;
}

static void add_folders(const struct finder *finder, text_list *folders, text_list entries,
                        const char *owner)
{
    EACH (const char *, entry, entries) {
        if (folders->count >= MOST_FOLDERS) return;
        text_list paths = expand(finder, *entry, owner);
        EACH (const char *, path, paths) gv_add_once(finder->arena, folders, *path);
    }
}

static void set_folders(const struct finder *finder, struct library *library,
                        const struct library *importer)
{
    add_folders(finder, &library->first, library->binary.rpath, library->path);
    add_folders(finder, &library->last, library->binary.runpath, library->path);
    EACH (const char *, folder, importer->first)
        if (library->first.count < MOST_FOLDERS)
            gv_add_once(finder->arena, &library->first, *folder);
}

static text_list user_folders(struct finder *finder)
{
    if (finder->has_user_folders) return finder->user_folders;
    finder->has_user_folders = true;
    const char *value = gv_value(finder->environment, gv_os_names.library_path);
    add_folders(finder, &finder->user_folders,
                gv_split_any(finder->arena, value, gv_os_names.library_breaks),
                finder->program.path);
    return finder->user_folders;
}

static const struct ldcache *ldcache(struct finder *finder)
{
    static const struct ldcache none = {0};
    if (finder->ldcache) return finder->ldcache;
    struct ldcache *cache = NEW(finder->arena, struct ldcache);
    if (!cache) return &none;
    text_list indexes = gv_system_library_indexes(finder->arena);
    const char *bytes;
    size_t size;
    if (indexes.count &&
        !gv_read_file(finder->arena, indexes.at[0], MOST_LDCACHE_BYTES, &bytes, &size))
        *cache = gv_parse_ldcache(bytes, size);
    return finder->ldcache = cache;
}

/* ---- One library ---- */

/* Whether the search is over. The dynamic loader passes over files of another architecture. */
static bool try_path(struct search *search, const char *path)
{
    struct finder *finder = search->finder;
    struct source source;
    if (!gv_open_source(finder->arena, path, &source)) return false;
    struct binary binary = gv_parse_binary(finder->arena, &source, search->with_imports);
    gv_close_source(&source);
    enum presence presence = LIBRARY_UNREADABLE;
    if (binary.format != FORMAT_NONE)
        presence = binary.format == finder->format && binary.fits ? LIBRARY_FOUND : LIBRARY_FOREIGN;
    if (presence > search->best.presence) {
        search->best.presence = presence;
        search->best.path = path;
        search->best.binary = binary;
    }
    return presence == LIBRARY_FOUND;
}

static bool try_paths(struct search *search, text_list paths)
{
    EACH (const char *, path, paths)
        if (gv_is_absolute(*path) && try_path(search, *path)) return true;
    return false;
}

static bool try_folders(struct search *search, text_list folders, const char *name)
{
    struct arena *arena = search->finder->arena;
    EACH (const char *, folder, folders) {
        const char *path = gv_path_in(arena, *folder, name);
        if (try_path(search, gv_has_folder(name) ? gv_full_path(arena, path) : path)) return true;
    }
    return false;
}

static bool try_system(struct search *search, const char *name)
{
    struct finder *finder = search->finder;
    if (finder->is_literal && finder->format == FORMAT_ELF)
        return try_folders(search, gv_system_library_paths(finder->arena, finder->environment, ""),
                           name);
    return try_paths(search, gv_system_library_paths(finder->arena, finder->environment, name));
}

static bool search_elf(struct search *search, const char *name)
{
    struct finder *finder = search->finder;
    const struct library *importer = search->importer;
    if (gv_has_folder(name)) return try_paths(search, expand(finder, name, importer->path));
    return (!importer->binary.runpath.count && try_folders(search, importer->first, name)) ||
           try_folders(search, user_folders(finder), name) ||
           try_folders(search, importer->last, name) ||
           try_paths(search, gv_ldcache_paths(finder->arena, ldcache(finder), name)) ||
           try_system(search, name);
}

static bool search_pe(struct search *search, const char *name)
{
    struct finder *finder = search->finder;
    if (gv_has_folder(name)) return try_paths(search, expand(finder, name, NULL));
    if (try_folders(search, search->importer->first, name)) return true;
    if (try_system(search, name)) {
        /* Windows' own DLLs import hundreds more, and never ggml. */
        if (!finder->thorough) search->best.binary.imports.count = 0;
        return true;
    }
    return try_paths(search, expand(finder, name, NULL)) ||
           try_folders(search, user_folders(finder), name);
}

static bool search_macho(struct search *search, const char *name)
{
    struct finder *finder = search->finder;
    const char *leaf = gv_base_name(name);
    if (try_folders(search, user_folders(finder), leaf)) return true;
    if (gv_starts(name, "@rpath/") || leaf == name) {
        const char *rest = leaf == name ? name : name + strlen("@rpath/");
        if (try_folders(search, search->importer->first, rest)) return true;
    } else if (try_paths(search, expand(finder, name, search->importer->path))) {
        return true;
    }
    return try_system(search, leaf);
}

static struct library find(struct finder *finder, const struct library *importer, const char *name,
                           bool with_imports)
{
    struct search search = {finder, importer, with_imports, {.name = name, .path = name}};
    search.best.stem = gv_library_stem(finder->arena, name);
    bool found = finder->format == FORMAT_ELF  ? search_elf(&search, name)
                 : finder->format == FORMAT_PE ? search_pe(&search, name)
                                               : search_macho(&search, name);
    if (found && with_imports) set_folders(finder, &search.best, importer);
    return search.best;
}

/* A process holds one library of each name, whoever asks for it later. */
static const struct library *held(const struct finder *finder, const char *name)
{
    EACH (const struct library, library, finder->loaded)
        if (finder->format == FORMAT_PE ? gv_same_any_case(library->name, name)
                                        : gv_same(library->name, name))
            return library;
    return NULL;
}

struct library gv_find_library(struct finder *finder, const struct library *importer,
                               const char *name)
{
    const struct library *library = held(finder, name);
    if (library && library->presence == LIBRARY_FOUND) return *library;
    return find(finder, importer, name, false);
}

/* As /lib and /usr/lib often are. It spares reading one file twice, and resolving its links. */
static bool in_same_folder(struct arena *arena, const char *a, const char *b)
{
    uint64_t identity = gv_quick_file_facts(gv_folder_of(arena, a)).identity;
    return identity && identity == gv_quick_file_facts(gv_folder_of(arena, b)).identity;
}

text_list gv_copies_of(struct finder *finder, const char *library)
{
    struct arena *arena = finder->arena;
    const char *name = gv_base_name(library);
    text_list on_path = {0}, folders = user_folders(finder), copies = {0};
    EACH (const char *, folder, folders) APPEND(arena, on_path, gv_path_in(arena, *folder, name));
    const text_list lists[] = {on_path, gv_ldcache_paths(arena, ldcache(finder), name),
                               gv_system_library_paths(arena, finder->environment, name)};
    for (size_t i = 0; i < COUNT(lists); i++)
        EACH (const char *const, path, lists[i])
            if (gv_is_absolute(*path) && !gv_same(*path, library) &&
                gv_quick_file_facts(*path).exists && !in_same_folder(arena, *path, library) &&
                try_path(&(struct search){.finder = finder}, *path))
                gv_add_once(arena, &copies, *path);
    return copies;
}

void gv_set_program(struct finder *finder, const char *path)
{
    struct search search = {finder, NULL, true, {.name = path, .path = path}};
    bool found = try_path(&search, path);
    finder->program = search.best;
    finder->uses_current_folder = true;
    if (!found) {
        finder->program.binary = (struct binary){0};
        return;
    }
    if (finder->format == FORMAT_PE)
        APPEND(finder->arena, finder->program.first, gv_folder_of(finder->arena, path));
    set_folders(finder, &finder->program, &(struct library){0});
}

/* ---- All that a library brings with it ---- */

static bool leads_on(const struct finder *finder, const struct library *library)
{
    if (library->presence != LIBRARY_FOUND) return false;
    if (finder->thorough) return true;
    return !gv_library_api(library->stem) &&
           !gv_is_host_api(gv_backend_api(finder->arena, library->stem));
}

static void add_imports(struct finder *finder, struct library importer)
{
    EACH (const char *, name, importer.binary.imports) {
        if (finder->loaded.count >= MOST_LIBRARIES || finder->arena->failed) return;
        if (!finder->thorough && gv_is_common_library(gv_library_stem(finder->arena, *name)))
            continue;
        if (held(finder, *name)) continue;
        struct library library = find(finder, &importer, *name, true);
        APPEND(finder->arena, finder->loaded, library);
    }
}

/* Breadth first, which decides who asks for a name first, and so which folders are searched. */
void gv_follow_imports(struct finder *finder, const struct library *importer)
{
    size_t next = finder->loaded.count;
    add_imports(finder, *importer);
    for (; next < finder->loaded.count; next++)
        if (leads_on(finder, &finder->loaded.at[next]))
            add_imports(finder, finder->loaded.at[next]);
}

struct library gv_follow_library(struct finder *finder, const struct library *importer,
                                 const char *name)
{
    const struct library *known = held(finder, name);
    if (known && known->presence == LIBRARY_FOUND) return *known;
    struct library library = find(finder, importer, name, true);
    if (library.presence != LIBRARY_FOUND) return library;
    APPEND(finder->arena, finder->loaded, library);
    if (leads_on(finder, &library)) gv_follow_imports(finder, &library);
    return library;
}

struct library gv_loaded_library(const struct finder *finder, const char *stem)
{
    EACH (const struct library, library, finder->loaded)
        if (library->presence == LIBRARY_FOUND && gv_same(library->stem, stem)) return *library;
    return (struct library){0};
}

struct outcome gv_library_problem(struct arena *arena, const struct library *library)
{
    if (library->presence == LIBRARY_FOUND) return (struct outcome){0};
    if (library->presence == LIBRARY_FOREIGN)
        return (struct outcome){.status = STATUS_UNSUPPORTED,
                                .detail = "built for another architecture"};
    const char *path = library->path, *cause = "was not found";
    if (library->presence == LIBRARY_UNREADABLE)
        cause = "is not a shared library";
    else if (gv_is_absolute(path) && gv_quick_file_facts(path).exists)
        cause = "cannot be read";
    return (struct outcome){.status = STATUS_ERROR,
                            .detail = gv_format(arena, "%s %s", gv_base_name(path), cause)};
}
