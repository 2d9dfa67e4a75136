/* standin_ggml.c - a ggml backend plugin for tests. It presents pretend GPUs to an
 * unmodified llama.cpp, computes on that build's own CPU backend, and fails on
 * request. Linux only; written for ggml 0.12 (backend API 2).
 *
 * Build:  cc -O2 -shared -fPIC -pthread -I$PREFIX/include -o standin.so \
 *            standin_ggml.c -L$PREFIX/lib -lggml-base -ldl
 * Use:    copy it beside the llama.cpp executable under one of the names below.
 *         It loads the libggml-cpu that lies beside libggml-base, never libggml.
 *         A llama.cpp with linked backends (no GGML_BACKEND_DL) may not look for
 *         plugins unless an option makes it: --list-devices, --device, or the
 *         harmless LLAMA_ARG_OVERRIDE_TENSOR='^$=CPU'. Use log= to be sure it ran.
 *
 *   file                registry  devices    masks
 *   libggml-hip.so      ROCm      ROCm0..    ROCR_VISIBLE_DEVICES, then
 *                                            HIP_ (if unset, CUDA_)VISIBLE_DEVICES
 *   libggml-cuda.so     CUDA      CUDA0..    CUDA_DEVICE_ORDER, CUDA_VISIBLE_DEVICES
 *   libggml-opencl.so   OpenCL    GPUOpenCL  calls the real clGetPlatformIDs; with
 *                                            no platform there is no device
 *   libggml-hexagon.so  HTP       HTP0..     none
 *
 * A mask lists indices or unique prefixes of GPU-<uuid>; a bad entry ends the list,
 * and the survivors are renumbered in list order.
 *
 * A copy named NAME.so reads NAME.so.conf beside it: one line for
 * the backend, then one per device, each of comma-separated settings. Blank lines
 * and lines starting with # are skipped. For example, libggml-hip.so.conf:
 *
 *   backend=hip,log=used.log
 *   name=Bad iGPU,type=igpu,pci=0000:0e:00.0,fault=mulmat:abort,fault=poison
 *   name=Good dGPU,pci=0000:03:00.0,mem=16304
 *
 * Backend:
 *   backend=hip|cuda|opencl|hexagon   must agree with the file name
 *   log=FILE   append "PID EXE BACKEND PCI-OR-NAME" when a device first computes in
 *              a process, even if it then fails. The name may contain spaces.
 *   fault=load:ACTION, fault=exit:ACTION   with the actions of fault_vk_icd.c
 * Device:
 *   name=TEXT  type=gpu|igpu  mem=MIB (default 8192; 0 is unreported, unlimited)
 *   pci=0000:03:00.0   required for hip and cuda, refused for the others
 *   uuid=HEX           up to 32 digits, zero-filled; hip uses the first 16
 *   async=MS           graphs run on a worker thread, each after this delay, unless
 *                      HIP_LAUNCH_BLOCKING (cuda: CUDA_LAUNCH_BLOCKING) is non-zero
 *   unless=VARIABLE    the device has no faults while this variable is set
 *   fault=KIND         may be repeated
 *     mulmat:abort     abort at any MUL_MAT
 *     blas:abort       abort at an F32, F16 or BF16 MUL_MAT of more than 16 columns
 *     poison           while this device is visible, those abort on all its siblings too
 *     STAGE:ACTION     STAGE is enumerate (during registration, if this device is
 *                      visible), context or compute
 *     wrong            MUL_MAT results are wrong
 *     wrong:quant      the same, for quantised weights only
 *     wrong:f16        the same, for F16 weights only
 *     wrong:vector     the same, at one column only
 *     noop             MUL_MAT does nothing and reports success
 *     nan              the last value of a MUL_MAT is NaN
 *     stubborn         it stays asynchronous under *_LAUNCH_BLOCKING
 *     hostrace         (hip, cuda) asynchronous, by default async=20, and claims it can
 *                      compute from pinned host buffers. Nothing is corrupted here: the
 *                      caller may overwrite inputs that a queued graph has yet to read.
 *
 * GGML_CUDA_NO_PINNED makes host allocations plain CPU buffers; as in the real backend,
 * the host buffer type is still offered. Bad or missing settings, or a ggml whose
 * tables differ from those declared below, end the process with status 78.
 */
