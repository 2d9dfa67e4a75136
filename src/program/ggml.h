/* What programs that use ggml have in common. */
#ifndef GPUVET_PROGRAM_GGML_H
#define GPUVET_PROGRAM_GGML_H

#include "program/family.h"

/* ggml looks for its plugins beside the program. */
text_list gv_own_folder(struct arena *arena, const struct traits *traits);

#endif
