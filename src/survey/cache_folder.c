#include "survey/cache_folder.h"

#include "model/shapes.h"
#include "os/file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define ENTRY_SUFFIX ".trial"
#define HOUR_NS (UINT64_C(3600) * 1000 * 1000 * 1000)

enum {
    KEY_DIGITS = 16,
    MAX_ENTRY_BYTES = 4 * 1024 * 1024,
    MAX_ENTRIES = 2000,
    MAX_AGE_HOURS = 30 * 24,
};

struct kept_file {
    const char *path;
    struct file_facts facts;
    bool is_draft; /* left by a process that was killed while writing, or being written now */
};
typedef LIST(struct kept_file) kept_list;

const char *gv_trials_folder(struct arena *arena, const char *root)
{
    return gv_format(arena, "%s/trials", root);
}

const char *gv_entry_path(struct arena *arena, const char *folder, uint64_t key)
{
    return gv_format(arena, "%s/%016" PRIx64 ENTRY_SUFFIX, folder, key);
}

bool gv_read_entry(struct arena *arena, const char *path, struct cache_entry *entry)
{
    struct file_facts facts = gv_file_facts(path);
    const char *bytes;
    size_t size;
    return facts.is_regular && facts.is_private &&
           !gv_read_file(arena, path, MAX_ENTRY_BYTES, &bytes, &size) &&
           gv_unpack_entry(arena, bytes, size, entry);
}

const char *gv_cache_distrust(struct arena *arena, const char *root)
{
    const char *folders[] = {root, gv_trials_folder(arena, root)};
    for (size_t i = 0; i < COUNT(folders); i++) {
        struct file_facts facts = gv_file_facts(folders[i]);
        if (facts.is_folder && !facts.is_private)
            return gv_format(arena,
                             "%s belongs to another user, or others may write to it, so no results "
                             "are kept there; make it yours alone, or set GPUVET_CACHE_DIR",
                             folders[i]);
    }
    return NULL;
}

static int newest_first(const void *a, const void *b)
{
    uint64_t x = ((const struct kept_file *)a)->facts.modified_ns;
    uint64_t y = ((const struct kept_file *)b)->facts.modified_ns;
    return (x < y) - (x > y);
}

/* Only gpuvet's own files: the user may have named a folder that holds others. */
static kept_list kept_files(struct arena *arena, const char *folder)
{
    kept_list files = {0};
    text_list names = gv_list_folder(arena, folder);
    EACH (const char *, name, names) {
        if (strspn(*name, "0123456789abcdef") != KEY_DIGITS) continue;
        const char *suffix = *name + KEY_DIGITS;
        if (!gv_starts(suffix, ENTRY_SUFFIX)) continue;
        const char *path = gv_format(arena, "%s/%s", folder, *name);
        APPEND(arena, files,
               (struct kept_file){path, gv_file_facts(path), !gv_same(suffix, ENTRY_SUFFIX)});
    }
    if (files.count) qsort(files.at, files.count, sizeof *files.at, newest_first);
    return files;
}

void gv_prune_cache(const char *folder)
{
    struct arena scratch = {0};
    kept_list files = kept_files(&scratch, folder);
    /* Something has just been added, so the folder's time is the present by its own clock. */
    uint64_t now = gv_file_facts(folder).modified_ns;
    EACH (const struct kept_file, file, files) {
        uint64_t then = file->facts.modified_ns, hours = then < now ? (now - then) / HOUR_NS : 0;
        if (file - files.at >= MAX_ENTRIES || hours >= (file->is_draft ? 1 : MAX_AGE_HOURS))
            gv_remove(&scratch, file->path);
    }
    gv_arena_free(&scratch);
}

/* False if the file holds no trial. */
static bool add_trial(struct arena *arena, struct gpuvet_item *trials, const struct kept_file *file)
{
    struct arena scratch = {0};
    struct cache_entry entry;
    bool usable = !file->is_draft && gv_read_entry(&scratch, file->path, &entry) &&
                  !gv_decode(&scratch, &gv_order_shape, entry.order_json, strlen(entry.order_json),
                             &entry.trial.order);
    if (usable) {
        EACH (struct sighting, sighting, entry.trial.sightings) sighting->free_bytes = 0;
        struct gpuvet_item trial = gv_struct_item(arena, &gv_trial_shape, &entry.trial);
        gv_add_member(arena, &trial, "saved",
                      gv_number_item((int64_t)(file->facts.modified_ns / 1000000000)));
        gv_add_member(arena, trials, NULL, trial);
    }
    arena->failed |= scratch.failed;
    gv_arena_free(&scratch);
    return usable;
}

struct gpuvet_item gv_describe_cache(struct arena *arena, const char *root)
{
    kept_list files = root ? kept_files(arena, gv_trials_folder(arena, root)) : (kept_list){0};
    struct gpuvet_item cache = {.type = ITEM_OBJECT}, trials = {.type = ITEM_LIST};
    int64_t bytes = 0, unusable = 0;
    EACH (const struct kept_file, file, files) {
        bytes += (int64_t)file->facts.size;
        unusable += !add_trial(arena, &trials, file);
    }
    const char *distrust = root ? gv_cache_distrust(arena, root) : NULL;
    gv_add_member(arena, &cache, "format", gv_number_item(1));
    gv_add_member(arena, &cache, "folder", gv_text_item(arena, root));
    gv_add_member(arena, &cache, "warning", gv_text_item(arena, distrust));
    gv_add_member(arena, &cache, "bytes", gv_number_item(bytes));
    gv_add_member(arena, &cache, "unusable", gv_number_item(unusable));
    gv_add_member(arena, &cache, "trials", trials);
    return cache;
}

const char *gv_clear_cache(struct arena *arena, const char *root)
{
    if (!root) return NULL;
    const char *folder = gv_trials_folder(arena, root), *message = NULL;
    kept_list files = kept_files(arena, folder);
    if (!files.count) return gv_cache_distrust(arena, root);
    EACH (const struct kept_file, file, files) {
        const char *problem = gv_remove(arena, file->path);
        if (problem && !message)
            message = gv_format(arena, "cannot remove %s: %s", file->path, problem);
    }
    return message;
}
