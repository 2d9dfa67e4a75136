/* llama.cpp's command line, which a program of no known family may have too. */
#ifndef GPUVET_PROGRAM_LLAMA_H
#define GPUVET_PROGRAM_LLAMA_H

#include "program/family.h"

extern const struct option_row gv_llama_options[];
extern const char *const gv_llama_tools[], *const gv_llama_idle_tools[];
const char *gv_llama_tool(struct arena *arena, text_list command);
text_list gv_llama_config_files(struct arena *arena, variable_list environment);
struct own_choice gv_llama_choice(struct arena *arena, offer_list listed, bool takes_all);

/* Members of a `struct family`. */
#define LLAMA_COMMAND_LINE                                                                         \
    .options = gv_llama_options, .tool_of = gv_llama_tool, .runs_each_value = "llama-bench",       \
    .idle_tools = gv_llama_idle_tools, .config_files = gv_llama_config_files,                      \
    .config_mark = "using config file:", .own_choice = gv_llama_choice

#endif
