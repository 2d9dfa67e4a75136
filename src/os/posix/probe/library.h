/* How a worker comes to load the libraries that the program would. */
#ifndef GPUVET_OS_POSIX_PROBE_LIBRARY_H
#define GPUVET_OS_POSIX_PROBE_LIBRARY_H

#include "base/text.h"

/* `arguments` are as os/posix/child.h describes them, and must last. */
void gv_take_surroundings(text_list arguments);
/* Ends the process if it cannot, as the dynamic loader would have. */
void gv_load_mathematics(void);

#endif
