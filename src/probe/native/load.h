#ifndef GPUVET_PROBE_NATIVE_LOAD_H
#define GPUVET_PROBE_NATIVE_LOAD_H

#include "probe/probe.h"

typedef bool load_reader(const void *library, void *card, unsigned *percent);

/* Fills in the load of the cards sighted so far, whose handles `reader` takes, and of those that
 * the system has a gauge for. It takes up to two seconds. */
void gv_measure_loads(struct probe *probe, load_reader *reader, const void *library);

#endif
