/* Text in an arena. NULL means absent, and every function here accepts it.
 * When memory runs out, a function that makes text gives "". */
#ifndef GPUVET_BASE_TEXT_H
#define GPUVET_BASE_TEXT_H

#include "base/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#if defined(__MINGW32__) && !defined(__clang__)
#define PRINTF_LIKE(text, first) __attribute__((format(gnu_printf, text, first)))
#elif defined(__GNUC__)
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#else
#define PRINTF_LIKE(text, first)
#endif

typedef LIST(const char *) text_list;

#define DIGITS "0123456789"

/* A list of words that ends with NULL. Where there are none, it may be absent. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define EACH_WORD(word, words) for (const char *const *word = (words); (word) && *(word); (word)++)

const char *gv_copy(struct arena *arena, const char *text); /* NULL stays NULL */
const char *gv_copy_bytes(struct arena *arena, const char *bytes, size_t size);
PRINTF_LIKE(2, 3) const char *gv_format(struct arena *arena, const char *format, ...);
PRINTF_LIKE(2, 0) const char *gv_vformat(struct arena *arena, const char *format, va_list values);
const char *gv_trim(struct arena *arena, const char *text);
const char *gv_lower(struct arena *arena, const char *text);

/* One line that is safe on a terminal: control characters and bad UTF-8 are spelt \xNN. */
const char *gv_printable(struct arena *arena, const char *text);
/* "16 GiB", "7.6 GiB", "512 MiB". */
const char *gv_size_words(struct arena *arena, uint64_t bytes);

/* Keeps empty parts. Absent or empty text has no parts. */
text_list gv_split(struct arena *arena, const char *text, char separator);
text_list gv_split_any(struct arena *arena, const char *text, const char *separators);
const char *gv_join(struct arena *arena, text_list parts, const char *separator);
const char *gv_replace(struct arena *arena, const char *text, char old, const char *replacement);
/* The items from `first` on, if there are any. They are shared with the list. */
text_list gv_list_from(text_list list, size_t first);
bool gv_list_has(text_list list, const char *text);
bool gv_is_among(const char *text, const char *const *words);
bool gv_same_texts(text_list a, text_list b);
void gv_add_once(struct arena *arena, text_list *list, const char *text);
void gv_sort(text_list list);

bool gv_empty(const char *text);
const char *gv_text_or(const char *text,
                       const char *otherwise); /* `otherwise` if absent or empty */
/* Absent equals only absent. Inline, since the first letter settles most calls. */
static inline bool gv_same(const char *a, const char *b)
{
    return a == b || (a && b && *a == *b && strcmp(a, b) == 0);
}
bool gv_starts(const char *text, const char *prefix);
bool gv_ends(const char *text, const char *suffix);

/* These ignore ASCII letter case, whatever the locale. */
bool gv_same_any_case(const char *a, const char *b);
bool gv_contains_any_case(const char *text, const char *part);
/* Both may have zeros in them. `part_size` is not 0. */
bool gv_bytes_contain(const void *bytes, size_t size, const char *part, size_t part_size);
bool gv_matches(const char *text, const char *pattern); /* `*` is the only wildcard */
bool gv_matches_any(const char *text, const char *const *patterns);
bool gv_matches_listed(const char *text, text_list patterns);

/* Decimal digits and nothing else. */
bool gv_parse_number(const char *text, uint64_t *number);
/* Compares dotted numbers, in which a missing part is 0. Neither may be absent. */
bool gv_is_older_version(const char *a, const char *b);
/* How many of the leading characters may be in a variable's name. The text may not be absent. */
size_t gv_name_length(const char *text);
/* Whether every shell takes it for a variable's name, unquoted. */
bool gv_is_variable_name(const char *text);

/* The last part of a path of any OS, since records travel. */
const char *gv_base_name(const char *path);
const char *gv_folder_of(struct arena *arena, const char *path);

/* For keys and names of files, not against an attacker. Chain calls, starting from 0. */
uint64_t gv_hash(uint64_t hash, const char *text);
uint64_t gv_hash_number(uint64_t hash, uint64_t number);

#endif
