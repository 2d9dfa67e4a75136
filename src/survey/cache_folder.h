/* The cache as a folder of files: their names, and what there is to show, prune or clear. */
#ifndef GPUVET_SURVEY_CACHE_FOLDER_H
#define GPUVET_SURVEY_CACHE_FOLDER_H

#include "model/item.h"
#include "survey/cache_entry.h"

/* The folder of trials within the cache `root`. */
const char *gv_trials_folder(struct arena *arena, const char *root);
const char *gv_entry_path(struct arena *arena, const char *folder, uint64_t key);
/* False if there is no such file, it is damaged, or someone else could have written it. */
bool gv_read_entry(struct arena *arena, const char *path, struct cache_entry *entry);

/* NULL, or a warning that the cache is not this user's alone. */
const char *gv_cache_distrust(struct arena *arena, const char *root);

void gv_prune_cache(const char *folder);
/* `root` may be NULL, for a user who has no cache. */
struct gpuvet_item gv_describe_cache(struct arena *arena, const char *root);
/* Gives NULL, or a message. */
const char *gv_clear_cache(struct arena *arena, const char *root);

#endif
