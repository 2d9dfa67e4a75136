/* The OS's list of adapters, where reading it loads drivers. For probe children only. */
#ifndef GPUVET_OS_ADAPTERS_H
#define GPUVET_OS_ADAPTERS_H

#include "model/inventory.h"

#define ADAPTERS_API "dxgi"

typedef LIST(struct adapter) adapter_list;

/* Adds the hardware adapters. Gives NULL, or why there is no list. */
const char *gv_list_adapters(struct arena *arena, adapter_list *adapters);

#endif
