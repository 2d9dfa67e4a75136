/* The folders that a setup needs. Each is named by its content, appears all at once, and is never
 * changed. launch/upkeep.h says when it goes. */
#ifndef GPUVET_LAUNCH_FILES_H
#define GPUVET_LAUNCH_FILES_H

#include "launch/launch.h"

#define FILES_ADVICE "Set GPUVET_CACHE_DIR to a folder of your own that has room"

struct entry {
    const char *name;
    const char *source; /* what it is a link to; if absent, it is a file that holds `bytes` */
    bool as_file;       /* as for gv_link */
    const char *bytes;
    size_t size;
};

struct contents {
    const char *kind;  /* starts the folder's name */
    const char *inner; /* the subfolder that holds the entries, if any: "opt/llama/bin" */
    LIST(struct entry) entries;
    text_list absent; /* names that must not be there */
    bool exact;       /* nor must any other */
    uint64_t salt;    /* whatever else is to tell one such folder from another */
};

/* The path at which the entries are; or NULL, and why they could not be put anywhere. */
const char *gv_provide(struct launch *launch, const struct contents *contents,
                       const char **problem);

#endif
