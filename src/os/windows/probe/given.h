/* What a probe child was given, beyond its briefing. */
#ifndef GPUVET_OS_WINDOWS_PROBE_GIVEN_H
#define GPUVET_OS_WINDOWS_PROBE_GIVEN_H

/* The dll_folder of its struct start, or NULL. */
const char *gv_given_dll_folder(void);

#endif
