#include "survey/inventory/ldcache.h"

#include <string.h>

static const char magic[] = "glibc-ld.so.cache1.1", old_magic[] = "ld.so-1.7.0";
enum { HEADER_BYTES = 48, ENTRY_BYTES = 24, OLD_HEADER_BYTES = 16, OLD_ENTRY_BYTES = 12 };

static uint32_t word_at(const char *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* Before glibc 2.32 a table in an older format comes first. */
static uint64_t header_offset(const char *bytes, size_t size)
{
    if (size < OLD_HEADER_BYTES || !gv_starts(bytes, old_magic)) return 0;
    uint64_t end = OLD_HEADER_BYTES + (uint64_t)word_at(bytes + 12) * OLD_ENTRY_BYTES;
    return (end + 7) / 8 * 8;
}

struct ldcache gv_parse_ldcache(const char *bytes, size_t size)
{
    uint64_t start = header_offset(bytes, size);
    if (start + HEADER_BYTES > size || !gv_starts(bytes + start, magic)) return (struct ldcache){0};
    struct ldcache cache = {bytes + start, size - (size_t)start, word_at(bytes + start + 20)};
    if (cache.count > (cache.size - HEADER_BYTES) / ENTRY_BYTES) cache.count = 0;
    return cache;
}

text_list gv_ldcache_paths(struct arena *arena, const struct ldcache *cache, const char *name)
{
    text_list paths = {0};
    size_t length = strlen(name), telling = length > 3 ? 3 : 0; /* nearly all start with "lib" */
    for (size_t i = 0; i < cache->count; i++) {
        const char *entry = cache->bytes + HEADER_BYTES + i * ENTRY_BYTES;
        uint64_t key = word_at(entry + 4), path = word_at(entry + 8);
        if (key + length > cache->size || path >= cache->size) continue;
        if (cache->bytes[key + telling] != name[telling]) continue;
        /* A build for particular processor features has a plain one beside it. */
        bool plain = !word_at(entry + 16) && !word_at(entry + 20);
        if (plain && gv_same(cache->bytes + key, name)) APPEND(arena, paths, cache->bytes + path);
    }
    return paths;
}
