/* ggml-base.dll. Nothing is ever freed, and a tensor has its memory from the start. */
#include "ggml.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

struct tensor {
    int type;
    int64_t width, height;
    const struct tensor *a, *b;
    float values[];
};

struct props {
    const char *label, *name;
    size_t free_bytes, total_bytes;
    int type;
    const char *pci;
};

static char anything;

/* clang-format off */
const char *ggml_version(void) { return "0.12.0"; }
const char *ggml_backend_reg_name(struct backend *backend) { return backend->name; }
size_t ggml_backend_reg_dev_count(struct backend *backend) { return backend->count; }
void *ggml_backend_reg_dev_get(struct backend *backend, size_t i) { return &backend->devices[i]; }
const char *ggml_backend_dev_name(struct device *device) { return device->label; }
const char *ggml_backend_dev_description(struct device *device) { return device->name; }
int ggml_backend_dev_type(struct device *device) { return device->type; }
void *ggml_backend_dev_init(struct device *device) { return device; }
int64_t ggml_nelements(const struct tensor *tensor) { return tensor->width * tensor->height; }
size_t ggml_nbytes(const struct tensor *t) { return (size_t)ggml_nelements(t) * sizeof(float); }
void *ggml_new_graph_custom(void) { return calloc(1, sizeof(void *)); }
void ggml_build_forward_expand(struct tensor **graph, struct tensor *result) { *graph = result; }

#define GIVES(value, name) void *ggml_##name(void) { return value; }
GIVES(&anything, init) GIVES(&anything, backend_alloc_ctx_tensors)
GIVES(&anything, backend_dev_buffer_type) GIVES(NULL, backend_dev_host_buffer_type)
GIVES(NULL, backend_dev_supports_buft) GIVES(NULL, backend_buffer_free) GIVES(NULL, free)
GIVES(NULL, backend_synchronize) GIVES(NULL, set_input)

#define UNUSED(name) void ggml_##name(void) { abort(); }
UNUSED(backend_buft_alloc_buffer) UNUSED(backend_buffer_get_base) UNUSED(backend_buffer_clear)
UNUSED(backend_tensor_get_async) UNUSED(quantize_chunk) UNUSED(backend_sched_new)
UNUSED(backend_sched_free) UNUSED(backend_sched_reset) UNUSED(backend_sched_alloc_graph)
UNUSED(backend_sched_graph_compute_async) UNUSED(backend_sched_synchronize)

#define UNSUPPORTED(name) void *ggml_##name(void) { return calloc(1, sizeof(struct tensor)); }
UNSUPPORTED(rms_norm) UNSUPPORTED(soft_max_ext) UNSUPPORTED(rope) UNSUPPORTED(flash_attn_ext)

void ggml_backend_dev_get_props(struct device *device, struct props *props)
{
    *props = (struct props){device->label, device->name, 8ULL << 30,
                            8ULL << 30,    device->type, *device->pci ? device->pci : NULL};
}
/* clang-format on */

bool ggml_backend_dev_supports_op(struct device *device, const struct tensor *operation)
{
    return operation->a && operation->a->type == 0;
}

struct tensor *ggml_new_tensor_3d(void *context, int type, int64_t width, int64_t height,
                                  int64_t layers)
{
    struct tensor *t = calloc(1, sizeof *t + (size_t)(width * height * layers) * sizeof(float));
    if (!t) abort();
    *t = (struct tensor){.type = type, .width = width, .height = height * layers};
    return t;
}

struct tensor *ggml_mul_mat(void *context, struct tensor *a, struct tensor *b)
{
    struct tensor *product = ggml_new_tensor_3d(context, 0, a->height, b->height, 1);
    product->a = a;
    product->b = b;
    return product;
}

void ggml_backend_tensor_set(struct tensor *tensor, const void *from, size_t at, size_t size)
{
    memcpy((char *)tensor->values + at, from, size);
}

void ggml_backend_tensor_get(const struct tensor *tensor, void *to, size_t at, size_t size)
{
    memcpy(to, (const char *)tensor->values + at, size);
}

void ggml_backend_tensor_copy_async(void *sender, void *receiver, struct tensor *from,
                                    struct tensor *to)
{
    memcpy(to->values, from->values, ggml_nbytes(from));
}

int ggml_backend_graph_compute(struct device *device, struct tensor **graph)
{
    struct tensor *product = *graph;
    const struct tensor *a = product->a, *b = product->b;
    device->before_multiply(device);
    for (int64_t at = 0; at < ggml_nelements(product); at++) {
        const float *row = a->values + at % a->height * a->width;
        const float *column = b->values + at / a->height * b->width;
        product->values[at] = 0;
        for (int64_t k = 0; k < a->width; k++) product->values[at] += row[k] * column[k];
    }
    return 0;
}
/* NOLINTEND(misc-unused-parameters) */
