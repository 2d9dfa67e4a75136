#include "image.h"

#include "os/host.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

static void put(struct image *image, size_t offset, uint64_t number, size_t size)
{
    assert_true(offset + size <= sizeof image->bytes);
    for (size_t i = 0; i < size; i++) image->bytes[offset + i] = (unsigned char)(number >> 8 * i);
    if (offset + size > image->size) image->size = offset + size;
}

static void append(struct image *image, uint64_t number, size_t size)
{
    put(image, image->size, number, size);
}

static size_t append_text(struct image *image, const char *text)
{
    size_t start = image->size;
    for (size_t i = 0; i <= strlen(text); i++) append(image, (unsigned char)text[i], 1);
    return start;
}

static size_t put_pair(struct image *image, size_t at, size_t word, uint64_t tag, uint64_t value)
{
    put(image, at, tag, word);
    put(image, at + word, value, word);
    return at + 2 * word;
}

static void make_elf(struct arena *arena, struct recipe recipe, struct image *image)
{
    enum { SEGMENTS = 64, DYNAMIC = 176, BASE = 0x40000 };
    text_list imports = gv_split(arena, recipe.imports, ' ');
    size_t word = recipe.narrow ? 4 : 8, step = recipe.narrow ? 32 : 56, at = DYNAMIC;
    size_t strings = DYNAMIC + (imports.count + 5) * 2 * word;
    put(image, 0, 0x464c457f, 4);
    put(image, 4, 0x0100 + word / 4, 2);
    put(image, 18, recipe.foreign ? 164 : gv_processor.elf, 2);
    put(image, 24 + word, SEGMENTS, word);
    put(image, 30 + 3 * word, step, 2);
    put(image, 32 + 3 * word, 2, 2);

    put(image, strings, 0, 1);
    EACH (const char *, name, imports)
        at = put_pair(image, at, word, 1, append_text(image, *name) - strings);
    if (recipe.rpath)
        at = put_pair(image, at, word, 15, append_text(image, recipe.rpath) - strings);
    if (recipe.runpath)
        at = put_pair(image, at, word, 29, append_text(image, recipe.runpath) - strings);
    if (recipe.symbol) append_text(image, recipe.symbol);
    at = put_pair(image, at, word, 5, BASE + strings);
    put_pair(image, at, word, 10, image->size - strings);

    const size_t offsets[] = {0, DYNAMIC}, sizes[] = {image->size, strings - DYNAMIC};
    for (size_t i = 0; i < 2; i++) {
        put_pair(image, SEGMENTS + i * step, word, i + 1, offsets[i]);
        put(image, SEGMENTS + i * step + 2 * word, BASE + offsets[i], word);
        put(image, SEGMENTS + i * step + 4 * word, sizes[i], word);
    }
}

static void make_pe(struct arena *arena, struct recipe recipe, struct image *image)
{
    enum {
        HEADER = 64,
        OPTIONAL = HEADER + 24,
        SECTION = OPTIONAL + 240,
        DATA = 384,
        SHIFT = 4096
    };
    text_list imports = gv_split(arena, recipe.imports, ' ');
    text_list delayed = gv_split(arena, recipe.delayed, ' ');
    size_t directories = OPTIONAL + (recipe.narrow ? 96 : 112);
    size_t second = DATA + 20 * (imports.count + 1);
    put(image, 0, 0x5a4d, 2);
    put(image, 0x3c, HEADER, 4);
    put(image, HEADER, 0x4550, 4);
    put(image, HEADER + 4, recipe.narrow ? 0x14c : recipe.foreign ? 0x200 : gv_processor.pe, 2);
    put(image, HEADER + 6, 1, 2);
    put(image, HEADER + 20, SECTION - OPTIONAL, 2);
    put(image, OPTIONAL, recipe.narrow ? 0x10b : 0x20b, 2);
    put(image, directories - 4, 16, 4);
    put(image, directories + 8, SHIFT + DATA, 4);
    put(image, directories + 104, SHIFT + second, 4);

    put(image, second + 32 * (delayed.count + 1), 0, 1);
    if (recipe.symbol) append_text(image, recipe.symbol);
    for (size_t i = 0; i < imports.count; i++)
        put(image, DATA + 20 * i + 12, SHIFT + append_text(image, imports.at[i]), 4);
    for (size_t i = 0; i < delayed.count; i++)
        put(image, second + 32 * i + 4, SHIFT + append_text(image, delayed.at[i]), 4);
    put(image, SECTION + 12, SHIFT + DATA, 4);
    put_pair(image, SECTION + 16, 4, image->size - DATA, DATA);
}

static void append_commands(struct image *image, uint32_t type, text_list names)
{
    EACH (const char *, name, names) {
        size_t start = image->size;
        put_pair(image, start, 4, type, 0);
        append(image, 12, 4);
        append_text(image, *name);
        put(image, start + 4, image->size - start, 4);
    }
}

static void append_big_endian(struct image *image, uint32_t number)
{
    for (int shift = 24; shift >= 0; shift -= 8) append(image, number >> shift, 1);
}

static void make_macho(struct arena *arena, struct recipe recipe, struct image *image)
{
    enum { OTHER_PROCESSOR = 18, SLICE = 64 };
    const uint32_t universal[] = {0xcafebabe,         2, OTHER_PROCESSOR, 0, 48, 16, 0,
                                  gv_processor.macho, 0, SLICE,           0, 0};
    for (size_t i = 0; recipe.universal && i < COUNT(universal); i++)
        append_big_endian(image, universal[i]);
    size_t start = recipe.universal ? SLICE : 0;
    text_list imports = gv_split(arena, recipe.imports, ' ');
    text_list weak = gv_split(arena, recipe.delayed, ' '),
              rpath = gv_split(arena, recipe.rpath, ':');
    put_pair(image, start, 4, 0xfeedfacf, recipe.foreign ? OTHER_PROCESSOR : gv_processor.macho);
    put(image, start + 16, imports.count + weak.count + rpath.count + 1, 4);
    put(image, start + 28, 0, 4);
    append_commands(image, 0xc, imports);
    append_commands(image, 0x80000018, weak);
    append_commands(image, 0x8000001c, rpath);
    size_t at = image->size;
    const char *symbol = gv_text_or(recipe.symbol, "_main");
    put_pair(image, at, 4, 2, 24);
    put_pair(image, at + 16, 4, at + 24 - start, strlen(symbol) + 1);
    append_text(image, symbol);
}

struct image *make_image(struct arena *arena, struct recipe recipe)
{
    struct image *image = NEW(arena, struct image);
    if (!image) abort();
    if (recipe.format == FORMAT_PE)
        make_pe(arena, recipe, image);
    else if (recipe.format == FORMAT_MACHO)
        make_macho(arena, recipe, image);
    else
        make_elf(arena, recipe, image);
    return image;
}
