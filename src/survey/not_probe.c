/* The answer for every host but gpuvet's executable. That has its own, in probe/self.c, so the
 * linker leaves this file in the archive. Put nothing else here. */
#include "survey/probe_path.h"

bool gv_host_is_probe(void)
{
    return false;
}
