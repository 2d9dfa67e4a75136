/* A ggml program: it loads its plugins, and multiplies on each device other than the CPU. */
#include <ggml-backend.h>
#include <stdio.h>

static float multiply(ggml_backend_dev_t device, float x, float y)
{
    ggml_backend_t backend = ggml_backend_dev_init(device, NULL);
    struct ggml_context *context = ggml_init((struct ggml_init_params){1 << 20, NULL, true});
    struct ggml_tensor *a = ggml_new_tensor_1d(context, GGML_TYPE_F32, 1);
    struct ggml_tensor *b = ggml_new_tensor_1d(context, GGML_TYPE_F32, 1);
    struct ggml_tensor *product = ggml_mul_mat(context, a, b);
    struct ggml_cgraph *graph = ggml_new_graph(context);
    ggml_build_forward_expand(graph, product);
    ggml_backend_alloc_ctx_tensors(context, backend);
    ggml_backend_tensor_set(a, &x, 0, sizeof x);
    ggml_backend_tensor_set(b, &y, 0, sizeof y);
    ggml_backend_graph_compute(backend, graph);
    ggml_backend_tensor_get(product, &x, 0, sizeof x);
    return x;
}

int main(void)
{
    ggml_backend_load_all();
    for (size_t i = 0; i < ggml_backend_dev_count(); i++) {
        ggml_backend_dev_t device = ggml_backend_dev_get(i);
        if (ggml_backend_dev_type(device) == GGML_BACKEND_DEVICE_TYPE_CPU) continue;
        if (multiply(device, 6, 7) != 42) return 1;
        printf("computed on %s\n", ggml_backend_dev_description(device));
    }
    puts("finished");
    return 0;
}
