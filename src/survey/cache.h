/* Keeps trials between launches. Whatever goes wrong here costs time, and nothing else. */
#ifndef GPUVET_SURVEY_CACHE_H
#define GPUVET_SURVEY_CACHE_H

#include "survey/stamp.h"
#include "survey/trial_lock.h"

struct cache {
    struct surveyor *surveyor;
    const char *root, *folder; /* NULL if the cache cannot be used */
    const char *unwritable;    /* the root, until the user is told that it cannot be used */
    bool is_private, is_prepared, has_written;
    bool only_recent; /* nothing is served that is older than the survey */
    struct stamper stamper;
    text_list search_folders;
};

/* For one order that is not in the cache. Zeroed, it is ready. */
struct cache_ticket {
    bool is_granted;
    uint64_t key;
    uint64_t files; /* stamped before it runs, so that changes meanwhile are noticed */
    struct trial_lock lock;
};

void gv_cache_open(struct cache *cache, struct surveyor *surveyor);
/* Prunes if anything was added. */
void gv_cache_close(struct cache *cache);

/* `trial->order` says what is sought. On success the rest is filled in, and the order has the
 * checks that were run. */
bool gv_cache_find(struct cache *cache, struct trial *trial);

/* To be called before running `trial->order`, until it is no longer awaited, which is within a
 * bounded time. If it is needless, the trial is filled in. If it is granted, the order has gained
 * the checks of any failure that it is to replace. The caller releases the ticket's lock. */
enum claim gv_cache_claim(struct cache *cache, struct cache_ticket *ticket, struct trial *trial);
/* Keeps the trial if it is a lasting one, and forgets any earlier one if it is not. */
void gv_cache_keep(struct cache *cache, const struct cache_ticket *ticket,
                   const struct trial *trial, text_list loaded);

#endif
