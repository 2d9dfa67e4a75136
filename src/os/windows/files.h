/* What the Windows files share beyond os/file.h. */
#ifndef GPUVET_OS_WINDOWS_FILES_H
#define GPUVET_OS_WINDOWS_FILES_H

#include "os/file.h"
#include "os/windows/win32.h"

/* Opens what exists, and lets others go on using, replacing or removing it. */
HANDLE gv_open_existing(struct arena *arena, const char *path, DWORD access, DWORD flags);
/* Replaces a file atomically. Without `security` it inherits its folder's. */
const char *gv_replace_file(struct arena *arena, const char *path, const void *bytes, size_t size,
                            SECURITY_ATTRIBUTES *security);
/* Gives 0 or the error. */
DWORD gv_write_all(HANDLE file, const void *bytes, size_t size);

/* Whether the name ends as that of a batch file, or of anything that Windows can start. */
bool gv_is_batch_name(const char *path);
bool gv_is_program_name(const char *path);

#endif
