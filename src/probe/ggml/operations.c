/* The operations that models lean on, each against gpuvet's own arithmetic. */
#include "model/checks.h"
#include "probe/ggml/job.h"
#include "probe/reference.h"

#include <math.h>

/* DEPTH is one block of a K-quant. CUDA and HIP pass a float multiply to their BLAS library above
 * 16 columns, so 1 and 64 columns reach different code. */
enum { ROWS = 128, DEPTH = 256 };
/* Attention: the commonest head size, and the length to which llama.cpp pads its cache. */
enum { HEAD = 128, HEADS = 2, KEYS = 256, MASK_ROWS = 64 };

struct operation {
    const char *name;
    void (*check)(struct job *job, const struct operation *operation);
    const char *group;
    ggml_enum type;
    size_t columns;
};

static void multiply(struct job *job, const struct operation *operation)
{
    size_t columns = operation->columns;
    ggml_tensor *weights = gv_job_tensor(job, operation->type, DEPTH, ROWS, 1);
    ggml_tensor *input = gv_job_tensor(job, TYPE_F32, DEPTH, columns, 1);
    ggml_tensor *result = job->ggml->mul_mat(job->context, weights, input);
    gv_job_allocate(job, result);
    const float *a = gv_job_fill(job, weights, operation->type, DEPTH);
    const float *b = gv_job_fill(job, input, TYPE_F32, DEPTH);
    float *expected = gv_job_floats(job, ROWS * columns);
    if (!expected) return;
    gv_multiply(a, b, expected, ROWS, columns, DEPTH);
    gv_job_prove(job, result, expected);
}

static void rms_norm(struct job *job, const struct operation *operation)
{
    const float epsilon = 1e-5F;
    ggml_tensor *input = gv_job_tensor(job, TYPE_F32, DEPTH, operation->columns, 1);
    ggml_tensor *result = job->ggml->rms_norm(job->context, input, epsilon);
    gv_job_allocate(job, result);
    float *values = gv_job_fill(job, input, TYPE_F32, DEPTH);
    if (!values) return;
    for (float *row = values; row < values + DEPTH * operation->columns; row += DEPTH) {
        float squares = 0;
        gv_multiply(row, row, &squares, 1, 1, DEPTH);
        for (size_t i = 0; i < DEPTH; i++) row[i] /= sqrtf(squares / (float)DEPTH + epsilon);
    }
    gv_job_prove(job, result, values);
}

/* The scores here are too small to overflow, so the largest need not be subtracted. */
static void soften(float *scores, size_t count, float scale)
{
    float sum = 0;
    for (size_t i = 0; i < count; i++) {
        scores[i] = expf(scores[i] * scale);
        sum += scores[i];
    }
    for (size_t i = 0; i < count; i++) scores[i] /= sum;
}

static void softmax(struct job *job, const struct operation *operation)
{
    const float scale = 4;
    ggml_tensor *input = gv_job_tensor(job, TYPE_F32, KEYS, operation->columns, 1);
    ggml_tensor *result = job->ggml->soft_max_ext(job->context, input, NULL, scale, 0);
    gv_job_allocate(job, result);
    float *values = gv_job_fill(job, input, TYPE_F32, KEYS);
    if (!values) return;
    for (size_t row = 0; row < operation->columns; row++) soften(values + row * KEYS, KEYS, scale);
    gv_job_prove(job, result, values);
}

/* Turns each pair of neighbours, by ggml_rope's angles. */
static void rotate(float *head, int32_t position)
{
    for (size_t i = 0; i < HEAD; i += 2) {
        double angle = position * pow(10000, -(double)i / (double)HEAD);
        double x = head[i], y = head[i + 1];
        head[i] = (float)(x * cos(angle) - y * sin(angle));
        head[i + 1] = (float)(x * sin(angle) + y * cos(angle));
    }
}

static void rope(struct job *job, const struct operation *operation)
{
    size_t tokens = operation->columns;
    ggml_tensor *input = gv_job_tensor(job, TYPE_F32, HEAD, HEADS, tokens);
    ggml_tensor *positions = gv_job_tensor(job, TYPE_I32, tokens, 1, 1);
    ggml_tensor *result = job->ggml->rope(job->context, input, positions, HEAD, ROPE_ADJACENT);
    gv_job_allocate(job, result);
    float *values = gv_job_fill(job, input, TYPE_F32, HEAD);
    int32_t *places = gv_alloc(job->probe->arena, tokens, sizeof *places);
    if (!values || !places) return;
    /* Early positions: a GPU's fast sine may be imprecise far from zero, which is not wrong. */
    for (size_t token = 0; token < tokens; token++)
        places[token] = 1 + (int32_t)(gv_random(job->probe) % 32);
    job->ggml->backend_tensor_set(positions, places, 0, tokens * sizeof *places);
    for (size_t i = 0; i < tokens * HEADS; i++) rotate(values + i * HEAD, places[i / HEADS]);
    gv_job_prove(job, result, values);
}

static void attend(const float *query, const float *keys, const float *values, const float *mask,
                   float scale, float *result)
{
    float scores[KEYS];
    gv_multiply(keys, query, scores, KEYS, 1, HEAD);
    for (size_t key = 0; key < KEYS; key++) scores[key] = scores[key] * scale + mask[key];
    soften(scores, KEYS, 1);
    for (size_t key = 0; key < KEYS; key++)
        for (size_t i = 0; i < HEAD; i++) result[i] += scores[key] * values[key * HEAD + i];
}

