#include "base/text.h"

#include "base/utf8.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

const char *gv_copy_bytes(struct arena *arena, const char *bytes, size_t size)
{
    char *copy = size ? gv_alloc(arena, size + 1, 1) : NULL;
    return copy ? memcpy(copy, bytes, size) : "";
}

const char *gv_copy(struct arena *arena, const char *text)
{
    return text ? gv_copy_bytes(arena, text, strlen(text)) : NULL;
}

/* Most formats only join a few texts, at which printf is slow. Gives -1 for any other. */
static int join_texts(char *out, size_t room, const char *format, va_list values)
{
    size_t size = 0;
    for (; *format && size < room; format++) {
        if (*format != '%') {
            out[size++] = *format;
            continue;
        }
        const char *text = *++format == 's' ? va_arg(values, const char *) : NULL;
        size_t length = text ? strlen(text) : room;
        if (!text || length >= room - size) return -1;
        memcpy(out + size, text, length + 1);
        size += length;
    }
    return size < room ? (int)size : -1;
}

const char *gv_vformat(struct arena *arena, const char *format, va_list values)
{
    char short_text[256];
    va_list again;
    va_copy(again, values);
    int size = join_texts(short_text, sizeof short_text, format, again);
    va_end(again);
    va_copy(again, values);
    if (size < 0) size = vsnprintf(short_text, sizeof short_text, format, again);
    va_end(again);
    if (size > 0 && (size_t)size < sizeof short_text)
        return gv_copy_bytes(arena, short_text, (size_t)size);
    char *text = size > 0 ? gv_alloc(arena, (size_t)size + 1, 1) : NULL;
    return text && vsnprintf(text, (size_t)size + 1, format, values) == size ? text : "";
}

const char *gv_format(struct arena *arena, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    const char *text = gv_vformat(arena, format, values);
    va_end(values);
    return text;
}

const char *gv_trim(struct arena *arena, const char *text)
{
    if (!text) return NULL;
    while (is_space(*text)) text++;
    size_t size = strlen(text);
    while (size && is_space(text[size - 1])) size--;
    return text[size] ? gv_copy_bytes(arena, text, size) : text;
}

const char *gv_lower(struct arena *arena, const char *text)
{
    if (!text) return NULL;
    char *copy = gv_alloc(arena, strlen(text) + 1, 1);
    if (!copy) return "";
    for (size_t i = 0; text[i]; i++) copy[i] = lower(text[i]);
    return copy;
}

/* C0 and C1 controls, line separators, and the marks that reorder what a terminal shows. */
static bool is_control(const unsigned char *c)
{
    if (c[0] == 0xe2 && c[1] == 0x80) return c[2] >= 0xa8 && c[2] <= 0xae;
    if (c[0] == 0xe2 && c[1] == 0x81) return c[2] >= 0xa6 && c[2] <= 0xa9;
    return c[0] < 0x20 || c[0] == 0x7f || (c[0] == 0xc2 && c[1] < 0xa0);
}

const char *gv_printable(struct arena *arena, const char *text)
{
    if (!text) return NULL;
    size_t plain = 0;
    while (text[plain] >= ' ' && text[plain] <= '~') plain++;
    if (!text[plain]) return gv_copy_bytes(arena, text, plain);
    char *safe = gv_alloc(arena, strlen(text) + 1, 4), *end = safe;
    if (!safe) return "";
    while (*text) {
        const unsigned char *bytes = (const unsigned char *)text;
        size_t length = gv_utf8_length(text);
        if (length && !is_control(bytes)) {
            memcpy(end, text, length);
            end += length;
            text += length;
        } else {
            end += snprintf(end, 5, "\\x%02x", *bytes);
            text++;
        }
    }
    return safe;
}

/* In integers, since the host's locale may have a decimal comma. */
const char *gv_size_words(struct arena *arena, uint64_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    while (bytes >> 10 * unit >= 1000) unit++;
    double size = (double)bytes / (double)((uint64_t)1 << 10 * unit);
    unsigned tenths = size < 10 ? (unsigned)(size * 10 + 0.5) : (unsigned)(size + 0.5) * 10;
    return tenths % 10 ? gv_format(arena, "%u.%u %s", tenths / 10, tenths % 10, units[unit])
                       : gv_format(arena, "%u %s", tenths / 10, units[unit]);
}

text_list gv_split(struct arena *arena, const char *text, char separator)
{
    return gv_split_any(arena, text, (char[]){separator, '\0'});
}

text_list gv_split_any(struct arena *arena, const char *text, const char *separators)
{
    text_list parts = {0};
    if (gv_empty(text)) return parts;
    for (const char *end; (end = strpbrk(text, separators)) != NULL; text = end + 1)
        APPEND(arena, parts, gv_copy_bytes(arena, text, (size_t)(end - text)));
    APPEND(arena, parts, text);
    return parts;
}

const char *gv_join(struct arena *arena, text_list parts, const char *separator)
{
    size_t size = 1, gap = strlen(separator);
    EACH (const char *, part, parts) size += strlen(*part) + gap;
    char *joined = gv_alloc(arena, size, 1), *end = joined;
    if (!joined) return "";
    EACH (const char *, part, parts) {
        size_t length = strlen(*part);
        if (part != parts.at) end = (char *)memcpy(end, separator, gap) + gap;
        end = (char *)memcpy(end, *part, length) + length;
    }
    return joined;
}

const char *gv_replace(struct arena *arena, const char *text, char old, const char *replacement)
{
    return gv_join(arena, gv_split(arena, text, old), replacement);
}

text_list gv_list_from(text_list list, size_t first)
{
    if (first >= list.count) return (text_list){0};
    return (text_list){list.at + first, list.count - first, list.count - first};
}

