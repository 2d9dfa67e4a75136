/* What the POSIX files share, and what they need from each system's folder. */
#ifndef GPUVET_OS_POSIX_POSIX_H
#define GPUVET_OS_POSIX_POSIX_H

#include "base/text.h"

#include <sys/stat.h>
#include <sys/types.h>

/* The OS's words for an errno. Lack of memory also fails the arena: a result that quietly lacks
 * what could not be read must not be used. */
const char *gv_error_text(struct arena *arena, int error);

/* The texts and a NULL, as exec takes them. NULL if memory ran out. */
char **gv_vector(struct arena *arena, text_list texts);

/* ---- From os/linux or os/macos ---- */

char **gv_environ(void);
uint64_t gv_modified_ns(const struct stat *status);
bool gv_entropy(uint64_t *bits); /* never blocks */
/* Where caches and lasting state are kept under a home folder. */
extern const char *const gv_home_cache, *const gv_home_state;
extern const int gv_boot_clock;   /* a clockid_t that starts at the boot, and runs on in sleep */
extern const int gv_waking_clock; /* a clockid_t that stands still while the machine sleeps */

#endif
