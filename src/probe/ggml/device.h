/* A device of a ggml backend, and the checks that run on it. */
#ifndef GPUVET_PROBE_GGML_DEVICE_H
#define GPUVET_PROBE_GGML_DEVICE_H

#include "probe/ggml/abi.h"
#include "probe/probe.h"

struct device {
    const struct ggml *ggml;
    struct target *target;
    ggml_device *handle;
    ggml_stream *stream;        /* open from its first check on */
    const struct device *first; /* its backend's device 0 */
    bool computed;              /* a result of its own has been compared, and was right */
};

/* Each of these gives false after gv_fail. */

/* Multiplies and the other operations of a model, as far as the device supports them. */
bool gv_ggml_check_operations(struct probe *probe, struct device *device);
/* Copies to and from a buffer of the device's host type. */
bool gv_ggml_check_pinned(struct probe *probe, struct device *device, ggml_buffer_type *host);
/* Graphs in quick succession whose inputs lie in such a buffer. */
bool gv_ggml_check_race(struct probe *probe, struct device *device, ggml_buffer_type *host);
bool gv_ggml_check_copy(struct probe *probe, struct device *from, struct device *to);

#endif
