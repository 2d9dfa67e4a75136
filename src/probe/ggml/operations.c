/* The operations that models lean on, each against gpuvet's own arithmetic. */
#include "model/checks.h"
#include "probe/ggml/job.h"
#include "probe/reference.h"

#include <math.h>
#include <string.h>

/* DEPTH is one block of a K-quant. CUDA and HIP pass a float multiply to their BLAS library above
 * 16 columns, so 1 and 64 columns reach different code. */
enum { ROWS = 128, DEPTH = 256 };
/* Attention: the commonest head size, and the length to which llama.cpp pads its cache. */
enum { HEAD = 128, HEADS = 2, KEYS = 256, MASK_ROWS = 64 };
/* The experts that are multiplied, those used for a token, and those that are ranked. */
enum { EXPERTS = 4, USED = 2, RANKED = 32 };

struct operation {
    const char *name;
    void (*check)(struct job *job, const struct operation *operation);
    const char *group;
    ggml_enum type;
    size_t columns;
};

static bool is_avoided(const struct probe *probe, const struct operation *operation)
{
    return gv_matches_listed(operation->name, probe->order->avoided);
}

/* For MXFP4 weights Blackwell rounds the input to four bits too, which alone is an error of 1e-2.
 * These get only -1, 0 and 1, which lose nothing by that. */
static const float *fill_input(struct job *job, ggml_tensor *input, ggml_enum weights)
{
    float *values = gv_job_random(job, input);
    size_t count = values && weights == TYPE_MXFP4 ? (size_t)job->ggml->nelements(input) : 0;
    for (size_t i = 0; i < count; i++) values[i] = roundf(values[i]);
    return gv_job_send(job, input, TYPE_F32, DEPTH, values) ? values : NULL;
}

static void multiply(struct job *job, const struct operation *operation)
{
    size_t columns = operation->columns;
    ggml_tensor *weights = gv_job_tensor(job, operation->type, DEPTH, ROWS, 1);
    ggml_tensor *input = gv_job_tensor(job, TYPE_F32, DEPTH, columns, 1);
    ggml_tensor *result = job->ggml->mul_mat(job->context, weights, input);
    gv_job_allocate(job, result);
    const float *a = gv_job_fill(job, weights, operation->type, DEPTH);
    const float *b = fill_input(job, input, operation->type);
    float *expected = gv_job_floats(job, ROWS * columns);
    if (!expected) return;
    gv_multiply(a, b, expected, ROWS, columns, DEPTH);
    gv_job_prove(job, result, expected);
}

static void multiply_experts(struct job *job, const struct operation *operation)
{
    size_t tokens = operation->columns;
    ggml_tensor *weights = gv_job_tensor(job, operation->type, DEPTH, ROWS, EXPERTS);
    ggml_tensor *input = gv_job_tensor(job, TYPE_F32, DEPTH, 1, tokens);
    ggml_tensor *choices = gv_job_tensor(job, TYPE_I32, USED, tokens, 1);
    ggml_tensor *result = job->ggml->mul_mat_id(job->context, weights, input, choices);
    /* A device may take a batch although the weights are kept on the CPU. */
    if (is_avoided(job->probe, operation) &&
        !job->ggml->backend_dev_offload_op(job->device->handle, result))
        return;
    gv_job_allocate(job, result);
    const float *a = gv_job_fill(job, weights, operation->type, DEPTH);
    const float *b = fill_input(job, input, operation->type);
    float *expected = gv_job_floats(job, tokens * USED * ROWS);
    int32_t *chosen = gv_alloc(&job->memory, tokens * USED, sizeof *chosen);
    if (!expected || !chosen) return;
    for (size_t i = 0, expert = 0; i < tokens * USED; i++) {
        /* A token never has one expert twice. */
        expert = (expert + 1 + gv_random(job->probe) % (EXPERTS - 1)) % EXPERTS;
        chosen[i] = (int32_t)expert;
        gv_multiply(a + expert * ROWS * DEPTH, b + i / USED * DEPTH, expected + i * ROWS, ROWS, 1,
                    DEPTH);
    }
    job->ggml->backend_tensor_set(choices, chosen, 0, tokens * USED * sizeof *chosen);
    gv_job_prove(job, result, expected);
}

