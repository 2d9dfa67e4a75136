/* llama.cpp's options, which a program of no known family may have too. */
#ifndef GPUVET_PROGRAM_LLAMA_H
#define GPUVET_PROGRAM_LLAMA_H

#include "program/family.h"

extern const struct option_row gv_llama_options[];

#endif
