/* The load commands of a Mach-O file, or of our processor's slice of a universal one. */
#include "survey/inventory/binary.h"

#define MAGIC_32 0xfeedfaceU
#define MAGIC_64 0xfeedfacfU
#define MAGIC_UNIVERSAL_32 0xcafebabeU
#define MAGIC_UNIVERSAL_64 0xcafebabfU

/* Without the top bit, which only says that dyld must understand the command. */
enum {
    COMMAND_SYMBOLS = 0x2,
    COMMAND_LOAD = 0xc,
    COMMAND_LOAD_WEAK = 0x18,
    COMMAND_RPATH = 0x1c,
    COMMAND_REEXPORT = 0x1f,
    COMMAND_LOAD_UPWARD = 0x23,
};
enum { MOST_SLICES = 16, MOST_COMMANDS = 4096 };

/* Where our slice starts, else the first; 0 in a file that is not universal. */
static uint64_t find_slice(struct source *source)
{
    source->big_endian = true;
    uint64_t magic = gv_number_at(source, 0, 4), count = gv_number_at(source, 4, 4), start = 0;
    bool wide = magic == MAGIC_UNIVERSAL_64;
    if (!wide && magic != MAGIC_UNIVERSAL_32) count = 0;
    for (uint64_t i = 0; i < count && i < MOST_SLICES; i++) {
        uint64_t at = 8 + i * (wide ? 32 : 20);
        if (i == 0 || gv_number_at(source, at, 4) == gv_processor.macho)
            start = gv_number_at(source, at + 8, wide ? 8 : 4);
    }
    source->big_endian = false;
    return start;
}

static void add_name(struct arena *arena, struct source *source, struct extent command,
                     text_list *names)
{
    uint64_t within = gv_number_at(source, command.offset + 8, 4);
    if (within < 12 || within >= command.size || names->count >= MOST_IMPORTS) return;
    const char *name = gv_text_at(arena, source, command.offset + within);
    if (!gv_empty(name)) APPEND(arena, *names, name);
}

static void read_commands(struct arena *arena, struct source *source, uint64_t start,
                          uint64_t header_size, struct binary *binary)
{
    uint64_t count = gv_number_at(source, start + 16, 4);
    struct extent command = {start + header_size, 0};
    for (uint64_t i = 0; i < count && i < MOST_COMMANDS; i++, command.offset += command.size) {
        uint64_t type = gv_number_at(source, command.offset, 4) & 0x7fffffff;
        command.size = gv_number_at(source, command.offset + 4, 4);
        if (command.size < 8) return;
        switch (type) {
        case COMMAND_LOAD:
        case COMMAND_LOAD_WEAK:
        case COMMAND_REEXPORT:
        case COMMAND_LOAD_UPWARD: add_name(arena, source, command, &binary->imports); break;
        case COMMAND_RPATH: add_name(arena, source, command, &binary->rpath); break;
        case COMMAND_SYMBOLS:
            binary->symbols.offset = start + gv_number_at(source, command.offset + 16, 4);
            binary->symbols.size = gv_number_at(source, command.offset + 20, 4);
            break;
        default: break;
        }
    }
}

void gv_parse_macho(struct arena *arena, struct source *source, bool with_imports,
                    struct binary *binary)
{
    uint64_t start = find_slice(source), magic = gv_number_at(source, start, 4);
    if (magic != MAGIC_32 && magic != MAGIC_64) return;
    binary->format = FORMAT_MACHO;
    binary->fits = gv_number_at(source, start + 4, 4) == gv_processor.macho;
    if (with_imports) read_commands(arena, source, start, magic == MAGIC_64 ? 32 : 28, binary);
}
