/* What the name of a library says about it, on any OS. */
#ifndef GPUVET_SURVEY_INVENTORY_NAMES_H
#define GPUVET_SURVEY_INVENTORY_NAMES_H

#include "model/apis.h"

/* The file's name in lower case, without "lib", a wheel's hash, the extension and the version:
 * "ggml-base" for "/x/libggml-base-1a2b3c4d.so.0". The other functions here take a stem. */
const char *gv_library_stem(struct arena *arena, const char *path);

/* "cuda" for "ggml-cuda-v12"; NULL if this is no ggml backend. */
const char *gv_backend_api(struct arena *arena, const char *stem);
/* The API that a program uses by importing this library, or NULL. */
const char *gv_library_api(const char *stem);
/* Whether it is that API's loader or runtime, and not a library on top of it. */
bool gv_is_api_entry(const char *stem, const struct api *api);
/* Whether it is a common library, known to lead to neither ggml nor an accelerator. */
bool gv_is_common_library(const char *stem);

#endif
