/* Asking a llama.cpp program for its devices. These are members of its `struct serving`. */
#ifndef GPUVET_PROGRAM_LLAMA_LISTING_H
#define GPUVET_PROGRAM_LLAMA_LISTING_H

#include "program/serving.h"

bool gv_is_llama_server(const char *path);
text_list gv_llama_lister(struct arena *arena, const struct program *program,
                          variable_list environment);
bool gv_read_llama_devices(struct arena *arena, text_list lines, own_device_list *devices);

#endif