bool gv_is_among(const char *text, const char *const *words)
{
    EACH_WORD (word, words)
        if (gv_same(*word, text)) return true;
    return false;
}

bool gv_list_has(text_list list, const char *text)
{
    EACH (const char *, item, list)
        if (gv_same(*item, text)) return true;
    return false;
}

bool gv_same_texts(text_list a, text_list b)
{
    if (a.count != b.count) return false;
    for (size_t i = 0; i < a.count; i++)
        if (!gv_same(a.at[i], b.at[i])) return false;
    return true;
}

void gv_add_once(struct arena *arena, text_list *list, const char *text)
{
    if (text && !gv_list_has(*list, text)) APPEND(arena, *list, text);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void gv_sort(text_list list)
{
    if (list.count) qsort(list.at, list.count, sizeof *list.at, by_text);
}

bool gv_empty(const char *text)
{
    return !text || !*text;
}

const char *gv_text_or(const char *text, const char *otherwise)
{
    return gv_empty(text) ? otherwise : text;
}

bool gv_starts(const char *text, const char *prefix)
{
    if (!text || !prefix) return false;
    while (*prefix && *prefix == *text) prefix++, text++;
    return !*prefix;
}

bool gv_ends(const char *text, const char *suffix)
{
    if (!text || !suffix) return false;
    size_t size = strlen(text), tail = strlen(suffix);
    return size >= tail && strcmp(text + size - tail, suffix) == 0;
}

/* What follows `prefix` in `text`, or NULL. */
static const char *after_alike(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++)
        if (lower(*text) != lower(*prefix)) return NULL;
    return text;
}

bool gv_same_any_case(const char *a, const char *b)
{
    if (!a || !b) return a == b;
    const char *rest = after_alike(a, b);
    return rest && !*rest;
}

bool gv_contains_any_case(const char *text, const char *part)
{
    if (!text || !part) return false;
    for (; *text; text++)
        if (after_alike(text, part)) return true;
    return !*part;
}

bool gv_matches(const char *text, const char *pattern)
{
    if (!text || !pattern) return false;
    const char *star = NULL, *retry = NULL;
    while (*text) {
        if (*pattern == '*') {
            star = ++pattern;
            retry = text;
            if (!*star) return true;
        } else if (lower(*pattern) == lower(*text)) {
            pattern++;
            text++;
        } else if (star) {
            pattern = star;
            text = ++retry;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

bool gv_bytes_contain(const void *bytes, size_t size, const char *part, size_t part_size)
{
    for (const char *at = bytes, *end = at + size;
         (at = memchr(at, *part, (size_t)(end - at))) != NULL; at++)
        if (part_size <= (size_t)(end - at) && memcmp(at, part, part_size) == 0) return true;
    return false;
}

bool gv_matches_any(const char *text, const char *const *patterns)
{
    EACH_WORD (pattern, patterns)
        if (gv_matches(text, *pattern)) return true;
    return false;
}

bool gv_matches_listed(const char *text, text_list patterns)
{
    EACH (const char *, pattern, patterns)
        if (gv_matches(text, *pattern)) return true;
    return false;
}

bool gv_parse_number(const char *text, uint64_t *number)
{
    if (gv_empty(text)) return false;
    uint64_t value = 0;
    for (; *text; text++) {
        if (*text < '0' || *text > '9') return false;
        unsigned digit = (unsigned)(*text - '0');
        if (value > (UINT64_MAX - digit) / 10) return false;
        value = value * 10 + digit;
    }
    *number = value;
    return true;
}

static unsigned long long next_number(const char **version)
{
    char *end;
    if (**version < '0' || **version > '9') return 0;
    unsigned long long number = strtoull(*version, &end, 10);
    *version = *end == '.' ? end + 1 : "";
    return number;
}

bool gv_is_older_version(const char *a, const char *b)
{
    while (strspn(a, DIGITS) || strspn(b, DIGITS)) {
        unsigned long long x = next_number(&a), y = next_number(&b);
        if (x != y) return x < y;
    }
    return false;
}

size_t gv_name_length(const char *text)
{
    return strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_");
}

bool gv_is_variable_name(const char *text)
{
    return !gv_empty(text) && !text[gv_name_length(text)] && (*text < '0' || *text > '9');
}

const char *gv_base_name(const char *path)
{
    const char *name = path;
    for (; path && *path; path++)
        if (*path == '/' || *path == '\\') name = path + 1;
    return name;
}

const char *gv_folder_of(struct arena *arena, const char *path)
{
    if (!path) return NULL;
    size_t size = (size_t)(gv_base_name(path) - path);
    return size ? gv_copy_bytes(arena, path, size > 1 ? size - 1 : 1) : ".";
}

uint64_t gv_hash(uint64_t hash, const char *text)
{
    size_t length = text ? strlen(text) : 0, at = 0;
    uint64_t word = 0;
    for (; length - at >= sizeof word; at += sizeof word) {
        memcpy(&word, text + at, sizeof word);
        hash = gv_hash_number(hash, word);
    }
    for (word = 0; at < length; at++) word = word << 8 | (unsigned char)text[at];
    /* The length counts too, so that ("ab", "c"), ("a", "bc"), "" and NULL all differ. */
    return gv_hash_number(gv_hash_number(hash, word), text ? length + 1 : 0);
}

uint64_t gv_hash_number(uint64_t hash, uint64_t number)
{
    /* The finaliser of SplitMix64. */
    hash = hash * 0x9e3779b97f4a7c15U + number + 1;
    hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9U;
    hash = (hash ^ hash >> 27) * 0x94d049bb133111ebU;
    return hash ^ hash >> 31;
}
