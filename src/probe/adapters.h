/* Lists the OS's adapters, which give other APIs' devices their identity. It checks nothing. */
#ifndef GPUVET_PROBE_ADAPTERS_H
#define GPUVET_PROBE_ADAPTERS_H

#include "probe/probe.h"

extern const struct api_probe gv_adapters_probe;

#endif
