/* A folder of this user's alone for one run of a server. */
#ifndef GPUVET_PROBE_MODEL_HOME_H
#define GPUVET_PROBE_MODEL_HOME_H

#include "os/file.h"

struct home {
    const char *folder;
    struct open_file *lock;
};

/* Within the first of `places` that allows it, where it also removes those that killed probes have
 * left. It has no folder if none does. */
struct home gv_make_home(struct arena *arena, text_list places);
void gv_remove_home(struct arena *arena, struct home home);

#endif
