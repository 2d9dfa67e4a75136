#include "base/json.h"

#include "base/utf8.h"

#include <stdlib.h>
#include <string.h>

/* Room for a file of 16 MiB with three million values; one that gpuvet wrote has half as many. */
enum { MOST_READING_BYTES = 88 * 1024 * 1024, LEAST_READING_BYTES = 4096 };

struct json_input gv_parse_json(struct arena *arena, const char *text, size_t size,
                                yyjson_read_flag flags)
{
    size_t room = MOST_READING_BYTES;
    if (size < room / 32) room = LEAST_READING_BYTES + size * 32;
    struct json_input input = {.memory = malloc(room)};
    yyjson_alc pool;
    if (!yyjson_alc_pool_init(&pool, input.memory, room)) {
        arena->failed = true;
        input.problem = "out of memory";
        return input;
    }
    /* Only YYJSON_READ_INSITU would write to the text. */
    yyjson_read_err error;
    input.root = yyjson_doc_get_root(yyjson_read_opts((char *)text, size, flags, &pool, &error));
    if (input.root) return input;
    if (error.code == YYJSON_READ_ERROR_MEMORY_ALLOCATION) {
        input.problem = "it holds more values than the limit of about three million";
    } else {
        input.problem = error.msg;
        yyjson_locate_pos(text, size, error.pos, &input.line, NULL, NULL);
    }
    return input;
}

void gv_free_json(struct json_input *input)
{
    free(input->memory);
    input->memory = input->root = NULL;
}

static void *take_from_arena(void *arena, size_t size)
{
    return gv_alloc(arena, size, 1);
}

static void *grow_in_arena(void *arena, void *old, size_t old_size, size_t size)
{
    void *larger = gv_alloc(arena, size, 1);
    return larger ? memcpy(larger, old, old_size) : NULL;
}

static void leave_in_arena(void *arena, void *memory)
{
    (void)arena, (void)memory;
}

yyjson_alc gv_json_allocator(struct arena *arena)
{
    return (yyjson_alc){take_from_arena, grow_in_arena, leave_in_arena, arena};
}

/* Whether the text starts with one of U+F780 to U+F7FF. */
static bool is_escape(const char *text)
{
    const unsigned char *c = (const unsigned char *)text;
    return c[0] == 0xef && (c[1] == 0x9e || c[1] == 0x9f) && (c[2] & 0xc0) == 0x80;
}

/* How many of the leading bytes travel as they are. */
static size_t plain_length(const char *text)
{
    size_t size = 0;
    for (size_t length; !is_escape(text + size) && (length = gv_utf8_length(text + size)) != 0;)
        size += length;
    return size;
}

const char *gv_text_for_json(struct arena *arena, const char *text)
{
    if (!text || !text[plain_length(text)]) return text;
    char *valid = gv_alloc(arena, strlen(text) + 1, 3);
    if (!valid) return "";
    for (char *end = valid; *text;) {
        size_t size = plain_length(text);
        end = (char *)memcpy(end, text, size) + size;
        text += size;
        if (*text) end = gv_put_utf8(end, 0xf700U + (unsigned char)*text++);
    }
    return valid;
}

const char *gv_text_from_json(struct arena *arena, yyjson_val *json)
{
    const char *text = yyjson_get_str(json);
    if (!text || strlen(text) != yyjson_get_len(json)) return NULL;
    char *bytes = *text ? gv_alloc(arena, yyjson_get_len(json) + 1, 1) : NULL, *end = bytes;
    if (!bytes) return "";
    while (*text) {
        bool escape = is_escape(text);
        *end++ = (char)(escape ? (text[1] & 3) << 6 | (text[2] & 0x3f) : *text);
        text += escape ? 3 : 1;
    }
    return bytes;
}
