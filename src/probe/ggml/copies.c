/* Copies: between pinned host memory and a device, and from one device to another. */
#include "probe/ggml/job.h"
#include "probe/reference.h"

#include <string.h>

enum { FLOATS = 64 * 1024 };
#define BYTES (FLOATS * sizeof(float))

/* A copy has no rounding to allow for. */
static bool arrived(struct job *job, const void *sent, const void *received, const char *detail)
{
    if (!gv_job_going(job)) return false;
    if (memcmp(sent, received, BYTES) == 0) return true;
    job->failed = true;
    return gv_fail(job->probe, STATUS_WRONG_RESULT, "%s", detail);
}

/* As llama.cpp does it: inputs go in by a plain copy, and outputs come back by a queued one. */
static bool round_trip(struct job *job, ggml_tensor *tensor, float *pinned)
{
    const struct ggml *ggml = job->ggml;
    const float *values = gv_job_random(job, tensor);
    gv_job_poison(job, tensor);
    if (!gv_job_going(job)) return false;
    memcpy(pinned, values, BYTES);
    ggml->backend_tensor_set(tensor, pinned, 0, BYTES);
    if (!arrived(job, values, gv_job_fetch(job, tensor), "a copy from pinned memory lost data"))
        return false;
    gv_fill_poison(pinned, FLOATS);
    ggml->backend_tensor_get_async(job->device->stream, tensor, pinned, 0, BYTES);
    ggml->backend_synchronize(job->device->stream);
    return arrived(job, values, pinned, "a copy to pinned memory lost data");
}

bool gv_ggml_check_pinned(struct probe *probe, struct device *device, ggml_buffer_type *host)
{
    const struct ggml *ggml = device->ggml;
    struct job job;
    if (!gv_job_begin(&job, probe, device, STAGE_COMPUTE, CHECK_PINNED)) return false;
    ggml_tensor *tensor = gv_job_tensor(&job, TYPE_F32, FLOATS, 1, 1);
    ggml_buffer *pinned =
        gv_job_allocate(&job, NULL) ? ggml->backend_buft_alloc_buffer(host, BYTES) : NULL;
    if (pinned && round_trip(&job, tensor, ggml->backend_buffer_get_base(pinned))) {
        device->target->sighting.pinned = STATUS_OK;
        ggml->backend_buffer_free(pinned);
    } else if (pinned) {
        device->target->sighting.pinned = probe->failure.status;
    }
    return gv_job_end(&job);
}

bool gv_ggml_check_copy(struct probe *probe, struct device *from, struct device *to)
{
    const struct ggml *ggml = to->ggml;
    struct job sender, receiver;
    if (!gv_job_begin(&sender, probe, from, STAGE_COMPUTE, CHECK_PEER_COPY) ||
        !gv_job_begin(&receiver, probe, to, STAGE_COMPUTE, CHECK_PEER_COPY))
        return false;
    ggml_tensor *source = gv_job_tensor(&sender, TYPE_F32, FLOATS, 1, 1);
    ggml_tensor *destination = gv_job_tensor(&receiver, TYPE_F32, FLOATS, 1, 1);
    gv_job_allocate(&sender, NULL);
    gv_job_allocate(&receiver, NULL);
    const float *values = gv_job_fill(&sender, source, TYPE_F32, FLOATS);
    gv_job_poison(&receiver, destination);
    if (values && gv_job_going(&receiver)) {
        ggml->backend_tensor_copy_async(from->stream, to->stream, source, destination);
        ggml->backend_synchronize(from->stream);
        ggml->backend_synchronize(to->stream);
        const char *sender_name = gv_text_or(from->target->sighting.name, "another device");
        arrived(&receiver, values, gv_job_fetch(&receiver, destination),
                gv_format(probe->arena, "a copy from %s reported success but lost its data",
                          sender_name));
    }
    bool sent = gv_job_end(&sender);
    return gv_job_end(&receiver) && sent;
}
