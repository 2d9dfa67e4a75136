/* The probes that serve the check of the user's model. */
#ifndef GPUVET_PROBE_MODEL_MODEL_H
#define GPUVET_PROBE_MODEL_MODEL_H

#include "probe/probe.h"

/* Has the program's own server load the model, and fills in the probe's answers. */
void gv_run_model(struct probe *probe);
/* Fills in which of the order's names the files of its drivers hold. */
void gv_search_drivers(struct probe *probe);
/* Has the program list its devices, and reports those. */
void gv_list_by_program(struct probe *probe);

#endif
