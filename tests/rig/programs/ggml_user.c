/* A small ggml program that loads every plugin and multiplies on every accelerator that it sees.
 * It prints "sees API|PCI|NAME" for each of them, "listed", and then "works API|PCI|NAME" or
 * "fails API|PCI|NAME". */
#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <stdio.h>
#include <unistd.h>

enum { SIDE = 64, PATIENCE_SECONDS = 100 };

static bool multiplies(ggml_backend_t backend, enum ggml_type type, int columns)
{
    static float ones[SIDE * SIDE], product[SIDE * SIDE];
    static char weights[sizeof ones];
    size_t room = 8 * ggml_tensor_overhead() + ggml_graph_overhead();
    struct ggml_context *context = ggml_init((struct ggml_init_params){room, NULL, true});
    struct ggml_tensor *a = ggml_new_tensor_2d(context, type, SIDE, SIDE);
    struct ggml_tensor *b = ggml_new_tensor_2d(context, GGML_TYPE_F32, SIDE, columns);
    struct ggml_tensor *c = ggml_mul_mat(context, a, b);
    struct ggml_cgraph *graph = ggml_new_graph(context);
    ggml_build_forward_expand(graph, c);
    if (!ggml_backend_alloc_ctx_tensors(context, backend)) return false;

    for (int i = 0; i < SIDE * SIDE; i++) ones[i] = 1;
    ggml_quantize_chunk(type, ones, weights, 0, SIDE, SIDE, NULL);
    ggml_backend_tensor_set(a, weights, 0, ggml_nbytes(a));
    ggml_backend_tensor_set(b, ones, 0, ggml_nbytes(b));
    ggml_backend_tensor_set(c, ones, 0, ggml_nbytes(c));
    if (ggml_backend_graph_compute(backend, graph) != GGML_STATUS_SUCCESS) return false;
    ggml_backend_tensor_get(c, product, 0, ggml_nbytes(c));
    for (int i = 0; i < SIDE * columns; i++)
        if (!(product[i] > SIDE - 1 && product[i] < SIDE + 1)) return false;
    return true;
}

static bool works(ggml_backend_dev_t device)
{
    ggml_backend_t backend = ggml_backend_dev_init(device, NULL);
    return backend && multiplies(backend, GGML_TYPE_F32, SIDE) &&
           multiplies(backend, GGML_TYPE_F16, 1) && multiplies(backend, GGML_TYPE_Q4_0, 1);
}

/* A noisy driver may have left a line unfinished. */
static void say(const char *word, ggml_backend_dev_t device)
{
    struct ggml_backend_dev_props props;
    ggml_backend_dev_get_props(device, &props);
    printf("\n%s %s|%s|%s\n", word, ggml_backend_reg_name(ggml_backend_dev_backend_reg(device)),
           props.device_id ? props.device_id : "", props.description);
}

static bool is_accelerator(ggml_backend_dev_t device)
{
    return ggml_backend_dev_type(device) != GGML_BACKEND_DEVICE_TYPE_CPU;
}

int main(void)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("started");
    alarm(PATIENCE_SECONDS);
    ggml_backend_load_all();
    for (size_t i = 0; i < ggml_backend_dev_count(); i++)
        if (is_accelerator(ggml_backend_dev_get(i))) say("sees", ggml_backend_dev_get(i));
    puts("\nlisted");
    for (size_t i = 0; i < ggml_backend_dev_count(); i++) {
        ggml_backend_dev_t device = ggml_backend_dev_get(i);
        if (is_accelerator(device)) say(works(device) ? "works" : "fails", device);
    }
    _exit(0); /* a driver's teardown is not gpuvet's to mend */
}
