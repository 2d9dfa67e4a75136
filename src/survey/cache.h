/* Keeps trials between launches. Whatever goes wrong here costs time, and nothing else. */
#ifndef GPUVET_SURVEY_CACHE_H
#define GPUVET_SURVEY_CACHE_H

#include "survey/stamp.h"

struct cache {
    struct surveyor *surveyor;
    const char *root, *folder; /* NULL if the cache cannot be used */
    bool readable, has_written;
    struct stamper stamper;
    text_list search_folders;

    bool has_claimed;
    struct open_file *lock;
    const char *pulse; /* a file that the lock's holder rewrites while it is at work */
    uint64_t pulse_ms;
};

/* Taken before an order runs, so that files which change meanwhile are noticed. */
struct cache_ticket {
    uint64_t key, files;
};

void gv_cache_open(struct cache *cache, struct surveyor *surveyor);
/* Gives up the lock, and prunes if anything was added. */
void gv_cache_close(struct cache *cache);

/* `trial->order` says what is sought. On success the rest is filled in. */
bool gv_cache_find(struct cache *cache, struct trial *trial);

/* To be called before running anything. It waits, for a bounded time, while another process takes
 * the same survey, and gives whether there may be new entries. */
bool gv_cache_claim(struct cache *cache);
/* Tells those who wait that this process is still at work. */
void gv_cache_pulse(struct cache *cache);

struct cache_ticket gv_cache_ticket(struct cache *cache, const struct order *order);
/* Keeps the trial if it is a lasting one, and forgets any earlier one if it is not. */
void gv_cache_keep(struct cache *cache, struct cache_ticket ticket, const struct trial *trial,
                   text_list loaded);

#endif
