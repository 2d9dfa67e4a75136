#include "base/spelling.h"

#include "base/utf8.h"

#include <string.h>

enum { LONGEST_WORD = 32, LONGEST_QUOTE = 60 };

const char *gv_plain_word(struct arena *arena, const char *text)
{
    /* gv_lower's copy is ours to change. */
    char *word = (char *)gv_lower(arena, gv_trim(arena, text));
    for (char *c = word; c && (c = strpbrk(c, "_ ")) != NULL;) *c = '-';
    return word;
}

text_list gv_list_of_words(struct arena *arena, const char *const *table)
{
    text_list words = {0};
    for (; *table; table++) APPEND(arena, words, *table);
    return words;
}

static uint8_t least(int a, int b)
{
    return (uint8_t)(a < b ? a : b);
}

/* How many letters must be added, dropped, changed or swapped to turn one word into the other. */
static size_t distance(const char *a, const char *b)
{
    size_t rows = strlen(a), columns = strlen(b);
    if (rows > LONGEST_WORD || columns > LONGEST_WORD) return LONGEST_WORD;
    uint8_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) cost[i][0] = (uint8_t)i;
    for (size_t j = 0; j <= columns; j++) cost[0][j] = (uint8_t)j;
    for (size_t i = 1; i <= rows; i++) {
        for (size_t j = 1; j <= columns; j++) {
            cost[i][j] = least(least(cost[i - 1][j], cost[i][j - 1]) + 1,
                               cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

const char *gv_near_miss(const char *text, text_list words)
{
    const char *nearest = NULL;
    size_t own_length = strlen(text), limit = own_length < 6 ? 1 : 2;
    EACH (const char *, word, words) {
        size_t length = strlen(*word);
        if (length > own_length + limit || own_length > length + limit) continue;
        size_t slips = distance(text, *word);
        if (slips > limit || (nearest && slips == limit)) continue;
        nearest = *word;
        limit = slips;
    }
    return nearest;
}

const char *gv_nearest(const char *text, text_list words)
{
    const char *nearest = gv_near_miss(text, words);
    if (nearest || strlen(text) < 2) return nearest;
    EACH (const char *, word, words)
        if (gv_starts(*word, text) || gv_starts(text, *word)) return *word;
    EACH (const char *, word, words)
        if (strlen(text) > 2 && gv_contains_any_case(*word, text)) return *word;
    return NULL;
}

bool gv_needs_no_quotes(const char *text)
{
    const char *c = text;
    while (c && *c && (gv_name_length((char[]){*c, 0}) || strchr(",.:/-", *c))) c++;
    return c != text && !*c;
}

const char *gv_brief_quote(struct arena *arena, const char *text)
{
    size_t size = 0;
    while (text[size] && size < LONGEST_QUOTE) {
        size_t length = gv_utf8_length(text + size);
        size += length ? length : 1;
    }
    return gv_format(arena, "\"%.*s%s\"", (int)size, text, text[size] ? "..." : "");
}

const char *gv_not_one_of(struct arena *arena, const char *text, const char *what, text_list words)
{
    const char *nearest = gv_nearest(gv_plain_word(arena, text), words);
    const char *hint = nearest ? gv_format(arena, "did you mean \"%s\"?", nearest)
                               : gv_format(arena, "choose from %s", gv_join(arena, words, ", "));
    return gv_format(arena, "%s is not %s; %s", gv_brief_quote(arena, text), what, hint);
}

const char *gv_parse_switch(struct arena *arena, const char *text, bool *on)
{
    static const char *const pairs[][2] = {
        {"no", "yes"}, {"false", "true"}, {"off", "on"}, {"0", "1"}, {"n", "y"}};
    const char *word = gv_trim(arena, text);
    for (size_t i = 0; i < COUNT(pairs); i++) {
        if (!gv_same_any_case(word, pairs[i][0]) && !gv_same_any_case(word, pairs[i][1])) continue;
        *on = gv_same_any_case(word, pairs[i][1]);
        return NULL;
    }
    return gv_format(arena, "%s is neither yes nor no", gv_brief_quote(arena, text));
}
