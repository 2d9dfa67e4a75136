#include "decide/model/distance.h"

#include <stdlib.h>

enum { MOST_ENTRIES = 128 };

struct row {
    size_t count;
    long keys[MOST_ENTRIES], values[MOST_ENTRIES];
    long least; /* what a key that is not listed has at the most */
};

static void parse(const char *text, struct row *row)
{
    row->count = 0;
    row->least = MILLION;
    for (char *end; row->count < MOST_ENTRIES; text = end) {
        long key = strtol(text, &end, 10);
        if (*end != ':') break;
        long value = strtol(end + 1, &end, 10);
        value = value > MILLION ? MILLION : value < -MILLION ? -MILLION : value;
        row->keys[row->count] = key;
        row->values[row->count++] = value;
        if (value < row->least) row->least = value;
    }
    if (!row->count) row->least = 0;
}

/* Over a's entries; those that both have count only if `with_shared`. A token that just misses the
 * other's list is no larger a difference than one that is just on it. */
static uint64_t differences(const struct row *a, const struct row *b, bool with_shared)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < a->count; i++) {
        size_t j = i < b->count && b->keys[i] == a->keys[i] ? i : 0;
        while (j < b->count && b->keys[j] != a->keys[i]) j++;
        if (j < b->count && with_shared) sum += (uint64_t)labs(a->values[i] - b->values[j]);
        if (j == b->count && a->values[i] > b->least) sum += (uint64_t)(a->values[i] - b->least);
    }
    return sum;
}

uint32_t gv_distance(const struct answers *a, const struct answers *b)
{
    if (!a->rows.count || a->rows.count != b->rows.count) return MILLION;
    uint64_t sum = 0, worst = 0;
    size_t count = 0;
    struct row x, y;
    for (size_t i = 0; i <= a->rows.count; i++) {
        if (i == a->rows.count || gv_same(a->rows.at[i], NEXT_MODEL)) {
            if (count && sum / 2 / count > worst) worst = sum / 2 / count;
            sum = count = 0;
            continue;
        }
        parse(a->rows.at[i], &x);
        parse(b->rows.at[i], &y);
        sum += differences(&x, &y, true) + differences(&y, &x, false);
        count++;
    }
    return worst < MILLION ? (uint32_t)worst : MILLION;
}
