#include "survey/redact_ids.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DIGITS = 32, WHOLE_DIGITS = 16, TELLING_DIGITS = 8 };
static const char hex[] = "0123456789abcdef";

/* Hexadecimal digits in a text, with single dashes between them. */
struct run {
    char digits[MAX_DIGITS + 1];
    size_t count;
    bool is_token;   /* it follows "GPU-" or "MIG-" and is all of its word, so any length will do */
    bool ends_word;  /* no letter or digit follows it */
    bool is_grouped; /* it is spelt 8-4-4-4-12 */
};

static char hex_digit(char c)
{
    if (c >= 'A' && c <= 'F') return (char)(c - 'A' + 'a');
    return (char)((c >= '0' && c <= '9') || (c >= 'a' && c <= 'f') ? c : 0);
}

static bool is_alphanumeric(char c)
{
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static struct run run_at(const char *text, const char *start)
{
    struct run run = {0};
    const char *at = start;
    while (run.count < MAX_DIGITS) {
        if (run.count && *at == '-' && hex_digit(at[1])) at++;
        if (!hex_digit(*at)) break;
        run.digits[run.count++] = hex_digit(*at++);
    }
    run.ends_word = !is_alphanumeric(*at);
    run.is_grouped = run.count == MAX_DIGITS && at - start == MAX_DIGITS + 4 && start[8] == '-';
    if (start - text >= 4 && run.ends_word) {
        const char before[] = {start[-4], start[-3], start[-2], start[-1], '\0'};
        /* Not as part of a file's name, such as "old-gpu-2.json". */
        bool in_word = start - text > 4 && (is_alphanumeric(start[-5]) || start[-5] == '/');
        run.is_token = gv_same(before, "GPU-") || gv_same(before, "MIG-") ||
                       (gv_same_any_case(before, "gpu-") && !in_word && run.count >= 4);
    }
    return run;
}

/* ---- Noting ---- */

static bool is_placeholder(const char *digits)
{
    /* HIP's UUID for a card without a serial number is the text "XX". */
    if (gv_starts(digits, "5858") && !digits[4 + strspn(digits + 4, "0")]) return true;
    const char first[] = {digits[0], '\0'};
    return strlen(digits) >= WHOLE_DIGITS && !digits[strspn(digits, first)];
}

/* Mesa, and HIP on Windows, make a UUID of the address's four numbers. */
static bool spells_address(struct arena *arena, const char *uuid, const char *pci)
{
    if (!uuid || !pci) return false;
    const char *spelt = "";
    for (char *end; *pci; pci = end + (*end != '\0')) {
        unsigned long number = strtoul(pci, &end, 16);
        spelt = gv_format(arena, "%s%02lx%02lx0000", spelt, number & 0xff, number >> 8 & 0xff);
    }
    return gv_same(uuid, spelt);
}

static void note(struct arena *arena, struct id_table *table, const char *digits)
{
    if (gv_empty(digits) || strlen(digits) > MAX_DIGITS) return;
    if (gv_list_has(table->kept, digits) || gv_list_has(table->real, digits)) return;
    text_list *list = is_placeholder(digits) ? &table->kept : &table->real;
    APPEND(arena, *list, gv_copy(arena, digits));
}

void gv_note_device_ids(struct arena *arena, struct id_table *table, const struct survey *survey)
{
    EACH (const struct trial, trial, survey->trials) {
        EACH (const struct sighting, sighting, trial->sightings) {
            if (spells_address(arena, sighting->uuid, sighting->pci))
                gv_add_once(arena, &table->kept, sighting->uuid);
        }
    }
    EACH (const struct adapter, adapter, survey->inventory.adapters)
        note(arena, table, adapter->luid);
    EACH (const struct trial, trial, survey->trials) {
        EACH (const struct sighting, sighting, trial->sightings) {
            note(arena, table, sighting->uuid);
            note(arena, table, sighting->luid);
        }
    }
}

void gv_note_ids(struct arena *arena, struct id_table *table, const char *text)
{
    for (const char *at = text; *at; at++) {
        if (!hex_digit(*at) || (at > text && is_alphanumeric(at[-1]))) continue;
        struct run run = run_at(text, at);
        if (run.is_token || run.is_grouped) note(arena, table, run.digits);
    }
}

/* ---- Making up ---- */

/* The digit that stands for the one at `place` in an id depends only on how the real one ranks
 * among those of the ids that agree with it so far. */
static char made_up_digit(text_list ids, const char *id, size_t place)
{
    static const char filler[MAX_DIGITS + 1] = "1d0a5c3e7b294f6881d0a5c3e7b294f6";
    bool seen[16] = {false};
    size_t count = 0, rank = 0;
    EACH (const char *, other, ids) {
        if (strncmp(*other, id, place) != 0 || !(*other)[place]) continue;
        const char *digit = strchr(hex, (*other)[place]);
        if (!digit || seen[digit - hex]) continue;
        seen[digit - hex] = true;
        count++;
        rank += *digit < id[place];
    }
    return (char)(count <= 1 ? filler[place] : hex[rank + (count < 16)]);
}

void gv_make_up_ids(struct arena *arena, struct id_table *table)
{
    EACH (const char *, id, table->real) {
        char digits[MAX_DIGITS + 1] = {0};
        for (size_t i = 0; (*id)[i]; i++) digits[i] = made_up_digit(table->real, *id, i);
        APPEND(arena, table->made_up, gv_copy(arena, digits));
    }
}

/* ---- Replacing ---- */

/* How many of a run's digits are an id, or enough of one to tell it by. */
static size_t match(const struct run *run, bool starts_word, const char *id)
{
    size_t size = 0;
    while (size < run->count && run->digits[size] == id[size]) size++;
    if (!id[size] && size >= WHOLE_DIGITS) return size;
    if (size < run->count) return 0;
    bool telling = size >= TELLING_DIGITS && strspn(run->digits, "0") < size;
    return run->is_token || (starts_word && run->ends_word && telling) ? size : 0;
}

static size_t best_match(const struct id_table *table, const struct run *run, bool starts_word,
                         const char **digits)
{
    size_t best = 0;
    for (size_t i = 0; i < table->made_up.count; i++) {
        size_t size = match(run, starts_word, table->real.at[i]);
        if (size <= best) continue;
        best = size;
        *digits = table->made_up.at[i];
    }
    EACH (const char *, id, table->kept) {
        size_t size = match(run, starts_word, *id);
        if (size <= best) continue;
        best = size;
        *digits = *id;
    }
    return best;
}

/* Keeps the dashes and the letter case. Gives what follows. */
static char *overwrite(char *start, const char *digits, size_t count)
{
    bool upper = false;
    char *end = start;
    for (size_t i = 0; i < count; end++) {
        upper |= *end >= 'A' && *end <= 'F';
        if (*end != '-') *end = digits[i++];
    }
    for (char *at = start; upper && at < end; at++)
        if (*at >= 'a') *at = (char)(*at - 'a' + 'A');
    return end;
}

const char *gv_replace_ids(struct arena *arena, const struct id_table *table, const char *text)
{
    size_t size = strlen(text);
    char *copy = gv_alloc(arena, size + 1, 1);
    if (!copy) return "";
    memcpy(copy, text, size);
    for (char *at = copy; *at;) {
        const char *digits = NULL;
        size_t count = 0;
        if (hex_digit(*at)) {
            struct run run = run_at(copy, at);
            bool starts_word = at == copy || !is_alphanumeric(at[-1]);
            if (run.is_token || run.count >= TELLING_DIGITS)
                count = best_match(table, &run, starts_word, &digits);
        }
        at = count ? overwrite(at, digits, count) : at + 1;
    }
    return copy;
}
