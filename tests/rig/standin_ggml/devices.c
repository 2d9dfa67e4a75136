/* What ggml gets from the stand-in: its registry, devices and buffers. */
#include "standin.h"

#include <pthread.h>

bool poisoned;
ggml_backend_dev_t cpu_device;
void (*cpu_set_threads)(ggml_backend_t, int);
static void (*cpu_release_buffer)(ggml_backend_buffer_t);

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

/* Loads the CPU backend, and checks tables.h against its objects. */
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
