#include "launch/mirror.h"

#include "launch/filters.h"
#include "launch/upkeep.h"
#include "os/file.h"
#include "os/host.h"

#include <inttypes.h>
#include <string.h>

bool gv_loads_dlls(void)
{
    return gv_same(gv_os_names.os, "windows");
}

static bool same_name(const char *a, const char *b)
{
    return gv_loads_dlls() ? gv_same_any_case(a, b) : gv_same(a, b);
}

const char *gv_filter_folder(struct launch *launch)
{
    if (launch->setup->opencl_filter != FILTER_SEARCH_PATH) return NULL;
    struct contents contents = {.kind = "filter", .exact = true};
    APPEND(launch->arena, contents.entries, gv_opencl_filter(OPENCL_FILTER_FILE));
    const char *problem = NULL, *folder = gv_provide(launch, &contents, &problem);
    if (!folder)
        APPEND(
            launch->arena, launch->problems,
            gv_format(
                launch->arena,
                "cannot write the OpenCL filter (%s), so no OpenCL driver is hidden. " FILES_ADVICE,
                problem));
    return folder;
}

/* ---- The folders above ---- */

/* A folder that shares more than the root with the program's may have been named from $ORIGIN. */
static size_t reach_of_search(struct arena *arena, text_list parts, text_list search, size_t most)
{
    EACH (const char *, folder, search) {
        text_list others = gv_split(arena, gv_real_path(arena, *folder), '/');
        size_t shared = 0;
        while (shared < parts.count && shared < others.count &&
               gv_same(parts.at[shared], others.at[shared]))
            shared++;
        if (shared > 1 && parts.count - shared > most) most = parts.count - shared;
    }
    return most;
}

/* The last parts of the program's folder, which the mirror repeats as real folders. */
static text_list inner_parts(struct launch *launch, const char *folder)
{
    size_t reach = 0;
    text_list parts = gv_split(launch->arena, folder, '/');
    if (!gv_loads_dlls()) {
        reach = reach_of_search(launch->arena, parts, launch->program->search_first, reach);
        reach = reach_of_search(launch->arena, parts, launch->program->search_last, reach);
        if (!reach) reach = 1;
    }
    size_t count = 0;
    while (count < reach && count + 1 < parts.count && *parts.at[parts.count - 1 - count]) count++;
    return count ? (text_list){parts.at + parts.count - count, count, count} : (text_list){0};
}

/* Folders such as /tmp change all the time, so new entries are added to the mirror as it stands.
 * One that cannot be linked is no reason to give the mirror up. */
static void link_surroundings(struct arena *arena, const char *folder, const char *mirror,
                              size_t levels)
{
    while (levels--) {
        folder = gv_folder_of(arena, folder);
        mirror = gv_folder_of(arena, mirror);
        const char *prefix = gv_ends(folder, "/") ? folder : gv_format(arena, "%s/", folder);
        text_list names = gv_list_folder(arena, prefix), linked = gv_list_folder(arena, mirror);
        size_t at = 0;
        EACH (const char *, name, names) {
            while (at < linked.count && strcmp(linked.at[at], *name) < 0) at++;
            if (at < linked.count && gv_same(linked.at[at], *name)) continue;
            const char *from = gv_format(arena, "%s%s", prefix, *name);
            const char *to = gv_format(arena, "%s/%s", mirror, *name);
            if (!arena->failed) gv_link(arena, from, to, false);
        }
    }
}

/* ---- The current folder ---- */

/* After the executable's folder, ggml searches the current one. Of the files libggml-NAME.so it
 * tries only the first, so an empty one in the mirror ends the search. But it loads every
 * libggml-NAME-VARIANT.so in both, to score them. */
static bool is_variant(const char *name)
{
    return gv_matches(name, "*ggml-*-*");
}

static bool is_in_current_folder(const char *name)
{
    return gv_quick_file_facts(name).exists;
}

void gv_warn_of_current_folder(struct launch *launch)
{
    struct arena *arena = launch->arena;
    text_list exposed = {0};
    EACH (const char *, plugin, launch->setup->withheld) {
        const char *name = gv_base_name(*plugin);
        if (is_variant(name) && is_in_current_folder(name)) APPEND(arena, exposed, name);
    }
    if (exposed.count)
        APPEND(arena, launch->problems,
               gv_format(arena,
                         "cannot withhold %s, since ggml also searches the current folder; the "
                         "program is started there all the same, and may fail. Start it from "
                         "another folder",
                         gv_join(arena, exposed, ", ")));
}

