/* The tensors and memory of one check on one device. After a failure every call here does nothing
 * and gives NULL or false, so a check need only look before it uses a result. */
#ifndef GPUVET_PROBE_GGML_JOB_H
#define GPUVET_PROBE_GGML_JOB_H

#include "probe/ggml/device.h"

enum { GRAPH_NODES = 16 };

struct job {
    struct probe *probe;
    struct device *device;
    const struct ggml *ggml;
    ggml_context *context;
    ggml_buffer *buffer;
    struct arena memory;
    bool failed;  /* gv_fail has been called */
    bool skipped; /* the device or the build lacks something, which is no fault */
};

/* Names the stage and the check, and starts a job. False after gv_fail; there is then none to end.
 */
bool gv_job_begin(struct job *job, struct probe *probe, struct device *device, enum stage stage,
                  const char *check);
/* Frees all that the job has, and gives false if it failed. */
bool gv_job_end(struct job *job);
bool gv_job_going(const struct job *job);
/* Fails the job unless ggml's `result` is success. */
bool gv_job_succeeded(struct job *job, ggml_result result);

/* Room for a few dozen tensors and graphs, without their data. The caller frees it. */
ggml_context *gv_job_context(struct job *job);
ggml_tensor *gv_job_tensor(struct job *job, ggml_enum type, size_t width, size_t height,
                           size_t layers);
/* Each skips the job if the answer is no. A tensor of a type that the build lacks aborts it. */
bool gv_job_has_type(struct job *job, ggml_enum type);
bool gv_job_supports(struct job *job, const ggml_tensor *operation);
/* Gives the job's tensors memory on the device, unless it does not support `operation`, if any. */
bool gv_job_allocate(struct job *job, const ggml_tensor *operation);

float *gv_job_floats(struct job *job, size_t count);
/* Fresh values for a tensor. */
float *gv_job_random(struct job *job, const ggml_tensor *tensor);
/* Sends values to a tensor whose rows are `width` long, and rounds them as its type does. */
bool gv_job_send(struct job *job, ggml_tensor *tensor, ggml_enum type, size_t width, float *values);
/* Both of those. */
float *gv_job_fill(struct job *job, ggml_tensor *tensor, ggml_enum type, size_t width);
void gv_job_poison(struct job *job, ggml_tensor *tensor);
float *gv_job_fetch(struct job *job, const ggml_tensor *tensor);

/* Poisons `result`, computes it, and compares it with `expected`. */
bool gv_job_prove(struct job *job, ggml_tensor *result, const float *expected);
/* The same without the poison, for a result of any type. */
bool gv_job_prove_as(struct job *job, ggml_tensor *result, ggml_enum type, const float *expected);

#endif
