#include "survey/cache.h"

#include "launch/launch.h"
#include "model/checks.h"
#include "os/file.h"
#include "os/host.h"
#include "os/system.h"
#include "survey/cache_folder.h"
#include "survey/libraries.h"
#include "survey/sighting.h"
#include "survey/surroundings.h"

#include <time.h>

void gv_cache_open(struct cache *cache, struct surveyor *surveyor)
{
    *cache = (struct cache){.surveyor = surveyor};
    if (surveyor->probe) cache->root = gv_cache_folder(surveyor->arena, surveyor->environment);
    if (!cache->root) return;
    cache->folder = gv_trials_folder(surveyor->arena, cache->root);
    cache->is_private = gv_file_facts(cache->folder).is_private;
    cache->search_folders = gv_search_folders(surveyor);
    gv_start_stamping(&cache->stamper, surveyor);
}

void gv_cache_close(struct cache *cache)
{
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
    const struct program *program = &cache->surveyor->survey->inventory.program;
    const char *path = program->path;
    size_t count = path && gv_has_own_folders(program);
    uint64_t hash = gv_stamp_files(&cache->stamper, 0, (text_list){&path, count, count});
    return gv_stamp_files(&cache->stamper, hash, cache->search_folders);
}

/* A library that appears in a search folder, or that the program imports, takes the place of the
 * system's. */
static uint64_t stamp_rivals(struct cache *cache, const struct order *order, text_list libraries)
{
    struct arena scratch = {0};
    text_list rivals = gv_surroundings(&scratch, cache->surveyor, order).libraries;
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
    if (entry->rivals != stamp_rivals(cache, &entry->trial.order, entry->libraries)) return false;
    /* The change was harmless. Spare later launches the longer look. */
    entry->folders = folders;
    write_entry(cache, entry);
    return true;
}

static bool read_entry(const struct cache *cache, struct arena *arena, uint64_t key,
                       struct cache_entry *entry)
{
    return cache->is_private &&
           gv_read_entry(arena, gv_entry_path(arena, cache->folder, key), entry) &&
           entry->key == key;
}

/* A model's trial outlasts a reboot, which the steady clock does not. */
static uint64_t clock_for(const struct order *order)
{
    return order->action == ACTION_MODEL ? (uint64_t)time(NULL) * 1000 : gv_now_ms();
}

static bool is_timely(const struct cache *cache, const struct cache_entry *entry)
{
    uint64_t now = clock_for(&entry->trial.order);
    if (!cache->only_recent) return !gv_is_due(entry, now);
    return entry->made_ms <= now && now - entry->made_ms <= gv_now_ms() - cache->surveyor->began_ms;
}

bool gv_cache_find(struct cache *cache, struct trial *trial)
{
    if (!cache->is_private || cache->surveyor->request->fresh || trial->order.run.moment)
        return false;
    struct cache_entry entry;
    uint64_t key = gv_order_key(&cache->stamper, &trial->order);
    if (!read_entry(cache, cache->surveyor->arena, key, &entry)) return false;
    text_list checks = entry.trial.order.checks;
    entry.trial.order = trial->order;
    entry.trial.order.checks = checks;
    if (!gv_has_checks(checks, trial->order.checks) || !is_timely(cache, &entry) ||
        !still_holds(cache, &entry))
        return false;
    *trial = entry.trial;
    trial->cached = true;
    EACH (struct sighting, sighting, trial->sightings) sighting->free_bytes = 0;
    return true;
}

/* ---- Probing once ---- */

static void prepare_folder(struct cache *cache)
{
    if (!cache->root || cache->is_prepared) return;
    struct surveyor *surveyor = cache->surveyor;
    struct arena *arena = surveyor->arena;
    const char *problem = gv_private_folder(arena, cache->root);
    if (!problem) problem = gv_private_folder(arena, cache->folder);
    cache->is_prepared = cache->is_private = !problem;
    if (!problem) return;
    /* A read-only home is often meant. A folder with the wrong rights seldom is. */
    const char *distrust = gv_cache_distrust(arena, cache->root);
    if (distrust)
        gv_log(surveyor, LEVEL_WARNING, "%s", distrust);
    else
        gv_log(surveyor, LEVEL_DETAIL, "keeping no results in %s: %s", cache->root, problem);
    *cache = (struct cache){.surveyor = surveyor, .unwritable = distrust ? NULL : cache->root};
}

