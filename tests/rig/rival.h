/* The setting clash=NAME of the fault drivers and the stand-in runtimes. */
#ifndef RIG_RIVAL_H
#define RIG_RIVAL_H

#include <link.h>
#include <stdlib.h>
#include <string.h>

static inline int is_rival(struct dl_phdr_info *library, size_t size, void *rival)
{
    (void)size;
    const char *name = basename(library->dlpi_name);
    size_t length = strlen(rival);
    return !strncmp(name, rival, length) && (!name[length] || name[length] == '.');
}

/* Aborts if a library of this file name is loaded already; libfoo.so also matches libfoo.so.1. */
static inline void abort_beside(char *rival)
{
    if (*rival && dl_iterate_phdr(is_rival, rival)) abort();
}

#endif
