/* The probes that speak each API themselves. */
#ifndef GPUVET_PROBE_NATIVE_NATIVE_H
#define GPUVET_PROBE_NATIVE_NATIVE_H

#include "probe/probe.h"

#define BACKEND(...)
#define NATIVE(id, ...) extern const struct api_probe gv_##id##_probe;
#include "model/apis.def"
#undef NATIVE

/* Reports each card whose free memory can be told without opening it; for a bench, its load too. */
void gv_measure_memory(struct probe *probe);

#endif
