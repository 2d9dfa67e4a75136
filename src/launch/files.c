#include "launch/files.h"

#include "launch/upkeep.h"
#include "os/file.h"
#include "os/host.h"

#include <inttypes.h>
#include <string.h>

/* A folder that has been tampered with stays, and the next of this many names is used. */
enum { NAMES_TRIED = 4 };

static const char *own_folder(struct arena *arena, variable_list environment, const char *variable,
                              enum user_folder which, const char *name)
{
    const char *named = gv_value(environment, variable);
    if (gv_is_absolute(named)) return named;
    const char *base =
        gv_empty(named) ? gv_user_folder(arena, environment, which) : gv_host_current_folder(arena);
    return base ? gv_format(arena, "%s/%s", base, gv_text_or(named, name)) : NULL;
}

const char *gv_cache_folder(struct arena *arena, variable_list environment)
{
    return own_folder(arena, environment, "GPUVET_CACHE_DIR", FOLDER_CACHE, "gpuvet");
}

const char *gv_state_folder(struct arena *arena, variable_list environment)
{
    return own_folder(arena, environment, STATE_VARIABLE, FOLDER_STATE, "gpuvet/lessons");
}

const char *gv_private_folder(struct arena *arena, const char *path)
{
    struct file_facts facts = gv_file_facts(path);
    if (!facts.is_folder) {
        const char *problem = gv_make_folder(arena, path);
        if (problem) return problem;
        facts = gv_file_facts(path);
    }
    return facts.is_private ? NULL : "it belongs to another user, or others may write to it";
}

/* ---- One folder ---- */

static const char *within(struct arena *arena, const char *folder, const char *name)
{
    return name ? gv_format(arena, "%s/%s", folder, name) : folder;
}

static const char *name_of(struct arena *arena, const struct contents *contents)
{
    uint64_t hash = gv_hash(contents->salt, contents->inner);
    EACH (const struct entry, entry, contents->entries) {
        hash = gv_hash(gv_hash(hash, entry->name), entry->source);
        for (size_t i = 0; i < entry->size; i++) hash = gv_hash(hash, (char[]){entry->bytes[i], 0});
    }
    EACH (const char *const, name, contents->absent) hash = gv_hash(hash, *name);
    return gv_format(arena, "%s-%016" PRIx64, contents->kind, hash);
}

static bool holds_entry(struct arena *arena, const char *path, const struct entry *entry)
{
    if (entry->source) {
        struct file_facts source = gv_file_facts(entry->source), link = gv_file_facts(path);
        /* Being executable also rules out a file system that runs no programs. */
        return link.exists == source.exists && (link.is_folder || link.size == source.size) &&
               (!entry->as_file || link.is_executable == source.is_executable);
    }
    const char *bytes = NULL;
    size_t size = 0;
    return !gv_read_file(arena, path, entry->size, &bytes, &size) && size == entry->size &&
           memcmp(bytes, entry->bytes, size) == 0;
}

static bool holds(struct arena *arena, const char *folder, const struct contents *contents)
{
    const char *inner = within(arena, folder, contents->inner);
    struct file_facts facts = gv_file_facts(inner);
    if (!facts.is_folder || !facts.is_private || !gv_file_facts(folder).is_private) return false;
    if (contents->exact && gv_list_folder(arena, inner).count != contents->entries.count)
        return false;
    EACH (const char *const, name, contents->absent)
        if (gv_file_facts(within(arena, inner, *name)).exists) return false;
    EACH (const struct entry, entry, contents->entries)
        if (!holds_entry(arena, within(arena, inner, entry->name), entry)) return false;
    return true;
}

static const char *fill(struct arena *arena, const char *folder, const struct contents *contents)
{
    const char *inner = within(arena, folder, contents->inner);
    const char *problem = gv_make_folder(arena, inner);
    EACH (const struct entry, entry, contents->entries) {
        const char *path = within(arena, inner, entry->name);
        if (problem || arena->failed) break;
        problem = entry->source ? gv_link(arena, entry->source, path, entry->as_file)
                                : gv_write_file(arena, path, entry->bytes, entry->size);
    }
    if (problem) return problem;
    return holds(arena, folder, contents) && !arena->failed ? NULL : "files made there do not work";
}

static const char *make(struct arena *arena, const char *root, const char *folder,
                        const struct contents *contents)
{
    const char *draft = gv_format(arena, "%s/" DRAFT_PREFIX "%016" PRIx64, root, gv_random_seed());
    const char *problem = fill(arena, draft, contents);
    if (!problem && !arena->failed) problem = gv_rename(arena, draft, folder);
    if (!problem) {
        gv_remove_unneeded(root, gv_base_name(folder), contents->kind);
        return NULL;
    }
    gv_remove(arena, draft);
    /* Another gpuvet may have been faster. */
    return holds(arena, folder, contents) ? NULL : problem;
}

