#include "survey/cache.h"

#include "launch/launch.h"
#include "os/file.h"
#include "os/host.h"
#include "os/system.h"
#include "survey/cache_folder.h"
#include "survey/libraries.h"
#include "survey/sighting.h"

enum {
    LOCK_FILES = 256, /* they are never removed, so surveys share them */
    LOCK_POLL_MS = 20,
    PULSE_MS = 500,
    PULSE_PATIENCE_MS = 5000, /* after which the lock's holder is taken to be stopped */
    LONGEST_WAIT_MS = 600000,
};

void gv_cache_open(struct cache *cache, struct surveyor *surveyor)
{
    *cache = (struct cache){.surveyor = surveyor};
    if (surveyor->probe) cache->root = gv_cache_folder(surveyor->arena, surveyor->environment);
    if (!cache->root) return;
    cache->folder = gv_trials_folder(surveyor->arena, cache->root);
    cache->readable = !surveyor->request->fresh && gv_file_facts(cache->folder).is_private;
    cache->search_folders = gv_search_folders(surveyor);
    gv_start_stamping(&cache->stamper, surveyor);
}

void gv_cache_close(struct cache *cache)
{
    gv_close_file(cache->lock);
    cache->lock = NULL;
    if (cache->has_written) gv_prune_cache(cache->folder);
}

/* ---- Stamps ---- */

static uint64_t stamp_order(struct cache *cache, const struct order *order)
{
    return gv_stamp_files(&cache->stamper, 0, gv_order_files(cache->surveyor, order));
}

static uint64_t stamp_indexes(struct cache *cache, uint64_t hash)
{
    return gv_stamp_files(&cache->stamper, hash, gv_system_library_indexes(cache->surveyor->arena));
}

/* PoCL, for one, starts a linker from PATH to build a kernel. */
static bool may_lack_tool(const struct trial *trial)
{
    EACH (const struct sighting, sighting, trial->sightings) {
        enum status status = sighting->outcome.status;
        if (gv_same(sighting->api, "opencl") &&
            (status == STATUS_CRASHED || status == STATUS_ERROR))
            return true;
    }
    return false;
}

static uint64_t stamp_entry(struct cache *cache, const struct cache_entry *entry)
{
    uint64_t hash = stamp_order(cache, &entry->trial.order);
    hash = gv_stamp_files(&cache->stamper, hash, entry->libraries);
    if (may_lack_tool(&entry->trial))
        hash = gv_hash(hash, gv_value(cache->surveyor->environment, "PATH"));
    bool lacks = gv_may_lack_library(&entry->trial);
    if (lacks || entry->trial.outcome.stage == STAGE_LOAD) hash = stamp_indexes(cache, hash);
    return lacks ? gv_stamp_files(&cache->stamper, hash, cache->search_folders) : hash;
}

static uint64_t stamp_folders(struct cache *cache)
{
    return gv_stamp_files(&cache->stamper, 0, cache->search_folders);
}

/* A library that appears in a search folder takes the place of the system's. */
static uint64_t stamp_rivals(struct cache *cache, text_list libraries)
{
    struct arena scratch = {0};
    text_list rivals = {0};
    EACH (const char *, folder, cache->search_folders) {
        EACH (const char *, library, libraries)
            APPEND(&scratch, rivals, gv_format(&scratch, "%s/%s", *folder, gv_base_name(*library)));
    }
    uint64_t hash = gv_stamp_files(&cache->stamper, 0, rivals);
    cache->surveyor->arena->failed |= scratch.failed;
    gv_arena_free(&scratch);
    return hash;
}

/* ---- Finding ---- */

static bool is_more_patient(const struct limits *now, const struct limits *then)
{
    return now->stall > then->stall || now->load_stall > then->load_stall ||
           now->busy > then->busy || now->long_busy > then->long_busy;
}

static bool write_entry(const struct cache *cache, const struct cache_entry *entry)
{
    struct arena scratch = {0};
    size_t size;
    const char *bytes = gv_pack_entry(&scratch, entry, &size);
    const char *path = gv_entry_path(&scratch, cache->folder, entry->key);
    bool written = !scratch.failed && !cache->surveyor->arena->failed &&
                   !gv_write_file(&scratch, path, bytes, size);
    gv_arena_free(&scratch);
    return written;
}

static bool still_holds(struct cache *cache, struct cache_entry *entry)
{
    if (gv_trial_has(&entry->trial, STATUS_TIMEOUT) &&
        is_more_patient(&cache->surveyor->limits, &entry->limits))
        return false;
    if (entry->files != stamp_entry(cache, entry)) return false;
    uint64_t folders = stamp_folders(cache);
    if (entry->folders == folders) return true;
    if (entry->rivals != stamp_rivals(cache, entry->libraries)) return false;
    /* The change was harmless. Spare later launches the longer look. */
    entry->folders = folders;
    write_entry(cache, entry);
    return true;
}