/* How a token's experts are chosen. An odd stride gives each score a rank of its own. */
static void rank(struct job *job, const struct operation *operation)
{
    size_t count = RANKED * operation->columns;
    ggml_tensor *input = gv_job_tensor(job, TYPE_F32, RANKED, operation->columns, 1);
    ggml_tensor *result = job->ggml->argsort(job->context, input, LARGEST_FIRST);
    gv_job_allocate(job, result);
    float *scores = gv_job_floats(job, count), *expected = gv_job_floats(job, count);
    if (!scores || !expected) return;
    for (size_t row = 0; row < count; row += RANKED) {
        size_t stride = gv_random(job->probe) % RANKED | 1;
        for (size_t i = 0; i < RANKED; i++) {
            size_t place = (i + 1) * stride % RANKED;
            scores[row + i] = 1 - (float)place / (float)RANKED;
            expected[row + place] = (float)i;
        }
    }
    gv_job_send(job, input, TYPE_F32, RANKED, scores);
    gv_job_poison(job, result);
    gv_job_prove_as(job, result, TYPE_I32, expected);
}

static void prove_gate(struct job *job, ggml_tensor *result, float *gate, const float *up)
{
    for (size_t i = 0; i < (size_t)job->ggml->nelements(result); i++)
        gate[i] = gate[i] / (1 + expf(-gate[i])) * up[i];
    gv_job_prove(job, result, gate);
}

static void gated_unit(struct job *job, const struct operation *operation)
{
    if (!job->ggml->swiglu_split) return;
    ggml_tensor *gate = gv_job_tensor(job, TYPE_F32, DEPTH, operation->columns, 1);
    ggml_tensor *up = gv_job_tensor(job, TYPE_F32, DEPTH, operation->columns, 1);
    ggml_tensor *result = job->ggml->swiglu_split(job->context, gate, up);
    gv_job_allocate(job, result);
    float *a = gv_job_fill(job, gate, TYPE_F32, DEPTH), *b = gv_job_fill(job, up, TYPE_F32, DEPTH);
    if (a && b) prove_gate(job, result, a, b);
}

/* For one token, backends fuse the unit with its two multiplies. A few large products make most of
 * the result, so it takes more rows for the error to be steady. */
static void fused_gated_unit(struct job *job, const struct operation *operation)
{
    enum { TALL = 4 * ROWS };
    if (!job->ggml->swiglu_split) return;
    ggml_tensor *input = gv_job_tensor(job, TYPE_F32, DEPTH, 1, 1), *weights[2], *products[2];
    for (size_t i = 0; i < 2; i++) {
        weights[i] = gv_job_tensor(job, operation->type, DEPTH, TALL, 1);
        products[i] = job->ggml->mul_mat(job->context, weights[i], input);
    }
    ggml_tensor *result = job->ggml->swiglu_split(job->context, products[0], products[1]);
    gv_job_supports(job, products[0]);
    gv_job_allocate(job, result);
    gv_job_supports(job, products[0]);
    const float *token = fill_input(job, input, operation->type);
    float values[2][TALL];
    for (size_t i = 0; i < 2; i++) {
        const float *matrix = gv_job_fill(job, weights[i], operation->type, DEPTH);
        if (!matrix) return;
        gv_multiply(matrix, token, values[i], TALL, 1, DEPTH);
    }
    prove_gate(job, result, values[0], values[1]);
}

/* Every second row of a table twice as long, from its end. */
static size_t row_for(size_t token, size_t tokens)
{
    return 2 * (tokens - token) - 1;
}

static void get_rows(struct job *job, const struct operation *operation)
{
    size_t tokens = operation->columns;
    ggml_tensor *table = gv_job_tensor(job, operation->type, DEPTH, 2 * tokens, 1);
    ggml_tensor *rows = gv_job_tensor(job, TYPE_I32, tokens, 1, 1);
    ggml_tensor *result = job->ggml->get_rows(job->context, table, rows);
    gv_job_allocate(job, result);
    const float *values = gv_job_fill(job, table, operation->type, DEPTH);
    float *expected = gv_job_floats(job, tokens * DEPTH);
    int32_t *places = gv_alloc(&job->memory, tokens, sizeof *places);
    if (!expected || !places) return;
    for (size_t i = 0; i < tokens; i++) {
        places[i] = (int32_t)row_for(i, tokens);
        memcpy(expected + i * DEPTH, values + row_for(i, tokens) * DEPTH, DEPTH * sizeof *values);
    }
    job->ggml->backend_tensor_set(rows, places, 0, tokens * sizeof *places);
    gv_job_prove(job, result, expected);
}

