/* The words for how things went. Their spellings are part of the JSON formats. */
#ifndef GPUVET_MODEL_STATUS_H
#define GPUVET_MODEL_STATUS_H

#include <stdbool.h>

enum status {
    STATUS_UNTESTED, /* not tried, or gpuvet itself could not tell */
    STATUS_OK,
    STATUS_CRASHED,
    STATUS_TIMEOUT,
    STATUS_WRONG_RESULT,
    STATUS_ERROR,
    STATUS_UNSUPPORTED,
    STATUS_BUSY, /* exclusive mode, out of memory */
    STATUS_NO_PERMISSION,
    STATUS_MASKED,
    STATUS_NO_DEVICES, /* of a driver only */
    STATUS_DENIED,     /* by a rule; of computing from host memory only */
};

enum stage {
    STAGE_NONE, /* no driver code has run yet */
    STAGE_LOAD,
    STAGE_ENUMERATE,
    STAGE_CONTEXT,
    STAGE_COMPILE,
    STAGE_COMPUTE,
    STAGE_TEARDOWN,
};

enum kind {
    KIND_UNKNOWN, /* a GPU, but the API does not say which kind */
    KIND_DISCRETE,
    KIND_INTEGRATED,
    KIND_NPU,
    KIND_SOFTWARE,
};

/* The checks. Rules match these names, and a check may add a suffix, as in "multiply-q4_0-64". */
#define CHECK_KERNEL "kernel"             /* gpuvet's own kernel */
#define CHECK_BLAS "blas"                 /* a multiply through the vendor's BLAS */
#define CHECK_MULTIPLY "multiply"         /* a multiply through ggml */
#define CHECK_PINNED "pinned-buffers"     /* copies to and from pinned host memory */
#define CHECK_HOST_BUFFERS "host-buffers" /* back-to-back graphs that read host memory */
#define CHECK_PEER_COPY "peer-copy"       /* a copy from another device */
#define CHECK_FILTER "opencl-filter"      /* that the program would get gpuvet's OpenCL.dll */
#define CHECK_MODEL "model"               /* the user's model, through the user's program */
#define CHECK_MODEL_MEMORY "model-memory" /* the same, where it does not fit */
#define CHECK_COMMAND "command"           /* the user's --check */
#define CHECK_LAUNCH "launch"             /* the program itself, as it was watched */

struct outcome {
    enum status status;
    enum stage stage;   /* where it went wrong */
    const char *check;  /* the check that was running */
    const char *detail; /* a few words, such as "SIGSEGV" */
};

/* Indexed by the enums above; each ends with NULL. */
extern const char *const gv_status_words[], *const gv_stage_words[], *const gv_kind_words[];

/* Whether the status is evidence against a route. Busy is not broken. */
bool gv_failed(enum status status);
/* Whether the status means that a process died or never came back. */
bool gv_fatal(enum status status);

#endif