static const char *provide_in(struct launch *launch, const char *root,
                              const struct contents *contents, const char **problem)
{
    struct arena *arena = launch->arena;
    *problem = gv_private_folder(arena, root);
    const char *first = name_of(arena, contents);
    for (int i = 0; i < NAMES_TRIED && !*problem && !arena->failed; i++) {
        const char *name = i ? gv_format(arena, "%s-%d", first, i) : first;
        const char *folder = within(arena, root, name);
        struct lease lease = gv_note_use(arena, root, name);
        bool exists = gv_file_facts(folder).exists;
        if (!exists) *problem = make(arena, root, folder, contents);
        if (exists ? holds(arena, folder, contents) : !*problem) {
            if (lease.is_held) launch->lease = lease;
            return within(arena, folder, contents->inner);
        }
        gv_end_lease(lease);
    }
    *problem = gv_text_or(*problem, "its files have been changed");
    return NULL;
}

/* ---- Where ---- */

/* Anyone may have taken a name in the temporary folder, also with a link that can be turned. */
static const char *temporary_root(struct arena *arena, variable_list environment,
                                  enum user_folder which)
{
    const char *folder = gv_real_path(arena, gv_user_folder(arena, environment, which));
    if (!folder) return NULL;
    uint64_t user = gv_hash(0, gv_host_credentials(arena));
    const char *root = gv_format(arena, "%s/gpuvet-%016" PRIx64, folder, user);
    if (!arena->failed && !gv_private_folder(arena, root) &&
        gv_same(gv_real_path(arena, root), root))
        return root;
    return gv_format(arena, "%s-%016" PRIx64, root, gv_random_seed());
}

text_list gv_socket_folders(struct arena *arena, variable_list environment)
{
    const char *cache = gv_cache_folder(arena, environment);
    /* A socket's path is short, so the last is the temporary folder that no variable has moved. */
    const char *folders[] = {cache && !gv_private_folder(arena, cache) ? cache : NULL,
                             temporary_root(arena, environment, FOLDER_RUNTIME),
                             temporary_root(arena, (variable_list){0}, FOLDER_TEMPORARY)};
    text_list found = {0};
    for (size_t i = 0; i < COUNT(folders); i++)
        if (folders[i] && gv_file_facts(folders[i]).is_private) APPEND(arena, found, folders[i]);
    return found;
}

enum place { IN_STATE, IN_CACHE, IN_TEMPORARY, IN_RUNTIME };

static const char *folder_at(struct arena *arena, variable_list environment, enum place place)
{
    if (place == IN_STATE)
        return own_folder(arena, environment, STATE_VARIABLE, FOLDER_STATE, "gpuvet");
    if (place == IN_CACHE) return gv_cache_folder(arena, environment);
    return temporary_root(arena, environment,
                          place == IN_TEMPORARY ? FOLDER_TEMPORARY : FOLDER_RUNTIME);
}

const char *gv_provide(struct launch *launch, const struct contents *contents, const char **problem)
{
    struct arena *arena = launch->arena;
    /* People empty their cache while programs run, whose later children would then see all devices.
     * A mirror may be large, and its loss unhides nothing. */
    const bool is_mirror = gv_starts(contents->kind, MIRROR_PREFIX);
    const char breaks[] = {gv_os_names.list_separator, '\n', '\0'};
    text_list problems = {0};
    for (enum place place = is_mirror ? IN_CACHE : IN_STATE; place <= IN_RUNTIME; place++) {
        const char *folder = launch->dry && place > IN_CACHE
                                 ? "gpuvet"
                                 : folder_at(arena, launch->environment, place);
        if (!folder) continue;
        const char *root = place <= IN_CACHE ? within(arena, folder, "files") : folder;
        const char *why = !is_mirror && strpbrk(root, breaks) ? "no list of paths can hold its name"
                          : launch->dry                       ? NULL
                                                              : gv_private_folder(arena, folder);
        if (!why && launch->dry)
            return within(arena, within(arena, root, name_of(arena, contents)), contents->inner);
        const char *path = why ? NULL : provide_in(launch, root, contents, &why);
        if (path) return path;
        APPEND(arena, problems, gv_format(arena, "%s: %s", folder, why));
    }
    *problem = gv_text_or(gv_join(arena, problems, "; "), "this user has no folder for it");
    return NULL;
}