/* The cache's other rows must stay as they were. */
static void set_rows(struct job *job, const struct operation *operation)
{
    if (!job->ggml->set_rows) return;
    size_t tokens = operation->columns;
    ggml_tensor *cache = gv_job_tensor(job, operation->type, DEPTH, 2 * tokens, 1);
    ggml_tensor *input = gv_job_tensor(job, TYPE_F32, DEPTH, tokens, 1);
    ggml_tensor *rows = gv_job_tensor(job, TYPE_I64, tokens, 1, 1);
    ggml_tensor *result = job->ggml->set_rows(job->context, cache, input, rows);
    gv_job_allocate(job, result);
    float *expected = gv_job_fill(job, cache, operation->type, DEPTH);
    const float *values = gv_job_fill(job, input, TYPE_F32, DEPTH);
    int64_t *places = gv_alloc(&job->memory, tokens, sizeof *places);
    if (!values || !places) return;
    for (size_t i = 0; i < tokens; i++) {
        places[i] = (int64_t)row_for(i, tokens);
        memcpy(expected + row_for(i, tokens) * DEPTH, values + i * DEPTH, DEPTH * sizeof *values);
    }
    job->ggml->backend_tensor_set(rows, places, 0, tokens * sizeof *places);
    gv_job_prove_as(job, result, operation->type, expected);
}

static const float epsilon = 1e-5F;

static float magnitude_of(const float *row)
{
    float squares = 0;
    gv_multiply(row, row, &squares, 1, 1, DEPTH);
    return sqrtf(squares / (float)DEPTH + epsilon);
}

static void rms_norm(struct job *job, const struct operation *operation)
{
    ggml_tensor *input = gv_job_tensor(job, TYPE_F32, DEPTH, operation->columns, 1);
    ggml_tensor *result = job->ggml->rms_norm(job->context, input, epsilon);
    gv_job_allocate(job, result);
    float *values = gv_job_fill(job, input, TYPE_F32, DEPTH);
    if (!values) return;
    for (float *row = values; row < values + DEPTH * operation->columns; row += DEPTH) {
        float magnitude = magnitude_of(row);
        for (size_t i = 0; i < DEPTH; i++) row[i] /= magnitude;
    }
    gv_job_prove(job, result, values);
}