#define _GNU_SOURCE
#include "fault.h"
#include "ggml_tables.h"

#include <pthread.h>
#include <stdatomic.h>

#define UNUSED __attribute__((unused))

/* ---- state and settings ---- */

enum { HIP, CUDA, OPENCL, HEXAGON };
static const char *const flavours[] = {"hip", "cuda", "opencl", "hexagon"};
static const char *const registry_names[] = {"ROCm", "CUDA", "OpenCL", "HTP"};

enum {
    MULMAT,
    BLAS,
    POISON,
    WRONG,
    WRONG_QUANT,
    WRONG_F16,
    WRONG_VECTOR,
    NOOP,
    NAN_,
    HOSTRACE,
    STUBBORN,
    FAULTS
};
static const char *const fault_names[] = {"mulmat:abort", "blas:abort", "poison",       "wrong",
                                          "wrong:quant",  "wrong:f16",  "wrong:vector", "noop",
                                          "nan",          "hostrace",   "stubborn",     NULL};
enum { LOAD, EXIT };
enum { ENUMERATE, CONTEXT, COMPUTE };

static struct gpu {
    struct ggml_backend_device table;
    struct ggml_backend_buffer_type buffers;
    char label[32], name[128], pci[24], uuid[48];
    uint32_t mem, delay_ms;
    struct faults {
        bool has[FAULTS];
        enum action at[3];
    } faults;
    bool integrated, async, cured;
    atomic_size_t used;
    atomic_int logged_pid;
} gpus[16], *visible[COUNT(gpus)];

static size_t gpu_count, visible_count;
static int flavour = -1;
static bool poisoned;
static enum action backend_faults[2];
static char log_path[PATH_MAX];
static ggml_backend_dev_t cpu_device;
static void (*cpu_set_threads)(ggml_backend_t, int);
static void (*cpu_release_buffer)(ggml_backend_buffer_t);

#define GPU(device) ((struct gpu *)(device)->user)
#define CUDA_LIKE (flavour == HIP || flavour == CUDA)
#define STORE(array, ...) ((size_t)snprintf(array, sizeof array, __VA_ARGS__) < sizeof array)

static bool backend_setting(const char *key, const char *value)
{
    if (SAME(key, "log")) return STORE(log_path, "%s", value);
    if (SAME(key, "fault"))
        return parse_fault(value, (const char *[]){"load", "exit", NULL}, backend_faults);
    return SAME(key, "backend") && SAME(value, flavours[flavour]);
}

static bool device_fault(struct gpu *g, const char *value)
{
    static const char *const stages[] = {"enumerate", "context", "compute", NULL};
    int fault = find_word(value, fault_names);
    if (fault < 0) return parse_fault(value, stages, g->faults.at);
    g->faults.has[fault] = true;
    return CUDA_LIKE || fault != HOSTRACE;
}

static bool parse_setting(void *device, const char *key, char *value)
{
    struct gpu *g = device;
    if (!g) return backend_setting(key, value);
    if (SAME(key, "name")) return STORE(g->name, "%s", value);
    if (SAME(key, "type")) return (g->integrated = SAME(value, "igpu")) || SAME(value, "gpu");
    if (SAME(key, "mem")) return parse_number(value, &g->mem);
    if (SAME(key, "async")) return g->async = parse_number(value, &g->delay_ms);
    if (SAME(key, "unless")) return g->cured |= getenv(value) != NULL, true;
    if (SAME(key, "pci")) {
        uint32_t p[4];
        return CUDA_LIKE && parse_pci(value, p) &&
               STORE(g->pci, "%04x:%02x:%02x.%x", p[0], p[1], p[2], p[3]);
    }
    if (SAME(key, "uuid")) {
        char h[32];
        size_t digits = strlen(value);
        if (digits > sizeof h || value[strspn(value, "0123456789abcdefABCDEF")]) return false;
        memcpy(memset(h, '0', sizeof h), value, digits);
        if (flavour == HIP) return STORE(g->uuid, "GPU-%.16s", h);
        return STORE(g->uuid, "GPU-%.8s-%.4s-%.4s-%.4s-%.12s", h, h + 8, h + 12, h + 16, h + 20);
    }
    return SAME(key, "fault") && device_fault(g, value);
}

