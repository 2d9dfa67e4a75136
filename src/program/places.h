/* A framework's devices, as its programs name them: by their place, as in cuda:1. */
#ifndef GPUVET_PROGRAM_PLACES_H
#define GPUVET_PROGRAM_PLACES_H

#include "base/text.h"

#define PLACE_PREFIX "cuda:"

/* The place that an argument gives, alone or as `--flag=cuda:1`; 0 if it gives none. */
int gv_place_in_argument(const char *word);
/* The last place that a text has as a whole string; 0 if there is none. */
int gv_last_place_in_source(text_list texts);

#endif
