#include "base/json.h"

#include "base/text.h"
#include "base/utf8.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

const char *gv_dump(struct arena *arena, json_t *json, size_t flags)
{
    size_t size = json ? json_dumpb(json, NULL, 0, flags) : 0;
    char *text = size ? gv_alloc(arena, size + 1, 1) : NULL;
    bool whole = text && json_dumpb(json, text, size, flags) == size;
    json_decref(json);
    arena->failed |= !whole;
    return whole ? text : "";
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

struct feed {
    const char *at, *end;
    bool starved;
};

/* Only errno shows a failed allocation, and jansson clears it at each number. So a piece ends at a
 * digit, and errno is read when jansson asks what follows. */
static size_t next_piece(void *buffer, size_t room, void *user)
{
    struct feed *feed = user;
    feed->starved |= errno == ENOMEM;
    size_t size = 0;
    for (char *piece = buffer, last = 0; size < room && feed->at < feed->end && !is_digit(last);)
        last = piece[size++] = *feed->at++;
    return size;
}

json_t *gv_load(struct arena *arena, const char *text, size_t size, size_t flags,
                json_error_t *error)
{
    /* A malloc that succeeds may also leave ENOMEM, when it first finds that the heap cannot grow.
     */
    for (int tries = 0; tries < 2; tries++) {
        struct feed feed = {text, text + size, false};
        errno = 0;
        json_t *json = json_load_callback(next_piece, &feed, flags, error);
        if (!feed.starved && errno != ENOMEM && (json || error->text[0])) return json;
        json_decref(json);
    }
    arena->failed = true;
    return NULL;
}

/* Whether the text starts with one of U+F780 to U+F7FF. */
static bool is_escape(const char *text)
{
    const unsigned char *c = (const unsigned char *)text;
    return c[0] == 0xef && (c[1] == 0x9e || c[1] == 0x9f) && (c[2] & 0xc0) == 0x80;
}

json_t *gv_json_text(const char *text)
{
    if (!text) return json_null();
    unsigned char *valid = malloc(3 * strlen(text) + 1), *end = valid;
    if (!valid) return NULL;
    while (*text) {
        size_t length = is_escape(text) ? 0 : gv_utf8_length(text);
        if (length) {
            while (length--) *end++ = (unsigned char)*text++;
            continue;
        }
        unsigned char byte = (unsigned char)*text++;
        *end++ = 0xef;
        *end++ = (unsigned char)(0x9c | byte >> 6);
        *end++ = (unsigned char)(0x80 | (byte & 0x3f));
    }
    json_t *json = json_stringn_nocheck((const char *)valid, (size_t)(end - valid));
    free(valid);
    return json;
}

const char *gv_text_from_json(struct arena *arena, const json_t *json)
{
    const char *text = json_string_value(json);
    char *bytes = gv_alloc(arena, json_string_length(json) + 1, 1), *end = bytes;
    if (!bytes) return "";
    while (*text) {
        bool escape = is_escape(text);
        *end++ = (char)(escape ? (text[1] & 3) << 6 | (text[2] & 0x3f) : *text);
        text += escape ? 3 : 1;
    }
    return bytes;
}
