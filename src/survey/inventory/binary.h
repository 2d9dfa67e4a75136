/* What an executable or a library says it needs. The file is untrusted, and is read in parts. */
#ifndef GPUVET_SURVEY_INVENTORY_BINARY_H
#define GPUVET_SURVEY_INVENTORY_BINARY_H

#include "base/text.h"

enum format { FORMAT_NONE, FORMAT_ELF, FORMAT_PE, FORMAT_MACHO };

struct extent {
    uint64_t offset, size;
};

struct binary {
    enum format format;
    bool fits; /* it is for the processor and word size that gpuvet runs on */
    text_list imports;
    text_list rpath;       /* DT_RPATH or LC_RPATH, which its imports inherit; not yet expanded */
    text_list runpath;     /* DT_RUNPATH */
    struct extent symbols; /* the part of the file that holds the names of imported functions */
};

enum { WINDOW_BYTES = 4096, MOST_IMPORTS = 512 };

/* A file, or bytes in memory, seen through one window. */
struct source {
    struct open_file *file;
    const unsigned char *bytes; /* instead of a file */
    uint64_t size;
    bool big_endian;
    struct extent held;
    unsigned char window[WINDOW_BYTES];
};

/* False if `path` is not a regular file that can be read. */
bool gv_open_source(struct arena *arena, const char *path, struct source *source);
void gv_close_source(struct source *source);

/* The format is FORMAT_NONE for anything else, such as a script. */
struct binary gv_parse_binary(struct arena *arena, struct source *source, bool with_imports);
/* Whether `text` occurs in that part of a file. */
bool gv_file_mentions(struct arena *arena, const char *path, struct extent part, const char *text);

/* ---- For the parsers ---- */

/* The processor that gpuvet runs on, as each format and Debian's folders name it. */
struct processor {
    uint32_t elf, pe, macho;
    const char *platform, *triplet;
};
extern const struct processor gv_processor;

/* An unsigned number of `size` bytes; 0 past the end of the file. */
uint64_t gv_number_at(struct source *source, uint64_t offset, size_t size);
/* NULL unless the text ends within the file and within one window. */
const char *gv_text_at(struct arena *arena, struct source *source, uint64_t offset);

void gv_parse_elf(struct arena *arena, struct source *source, bool with_imports,
                  struct binary *binary);
void gv_parse_pe(struct arena *arena, struct source *source, bool with_imports,
                 struct binary *binary);
void gv_parse_macho(struct arena *arena, struct source *source, bool with_imports,
                    struct binary *binary);

#endif
