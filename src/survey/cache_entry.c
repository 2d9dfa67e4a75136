#include "survey/cache_entry.h"

#include "model/shapes.h"
#include "survey/sighting.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { TEXT_CHECKSUM, TEXT_NUMBERS, TEXT_ORDER, TEXT_TRIAL, TEXT_LIBRARIES };

static const char *checksum(struct arena *arena, text_list texts)
{
    uint64_t hash = 0;
    for (size_t i = TEXT_NUMBERS; i < texts.count; i++) hash = gv_hash(hash, texts.at[i]);
    return gv_format(arena, "gpuvet trial %016" PRIx64, hash);
}

const char *gv_pack_entry(struct arena *arena, const struct cache_entry *entry, size_t *size)
{
    const struct limits *limits = &entry->limits;
    const uint64_t numbers[] = {
        entry->key,         entry->files, entry->folders,    entry->rivals,  limits->stall,
        limits->load_stall, limits->busy, limits->long_busy, entry->made_ms, entry->since_ms};
    text_list words = {0}, texts = {0};
    for (size_t i = 0; i < COUNT(numbers); i++)
        APPEND(arena, words, gv_format(arena, "%" PRIx64, numbers[i]));
    APPEND(arena, texts, "");
    APPEND(arena, texts, gv_join(arena, words, " "));
    struct trial results = entry->trial;
    results.order = (struct order){.checks = entry->trial.order.checks};
    APPEND(arena, texts, gv_encode(arena, &gv_order_shape, &entry->trial.order));
    APPEND(arena, texts, gv_encode(arena, &gv_trial_shape, &results));
    EACH (const char *, library, entry->libraries) APPEND(arena, texts, *library);
    *size = 0;
    if (arena->failed) return "";
    texts.at[TEXT_CHECKSUM] = checksum(arena, texts);

    size_t total = 0;
    EACH (const char *, text, texts) total += strlen(*text) + 1;
    char *bytes = gv_alloc(arena, total, 1);
    if (!bytes) return "";
    EACH (const char *, text, texts) {
        size_t length = strlen(*text) + 1;
        memcpy(bytes + *size, *text, length);
        *size += length;
    }
    return bytes;
}

static void read_numbers(const char *text, struct cache_entry *entry)
{
    struct limits *limits = &entry->limits;
    uint64_t *numbers[] = {
        &entry->key,         &entry->files, &entry->folders,    &entry->rivals,  &limits->stall,
        &limits->load_stall, &limits->busy, &limits->long_busy, &entry->made_ms, &entry->since_ms};
    for (size_t i = 0; i < COUNT(numbers); i++) {
        char *end;
        *numbers[i] = strtoull(text, &end, 16);
        text = end;
    }
}

bool gv_unpack_entry(struct arena *arena, const char *bytes, size_t size, struct cache_entry *entry)
{
    if (!size || bytes[size - 1]) return false;
    text_list texts = {0};
    for (const char *at = bytes; at < bytes + size; at += strlen(at) + 1) APPEND(arena, texts, at);
    if (arena->failed || texts.count < TEXT_LIBRARIES) return false;
    if (!gv_same(texts.at[TEXT_CHECKSUM], checksum(arena, texts))) return false;

    *entry = (struct cache_entry){
        .libraries = {texts.at + TEXT_LIBRARIES, texts.count - TEXT_LIBRARIES, 0}};
    read_numbers(texts.at[TEXT_NUMBERS], entry);
    entry->order_json = texts.at[TEXT_ORDER];
    const char *json = texts.at[TEXT_TRIAL];
    if (gv_decode(arena, &gv_trial_shape, json, strlen(json), &entry->trial)) return false;
    EACH (const struct sighting, sighting, entry->trial.sightings)
        if (sighting->index < -1 || sighting->index >= MAX_SIGHTINGS) return false;
    return true;
}

/* ---- What may be kept ---- */

static bool is_lasting_outcome(struct outcome outcome)
{
    if (outcome.status == STATUS_BUSY || outcome.status == STATUS_NO_PERMISSION) return false;
    return outcome.status != STATUS_UNTESTED || !outcome.detail;
}

bool gv_missed_library(const struct trial *trial)
{
    return trial->outcome.stage == STAGE_LOAD &&
           gv_contains_any_case(trial->outcome.detail, "cannot open shared object file: No such");
}

bool gv_is_lasting(const struct trial *trial)
{
    if (trial->outcome.status == STATUS_UNTESTED) return gv_missed_library(trial);
    EACH (const struct sighting, sighting, trial->sightings) {
        if (sighting->pinned == STATUS_BUSY || sighting->host_compute == STATUS_BUSY) return false;
        if (!is_lasting_outcome(sighting->outcome)) return false;
    }
    return is_lasting_outcome(trial->outcome);
}

bool gv_has_failure(const struct trial *trial)
{
    EACH (const struct sighting, sighting, trial->sightings)
        if (gv_failed(sighting->pinned) || gv_failed(sighting->host_compute)) return true;
    return gv_trial_failed(trial);
}

bool gv_may_pass(const struct trial *trial)
{
    /* Only deciding can tell whether answers are wrong, but these may well be. */
    bool is_doubtful = trial->answers.confidence && trial->answers.confidence < CONFIDENT &&
                       !trial->order.run.is_reference;
    return gv_has_failure(trial) || trial->outcome.status == STATUS_NO_DEVICES || is_doubtful;
}

static uint64_t within(uint64_t value, uint64_t least, uint64_t most)
{
    return value > most ? most : value < least ? least : value;
}

/* The wait is twice as long as the failure has lasted, within bounds that grow with its cost. Most
 * machines have drivers for hardware that they lack, so those come to wait the longest. */
bool gv_is_due(const struct cache_entry *entry, uint64_t now_ms)
{
    enum { SECOND = 1000, MINUTE = 60 * SECOND, DAY = 24 * 60 * MINUTE };
    enum { LEAST_COSTS = 20, MOST_COSTS = 5000 };
    if (!gv_may_pass(&entry->trial)) return false;
    if (now_ms < entry->made_ms || entry->made_ms < entry->since_ms) return true;
    uint64_t cost = entry->trial.milliseconds, lasted = entry->made_ms - entry->since_ms;
    uint64_t least = within(cost * LEAST_COSTS, (uint64_t)10 * SECOND, DAY), most = DAY;
    if (gv_has_failure(&entry->trial)) most = within(cost * MOST_COSTS, (uint64_t)10 * MINUTE, DAY);
    if (entry->trial.order.action == ACTION_MODEL)
        least = (uint64_t)60 * MINUTE, most = (uint64_t)7 * DAY;
    return now_ms - entry->made_ms >= within(2 * lasted, least, most);
}

static bool lacks_library(struct outcome outcome)
{
    return outcome.status == STATUS_UNSUPPORTED ||
           (outcome.stage == STAGE_LOAD && !gv_fatal(outcome.status)) ||
           (outcome.stage != STAGE_COMPUTE && outcome.status == STATUS_ERROR);
}

/* These checks go further where a compiler or a BLAS library is installed. */
static bool uses_what_it_finds(const struct sighting *sighting)
{
    return !sighting->backend && sighting->outcome.status != STATUS_UNTESTED &&
           (gv_same(sighting->api, "cuda") || gv_same(sighting->api, "hip"));
}

bool gv_may_lack_library(const struct trial *trial)
{
    EACH (const struct sighting, sighting, trial->sightings)
        if (lacks_library(sighting->outcome) || uses_what_it_finds(sighting)) return true;
    return lacks_library(trial->outcome);
}
