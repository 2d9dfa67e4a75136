/* Who this process is, and files that are this user's alone. */
#ifndef GPUVET_OS_WINDOWS_SECURITY_H
#define GPUVET_OS_WINDOWS_SECURITY_H

#include "os/windows/win32.h"

/* "S-1-5-21-...", or NULL. */
const char *gv_user_sid(struct arena *arena);
/* High integrity, which is what the Khronos loaders test before they read their variables. */
bool gv_is_elevated(struct arena *arena);

/* For creating a file or folder that only this user can open. NULL if it cannot be had. */
SECURITY_ATTRIBUTES *gv_private_security(struct arena *arena);
/* Whether only this user and the machine's administrators own or may change an open file. */
bool gv_is_private(struct arena *arena, HANDLE file);

#endif
