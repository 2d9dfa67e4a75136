#include "survey/inventory/binary.h"

#include "os/file.h"

#include <string.h>

#if defined(__x86_64__) || defined(_M_X64)
const struct processor gv_processor = {62, 0x8664, 0x1000007, "x86_64", "x86_64-linux-gnu"};
#elif defined(__aarch64__) || defined(_M_ARM64)
const struct processor gv_processor = {183, 0xaa64, 0x100000c, "aarch64", "aarch64-linux-gnu"};
#elif defined(__i386__) || defined(_M_IX86)
const struct processor gv_processor = {3, 0x14c, 7, "i686", "i386-linux-gnu"};
#elif defined(__arm__)
const struct processor gv_processor = {40, 0x1c4, 12, "v7l", "arm-linux-gnueabihf"};
#elif defined(__riscv)
const struct processor gv_processor = {243, 0, 0, "riscv64", "riscv64-linux-gnu"};
#elif defined(__powerpc64__)
const struct processor gv_processor = {21, 0, 0, "ppc64le", "powerpc64le-linux-gnu"};
#else
const struct processor gv_processor = {0, 0, 0, "", ""}; /* the word size alone decides */
#endif

enum { MOST_SEARCHED_BYTES = 16 << 20 };

bool gv_open_source(struct arena *arena, const char *path, struct source *source)
{
    source->file = gv_open_file(arena, path, &source->size);
    source->bytes = NULL;
    source->big_endian = false;
    source->held = (struct extent){0};
    return source->file != NULL;
}

void gv_close_source(struct source *source)
{
    if (source->file) gv_close_file(source->file);
    source->file = NULL;
}

/* The bytes at `offset`, of which there are `*available`, at least `size`. Else NULL. */
static const unsigned char *view(struct source *source, uint64_t offset, size_t size,
                                 size_t *available)
{
    if (offset >= source->size || size > source->size - offset) return NULL;
    struct extent *held = &source->held;
    if (offset < held->offset || offset + size > held->offset + held->size) {
        uint64_t rest = source->size - offset;
        size_t wanted = rest < WINDOW_BYTES ? (size_t)rest : WINDOW_BYTES;
        held->size = 0;
        if (source->bytes)
            memcpy(source->window, source->bytes + offset, wanted);
        else if (!gv_read_part(source->file, offset, source->window, wanted))
            return NULL;
        *held = (struct extent){offset, wanted};
    }
    *available = (size_t)(held->offset + held->size - offset);
    return source->window + (offset - held->offset);
}

uint64_t gv_number_at(struct source *source, uint64_t offset, size_t size)
{
    size_t available;
    const unsigned char *bytes = view(source, offset, size, &available);
    uint64_t number = 0;
    for (size_t i = 0; bytes && i < size; i++)
        number = number << 8 | bytes[source->big_endian ? i : size - 1 - i];
    return number;
}

const char *gv_text_at(struct arena *arena, struct source *source, uint64_t offset)
{
    size_t available = 0;
    const unsigned char *bytes = view(source, offset, 1, &available);
    if (bytes && !memchr(bytes, 0, available) && available < WINDOW_BYTES)
        bytes = view(source, offset, available + 1, &available);
    return bytes && memchr(bytes, 0, available) ? gv_copy(arena, (const char *)bytes) : NULL;
}

bool gv_file_mentions(struct arena *arena, const char *path, struct extent part, const char *text)
{
    struct source source;
    if (!gv_open_source(arena, path, &source)) return false;
    size_t length = strlen(text);
    uint64_t left = part.size < MOST_SEARCHED_BYTES ? part.size : MOST_SEARCHED_BYTES;
    bool found = false;
    while (!found && left >= length) {
        size_t size;
        const unsigned char *bytes = view(&source, part.offset, length, &size);
        if (!bytes) break;
        if (size > left) size = (size_t)left;
        found = gv_bytes_contain(bytes, size, text, length);
        /* Windows overlap, since the text may straddle two. */
        part.offset += size - length + 1;
        left -= size - length + 1;
    }
    gv_close_source(&source);
    return found;
}
