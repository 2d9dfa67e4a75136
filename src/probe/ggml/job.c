#include "probe/ggml/job.h"

#include "os/probe.h"
#include "probe/ggml/guard.h"
#include "probe/reference.h"

enum { CONTEXT_BYTES = 256 * 1024 };

bool gv_job_going(const struct job *job)
{
    return !job->failed && !job->skipped;
}

static bool fail(struct job *job, enum status status, const char *detail)
{
    job->failed = true;
    return gv_ggml_fail(job->probe, status, detail);
}

static void *own_memory(struct job *job, void *memory)
{
    if (!memory) fail(job, STATUS_UNTESTED, "the probe ran out of memory");
    return memory;
}

ggml_context *gv_job_context(struct job *job)
{
    struct init_params params = {.size = CONTEXT_BYTES, .no_alloc = true};
    return own_memory(job, job->ggml->init(params));
}

bool gv_job_begin(struct job *job, struct probe *probe, struct device *device, enum stage stage,
                  const char *check)
{
    gv_enter(probe, stage, check);
    gv_ggml_forget_messages();
    *job = (struct job){.probe = probe, .device = device, .ggml = device->ggml};
    job->context = gv_job_context(job);
    return job->context != NULL;
}

bool gv_job_end(struct job *job)
{
    /* A device that has failed may crash when it is touched again, and that would hide the cause.
     */
    if (job->buffer && !job->failed) job->ggml->backend_buffer_free(job->buffer);
    if (!job->failed) job->ggml->free(job->context);
    if (!job->failed) gv_arena_free(&job->memory);
    return !job->failed;
}

bool gv_job_succeeded(struct job *job, ggml_result result)
{
    if (result == RESULT_SUCCESS) return true;
    if (result == RESULT_ALLOC_FAILED) return fail(job, STATUS_BUSY, "out of memory");
    return fail(job, STATUS_ERROR, "ggml could not compute the graph");
}

ggml_tensor *gv_job_tensor(struct job *job, ggml_enum type, size_t width, size_t height,
                           size_t layers)
{
    return job->ggml->new_tensor_3d(job->context, type, (int64_t)width, (int64_t)height,
                                    (int64_t)layers);
}

bool gv_job_supports(struct job *job, const ggml_tensor *operation)
{
    if (operation && !job->ggml->backend_dev_supports_op(job->device->handle, operation))
        job->skipped = true;
    return gv_job_going(job);
}

bool gv_job_allocate(struct job *job, const ggml_tensor *operation)
{
    if (!gv_job_supports(job, operation)) return false;
    job->buffer = job->ggml->backend_alloc_ctx_tensors(job->context, job->device->stream);
    if (!job->buffer) return fail(job, STATUS_BUSY, "out of memory");
    /* Hexagon's answer depends on the kind of buffer that the weights are in. */
    return gv_job_supports(job, operation);
}

float *gv_job_floats(struct job *job, size_t count)
{
    return gv_job_going(job) ? own_memory(job, gv_alloc(&job->memory, count, sizeof(float))) : NULL;
}

static size_t count_of(const struct job *job, const ggml_tensor *tensor)
{
    return (size_t)job->ggml->nelements(tensor);
}

float *gv_job_random(struct job *job, const ggml_tensor *tensor)
{
    float *values = gv_job_floats(job, count_of(job, tensor));
    if (values) gv_fill_random(job->probe, values, count_of(job, tensor));
    return values;
}

static const struct {
    const char *name, *dequantiser;
} types[] = {
    [TYPE_F16] = {"f16", "ggml_fp16_to_fp32_row"},
    [TYPE_BF16] = {"bf16", "ggml_bf16_to_fp32_row"},
    [TYPE_Q4_0] = {"q4_0", "dequantize_row_q4_0"},
    [TYPE_Q5_0] = {"q5_0", "dequantize_row_q5_0"},
    [TYPE_Q8_0] = {"q8_0", "dequantize_row_q8_0"},
    [TYPE_Q4_K] = {"q4_K", "dequantize_row_q4_K"},
    [TYPE_Q5_K] = {"q5_K", "dequantize_row_q5_K"},
    [TYPE_Q6_K] = {"q6_K", "dequantize_row_q6_K"},
    [TYPE_MXFP4] = {"mxfp4", "dequantize_row_mxfp4"},
};

