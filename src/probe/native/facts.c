#include "probe/native/facts.h"

#include "base/device_names.h"

#include <inttypes.h>
#include <string.h>

const char *gv_field_text(struct arena *arena, const char *field, size_t room)
{
    const char *end = memchr(field, 0, room);
    const char *text = gv_copy_bytes(arena, field, end ? (size_t)(end - field) : room);
    return gv_text_or(gv_trim(arena, text), NULL);
}

const char *gv_hex_id(struct arena *arena, const void *bytes, size_t size)
{
    static const char hex[] = DIGITS "abcdef";
    const unsigned char *id = bytes;
    char *text = gv_alloc(arena, 2 * size + 1, 1);
    bool any = false;
    for (size_t i = 0; text && i < size; i++) {
        any |= id[i] != 0;
        text[2 * i] = hex[id[i] >> 4];
        text[2 * i + 1] = hex[id[i] & 15];
    }
    return any ? text : NULL;
}

const char *gv_pci_from(struct arena *arena, uint32_t domain, uint32_t bus, uint32_t device,
                        uint32_t function)
{
    /* That is the host bridge: a driver that gives it has nothing to say. */
    if (!(domain | bus | device | function)) return NULL;
    return gv_pci_address(arena, gv_format(arena, "%" PRIx32 ":%" PRIx32 ":%" PRIx32 ".%" PRIx32,
                                           domain, bus, device, function));
}

const char *gv_version_in(struct arena *arena, const char *text)
{
    while (text && *(text += strcspn(text, DIGITS))) {
        size_t first = strspn(text, DIGITS), length = first;
        while (text[length] == '.' && strspn(text + length + 1, DIGITS))
            length += 1 + strspn(text + length + 1, DIGITS);
        if (length > first) return gv_copy_bytes(arena, text, length);
        text += length;
    }
    return NULL;
}

const char *gv_gfx_name(struct arena *arena, const char *target)
{
    return gv_starts(target, "gfx") ? gv_copy_bytes(arena, target, strcspn(target, ": ")) : NULL;
}

const char *gv_log_line(struct arena *arena, const char *log)
{
    const char *best = NULL;
    text_list lines = gv_split(arena, log, '\n');
    for (size_t i = lines.count; i-- > 0;) {
        const char *line = gv_trim(arena, lines.at[i]);
        if (!gv_empty(line) &&
            (gv_contains_any_case(line, "error") || !gv_contains_any_case(best, "error")))
            best = line;
    }
    return gv_format(arena, "%.200s", gv_text_or(best, "the compiler gave no reason"));
}