/* ---- The program's folder ---- */

/* A plugin may be in the folder under several names, through links. */
static bool is_withheld(struct launch *launch, const char *name, const char *path)
{
    const char *real =
        gv_contains_any_case(name, "ggml") ? gv_real_path(launch->arena, path) : NULL;
    EACH (const char *, plugin, launch->setup->withheld) {
        if (same_name(name, gv_base_name(*plugin))) return true;
        if (real && gv_is_absolute(*plugin) &&
            same_name(real, gv_real_path(launch->arena, *plugin)))
            return true;
    }
    return false;
}

static void describe_folder(struct launch *launch, const char *folder, const char *executable,
                            struct contents *contents)
{
    struct arena *arena = launch->arena;
    bool filtered = launch->setup->opencl_filter != FILTER_NONE;
    text_list names = gv_list_folder(arena, folder);
    EACH (const char *, name, names) {
        struct entry entry = {.name = *name, .source = gv_format(arena, "%s/%s", folder, *name)};
        entry.as_file = same_name(*name, executable);
        if (entry.as_file) entry.source = launch->program->path;
        if (filtered && gv_same_any_case(*name, OPENCL_FILTER_FILE)) continue;
        if (is_withheld(launch, *name, entry.source)) {
            if (!is_variant(*name) && is_in_current_folder(*name))
                APPEND(arena, contents->entries, (struct entry){.name = *name, .bytes = ""});
            else
                APPEND(arena, contents->absent, *name);
            continue;
        }
        APPEND(arena, contents->entries, entry);
        /* Unlike a symbolic link, a hard link or a copy does not follow a file's replacement. */
        if (!entry.as_file && !gv_loads_dlls()) continue;
        struct file_facts facts = gv_file_facts(entry.source);
        if (facts.is_folder) continue;
        contents->salt = gv_hash(contents->salt, gv_format(arena, "%" PRIu64 " %" PRIu64,
                                                           facts.size, facts.modified_ns));
    }
    if (filtered) APPEND(arena, contents->entries, gv_opencl_filter(OPENCL_FILTER_FILE));
}

static bool has_executable(const struct contents *contents)
{
    EACH (const struct entry, entry, contents->entries)
        if (entry->as_file) return true;
    return false;
}

static const char *make_mirror(struct launch *launch, const char *executable, const char **problem)
{
    struct arena *arena = launch->arena;
    const char *folder = gv_folder_of(arena, launch->program->path);
    /* A new mirror takes the place of the same program's earlier ones. */
    uint64_t hash = gv_hash(gv_hash(0, launch->program->path), executable);
    struct contents contents = {.kind = gv_format(arena, MIRROR_PREFIX "%08" PRIx64, hash >> 32)};
    describe_folder(launch, folder, executable, &contents);
    *problem = "it cannot be read";
    if (!has_executable(&contents)) return NULL;

    text_list inner = inner_parts(launch, folder);
    if (inner.count) contents.inner = gv_join(arena, inner, "/");
    const char *mirror = gv_provide(launch, &contents, problem);
    if (mirror && !launch->dry) link_surroundings(arena, folder, mirror, inner.count);
    return mirror;
}

const char *gv_mirror_as(struct launch *launch, const char *name)
{
    const char *problem = NULL, *mirror = make_mirror(launch, name, &problem);
    return mirror ? gv_format(launch->arena, "%s/%s", mirror, name) : NULL;
}

const char *gv_mirror(struct launch *launch)
{
    struct arena *arena = launch->arena;
    const struct setup *setup = launch->setup;
    if (!setup->withheld.count && setup->opencl_filter != FILTER_MIRROR) return NULL;
    if (!launch->program || !launch->program->path) return NULL;

    const char *problem = NULL,
               *mirror = make_mirror(launch, gv_base_name(launch->program->path), &problem);
    if (mirror) return mirror;
    text_list exposed = {0};
    EACH (const char *, plugin, setup->withheld) APPEND(arena, exposed, gv_base_name(*plugin));
    if (setup->opencl_filter == FILTER_MIRROR) APPEND(arena, exposed, "every OpenCL driver");
    APPEND(arena, launch->problems,
           gv_format(arena,
                     "cannot mirror the program's folder (%s), so it may load %s. " FILES_ADVICE,
                     problem, gv_join(arena, exposed, ", ")));
    return NULL;
}
