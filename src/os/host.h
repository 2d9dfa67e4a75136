/* The process that gpuvet runs in: its environment, its user and its clock. */
#ifndef GPUVET_OS_HOST_H
#define GPUVET_OS_HOST_H

#include "model/setup.h"

/* Names that differ between systems. */
struct os_names {
    const char *os;             /* "linux", "windows", "macos" */
    char list_separator;        /* in PATH and its like */
    const char *library_path;   /* the variable that adds folders to the search for libraries */
    const char *library_breaks; /* the separators that the loader takes in it */
    const char *executable;     /* "" or ".exe" */
    const char *library_prefix; /* of ggml's libraries: "lib" or "" */
};
extern const struct os_names gv_os_names;

/* A copy of the environment. On Windows, where case does not count, names are in upper case. */
variable_list gv_host_environment(struct arena *arena);
/* No value removes the variable. */
bool gv_host_set_variable(const char *name, const char *value);

/* These give NULL where there is no answer. */
const char *gv_host_executable(struct arena *arena);
const char *gv_host_module(struct arena *arena); /* the library or executable that holds gpuvet */
const char *gv_host_current_folder(struct arena *arena);
const char *gv_host_name(struct arena *arena);
const char *gv_host_user_name(struct arena *arena);
/* The user and whatever else decides which devices may be opened, as opaque text. */
const char *gv_host_credentials(struct arena *arena);
/* The limits that children inherit and that can make a sound driver fail, as opaque text. */
const char *gv_host_limits(struct arena *arena);

enum user_folder {
    FOLDER_HOME,
    FOLDER_CACHE,
    FOLDER_SETTINGS,
    FOLDER_STATE, /* for what must outlast the cache */
    FOLDER_TEMPORARY,
    FOLDER_RUNTIME, /* in memory, until the user logs out; not every system has one */
};
/* The OS's folder of that kind for this user, without any "gpuvet" at its end. */
const char *gv_user_folder(struct arena *arena, variable_list environment, enum user_folder which);

/* A monotonic clock that stands still while the machine sleeps. */
uint64_t gv_now_ms(void);
uint64_t gv_calendar_ms(void); /* since 1970 */
void gv_sleep_ms(uint32_t milliseconds);
/* Different in each call and each process. Not for secrets. */
uint64_t gv_random_seed(void);

#endif