static void *add_gpu(const char *library)
{
    if (gpu_count == COUNT(gpus)) give_up("too many devices", library);
    gpus[gpu_count] = (struct gpu){.mem = 8192, .delay_ms = 20};
    return &gpus[gpu_count++];
}

__attribute__((constructor)) static void on_load(void)
{
    char self[PATH_MAX], name[64];
    if (!realpath(stay_loaded(gpus), self)) give_up("cannot find", "own file");
    for (size_t i = 0; i < COUNT(flavours); i++)
        if (STORE(name, "libggml-%s.so", flavours[i]) && SAME(basename(self), name))
            flavour = (int)i;
    if (flavour < 0) give_up("not the name of a known backend", self);
    read_settings(self, add_gpu, parse_setting);
    for (size_t i = 0; i < gpu_count; i++)
        if (CUDA_LIKE && !*gpus[i].pci) give_up("a device has no pci", self);
    fails(backend_faults[LOAD]);
}

__attribute__((destructor)) static void on_unload(void)
{
    fails(backend_faults[EXIT]);
}

/* ---- visibility ---- */

static struct gpu *find_visible(const char *entry, bool first_match)
{
    struct gpu *match = NULL;
    if (*entry && !entry[strspn(entry, "0123456789")]) {
        size_t index = strtoul(entry, NULL, 10);
        return index < visible_count ? visible[index] : NULL;
    }
    for (size_t i = 0; strlen(entry) > strlen("GPU-") && i < visible_count; i++) {
        if (strncasecmp(visible[i]->uuid, entry, strlen(entry))) continue;
        if (match) return first_match ? match : NULL;
        match = visible[i];
    }
    return match;
}

/* HIP's own stage skips repeats, accepts ambiguous prefixes and refuses leading zeros. */
static void apply_mask(const char *mask, bool hip_stage)
{
    char text[1024], *rest = text, *entry;
    struct gpu *kept[COUNT(gpus)] = {0}, *g;
    size_t count = 0;
    if (!mask) return;
    snprintf(text, sizeof text, "%s", mask);
    while ((entry = strsep(&rest, ",")) && (g = find_visible(entry, hip_stage))) {
        size_t at = 0;
        if (hip_stage && entry[0] == '0' && entry[1]) break;
        while (at < count && kept[at] != g) at++;
        if (at == count)
            kept[count++] = g;
        else if (!hip_stage)
            break;
    }
    memcpy(visible, kept, sizeof kept);
    visible_count = count;
}

static int by_pci(const void *a, const void *b)
{
    return strcmp((*(struct gpu *const *)a)->pci, (*(struct gpu *const *)b)->pci);
}

static void choose_visible(void)
{
    const char *hip = getenv("HIP_VISIBLE_DEVICES"), *cuda = getenv("CUDA_VISIBLE_DEVICES");
    const char *order = getenv("CUDA_DEVICE_ORDER");
    for (; visible_count < gpu_count; visible_count++)
        visible[visible_count] = &gpus[visible_count];
    if (flavour == HIP) {
        apply_mask(getenv("ROCR_VISIBLE_DEVICES"), false);
        apply_mask(hip ? hip : cuda, true);
    } else if (flavour == CUDA) {
        if (order && SAME(order, "PCI_BUS_ID"))
            qsort(visible, visible_count, sizeof(struct gpu *), by_pci);
        apply_mask(cuda, false);
    } else if (flavour == OPENCL) {
        void *loader = dlopen("libOpenCL.so.1", RTLD_NOW), *platforms[16];
        int32_t (*list)(uint32_t, void **, uint32_t *) =
            loader ? dlsym(loader, "clGetPlatformIDs") : NULL;
        uint32_t found = 0;
        if (!list || list(COUNT(platforms), platforms, &found) != 0 || !found) visible_count = 0;
    }
}

/* ---- streams: computing, at once or from a queue ---- */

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

