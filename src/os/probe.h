/* What only a probe child does: its side of the channel, and loading libraries. These functions are
 * in the executable, not in the library. */
#ifndef GPUVET_OS_PROBE_H
#define GPUVET_OS_PROBE_H

#include "base/text.h"

/* Makes this process a well-behaved child: no core file or error dialog, and no life after its
 * parent's. `arguments` follow PROBE_ARGUMENT. NULL if no parent gave it a channel. */
struct channel *gv_channel_open(struct arena *arena, text_list arguments);
/* The parent's one line, or NULL. */
const char *gv_channel_receive(struct arena *arena, struct channel *channel);
/* Adds the newline. False if the channel is gone. */
bool gv_channel_send(struct channel *channel, const char *line);

/* Loads a library by full path, or by name from wherever this process's search finds it.
 * Libraries stay loaded. Gives NULL and the OS's words on failure. */
void *gv_library_open(struct arena *arena, const char *path, const char **problem);
/* A function of the library or of one that it imports, or NULL. Cast it to its real type. */
typedef void (*any_function)(void);
any_function gv_library_function(void *library, const char *name);
/* The paths of all loaded libraries. */
text_list gv_loaded_libraries(struct arena *arena);

/* Runs a command line through the OS's shell. Gives NULL if it exits with 0, else how it ended. */
const char *gv_run_shell(struct arena *arena, const char *command);

#endif
