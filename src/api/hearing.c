#include "api/hearing.h"

#include "os/host.h"

#include <string.h>

/* Go prints every goroutine's stack after the line that matters, and a debugger takes its time. */
enum { KEPT_BYTES = 64 * 1024, ROOM = 2 * KEPT_BYTES, LONGEST_LINE = 4096, KEPT_MS = 120 * 1000 };

void gv_begin_hearing(struct arena *arena, struct hearing *hearing, rule_list rules)
{
    if (hearing->words) return;
    hearing->phrases = gv_phrases(arena, rules, SPEAKER_PROGRAM, gv_os_names.os);
    hearing->words = gv_alloc(arena, ROOM + 1, 1);
    if (hearing->words) hearing->kernel_log = gv_open_kernel_log();
}

static size_t less(size_t place, size_t count)
{
    return place > count ? place - count : 0;
}

static void drop(struct hearing *hearing, size_t count)
{
    hearing->size -= count;
    memmove(hearing->words, hearing->words + count, hearing->size);
    hearing->line = less(hearing->line, count);
    hearing->mark = less(hearing->mark, count);
}

/* An error that the program has outlived by minutes did not end it. */
static void drop_old_words(struct hearing *hearing, uint64_t now)
{
    if (now - hearing->mark_ms < KEPT_MS) return;
    drop(hearing, now - hearing->heard_ms < KEPT_MS ? hearing->mark : hearing->size);
    hearing->mark = hearing->size;
    hearing->mark_ms = now;
}

bool gv_hear(struct hearing *hearing, const char *bytes, size_t size)
{
    if (!hearing->words || !size) return false;
    uint64_t now = gv_now_ms();
    drop_old_words(hearing, now);
    hearing->heard_ms = now;
    bool has_ended = false;
    for (size_t i = 0; i < size; i++) {
        if (hearing->size == ROOM) drop(hearing, ROOM - KEPT_BYTES);
        if (bytes[i] == '\n' || bytes[i] == '\r') {
            hearing->words[hearing->size] = '\0';
            has_ended |= gv_tells_of_engine(hearing->phrases, hearing->words + hearing->line);
            hearing->words[hearing->size++] = '\n';
            hearing->line = hearing->size;
        } else if (bytes[i] && hearing->size - hearing->line < LONGEST_LINE) {
            hearing->words[hearing->size++] = bytes[i];
        }
    }
    return has_ended;
}

const char *gv_take_last_words(struct arena *arena, struct hearing *hearing, bool has_crashed)
{
    if (!hearing->words) return NULL;
    if (!has_crashed) drop_old_words(hearing, gv_now_ms());
    const char *words = gv_copy_bytes(arena, hearing->words, hearing->size);
    drop(hearing, hearing->size);
    return words;
}
