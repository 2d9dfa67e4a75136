#include "config/text_file.h"

#include "base/utf8.h"
#include "os/file.h"

#include <string.h>

enum encoding { UTF8, UTF16_LITTLE, UTF16_BIG };

struct output {
    char *end;
    int line;
    bool after_return;
};

/* The mark decides. Without one, a NUL beside an ASCII first character can only be UTF-16. */
static enum encoding encoding_of(const unsigned char *bytes, size_t size)
{
    if (size < 2) return UTF8;
    if ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] && !bytes[1])) return UTF16_LITTLE;
    if ((bytes[0] == 0xfe && bytes[1] == 0xff) || (!bytes[0] && bytes[1])) return UTF16_BIG;
    return UTF8;
}

/* Turns "\r\n" and a lone "\r" into "\n". */
static void put_byte(struct output *output, uint32_t byte)
{
    bool repeats_break = byte == '\n' && output->after_return;
    output->after_return = byte == '\r';
    if (repeats_break) return;
    if (byte == '\r') byte = '\n';
    if (byte == '\n') output->line++;
    *output->end++ = (char)byte;
}

static void put_character(struct output *output, uint32_t code)
{
    char bytes[UTF8_MOST_BYTES];
    for (const char *at = bytes, *end = gv_put_utf8(bytes, code); at < end; at++)
        put_byte(output, (unsigned char)*at);
}

static const char not_text[] = "this is not a text file in UTF-8 or UTF-16: it holds a NUL";

static const char *from_utf8(struct output *output, const unsigned char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (!bytes[i]) return not_text;
        put_byte(output, bytes[i]);
    }
    return NULL;
}

static uint32_t unit_at(const unsigned char *bytes, bool big)
{
    return (uint32_t)bytes[!big] << 8 | bytes[big];
}

static const char *from_utf16(struct output *output, const unsigned char *bytes, size_t size,
                              bool big)
{
    size_t i = 0;
    for (; i + 1 < size; i += 2) {
        uint32_t code = unit_at(bytes + i, big);
        uint32_t next = i + 3 < size ? unit_at(bytes + i + 2, big) : 0;
        if ((code & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
            i += 2;
        }
        if (!code) return not_text;
        if (code >= 0xd800 && code < 0xe000) break;
        put_character(output, code);
    }
    return i < size ? "the UTF-16 text is damaged here; save the file again as UTF-8" : NULL;
}

const char *gv_decode_text(struct arena *arena, const char *name, const char *bytes, size_t size,
                           const char **text)
{
    static const char mark[] = "\xef\xbb\xbf";
    const unsigned char *input = (const unsigned char *)bytes;
    enum encoding encoding = encoding_of(input, size);
    char *decoded = gv_alloc(arena, size + (encoding == UTF8 ? 0 : size / 2) + 1, 1);
    *text = "";
    if (!decoded) return "out of memory";

    struct output output = {.end = decoded, .line = 1};
    const char *cause = encoding == UTF8 ? from_utf8(&output, input, size)
                                         : from_utf16(&output, input, size, encoding == UTF16_BIG);
    if (cause) return gv_format(arena, "%s:%d: %s", name, output.line, cause);
    while (gv_starts(decoded, mark)) decoded += strlen(mark);
    *text = decoded;
    return NULL;
}

const char *gv_read_text_file(struct arena *arena, const char *path, const char **text)
{
    struct file_facts facts = gv_file_facts(path);
    *text = "";
    if (facts.is_folder) return gv_format(arena, "%s: this is a folder, not a file", path);
    if (facts.size > TEXT_FILE_LIMIT)
        return gv_format(arena, "%s: the file is larger than the limit of 16 MiB", path);

    const char *bytes = NULL;
    size_t size = 0;
    const char *problem = gv_read_file(arena, path, TEXT_FILE_LIMIT, &bytes, &size);
    if (problem) return gv_format(arena, "%s: %s", path, problem);
    return gv_decode_text(arena, path, bytes, size, text);
}