static uint64_t stamp_ticket(struct cache *cache, const struct order *order)
{
    return stamp_indexes(cache, stamp_order(cache, order));
}

static bool is_monitoring(const struct cache *cache)
{
    return cache->surveyor->request->purpose == PURPOSE_MONITOR;
}

enum claim gv_cache_claim(struct cache *cache, struct cache_ticket *ticket, struct trial *trial)
{
    if (trial->order.action == ACTION_MEASURE || trial->order.run.moment) return CLAIM_GRANTED;
    prepare_folder(cache);
    if (cache->unwritable && trial->order.action == ACTION_MODEL) {
        gv_log(cache->surveyor, LEVEL_WARNING,
               "cannot write to %s, so every launch checks the model again; set GPUVET_CACHE_DIR "
               "to another folder",
               cache->unwritable);
        cache->unwritable = NULL;
    }
    if (!cache->root || ticket->is_granted) return CLAIM_GRANTED;
    const struct surveyor *surveyor = cache->surveyor;
    struct arena *arena = surveyor->arena;
    if (!ticket->lock.path) {
        ticket->key = gv_order_key(&cache->stamper, &trial->order);
        ticket->lock = gv_trial_lock(arena, gv_entry_path(arena, cache->folder, ticket->key));
    }
    /* Inside a --check, the holder may be the gpuvet that is waiting for this one. */
    bool waits =
        !surveyor->request->fresh && !gv_value(surveyor->environment, INSIDE_CHECK_VARIABLE);
    if (!gv_try_trial_lock(arena, &ticket->lock) && waits) return CLAIM_AWAITED;
    gv_forget_stamps(&cache->stamper);
    if (gv_cache_find(cache, trial)) return CLAIM_NEEDLESS;

    /* A monitor runs beside jobs, and must stay brief. */
    struct cache_entry old;
    if (!is_monitoring(cache) && read_entry(cache, arena, ticket->key, &old) &&
        gv_has_failure(&old.trial))
        trial->order.checks = gv_with_checks(arena, trial->order.checks, old.trial.order.checks);
    ticket->files = stamp_ticket(cache, &trial->order);
    ticket->is_granted = true;
    return CLAIM_GRANTED;
}

/* ---- Keeping ---- */

/* Whether the old trial tells more than the new one, which lacks some of its checks. */
static bool outweighs(const struct cache *cache, const struct trial *old, const struct trial *trial)
{
    if (gv_has_checks(trial->order.checks, old->order.checks)) return false;
    if (gv_has_failure(old)) return true;
    return is_monitoring(cache) && !gv_may_pass(trial) &&
           old->sightings.count == trial->sightings.count;
}

static bool write_trial(struct cache *cache, struct arena *scratch, struct cache_entry entry,
                        const struct cache_entry *old, text_list loaded)
{
    const struct trial *trial = &entry.trial;
    entry.limits = cache->surveyor->limits;
    entry.libraries = gv_trial_libraries(scratch, cache->surveyor, trial, loaded);
    entry.files = stamp_entry(cache, &entry);
    entry.folders = stamp_folders(cache);
    entry.rivals = stamp_rivals(cache, &trial->order, entry.libraries);
    entry.made_ms = entry.since_ms = clock_for(&trial->order);
    if (old && old->files == entry.files && old->since_ms < entry.made_ms &&
        gv_may_pass(&old->trial) && gv_has_failure(&old->trial) == gv_has_failure(trial))
        entry.since_ms = old->since_ms;
    return !scratch->failed && write_entry(cache, &entry);
}

void gv_cache_keep(struct cache *cache, const struct cache_ticket *ticket,
                   const struct trial *trial, text_list loaded)
{
    if (!ticket->is_granted) return;
    struct arena scratch = {0};
    struct cache_entry old, entry = {.key = ticket->key, .trial = *trial};
    bool has_old = read_entry(cache, &scratch, ticket->key, &old);
    if (!has_old || !outweighs(cache, &old.trial, trial)) {
        gv_forget_stamps(&cache->stamper);
        bool kept = gv_is_lasting(trial) && stamp_ticket(cache, &trial->order) == ticket->files &&
                    write_trial(cache, &scratch, entry, has_old ? &old : NULL, loaded);
        cache->has_written |= kept;
        if (!kept) gv_remove(&scratch, gv_entry_path(&scratch, cache->folder, ticket->key));
    }
    gv_arena_free(&scratch);
}
