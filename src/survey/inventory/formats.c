/* Telling the formats apart. */
#include "survey/inventory/binary.h"

struct binary gv_parse_binary(struct arena *arena, struct source *source, bool with_imports)
{
    struct binary binary = {0};
    source->big_endian = true;
    uint64_t magic = gv_number_at(source, 0, 4);
    source->big_endian = false;
    if (magic == 0x7f454c46) /* "\177ELF" */
        gv_parse_elf(arena, source, with_imports, &binary);
    else if (magic >> 16 == 0x4d5a) /* "MZ" */
        gv_parse_pe(arena, source, with_imports, &binary);
    else
        gv_parse_macho(arena, source, with_imports, &binary);
    return binary;
}