/* Waits for one stream, or for all of them if backend is NULL. */
static void stream_wait(ggml_backend_t backend)
{
    pthread_mutex_lock(&lock);
    while (backend ? ((struct stream *)backend)->queue != NULL : jobs_pending > 0)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
}

static void log_first_use(struct gpu *g)
{
    if (atomic_exchange(&g->logged_pid, getpid()) != getpid())
        log_event(log_path, flavours[flavour], *g->pci ? g->pci : g->name);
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

static ggml_backend_t stream_open(ggml_backend_dev_t device, UNUSED const char *params)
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

/* ---- buffers: CPU buffers under another type ---- */

static struct ggml_backend_buffer_type pinned;

static const char *buffers_name(ggml_backend_buffer_type_t type)
{
    return type->user;
}
static size_t buffers_alignment(UNUSED ggml_backend_buffer_type_t type)
{
    return 64;
}
static bool buffers_on_host(ggml_backend_buffer_type_t type)
{
    return type == &pinned;
}

static void buffer_release(ggml_backend_buffer_t buffer)
{
    stream_wait(NULL); /* real drivers also finish queued work before freeing */
    if (buffer->type != &pinned)
        GPU(buffer->type->device)->used -= ggml_backend_buffer_get_size(buffer);
    cpu_release_buffer(buffer);
}

static ggml_backend_buffer_t buffer_alloc(ggml_backend_buffer_type_t type, size_t size)
{
    struct gpu *g = type == &pinned ? NULL : GPU(type->device);
    if (g && g->mem && g->used + size > (size_t)g->mem << 20) return NULL;
    ggml_backend_buffer_t buffer =
        ggml_backend_buft_alloc_buffer(ggml_backend_cpu_buffer_type(), size);
    if (!buffer || (!g && getenv("GGML_CUDA_NO_PINNED"))) return buffer;
    if (g) g->used += size;
    buffer->type = type;
    buffer->release = buffer_release;
    return buffer;
}

/* ---- devices and registration ---- */

static const char *dev_name(ggml_backend_dev_t d)
{
    return GPU(d)->label;
}
static const char *dev_description(ggml_backend_dev_t d)
{
    return GPU(d)->name;
}
static ggml_backend_buffer_type_t dev_buffers(ggml_backend_dev_t d)
{
    return &GPU(d)->buffers;
}
static ggml_backend_buffer_type_t dev_pinned(UNUSED ggml_backend_dev_t d)
{
    return CUDA_LIKE ? &pinned : NULL;
}

static enum ggml_backend_dev_type dev_type(ggml_backend_dev_t d)
{
    return GPU(d)->integrated ? GGML_BACKEND_DEVICE_TYPE_IGPU : GGML_BACKEND_DEVICE_TYPE_GPU;
}

static void dev_memory(ggml_backend_dev_t d, size_t *available, size_t *total)
{
    *total = (size_t)GPU(d)->mem << 20;
    *available = *total ? *total - GPU(d)->used : 0;
}

static void dev_props(ggml_backend_dev_t d, struct ggml_backend_dev_props *props)
{
    struct gpu *g = GPU(d);
    *props = (struct ggml_backend_dev_props){
        .name = g->label,
        .description = g->name,
        .type = dev_type(d),
        .device_id = *g->pci ? g->pci : NULL,
        .caps = {.async = g->async, .host_buffer = CUDA_LIKE && !getenv("GGML_CUDA_NO_PINNED")}};
    dev_memory(d, &props->memory_free, &props->memory_total);
}

static bool dev_can_run(UNUSED ggml_backend_dev_t d, const struct ggml_tensor *op)
{
    return ggml_backend_dev_supports_op(cpu_device, op);
}

static bool dev_can_use(ggml_backend_dev_t d, ggml_backend_buffer_type_t type)
{
    return type == &GPU(d)->buffers || (type == &pinned && GPU(d)->faults.has[HOSTRACE]);
}

/* Large batches are taken even when the weights stay on the host (-ngl 0). */
static bool dev_wants(UNUSED ggml_backend_dev_t d, const struct ggml_tensor *op)
{
    return CUDA_LIKE && op->op == GGML_OP_MUL_MAT && op->ne[1] >= 32;
}

static const char *reg_name(UNUSED ggml_backend_reg_t r)
{
    return registry_names[flavour];
}
static size_t reg_count(UNUSED ggml_backend_reg_t r)
{
    return visible_count;
}

static ggml_backend_dev_t reg_device(UNUSED ggml_backend_reg_t r, size_t index)
{
    GGML_ASSERT(index < visible_count);
    return &visible[index]->table;
}

static struct ggml_backend_reg registry = {
    .version = 2, .name = reg_name, .count = reg_count, .device = reg_device};

/* Loads the CPU backend, and checks the tables declared above against its objects. */
static void load_cpu(void)
{
    static const char *const files[] = {"libggml-cpu.so.0", "libggml-cpu.so", "libggml-cpu-x64.so"};
    char path[PATH_MAX];
    void *lib = NULL;
    Dl_info base;
    if (!dladdr(ggml_backend_cpu_buffer_type(), &base)) give_up("cannot find", "libggml-base");
    int folder = (int)(basename(base.dli_fname) - base.dli_fname);
    for (size_t i = 0; !lib && i < COUNT(files); i++)
        if (STORE(path, "%.*s%s", folder, base.dli_fname, files[i])) lib = dlopen(path, RTLD_NOW);
    ggml_backend_reg_t (*entry)(void) = lib ? dlsym(lib, "ggml_backend_cpu_reg") : NULL;
    ggml_backend_reg_t reg = entry ? entry() : NULL;
    if (!reg) give_up("no CPU backend beside", base.dli_fname);

    cpu_device = ggml_backend_reg_dev_get(reg, 0);
    cpu_set_threads = ggml_backend_reg_get_proc_address(reg, "ggml_backend_set_n_threads");
    ggml_backend_t cpu = ggml_backend_dev_init(cpu_device, NULL);
    ggml_backend_buffer_t buffer = ggml_backend_alloc_buffer(cpu, 64);
    if (reg->version != registry.version || cpu_device->registry != reg ||
        cpu->device != cpu_device || buffer->type != ggml_backend_cpu_buffer_type() ||
        !cpu_set_threads)
        give_up("plugin tables differ in ggml", ggml_version());
    cpu_release_buffer = buffer->release;
    ggml_backend_buffer_free(buffer);
    ggml_backend_free(cpu);
}

static void set_up(void)
{
    load_cpu();
    choose_visible();
    const char *blocking = getenv(flavour == HIP ? "HIP_LAUNCH_BLOCKING" : "CUDA_LAUNCH_BLOCKING");
    for (size_t i = 0; i < visible_count; i++) {
        struct gpu *g = visible[i];
        if (g->cured) g->faults = (struct faults){0};
        fails(g->faults.at[ENUMERATE]);
        if (g->faults.has[POISON]) poisoned = true;
        if (g->faults.has[HOSTRACE]) g->async = true;
        if (CUDA_LIKE && blocking && strtol(blocking, NULL, 10) && !g->faults.has[STUBBORN])
            g->async = false;
        if (flavour == OPENCL)
            strcpy(g->label, "GPUOpenCL");
        else
            snprintf(g->label, sizeof g->label, "%s%zu", registry_names[flavour], i);
        if (!*g->name) memcpy(g->name, g->label, sizeof g->label);
        g->table = (struct ggml_backend_device){.name = dev_name,
                                                .description = dev_description,
                                                .memory = dev_memory,
                                                .type = dev_type,
                                                .props = dev_props,
                                                .open = stream_open,
                                                .buffers = dev_buffers,
                                                .host_buffers = dev_pinned,
                                                .can_run = dev_can_run,
                                                .can_use = dev_can_use,
                                                .wants = dev_wants,
                                                .registry = &registry,
                                                .user = g};
        g->buffers = (struct ggml_backend_buffer_type){.name = buffers_name,
                                                       .alloc = buffer_alloc,
                                                       .alignment = buffers_alignment,
                                                       .is_host = buffers_on_host,
                                                       .device = &g->table,
                                                       .user = g->label};
    }
    if (visible_count) pinned = visible[0]->buffers;
    pinned.user = flavour == HIP ? "ROCm_Host" : "CUDA_Host";
}

EXPORT ggml_backend_reg_t ggml_backend_init(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    return &registry;
}
