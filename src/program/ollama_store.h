/* Ollama's store of models, which gpuvet only reads, and a private one that links to it. */
#ifndef GPUVET_PROGRAM_OLLAMA_STORE_H
#define GPUVET_PROGRAM_OLLAMA_STORE_H

#include "model/inventory.h"

/* What a model is called in the private store, with its place as a size_t. */
#define PRIVATE_NAME "check%zu"

/* These are as in struct text_api. */
struct model gv_find_ollama_models(struct arena *arena, const struct program *program,
                                   text_list names, variable_list environment);
const char *gv_furnish_ollama_home(struct arena *arena, const struct model *model,
                                   const char *folder, variable_list *environment);
enum model_task gv_ollama_task(struct arena *arena, const struct model *model, size_t place);

#endif
