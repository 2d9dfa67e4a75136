/* Computing, at once or from a queue. */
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

static void run_node(struct stream *s, struct ggml_tensor *node)
{
    if (meets_trap(s->gpu, node, IDLES)) return;
    spring_before(s->gpu, node);
    ggml_graph_clear(s->graph);
    ggml_graph_add_node(s->graph, node);
    double start = now();
    GGML_ASSERT(ggml_backend_graph_compute(s->cpu, s->graph) == GGML_STATUS_SUCCESS);
    if (s->gpu->slow > 1) sleep_for((now() - start) * (s->gpu->slow - 1));
    spring_after(s->gpu, node);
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
            sleep_for(s->gpu->delay_ms / 1e3);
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

void stream_wait(ggml_backend_t stream)
{
    pthread_mutex_lock(&lock);
    while (stream ? ((struct stream *)stream)->queue != NULL : jobs_pending > 0)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
}

static enum ggml_status stream_compute(ggml_backend_t stream, struct ggml_cgraph *graph)
{
    struct stream *s = (struct stream *)stream;
    log_first_use(s->gpu);
    if (fails(s->gpu->faults.at[AT_COMPUTE])) return GGML_STATUS_FAILED;
    s->gpu->graphs++;
    enum ggml_status status = GGML_STATUS_SUCCESS;
    int nodes = ggml_graph_n_nodes(graph), flagged = 0;
    for (int i = 0; i < nodes; i++) flagged |= ggml_graph_node(graph, i)->flags & FLAG_COMPUTE;
    struct job *job =
        s->gpu->async ? calloc(1, sizeof *job + (size_t)nodes * sizeof(struct launch)) : NULL;
    if (s->gpu->async && !job) return GGML_STATUS_ALLOC_FAILED;
    for (int i = 0; i < nodes; i++) {
        struct ggml_tensor *node = ggml_graph_node(graph, i);
        if (ggml_is_empty(node) || (node->flags & FLAG_COMPUTE) != flagged) continue;
        if (meets_trap(s->gpu, node, FAILS)) status = GGML_STATUS_FAILED;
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
    return status;
}

static void stream_read(ggml_backend_t stream, const struct ggml_tensor *t, void *to, size_t at,
                        size_t size)
{
    struct job *job = malloc(sizeof *job);
    GGML_ASSERT(job && to);
    *job = (struct job){.to = to, .from = (char *)t->data + at, .count = size};
    submit((struct stream *)stream, job);
}

static void stream_release(ggml_backend_t stream)
{
    struct stream *s = (struct stream *)stream;
    pthread_mutex_lock(&lock);
    s->closing = true;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    if (s->gpu->async) pthread_join(s->worker, NULL);
    ggml_backend_free(s->cpu);
    ggml_free(s->arena);
    free(s);
}

static const char *stream_name(ggml_backend_t stream)
{
    return ((struct stream *)stream)->gpu->label;
}

static bool pretend(void)
{
    return true;
}

ggml_backend_t stream_open(ggml_backend_dev_t device, UNUSED const char *params)
{
    static ggml_guid guid = {'s', 't', 'a', 'n', 'd', '-', 'i', 'n'};
    struct gpu *g = GPU(device);
    if (fails(g->faults.at[AT_CONTEXT])) return NULL;
    if (g->mem && g->taken >= g->mem) abort_with("out of memory");
    struct stream *s = calloc(1, sizeof *s);
    GGML_ASSERT(s && (s->cpu = ggml_backend_dev_init(cpu.device, NULL)));
    cpu.set_threads(s->cpu, 1);
    s->gpu = g;
    s->arena =
        ggml_init((struct ggml_init_params){ggml_graph_overhead_custom(1, false), NULL, true});
    s->graph = ggml_new_graph_custom(s->arena, 1, false);
    s->table = (struct ggml_backend){.guid = &guid, .name = stream_name, .release = stream_release};
    if (g->async) s->table.read_async = stream_read;
    if (g->faults.loses_reads) s->table.read_async = (void *)pretend;
    if (g->faults.loses_copies) SLOT(s, cpu.streams_compute - COPY_BEFORE_COMPUTE) = pretend;
    SLOT(s, cpu.streams_compute - WAIT_BEFORE_COMPUTE) = stream_wait;
    SLOT(s, cpu.streams_compute) = stream_compute;
    SLOT(s, cpu.streams_device) = device;
    GGML_ASSERT(!s->gpu->async || pthread_create(&s->worker, NULL, work, s) == 0);
    return &s->table;
}
