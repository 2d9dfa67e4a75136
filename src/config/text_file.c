#include "config/text_file.h"

#include "os/file.h"

#include <string.h>

enum encoding { UTF8, UTF16_LITTLE, UTF16_BIG };

/* The mark decides. Without one, a NUL beside an ASCII first character can only be UTF-16. */
static enum encoding encoding_of(const unsigned char *bytes, size_t size)
{
    if (size < 2) return UTF8;
    if ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] && !bytes[1])) return UTF16_LITTLE;
    if ((bytes[0] == 0xfe && bytes[1] == 0xff) || (!bytes[0] && bytes[1])) return UTF16_BIG;
    return UTF8;
}

const char *gv_decode_text(struct arena *arena, const char *name, const char *bytes, size_t size,
                           const char **text)
{
    static const char mark[] = "\xef\xbb\xbf";
    enum encoding encoding = encoding_of((const unsigned char *)bytes, size);
    *text = "";
    if (encoding != UTF8 && !gv_convert_utf16(arena, encoding == UTF16_BIG, &bytes, &size))
        return gv_format(arena, "%s: cannot read it as UTF-16; save it again as UTF-8", name);
    char *lines = gv_alloc(arena, size + 1, 1), *end = lines;
    if (!lines) return "out of memory";
    for (size_t i = 0, line = 1; i < size; i++) {
        if (!bytes[i])
            return gv_format(arena,
                             "%s:%zu: this is not a text file in UTF-8 or UTF-16: it holds a NUL",
                             name, line);
        if (bytes[i] == '\n' && i && bytes[i - 1] == '\r') continue;
        *end = (char)(bytes[i] == '\r' ? '\n' : bytes[i]);
        line += *end++ == '\n';
    }
    while (gv_starts(lines, mark)) lines += strlen(mark);
    *text = lines;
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

const char *gv_read_text_input(struct arena *arena, const char **text)
{
    const char *bytes = NULL;
    size_t size = 0;
    const char *problem = gv_read_standard_input(arena, TEXT_FILE_LIMIT, &bytes, &size);
    if (!problem) return gv_decode_text(arena, STANDARD_INPUT, bytes, size, text);
    *text = "";
    return gv_format(arena, STANDARD_INPUT ": %s; pipe or redirect a file of up to 16 MiB to it",
                     problem);
}
