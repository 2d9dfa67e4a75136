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
    struct limits limits;
    struct trial trial;
    text_list libraries;
    const char *order_json; /* unpacking leaves `trial.order` empty: who has the key knows it */
};

const char *gv_pack_entry(struct arena *arena, const struct cache_entry *entry, size_t *size);
/* False if it is damaged. The entry points into `bytes`. */
bool gv_unpack_entry(struct arena *arena, const char *bytes, size_t size,
                     struct cache_entry *entry);

/* Whether something failed with words that show a shortage, or a kill from outside. */
bool gv_failed_in_passing(const struct trial *trial);
/* Whether a trial would go the same way again, as long as nothing that it depends on changes. */
bool gv_is_lasting(const struct trial *trial);
/* Whether something may have been missing that no list of loaded libraries can show. */
bool gv_may_lack_library(const struct trial *trial);

#endif
