/* What programs that use ggml have in common. */
#ifndef GPUVET_PROGRAM_GGML_H
#define GPUVET_PROGRAM_GGML_H

#include "program/family.h"

/* ggml looks for its plugins beside the program. */
text_list gv_own_folder(struct arena *arena, const struct traits *traits);
/* The file name by which a command starts its program, without ".exe". */
const char *gv_own_name(struct arena *arena, text_list command);

#endif
