/* One kept trial, and its form in a file. No I/O happens here.
 *
 * The file is a row of texts that each end with NUL: a checksum of the rest, the numbers, the order
 * and the trial as JSON, and the libraries. Every launch reads it, so little has to be parsed. */
#ifndef GPUVET_SURVEY_CACHE_ENTRY_H
#define GPUVET_SURVEY_CACHE_ENTRY_H

#include "survey/watchdog.h"

struct cache_entry {
    uint64_t key;
    uint64_t files;   /* the stamp of the order's files and of `libraries` */
    uint64_t folders; /* that of the search folders */
    uint64_t rivals;  /* that of the files in them which would be loaded instead of `libraries` */
    /* By gv_now_ms: when it ended, and when the first of the like before it did. */
    uint64_t made_ms, since_ms;
    struct limits limits;
    struct trial trial;
    text_list libraries;
    const char
        *order_json; /* unpacking gives `trial.order` only its checks: the key says the rest */
};

const char *gv_pack_entry(struct arena *arena, const struct cache_entry *entry, size_t *size);
/* False if it is damaged. The entry points into `bytes`. */
bool gv_unpack_entry(struct arena *arena, const char *bytes, size_t size,
                     struct cache_entry *entry);

/* Whether a trial says anything about its drivers, rather than about the moment. */
bool gv_is_lasting(const struct trial *trial);
/* Whether any part of it failed, be it one that a device can do without. */
bool gv_has_failure(const struct trial *trial);
/* Whether it may go better later though no file changes: it failed, or found no device. */
bool gv_may_pass(const struct trial *trial);
/* Whether it is time to try such a trial again. */
bool gv_is_due(const struct cache_entry *entry, uint64_t now_ms);
/* Whether something may have been missing that no list of loaded libraries can show. */
bool gv_may_lack_library(const struct trial *trial);
/* Whether it surely did. */
bool gv_missed_library(const struct trial *trial);

#endif
