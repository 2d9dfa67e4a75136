/* ELF's dynamic section, reached through the program headers as the dynamic loader reaches it. */
#include "survey/inventory/binary.h"

enum { SEGMENT_LOAD = 1, SEGMENT_DYNAMIC = 2 };
enum { TAG_NEEDED = 1, TAG_STRINGS = 5, TAG_STRINGS_SIZE = 10, TAG_RPATH = 15, TAG_RUNPATH = 29 };
enum { MOST_SEGMENTS = 64, MOST_TAGS = 4096 };

struct segment {
    uint64_t type, offset, address, size;
};

struct elf {
    struct source *source;
    size_t word; /* 4 or 8 bytes; most fields of the two classes differ only by this */
    size_t segment_count;
    struct segment segments[MOST_SEGMENTS];
};

/* The dynamic section's entries that matter. Names are offsets into the string table. */
struct dynamic {
    uint64_t strings, strings_size, rpath, runpath;
    size_t needed_count;
    uint64_t needed[MOST_IMPORTS];
};

static void read_segments(struct elf *elf)
{
    struct source *source = elf->source;
    size_t word = elf->word;
    uint64_t table = gv_number_at(source, 24 + word, word);
    uint64_t step = gv_number_at(source, 30 + 3 * word, 2);
    uint64_t count = gv_number_at(source, 32 + 3 * word, 2);
    elf->segment_count = count < MOST_SEGMENTS ? (size_t)count : MOST_SEGMENTS;
    for (size_t i = 0; i < elf->segment_count; i++, table += step) {
        struct segment *segment = &elf->segments[i];
        segment->type = gv_number_at(source, table, 4);
        if (segment->type != SEGMENT_LOAD && segment->type != SEGMENT_DYNAMIC) continue;
        segment->offset = gv_number_at(source, table + word, word);
        segment->address = gv_number_at(source, table + 2 * word, word);
        segment->size = gv_number_at(source, table + 4 * word, word);
    }
}

/* The place in the file of an address; past any file's end if it has none. */
static uint64_t offset_of(const struct elf *elf, uint64_t address)
{
    for (size_t i = 0; i < elf->segment_count; i++) {
        const struct segment *segment = &elf->segments[i];
        if (segment->type == SEGMENT_LOAD && address - segment->address < segment->size)
            return address - segment->address + segment->offset;
    }
    return UINT64_MAX;
}

static void read_tags(const struct elf *elf, const struct segment *segment, struct dynamic *dynamic)
{
    size_t step = 2 * elf->word;
    for (size_t i = 0; i < MOST_TAGS && i < segment->size / step; i++) {
        uint64_t at = segment->offset + i * step;
        uint64_t tag = gv_number_at(elf->source, at, elf->word);
        if (!tag) return;
        if (tag > TAG_RUNPATH) continue;
        uint64_t value = gv_number_at(elf->source, at + elf->word, elf->word);
        if (tag == TAG_STRINGS) dynamic->strings = value;
        if (tag == TAG_STRINGS_SIZE) dynamic->strings_size = value;
        if (tag == TAG_RPATH) dynamic->rpath = value;
        if (tag == TAG_RUNPATH) dynamic->runpath = value;
        if (tag == TAG_NEEDED && dynamic->needed_count < MOST_IMPORTS)
            dynamic->needed[dynamic->needed_count++] = value;
    }
}

static const char *string_at(struct arena *arena, const struct elf *elf, struct extent table,
                             uint64_t index)
{
    if (!index || index >= table.size || table.offset >= elf->source->size) return NULL;
    return gv_text_at(arena, elf->source, table.offset + index);
}

static void read_imports(struct arena *arena, const struct elf *elf, const struct segment *segment,
                         struct binary *binary)
{
    struct dynamic dynamic = {0};
    read_tags(elf, segment, &dynamic);
    struct extent table = {offset_of(elf, dynamic.strings), dynamic.strings_size};
    binary->symbols = table;
    for (size_t i = 0; i < dynamic.needed_count; i++) {
        const char *name = string_at(arena, elf, table, dynamic.needed[i]);
        if (!gv_empty(name)) APPEND(arena, binary->imports, name);
    }
    /* A RUNPATH switches the same file's RPATH off. */
    if (dynamic.runpath)
        binary->runpath = gv_split(arena, string_at(arena, elf, table, dynamic.runpath), ':');
    else
        binary->rpath = gv_split(arena, string_at(arena, elf, table, dynamic.rpath), ':');
}

void gv_parse_elf(struct arena *arena, struct source *source, bool with_imports,
                  struct binary *binary)
{
    uint64_t class = gv_number_at(source, 4, 1);
    if (class != 1 && class != 2) return;
    source->big_endian = gv_number_at(source, 5, 1) == 2;
    struct elf elf = {.source = source, .word = 4 * (size_t) class};
    binary->format = FORMAT_ELF;
    binary->fits = elf.word == sizeof(void *) &&
                   (!gv_processor.elf || gv_number_at(source, 18, 2) == gv_processor.elf);
    if (!with_imports) return;
    read_segments(&elf);
    for (size_t i = 0; i < elf.segment_count; i++) {
        if (elf.segments[i].type != SEGMENT_DYNAMIC) continue;
        read_imports(arena, &elf, &elf.segments[i], binary);
        return;
    }
}
