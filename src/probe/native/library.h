/* Opening vendors' libraries, and calling the functions that they may or may not have. */
#ifndef GPUVET_PROBE_NATIVE_LIBRARY_H
#define GPUVET_PROBE_NATIVE_LIBRARY_H

#include "probe/probe.h"

/* Where in a table of function pointers the function of this name goes. */
struct import {
    const char *name;
    size_t offset;
};

/* For lists of functions that give an int: X(name, parameters). */
#define DECLARE_FUNCTION(name, ...) int (*name)(__VA_ARGS__);

/* Opens a driver or loader under STAGE_LOAD. NULL after gv_fail. */
void *gv_open_driver(struct probe *probe, const char *path);
/* The same for the loader of an API. */
void *gv_open_loader(struct probe *probe, const char *api);

/* Opens a library that need not be installed: hiprtc, a BLAS, NVML. `patterns` holds file names,
 * best first, with `:` between them and perhaps `*` in them. They are looked for among the
 * program's libraries, beside the library at `beside`, and where the system looks. NULL if none
 * will load. */
void *gv_open_companion(struct probe *probe, const char *beside, const char *patterns,
                        const char **path);
/* The same for one that imports `function` from the loaded `runtime`. A copy that gets it from
 * another runtime is passed over. */
void *gv_open_companion_of(struct probe *probe, void *runtime, const char *function,
                           const char *beside, const char *patterns, const char **path);
/* Picks between the names that a library has on Windows and elsewhere. */
const char *gv_names_here(const struct probe *probe, const char *windows, const char *elsewhere);

/* A new table of `size` bytes, in which functions that the library lacks are NULL. */
void *gv_import(struct probe *probe, void *library, const struct import *imports, size_t count,
                size_t size);
/* Fails as untested, since a program may do without a function that the checks need. */
bool gv_lacks(struct probe *probe, const char *function);

/* Whether a function exists and gives 0. Its failure is no verdict. */
#define ASK(table, function, ...) ((table)->function && (table)->function(__VA_ARGS__) == 0)
/* Calls a function that must succeed. `judge` turns its result into true, or calls gv_fail. */
#define CALL(judge, context, table, function, ...)                                                 \
    ((table)->function ? judge(probe, context, #function, (table)->function(__VA_ARGS__))          \
                       : gv_lacks(probe, #function))

/* A vendor's error code, and what it says about a device. */
struct error_code {
    int code;
    enum status status;
    const char *name;
};
#define ERROR_CODE(name, status)                                                                   \
    {                                                                                              \
        name, STATUS_##status, #name                                                               \
    }
/* True for 0. Else fails with the status of the code in the table, or with STATUS_ERROR. */
bool gv_judge(struct probe *probe, const struct error_code *codes, size_t count,
              const char *function, int result);

#endif