/* A norm, its weights and a residual, which backends fuse. */
static void weighted_norm(struct job *job, const struct operation *operation)
{
    ggml_tensor *input = gv_job_tensor(job, TYPE_F32, DEPTH, operation->columns, 1);
    ggml_tensor *weights = gv_job_tensor(job, TYPE_F32, DEPTH, 1, 1);
    ggml_tensor *normed = job->ggml->rms_norm(job->context, input, epsilon);
    ggml_tensor *weighted = job->ggml->mul(job->context, normed, weights);
    ggml_tensor *result = job->ggml->add(job->context, weighted, input);
    gv_job_supports(job, normed);
    gv_job_supports(job, weighted);
    gv_job_allocate(job, result);
    float *values = gv_job_fill(job, input, TYPE_F32, DEPTH);
    const float *factors = gv_job_fill(job, weights, TYPE_F32, DEPTH);
    if (!factors) return;
    for (float *row = values; row < values + DEPTH * operation->columns; row += DEPTH) {
        float magnitude = magnitude_of(row);
        for (size_t i = 0; i < DEPTH; i++) row[i] += row[i] / magnitude * factors[i];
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
                   size_t size, float scale, float *result)
{
    float scores[KEYS];
    gv_multiply(keys, query, scores, KEYS, 1, size);
    for (size_t key = 0; key < KEYS; key++) scores[key] = scores[key] * scale + mask[key];
    soften(scores, KEYS, 1);
    for (size_t key = 0; key < KEYS; key++)
        for (size_t i = 0; i < size; i++) result[i] += scores[key] * values[key * size + i];
}

/* The query heads share one head of keys and values, as in most models. Older builds want the mask
 * padded to MASK_ROWS, and newer ones allow it. */
static void attention(struct job *job, const struct operation *operation, size_t size)
{
    const float scale = 0.25F;
    size_t tokens = operation->columns;
    ggml_tensor *q = gv_job_tensor(job, TYPE_F32, size, tokens, HEADS);
    ggml_tensor *k = gv_job_tensor(job, operation->type, size, KEYS, 1);
    ggml_tensor *v = gv_job_tensor(job, operation->type, size, KEYS, 1);
    ggml_tensor *m = gv_job_tensor(job, TYPE_F16, KEYS, MASK_ROWS, 1);
    ggml_tensor *result = job->ggml->flash_attn_ext(job->context, q, k, v, m, scale, 0, 0);
    /* llama.cpp asks for this, and some backends take other kernels without it. */
    if (job->ggml->prec_set_acc)
        job->ggml->prec_set_acc(result, PRECISION_F32);
    else if (job->ggml->flash_attn_ext_set_prec)
        job->ggml->flash_attn_ext_set_prec(result, PRECISION_F32);
    gv_job_allocate(job, result);
    const float *queries = gv_job_fill(job, q, TYPE_F32, size);
    const float *keys = gv_job_fill(job, k, operation->type, size);
    const float *values = gv_job_fill(job, v, operation->type, size);
    const float *mask = gv_job_fill(job, m, TYPE_F16, KEYS);
    float *expected = gv_job_floats(job, tokens * HEADS * size);
    if (!expected) return;
    for (size_t token = 0; token < tokens; token++) {
        for (size_t head = 0; head < HEADS; head++)
            attend(queries + (head * tokens + token) * size, keys, values, mask + token * KEYS,
                   size, scale, expected + (token * HEADS + head) * size);
    }
    gv_job_prove(job, result, expected);
}

static void flash_attention(struct job *job, const struct operation *operation)
{
    attention(job, operation, HEAD);
}

/* The shader for a batch of full heads can take minutes to compile. */
static void narrow_attention(struct job *job, const struct operation *operation)
{
    attention(job, operation, HEAD / 2);
}

static const struct operation operations[] = {
    {CHECK_MULTIPLY "-f32-1", multiply, CHECKS_COMMON, TYPE_F32, 1},
    {CHECK_MULTIPLY "-f16-1", multiply, CHECKS_COMMON, TYPE_F16, 1},
    {CHECK_MULTIPLY "-f16-64", multiply, CHECKS_BRIEF, TYPE_F16, 64},
    {CHECK_MULTIPLY "-q4_0-1", multiply, CHECKS_BRIEF, TYPE_Q4_0, 1},
    {CHECK_MULTIPLY "-q4_k-1", multiply, CHECKS_COMMON, TYPE_Q4_K, 1},
    {"rms-norm", rms_norm, CHECKS_COMMON, TYPE_F32, 8},
    {"rope", rope, CHECKS_COMMON, TYPE_F32, 8},
    {CHECK_MULTIPLY "-f32-64", multiply, CHECKS_BATCHES, TYPE_F32, 64},
    {CHECK_MULTIPLY "-q4_0-64", multiply, CHECKS_BATCHES, TYPE_Q4_0, 64},
    {CHECK_MULTIPLY "-q4_k-64", multiply, CHECKS_MODELS, TYPE_Q4_K, 64},
    {CHECK_MULTIPLY "-q5_0-1", multiply, CHECKS_MODELS, TYPE_Q5_0, 1},
    {CHECK_MULTIPLY "-q5_0-64", multiply, CHECKS_MODELS, TYPE_Q5_0, 64},
    {CHECK_MULTIPLY "-q6_k-1", multiply, CHECKS_MODELS, TYPE_Q6_K, 1},
    {CHECK_MULTIPLY "-q6_k-64", multiply, CHECKS_MODELS, TYPE_Q6_K, 64},
    {CHECK_MULTIPLY "-q8_0-1", multiply, CHECKS_MODELS, TYPE_Q8_0, 1},
    {CHECK_MULTIPLY "-q8_0-64", multiply, CHECKS_MODELS, TYPE_Q8_0, 64},
    {CHECK_MULTIPLY "-bf16-1", multiply, CHECKS_MODELS, TYPE_BF16, 1},
    {CHECK_MULTIPLY "-bf16-64", multiply, CHECKS_MODELS, TYPE_BF16, 64},
    {CHECK_MULTIPLY "-mxfp4-1", multiply, CHECKS_MODELS, TYPE_MXFP4, 1},
    {CHECK_MULTIPLY "-mxfp4-64", multiply, CHECKS_MODELS, TYPE_MXFP4, 64},
    {"softmax", softmax, CHECKS_MODELS, TYPE_F32, 8},
    {"weighted-norm", weighted_norm, CHECKS_MODELS, TYPE_F32, 64},
    {"get-rows", get_rows, CHECKS_MODELS, TYPE_F32, 64},
    {"set-rows", set_rows, CHECKS_MODELS, TYPE_F16, 64},
    {"gated-unit-64", gated_unit, CHECKS_MODELS, TYPE_F32, 64},
    {"gated-unit-1", fused_gated_unit, CHECKS_MODELS, TYPE_Q4_K, 1},
    {"ranking", rank, CHECKS_MODELS, TYPE_F32, 64},
    {CHECK_ATTENTION "-1", flash_attention, CHECKS_MODELS, TYPE_F16, 1},
    {CHECK_ATTENTION "-64", narrow_attention, CHECKS_MODELS, TYPE_F16, MASK_ROWS},
    {CHECK_EXPERTS "-q4_k-1", multiply_experts, CHECKS_MODELS, TYPE_Q4_K, 1},
    {CHECK_EXPERTS "-q4_k-64", multiply_experts, CHECKS_MODELS, TYPE_Q4_K, 64},
    {CHECK_EXPERTS "-q6_k-1", multiply_experts, CHECKS_MODELS, TYPE_Q6_K, 1},
    {CHECK_EXPERTS "-q6_k-64", multiply_experts, CHECKS_MODELS, TYPE_Q6_K, 64},
    {CHECK_EXPERTS "-mxfp4-1", multiply_experts, CHECKS_MODELS, TYPE_MXFP4, 1},
    {CHECK_EXPERTS "-mxfp4-64", multiply_experts, CHECKS_MODELS, TYPE_MXFP4, 64},
    {CHECK_ATTENTION "-wide-64", flash_attention, CHECKS_MORE, TYPE_F16, MASK_ROWS},
    {CHECK_MULTIPLY "-q5_k-1", multiply, CHECKS_MORE, TYPE_Q5_K, 1},
    {CHECK_MULTIPLY "-q5_k-64", multiply, CHECKS_MORE, TYPE_Q5_K, 64},
    {CHECK_EXPERTS "-q5_0-1", multiply_experts, CHECKS_MORE, TYPE_Q5_0, 1},
    {CHECK_EXPERTS "-q5_0-64", multiply_experts, CHECKS_MORE, TYPE_Q5_0, 64},
    {CHECK_EXPERTS "-q5_k-1", multiply_experts, CHECKS_MORE, TYPE_Q5_K, 1},
    {CHECK_EXPERTS "-q5_k-64", multiply_experts, CHECKS_MORE, TYPE_Q5_K, 64},
    {CHECK_EXPERTS "-q8_0-1", multiply_experts, CHECKS_MORE, TYPE_Q8_0, 1},
    {CHECK_EXPERTS "-q8_0-64", multiply_experts, CHECKS_MORE, TYPE_Q8_0, 64},
};

bool gv_ggml_check_operations(struct probe *probe, struct device *device)
{
    static const char *const groups[] = {CHECKS_BRIEF, CHECKS_COMMON, CHECKS_BATCHES, CHECKS_MODELS,
                                         CHECKS_MORE};
    /* A device that supports nothing of what is listed gets the next group. */
    for (size_t i = 0; i < COUNT(groups); i++) {
        if (device->computed && !gv_list_has(probe->order->checks, groups[i])) continue;
        for (const struct operation *at = operations; at < operations + COUNT(operations); at++) {
            if (!gv_same(at->group, groups[i])) continue;
            if (is_avoided(probe, at) && at->check != multiply_experts) continue;
            struct job job;
            if (!gv_job_begin(&job, probe, device, STAGE_COMPUTE, at->name)) return false;
            if (gv_job_has_type(&job, at->type)) at->check(&job, at);
            /* The buffer stays, as a model's do. Lavapipe 22 keeps a freed one bound, and corrupts
             * its heap when a later kernel takes that place. */
            job.buffer = NULL;
            if (!gv_job_end(&job)) return false;
        }
    }
    return true;
}
