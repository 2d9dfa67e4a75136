/* The one answer to "why is my GPU not used?". */
#ifndef GPUVET_MODEL_WHY_NOT_H
#define GPUVET_MODEL_WHY_NOT_H

#include <stdbool.h>

/* Where several ways lead to one GPU, the earliest cause among them is the answer. */
enum cause {
    CAUSE_NONE,
    CAUSE_FAILED,
    CAUSE_BUSY,
    CAUSE_NO_KERNEL_DRIVER,
    CAUSE_NO_PERMISSION,
    CAUSE_MISSING_NODE,
    CAUSE_MASKED,
    CAUSE_SHADOWED,
    CAUSE_OLD_DRIVER,
    CAUSE_DRIVER_FAILED,
    CAUSE_MISSING_LIBRARY,
    CAUSE_UNTESTED,
    CAUSE_NOT_LISTED, /* by the program's backend, though the driver lists it */
    CAUSE_NO_DRIVER,
    CAUSE_DRIVER_LIST, /* a variable takes the place of the installed drivers */
    CAUSE_ASKED,       /* by an option of gpuvet's or the program's */
    CAUSE_NO_BACKEND,
    CAUSE_NO_LAYERS,
    CAUSE_NO_GPU,
};
/* As JSON and rules spell them; it ends with NULL. */
extern const char *const gv_cause_words[];

struct why_not {
    enum cause cause;
    bool on_cpu;               /* else a lesser GPU is used, or gpuvet cannot tell */
    const char *device, *name; /* absent if no GPU is known */
    const char *reason, *next_step;
    const char *command; /* for a shell; it carries out the next step */
};

#endif
