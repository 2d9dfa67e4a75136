/* Loading the program's ggml: one backend by itself, or everything as the program would. */
#ifndef GPUVET_PROBE_GGML_LOAD_H
#define GPUVET_PROBE_GGML_LOAD_H

#include "probe/ggml/abi.h"
#include "probe/probe.h"

struct backend {
    ggml_reg *reg;
    const char *api;
    const char *id; /* its driver's; absent for a backend that is part of libggml itself */
};
typedef LIST(struct backend) backend_list;

/* Opens libggml-base and binds its functions. NULL after gv_fail. */
struct ggml *gv_ggml_open(struct probe *probe);
/* Starts the order's backends, and gives them in ggml's order. */
backend_list gv_ggml_start(struct probe *probe, struct ggml *ggml);
/* The device of the CPU backend that the program would pick, or NULL. */
ggml_device *gv_ggml_cpu(struct probe *probe, const struct ggml *ggml);

#endif
