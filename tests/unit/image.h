/* Small made-up executables and libraries, with no more than the inventory reads. */
#ifndef GPUVET_TESTS_IMAGE_H
#define GPUVET_TESTS_IMAGE_H

#include "survey/inventory/binary.h"

struct recipe {
    enum format format;            /* ELF unless given */
    bool foreign;                  /* for another processor */
    bool narrow;                   /* 32 bits */
    bool universal;                /* Mach-O: after a slice for another processor */
    const char *imports, *delayed; /* separated by spaces */
    const char *rpath, *runpath;   /* separated by colons */
    const char *symbol;            /* an imported function, or any other text */
};

struct image {
    size_t size;
    unsigned char bytes[8192];
};
struct image *make_image(struct arena *arena, struct recipe recipe);

#endif
