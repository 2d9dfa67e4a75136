/* What the files about Ollama share. */
#ifndef GPUVET_PROGRAM_OLLAMA_H
#define GPUVET_PROGRAM_OLLAMA_H

#include "program/bundle.h"

#define OLLAMA_ATTENTION "OLLAMA_FLASH_ATTENTION"
#define OLLAMA_CACHE_TYPE "OLLAMA_KV_CACHE_TYPE"
#define OLLAMA_CONTEXT "OLLAMA_CONTEXT_LENGTH"
#define OLLAMA_INTEGRATED "OLLAMA_IGPU_ENABLE"
#define OLLAMA_PARALLEL "OLLAMA_NUM_PARALLEL"
#define OLLAMA_LIBRARY "OLLAMA_LLM_LIBRARY"
#define OLLAMA_VULKAN "OLLAMA_VULKAN"

/* A variable as Ollama reads it, without spaces and quotation marks around it; NULL if empty. */
const char *gv_ollama_value(struct arena *arena, variable_list variables, const char *name);
/* Any other value of a switch turns it on. */
bool gv_ollama_means_off(const char *value);

struct bundle gv_find_ollama_bundle(struct arena *arena, const char *program_folder,
                                    variable_list environment);

#endif
