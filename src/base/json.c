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
    if (feed->starved) return 0;
    size_t size = 0;
    for (char *piece = buffer, last = 0; size < room && feed->at < feed->end && !is_digit(last);)
        last = piece[size++] = *feed->at++;
    return size;
}

static json_t *load(struct arena *arena, const char *text, size_t size, size_t flags,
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

/* At least the length of the longest string, with its quotation marks. */
static size_t longest_string(const char *text, size_t size)
{
    size_t longest = 0, start = 0;
    for (size_t at = 0; at < size; at += text[at] == '\\' ? 2 : 1) {
        if (text[at] != '"') continue;
        if (at - start > longest) longest = at - start;
        start = at;
    }
    return longest + 1;
}

/* If jansson's buffer for a token fails to grow at a closing quotation mark, jansson copies past
 * the buffer's end. So the text goes into an array, after a string that grows the buffer for good.
 * That string's own mark is at no power of two, and follows a digit, where a failure is seen. */
static json_t *load_padded(struct arena *arena, const char *text, size_t size, size_t flags,
                           json_error_t *error)
{
    size_t pad = (longest_string(text, size) / 16 + 1) * 16, total = pad + size + strlen("[\"\",]");
    char *padded = malloc(total);
    arena->failed |= !padded;
    if (!padded) return NULL;
    memset(padded, ' ', pad + 2);
    padded[0] = '[';
    padded[1] = padded[pad + 2] = '"';
    padded[pad + 1] = '0';
    padded[pad + 3] = ',';
    memcpy(padded + pad + 4, text, size);
    padded[total - 1] = ']';
    json_t *both = load(arena, padded, total, flags & ~(size_t)JSON_DISABLE_EOF_CHECK, error);
    json_t *json = json_array_size(both) == 2 ? json_array_get(both, 1) : NULL;
    json = json_is_object(json) || json_is_array(json) ? json_incref(json) : NULL;
    json_decref(both);
    free(padded);
    return json;
}

json_t *gv_load(struct arena *arena, const char *text, size_t size, size_t flags,
                json_error_t *error)
{
    json_t *json = load_padded(arena, text, size, flags, error);
    /* What is wrong, and where, has to be said of the text itself. */
    return json || arena->failed ? json : load(arena, text, size, flags, error);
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
