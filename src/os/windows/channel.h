/* How a parent and its probe child are joined. The child's last arguments are two inherited handles
 * in decimal, the pipe for its reports and the shared memory, and then the DLL folder, if any. */
#ifndef GPUVET_OS_WINDOWS_CHANNEL_H
#define GPUVET_OS_WINDOWS_CHANNEL_H

enum { LOADED_ROOM = 128 * 1024 };

/* Memory rather than pipes, so that neither side can be made to wait for the other. */
struct shared_memory {
    char loaded[LOADED_ROOM]; /* from the child: libraries as they load, one a line, then NULs */
    char briefing[1];         /* from the parent, up to its NUL */
};

#endif
