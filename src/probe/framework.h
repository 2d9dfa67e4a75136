#ifndef GPUVET_PROBE_FRAMEWORK_H
#define GPUVET_PROBE_FRAMEWORK_H

#include "probe/probe.h"

/* For a driver of FORM_FRAMEWORK. */
extern const struct api_probe gv_framework_probe;

#endif
