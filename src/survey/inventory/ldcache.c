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

static const char *entry_at(const struct ldcache *cache, size_t index)
{
    return cache->bytes + HEADER_BYTES + index * ENTRY_BYTES;
}

static const char *text_at(const struct ldcache *cache, const char *offset)
{
    return word_at(offset) < cache->size ? cache->bytes + word_at(offset) : "";
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Entries descend by name, with digits above all else. This compares up to the name's first. */
static int order_of(const struct ldcache *cache, size_t index, const char *name)
{
    const char *key = text_at(cache, entry_at(cache, index) + 4);
    for (; *name && !is_digit(*name); name++, key++)
        if (*key != *name) return is_digit(*key) ? 1 : *key - *name;
    return 0;
}

text_list gv_ldcache_paths(struct arena *arena, const struct ldcache *cache, const char *name)
{
    size_t at = 0;
    for (size_t end = cache->count; at < end;) {
        size_t middle = at + (end - at) / 2;
        if (order_of(cache, middle, name) > 0)
            at = middle + 1;
        else
            end = middle;
    }
    text_list paths = {0};
    for (; at < cache->count && order_of(cache, at, name) == 0; at++) {
        const char *entry = entry_at(cache, at), *path = text_at(cache, entry + 8);
        /* A build for particular processor features has a plain one beside it. */
        bool plain = !word_at(entry + 16) && !word_at(entry + 20);
        if (plain && *path && gv_same(text_at(cache, entry + 4), name)) APPEND(arena, paths, path);
    }
    return paths;
}
