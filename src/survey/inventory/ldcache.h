/* glibc's ld.so.cache: an index from the names of libraries to their paths. */
#ifndef GPUVET_SURVEY_INVENTORY_LDCACHE_H
#define GPUVET_SURVEY_INVENTORY_LDCACHE_H

#include "base/text.h"

struct ldcache {
    const char *bytes; /* from the header on, with a NUL after them */
    size_t size, count;
};

/* `bytes` must be followed by a NUL. Anything but such an index gives one without entries. */
struct ldcache gv_parse_ldcache(const char *bytes, size_t size);
/* The paths for a name, of every architecture. */
text_list gv_ldcache_paths(struct arena *arena, const struct ldcache *cache, const char *name);

#endif
