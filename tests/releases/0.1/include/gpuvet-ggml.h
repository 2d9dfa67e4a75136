/* gpuvet inside a program that uses ggml, in place of ggml_backend_load_all:
 *
 *     gpuvet_request *request = gpuvet_request_new();
 *     gpuvet_plan *plan = NULL;
 *     if (!request || gpuvet_request_set(request, "for", argv[0]) != GPUVET_OK ||
 *         gpuvet_decide(request, &plan) != GPUVET_OK || gpuvet_ggml_load(plan) != GPUVET_OK)
 *         ggml_backend_load_all();
 *     ggml_backend_dev_t devices[17];
 *     struct llama_model_params params = llama_model_default_params();
 *     params.devices = gpuvet_ggml_devices(plan, devices, 17);
 *     gpuvet_plan_free(plan);
 *     gpuvet_request_free(request);
 *
 * This is header-only so that it is compiled against the program's ggml, and libgpuvet needs none.
 * Everything here exists since 0.1. */
#ifndef GPUVET_GGML_H
#define GPUVET_GGML_H

#include "gpuvet.h"

#include <ggml-backend.h>
#include <string.h>

/* Applies the plan to this process, and loads the backends that passed. Call it before any other
 * ggml or llama.cpp function, because linked backends start at the first such call, and while no
 * other thread reads the environment. On failure nothing is loaded, and gpuvet_plan_error says why.
 */
static inline gpuvet_result gpuvet_ggml_load(gpuvet_plan *plan)
{
    gpuvet_result result = gpuvet_plan_apply(plan);
    if (result != GPUVET_OK) return result;
    for (size_t i = 0; gpuvet_plan_backend(plan, i); i++)
        ggml_backend_load(gpuvet_plan_backend(plan, i));
    /* Without even a CPU, the plugins lie where gpuvet did not look. The edits still guard them. */
    if (!ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU)) ggml_backend_load_all();
    return GPUVET_OK;
}

/* Not part of the API. All OpenCL devices bear one label, so the name decides among them. */
static inline ggml_backend_dev_t gpuvet_ggml_find_(const char *label, const char *name,
                                                   const ggml_backend_dev_t *taken, size_t count)
{
    ggml_backend_dev_t found = NULL;
    for (size_t i = 0; i < ggml_backend_dev_count(); i++) {
        ggml_backend_dev_t device = ggml_backend_dev_get(i);
        size_t at = 0;
        while (at < count && taken[at] != device) at++;
        if (at < count || strcmp(ggml_backend_dev_name(device), label) != 0) continue;
        if (name && strcmp(ggml_backend_dev_description(device), name) == 0) return device;
        if (!found) found = device;
    }
    return found;
}

/* The value for llama_model_params.devices, after gpuvet_ggml_load. It fills `devices`, which has
 * `room` entries, with as many of the chosen devices as fit, best first, and a closing NULL; and
 * returns it. An empty list means the CPU. The entries outlive the plan.
 *
 * It returns NULL, which leaves the choice to llama.cpp, where gpuvet has none to offer: `plan` is
 * NULL or knows no device, or ggml lacks a chosen one. */
static inline ggml_backend_dev_t *gpuvet_ggml_devices(const gpuvet_plan *plan,
                                                      ggml_backend_dev_t *devices, size_t room)
{
    size_t count = 0;
    if (!plan || !devices || !room || !gpuvet_plan_device_count(plan)) return NULL;
    for (size_t i = 0; count + 1 < room && gpuvet_plan_device_text(plan, i, GPUVET_DEVICE_API);
         i++) {
        const char *label = gpuvet_plan_device_text(plan, i, GPUVET_DEVICE_LABEL);
        const char *name = gpuvet_plan_device_text(plan, i, GPUVET_DEVICE_NAME);
        ggml_backend_dev_t device = label ? gpuvet_ggml_find_(label, name, devices, count) : NULL;
        if (!device) return NULL;
        /* llama.cpp adds this type by itself, beside the CPU. */
        if (ggml_backend_dev_type(device) != GGML_BACKEND_DEVICE_TYPE_ACCEL)
            devices[count++] = device;
    }
    devices[count] = NULL;
    return devices;
}

#endif
