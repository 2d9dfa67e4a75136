/* The import tables of a Windows executable or DLL. */
#include "survey/inventory/binary.h"

enum { MACHINE_X64 = 0x8664, MACHINE_ARM64 = 0xaa64, MAGIC_32 = 0x10b, MAGIC_64 = 0x20b };
enum { MOST_SECTIONS = 96, SECTION_BYTES = 40 };

struct section {
    uint64_t address, size, offset;
};

struct pe {
    struct source *source;
    uint64_t directories, directory_count;
    bool is_hybrid; /* ARM64X: marked ARM64, yet emulated x64 processes load it too */
    size_t section_count;
    struct section sections[MOST_SECTIONS];
};

/* A table of descriptors, each of which names a DLL. */
struct table {
    uint64_t directory, step, name_field;
};
static const struct table load_time = {1, 20, 12}, delayed = {13, 32, 4};

static void read_sections(struct pe *pe, uint64_t at, uint64_t count)
{
    const uint64_t hybrid_name = 0x6d72783436612e; /* ".a64xrm" */
    pe->section_count = count < MOST_SECTIONS ? (size_t)count : MOST_SECTIONS;
    for (size_t i = 0; i < pe->section_count; i++, at += SECTION_BYTES) {
        if (gv_number_at(pe->source, at, 8) == hybrid_name) pe->is_hybrid = true;
        pe->sections[i].address = gv_number_at(pe->source, at + 12, 4);
        pe->sections[i].size = gv_number_at(pe->source, at + 16, 4);
        pe->sections[i].offset = gv_number_at(pe->source, at + 20, 4);
    }
}

/* The part of the file from an address to the end of its section; empty if there is none. */
static struct extent extent_from(const struct pe *pe, uint64_t address)
{
    for (size_t i = 0; address && i < pe->section_count; i++) {
        const struct section *section = &pe->sections[i];
        uint64_t within = address - section->address;
        if (within < section->size)
            return (struct extent){section->offset + within, section->size - within};
    }
    return (struct extent){0};
}

static struct extent read_table(struct arena *arena, const struct pe *pe, const struct table *table,
                                text_list *imports)
{
    if (table->directory >= pe->directory_count) return (struct extent){0};
    uint64_t address = gv_number_at(pe->source, pe->directories + 8 * table->directory, 4);
    struct extent part = extent_from(pe, address);
    /* Addresses first and names afterwards, so that the window does not swing between them. */
    uint32_t names[MOST_IMPORTS];
    size_t count = 0;
    for (; count < MOST_IMPORTS && count < part.size / table->step; count++) {
        uint64_t at = part.offset + count * table->step + table->name_field;
        names[count] = (uint32_t)gv_number_at(pe->source, at, 4);
        if (!names[count]) break;
    }
    for (size_t i = 0; i < count; i++) {
        struct extent place = extent_from(pe, names[i]);
        const char *name = place.size ? gv_text_at(arena, pe->source, place.offset) : NULL;
        if (!gv_empty(name)) APPEND(arena, *imports, name);
    }
    return part;
}

void gv_parse_pe(struct arena *arena, struct source *source, bool with_imports,
                 struct binary *binary)
{
    uint64_t header = gv_number_at(source, 0x3c, 4), optional = header + 24;
    if (gv_number_at(source, header, 4) != 0x4550) return; /* "PE\0\0" */
    uint64_t machine = gv_number_at(source, header + 4, 2);
    uint64_t magic = gv_number_at(source, optional, 2);
    if (magic != MAGIC_32 && magic != MAGIC_64) return;

    struct pe pe = {.source = source, .directories = optional + (magic == MAGIC_64 ? 112 : 96)};
    pe.directory_count = gv_number_at(source, pe.directories - 4, 4);
    read_sections(&pe, optional + gv_number_at(source, header + 20, 2),
                  gv_number_at(source, header + 6, 2));
    binary->format = FORMAT_PE;
    binary->fits = machine == gv_processor.pe ||
                   (pe.is_hybrid && machine == MACHINE_ARM64 && gv_processor.pe == MACHINE_X64);
    if (!with_imports) return;
    /* Linkers put the functions' names after the descriptors, in the same section. */
    binary->symbols = read_table(arena, &pe, &load_time, &binary->imports);
    read_table(arena, &pe, &delayed, &binary->imports);
}
