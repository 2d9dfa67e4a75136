/* A program with ggml built into it is known to the inventory by its name alone. */
#ifndef GPUVET_DECIDE_RECOGNITION_H
#define GPUVET_DECIDE_RECOGNITION_H

#include "decide/inquiry.h"

/* The inventory as the program's file bears it out, which a child reads, and only once. */
const struct inventory *gv_recognised(const struct inquiry *q);
/* The same inventory for a program of no known family. */
const struct inventory *gv_unrecognised(const struct inquiry *q);

#endif
