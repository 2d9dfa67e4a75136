/* Whether a process inherits its parent's SetDllDirectory. Microsoft documents that it does, but
 * under Wine it does not, so a probe child starts an heir and asks it. */
#ifndef GPUVET_OS_WINDOWS_PROBE_INHERITANCE_H
#define GPUVET_OS_WINDOWS_PROBE_INHERITANCE_H

#include "base/text.h"

#define HEIR_ARGUMENT "--probe-heir"

bool gv_children_inherit(struct arena *arena, const char *folder);
/* The heir's answer. */
bool gv_has_inherited(struct arena *arena, const char *folder);

#endif
