/* The files of the model that a llama.cpp command names, and the server that can run it. */
#ifndef GPUVET_PROGRAM_LLAMA_FILES_H
#define GPUVET_PROGRAM_LLAMA_FILES_H

#include "model/inventory.h"

struct model gv_find_llama_model(struct arena *arena, const struct program *program,
                                 text_list command, variable_list environment);
/* Whether a start has no side effects through the files that the program always reads. */
bool gv_has_harmless_configuration(struct arena *arena, variable_list environment);

#endif