bool gv_cache_find(struct cache *cache, struct trial *trial)
{
    if (!cache->readable) return false;
    struct arena *arena = cache->surveyor->arena;
    uint64_t key = gv_order_key(&cache->stamper, &trial->order);
    struct cache_entry entry;
    if (!gv_read_entry(arena, gv_entry_path(arena, cache->folder, key), &entry)) return false;
    entry.trial.order = trial->order;
    if (entry.key != key || !still_holds(cache, &entry)) return false;
    *trial = entry.trial;
    trial->cached = true;
    EACH (struct sighting, sighting, trial->sightings) sighting->free_bytes = 0;
    return true;
}

/* ---- Probing once ---- */

static void await_lock(struct cache *cache, const char *path)
{
    struct surveyor *surveyor = cache->surveyor;
    uint64_t began = gv_now_ms(), pulse = 0, silent_ms = 0;
    for (;;) {
        if (gv_try_lock(surveyor->arena, path, &cache->lock) != LOCK_HELD) return;
        /* The holder may be the gpuvet that is waiting for this one. */
        if (surveyor->request->fresh || gv_value(surveyor->environment, INSIDE_CHECK_VARIABLE))
            return;
        uint64_t waited = gv_now_ms() - began, latest = gv_file_facts(cache->pulse).modified_ns;
        silent_ms = latest == pulse ? silent_ms + LOCK_POLL_MS : 0;
        pulse = latest;
        if (silent_ms > PULSE_PATIENCE_MS || waited > LONGEST_WAIT_MS) {
            gv_log(surveyor, LEVEL_DETAIL, "no longer waiting for the process that holds %s", path);
            return;
        }
        gv_tell_progress(surveyor, "another gpuvet that is checking the same drivers", waited);
        if (surveyor->cancelled) return;
        gv_sleep_ms(LOCK_POLL_MS);
    }
}

bool gv_cache_claim(struct cache *cache)
{
    if (!cache->root || cache->has_claimed) return false;
    cache->has_claimed = true;
    struct surveyor *surveyor = cache->surveyor;
    struct arena *arena = surveyor->arena;
    const char *problem = gv_private_folder(arena, cache->root);
    if (!problem) problem = gv_private_folder(arena, cache->folder);
    if (problem) {
        /* A read-only home is often meant. A folder with the wrong rights seldom is. */
        const char *distrust = gv_cache_distrust(arena, cache->root);
        if (distrust)
            gv_log(surveyor, LEVEL_WARNING, "%s", distrust);
        else
            gv_log(surveyor, LEVEL_DETAIL, "keeping no results in %s: %s", cache->root, problem);
        *cache = (struct cache){.surveyor = surveyor};
        return false;
    }
    unsigned number = (unsigned)(gv_survey_key(&cache->stamper) % LOCK_FILES);
    cache->pulse = gv_format(arena, "%s/%02x.pulse", cache->folder, number);
    await_lock(cache, gv_format(arena, "%s/%02x.lock", cache->folder, number));
    cache->pulse_ms = 0;
    gv_cache_pulse(cache);
    gv_forget_stamps(&cache->stamper);
    cache->readable = !surveyor->request->fresh;
    return cache->readable;
}

void gv_cache_pulse(struct cache *cache)
{
    uint64_t now = gv_now_ms();
    if (!cache->lock || now - cache->pulse_ms < PULSE_MS) return;
    cache->pulse_ms = now;
    struct arena scratch = {0};
    gv_write_file(&scratch, cache->pulse, "", 0);
    gv_arena_free(&scratch);
}

/* ---- Keeping ---- */

struct cache_ticket gv_cache_ticket(struct cache *cache, const struct order *order)
{
    if (!cache->root) return (struct cache_ticket){0};
    return (struct cache_ticket){gv_order_key(&cache->stamper, order),
                                 stamp_indexes(cache, stamp_order(cache, order))};
}

void gv_cache_keep(struct cache *cache, struct cache_ticket ticket, const struct trial *trial,
                   text_list loaded)
{
    if (!cache->root) return;
    struct surveyor *surveyor = cache->surveyor;
    struct arena scratch = {0};
    gv_forget_stamps(&cache->stamper);
    bool kept = false;
    if (gv_is_lasting(trial) && gv_cache_ticket(cache, &trial->order).files == ticket.files) {
        struct cache_entry entry = {.key = ticket.key, .limits = surveyor->limits, .trial = *trial};
        entry.libraries = gv_trial_libraries(&scratch, surveyor, trial, loaded);
        entry.files = stamp_entry(cache, &entry);
        entry.folders = stamp_folders(cache);
        entry.rivals = stamp_rivals(cache, entry.libraries);
        kept = !scratch.failed && write_entry(cache, &entry);
    }
    cache->has_written |= kept;
    if (!kept) gv_remove(&scratch, gv_entry_path(&scratch, cache->folder, ticket.key));
    gv_arena_free(&scratch);
}