static ggml_dequantiser dequantiser(const struct ggml *ggml, ggml_enum type)
{
    return (ggml_dequantiser)gv_library_function(ggml->base, types[type].dequantiser);
}

/* A fork may have the type under another number. */
bool gv_job_has_type(struct job *job, ggml_enum type)
{
    if (type != TYPE_F32 && !(dequantiser(job->ggml, type) &&
                              gv_same_any_case(job->ggml->type_name(type), types[type].name)))
        job->skipped = true;
    return gv_job_going(job);
}

bool gv_job_send(struct job *job, ggml_tensor *tensor, ggml_enum type, size_t width, float *values)
{
    if (!gv_job_going(job)) return false;
    const struct ggml *ggml = job->ggml;
    size_t count = count_of(job, tensor);
    void *bytes = values;
    if (type != TYPE_F32) {
        ggml_dequantiser dequantise = dequantiser(ggml, type);
        job->skipped = !dequantise;
        bytes = gv_job_floats(job, count);
        if (!bytes || !dequantise) return false;
        ggml->quantize_chunk(type, values, bytes, 0, (int64_t)(count / width), (int64_t)width,
                             NULL);
        dequantise(bytes, values, (int64_t)count);
    }
    ggml->backend_tensor_set(tensor, bytes, 0, ggml->nbytes(tensor));
    return true;
}

float *gv_job_fill(struct job *job, ggml_tensor *tensor, ggml_enum type, size_t width)
{
    float *values = gv_job_random(job, tensor);
    return gv_job_send(job, tensor, type, width, values) ? values : NULL;
}

void gv_job_poison(struct job *job, ggml_tensor *tensor)
{
    float *poison = gv_job_floats(job, count_of(job, tensor));
    if (!poison) return;
    gv_fill_poison(poison, count_of(job, tensor));
    job->ggml->backend_tensor_set(tensor, poison, 0, job->ggml->nbytes(tensor));
}

float *gv_job_fetch(struct job *job, const ggml_tensor *tensor)
{
    float *values = gv_job_floats(job, count_of(job, tensor));
    if (!values) return NULL;
    gv_fill_poison(values, count_of(job, tensor));
    job->ggml->backend_tensor_get(tensor, values, 0, job->ggml->nbytes(tensor));
    return values;
}

static const float *fetch_as(struct job *job, const ggml_tensor *tensor, ggml_enum type)
{
    const void *bytes = gv_job_fetch(job, tensor);
    if (type == TYPE_F32) return bytes;
    size_t count = count_of(job, tensor);
    float *values = gv_job_floats(job, count);
    if (!bytes || !values) return NULL;
    if (type != TYPE_I32) dequantiser(job->ggml, type)(bytes, values, (int64_t)count);
    for (size_t i = 0; type == TYPE_I32 && i < count; i++)
        values[i] = (float)((const int32_t *)bytes)[i];
    return values;
}

bool gv_job_prove(struct job *job, ggml_tensor *result, const float *expected)
{
    gv_job_poison(job, result);
    return gv_job_prove_as(job, result, TYPE_F32, expected);
}

bool gv_job_prove_as(struct job *job, ggml_tensor *result, ggml_enum type, const float *expected)
{
    const struct ggml *ggml = job->ggml;
    if (!gv_job_going(job)) return false;
    ggml_graph *graph = ggml->new_graph_custom(job->context, GRAPH_NODES, false);
    ggml->build_forward_expand(graph, result);
    if (!gv_job_succeeded(job, ggml->backend_graph_compute(job->device->stream, graph)))
        return false;
    const float *actual = fetch_as(job, result, type);
    if (!actual) return false;
    job->failed = !gv_compare(job->probe, expected, actual, count_of(job, result));
    if (!job->failed) job->device->computed = true;
    return !job->failed;
}
