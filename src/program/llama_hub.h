/* The files that llama.cpp's -hf has already downloaded. */
#ifndef GPUVET_PROGRAM_LLAMA_HUB_H
#define GPUVET_PROGRAM_LLAMA_HUB_H

#include "model/setup.h"

/* Either may be absent. */
struct download {
    const char *model, *projector;
};

/* `repository` is "user/model" or "user/model:quantisation". `file` may be absent. */
struct download gv_find_download(struct arena *arena, variable_list environment,
                                 const char *repository, const char *file);

#endif