/* The query heads share one head of keys and values, as in most models. Older builds want the mask
 * padded to MASK_ROWS, and newer ones allow it. */
static void flash_attention(struct job *job, const struct operation *operation)
{
    const float scale = 0.25F;
    size_t tokens = operation->columns;
    ggml_tensor *q = gv_job_tensor(job, TYPE_F32, HEAD, tokens, HEADS);
    ggml_tensor *k = gv_job_tensor(job, operation->type, HEAD, KEYS, 1);
    ggml_tensor *v = gv_job_tensor(job, operation->type, HEAD, KEYS, 1);
    ggml_tensor *m = gv_job_tensor(job, TYPE_F16, KEYS, MASK_ROWS, 1);
    ggml_tensor *result = job->ggml->flash_attn_ext(job->context, q, k, v, m, scale, 0, 0);
    /* llama.cpp asks for this, and some backends take other kernels without it. */
    if (job->ggml->prec_set_acc)
        job->ggml->prec_set_acc(result, PRECISION_F32);
    else if (job->ggml->flash_attn_ext_set_prec)
        job->ggml->flash_attn_ext_set_prec(result, PRECISION_F32);
    gv_job_allocate(job, result);
    const float *queries = gv_job_fill(job, q, TYPE_F32, HEAD);
    const float *keys = gv_job_fill(job, k, operation->type, HEAD);
    const float *values = gv_job_fill(job, v, operation->type, HEAD);
    const float *mask = gv_job_fill(job, m, TYPE_F16, KEYS);
    float *expected = gv_job_floats(job, tokens * HEADS * HEAD);
    if (!expected) return;
    for (size_t token = 0; token < tokens; token++) {
        for (size_t head = 0; head < HEADS; head++)
            attend(queries + (head * tokens + token) * HEAD, keys, values, mask + token * KEYS,
                   scale, expected + (token * HEADS + head) * HEAD);
    }
    gv_job_prove(job, result, expected);
}

static const struct operation operations[] = {
    {CHECK_MULTIPLY "-f32-1", multiply, CHECKS_COMMON, TYPE_F32, 1},
    {CHECK_MULTIPLY "-f32-64", multiply, CHECKS_COMMON, TYPE_F32, 64},
    {CHECK_MULTIPLY "-f16-1", multiply, CHECKS_COMMON, TYPE_F16, 1},
    {CHECK_MULTIPLY "-f16-64", multiply, CHECKS_BRIEF, TYPE_F16, 64},
    {CHECK_MULTIPLY "-q4_0-1", multiply, CHECKS_BRIEF, TYPE_Q4_0, 1},
    {CHECK_MULTIPLY "-q4_0-64", multiply, CHECKS_COMMON, TYPE_Q4_0, 64},
    {CHECK_MULTIPLY "-q4_k-1", multiply, CHECKS_COMMON, TYPE_Q4_K, 1},
    {"rms-norm", rms_norm, CHECKS_COMMON, TYPE_F32, 8},
    {"rope", rope, CHECKS_COMMON, TYPE_F32, 8},
    {CHECK_MULTIPLY "-q4_k-64", multiply, CHECKS_MORE, TYPE_Q4_K, 64},
    {CHECK_MULTIPLY "-q5_k-1", multiply, CHECKS_MORE, TYPE_Q5_K, 1},
    {CHECK_MULTIPLY "-q5_k-64", multiply, CHECKS_MORE, TYPE_Q5_K, 64},
    {CHECK_MULTIPLY "-q6_k-1", multiply, CHECKS_MORE, TYPE_Q6_K, 1},
    {CHECK_MULTIPLY "-q6_k-64", multiply, CHECKS_MORE, TYPE_Q6_K, 64},
    {CHECK_MULTIPLY "-q8_0-1", multiply, CHECKS_MORE, TYPE_Q8_0, 1},
    {CHECK_MULTIPLY "-q8_0-64", multiply, CHECKS_MORE, TYPE_Q8_0, 64},
    {"softmax", softmax, CHECKS_MORE, TYPE_F32, 8},
    {"flash-attention-1", flash_attention, CHECKS_ATTENTION, TYPE_F16, 1},
    {"flash-attention-64", flash_attention, CHECKS_ATTENTION, TYPE_F16, MASK_ROWS},
};

bool gv_ggml_check_operations(struct probe *probe, struct device *device)
{
    static const char *const groups[] = {CHECKS_BRIEF, CHECKS_COMMON, CHECKS_MORE,
                                         CHECKS_ATTENTION};
    /* A device that supports nothing of what is listed gets the next group. */
    for (size_t i = 0; i < COUNT(groups); i++) {
        if (device->computed && !gv_listed(probe->order->checks, groups[i])) continue;
        for (const struct operation *at = operations; at < operations + COUNT(operations); at++) {
            if (!gv_same(at->group, groups[i])) continue;
            struct job job;
            if (!gv_job_begin(&job, probe, device, STAGE_COMPUTE, at->name)) return false;
            at->check(&job, at);
            if (!gv_job_end(&job)) return false;
        }
    }
    return true;
}
