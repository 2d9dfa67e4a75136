/* Computing, at once or from a queue, and the faults that come with it. */
#include "standin.h"

#include <pthread.h>

/* Like a kernel launch, a job fixes shapes and addresses but not the data behind them. */
struct launch {
    struct ggml_tensor node, sources[GGML_MAX_SRC];
};
struct job {
    struct job *next;
    void *to; /* if set, a copy instead of launches */
    const void *from;
    size_t count;
    struct launch launches[];
};

struct stream {
    struct ggml_backend table;
    struct gpu *gpu;
    ggml_backend_t cpu;
    struct ggml_context *arena;
    struct ggml_cgraph *graph;
    struct job *queue; /* the job being run stays at the head */
    pthread_t worker;
    bool closing;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static size_t jobs_pending;

static void spoil_product(const bool *has, struct ggml_tensor *node)
{
    enum ggml_type weights = node->src[0]->type;
    float *values = node->data;
    if (has[WRONG] || (has[WRONG_QUANT] && ggml_is_quantized(weights)) ||
        (has[WRONG_F16] && weights == GGML_TYPE_F16) || (has[WRONG_VECTOR] && node->ne[1] == 1))
        for (int64_t i = 0; i < ggml_nelements(node); i += 2) values[i] *= -1;
    if (has[NAN_]) values[ggml_nelements(node) - 1] = __builtin_nanf("");
}

static void run_node(struct stream *s, struct ggml_tensor *node)
{
    const bool *has = s->gpu->faults.has;
    bool product = node->op == GGML_OP_MUL_MAT;
    bool blas = product && !ggml_is_quantized(node->src[0]->type) && node->src[1]->ne[1] > 16;
    if (product && has[NOOP]) return;
    if ((product && has[MULMAT]) || (blas && poisoned)) {
        fputs("ggml_cuda_compute_forward: MUL_MAT failed\n", stderr);
        ggml_abort("ggml-cuda.cu", 102, "%s error", registry_names[flavour]);
    }
    if (blas && has[BLAS]) {
        fputs("rocBLAS error: Cannot read TensileLibrary.dat: No such file or directory\n", stderr);
        abort();
    }
    ggml_graph_clear(s->graph);
    ggml_graph_add_node(s->graph, node);
    GGML_ASSERT(ggml_backend_graph_compute(s->cpu, s->graph) == GGML_STATUS_SUCCESS);
    if (product) spoil_product(has, node);
}

static void *work(void *arg)
{
    struct stream *s = arg;
    pthread_mutex_lock(&lock);
    while (s->queue || !s->closing) {
        struct job *job = s->queue;
        if (!job) {
            pthread_cond_wait(&changed, &lock);
            continue;
        }
        pthread_mutex_unlock(&lock);
        if (job->to)
            memcpy(job->to, job->from, job->count);
        else
            usleep(s->gpu->delay_ms * 1000);
        for (size_t i = 0; !job->to && i < job->count; i++) run_node(s, &job->launches[i].node);
        pthread_mutex_lock(&lock);
        s->queue = job->next;
        jobs_pending--;
        free(job);
        pthread_cond_broadcast(&changed);
    }
    pthread_mutex_unlock(&lock);
    return NULL;
}

static void submit(struct stream *s, struct job *job)
{
    pthread_mutex_lock(&lock);
    struct job **end = &s->queue;
    while (*end) end = &(*end)->next;
    *end = job;
    jobs_pending++;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

void stream_wait(ggml_backend_t backend)
{
    pthread_mutex_lock(&lock);
    while (backend ? ((struct stream *)backend)->queue != NULL : jobs_pending > 0)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
}

static enum ggml_status stream_compute(ggml_backend_t backend, struct ggml_cgraph *graph)
{
    struct stream *s = (struct stream *)backend;
    log_first_use(s->gpu);
    if (fails(s->gpu->faults.at[COMPUTE])) return GGML_STATUS_FAILED;
    int nodes = ggml_graph_n_nodes(graph);
    struct job *job =
        s->gpu->async ? calloc(1, sizeof *job + (size_t)nodes * sizeof(struct launch)) : NULL;
    if (s->gpu->async && !job) return GGML_STATUS_ALLOC_FAILED;
    for (int i = 0; i < nodes; i++) {
        struct ggml_tensor *node = ggml_graph_node(graph, i);
        if (ggml_is_empty(node) || !(node->flags & GGML_TENSOR_FLAG_COMPUTE)) continue;
        if (!job) {
            run_node(s, node);
            continue;
        }
        struct launch *l = &job->launches[job->count++];
        l->node = *node;
        for (int k = 0; k < GGML_MAX_SRC; k++)
            if (node->src[k]) l->node.src[k] = memcpy(&l->sources[k], node->src[k], sizeof *node);
    }
    if (job) submit(s, job);
    return GGML_STATUS_SUCCESS;
}

static void stream_read(ggml_backend_t backend, const struct ggml_tensor *t, void *to, size_t at,
                        size_t size)
{
    struct job *job = malloc(sizeof *job);
    GGML_ASSERT(job && to);
    *job = (struct job){.to = to, .from = (char *)t->data + at, .count = size};
    submit((struct stream *)backend, job);
}

static void stream_release(ggml_backend_t backend)
{
    struct stream *s = (struct stream *)backend;
    pthread_mutex_lock(&lock);
    s->closing = true;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    if (s->gpu->async) pthread_join(s->worker, NULL);
    ggml_backend_free(s->cpu);
    ggml_free(s->arena);
    free(s);
}

static const char *stream_name(ggml_backend_t backend)
{
    return GPU(backend->device)->label;
}

ggml_backend_t stream_open(ggml_backend_dev_t device, UNUSED const char *params)
{
    static ggml_guid guid = {'s', 't', 'a', 'n', 'd', '-', 'i', 'n'};
    if (fails(GPU(device)->faults.at[CONTEXT])) return NULL;
    struct stream *s = calloc(1, sizeof *s);
    GGML_ASSERT(s && (s->cpu = ggml_backend_dev_init(cpu_device, NULL)));
    cpu_set_threads(s->cpu, 1);
    s->gpu = GPU(device);
    s->arena =
        ggml_init((struct ggml_init_params){ggml_graph_overhead_custom(1, false), NULL, true});
    s->graph = ggml_new_graph_custom(s->arena, 1, false);
    s->table = (struct ggml_backend){.guid = &guid,
                                     .name = stream_name,
                                     .release = stream_release,
                                     .wait = stream_wait,
                                     .read_async = s->gpu->async ? stream_read : NULL,
                                     .compute = stream_compute,
                                     .device = device};
    GGML_ASSERT(!s->gpu->async || pthread_create(&s->worker, NULL, work, s) == 0);
    return &s->table;
}
