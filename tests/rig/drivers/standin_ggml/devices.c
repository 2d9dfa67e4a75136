/* What ggml gets from the stand-in: its registry, devices and buffers. */
#include "standin.h"

#include <pthread.h>

#ifndef ENTRY
#define ENTRY ggml_backend_init
#endif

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
    ggml_backend_buffer_type_t type = ggml_backend_buffer_get_type(buffer);
    if (type != &pinned) GPU(type->device)->used -= ggml_backend_buffer_get_size(buffer);
    cpu.release_buffer(buffer);
}

static ggml_backend_buffer_t buffer_alloc(ggml_backend_buffer_type_t type, size_t size)
{
    struct gpu *g = type == &pinned ? NULL : GPU(type->device);
    if (g && g->mem && g->used + size > (size_t)g->mem << 20) return NULL;
    ggml_backend_buffer_t buffer =
        ggml_backend_buft_alloc_buffer(ggml_backend_cpu_buffer_type(), size);
    if (!buffer || (!g && getenv("GGML_CUDA_NO_PINNED"))) return buffer;
    if (g) g->used += size;
    SLOT(buffer, cpu.buffers_type) = type;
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
#ifdef OLLAMA
    if (CUDA_LIKE) return GGML_BACKEND_DEVICE_TYPE_GPU;
#endif
    return GPU(d)->type;
}

static void dev_memory(ggml_backend_dev_t d, size_t *available, size_t *total)
{
    *total = (size_t)GPU(d)->mem << 20;
    *available = *total ? *total - GPU(d)->used : 0;
}

#ifdef OLLAMA
/* As in its CUDA backend, there is no memory here, and an integrated GPU has a flag of its own. */
static void dev_props(ggml_backend_dev_t d, struct ggml_backend_dev_props *props)
{
    struct gpu *g = GPU(d);
    const char *place = g->label + strlen(backend.name);
    *(struct ollama_props *)props = (struct ollama_props){.name = g->label,
                                                          .description = g->name,
                                                          .id = *g->uuid ? g->uuid : place,
                                                          .type = dev_type(d),
                                                          .pci = g->pci,
                                                          .async = g->async,
                                                          .host_buffer = CUDA_LIKE,
                                                          .driver_version = {12},
                                                          .architecture = {0x11},
                                                          .integrated = g->type != dev_type(d),
                                                          .library = backend.name};
}
#else
static void dev_props(ggml_backend_dev_t d, struct ggml_backend_dev_props *props)
{
    struct gpu *g = GPU(d);
    *props = (struct ggml_backend_dev_props){
        .name = g->label,
        .description = g->name,
        .type = dev_type(d),
        .caps = {.async = g->async, .host_buffer = CUDA_LIKE && !getenv("GGML_CUDA_NO_PINNED")}};
    const char *id = *g->id ? g->id : *g->pci ? g->pci : NULL; /* it follows the type */
    if (HAS_DEVICE_IDS) memcpy((char *)&props->type + sizeof id, &id, sizeof id);
    if (*g->faults.refusal) abort_with(g->faults.refusal);
    dev_memory(d, &props->memory_free, &props->memory_total);
}
#endif

static bool dev_can_run(ggml_backend_dev_t d, const struct ggml_tensor *op)
{
    return !meets_trap(GPU(d), op, LACKS) && ggml_backend_dev_supports_op(cpu.device, op);
}

static bool dev_can_use(ggml_backend_dev_t d, ggml_backend_buffer_type_t type)
{
    return type == &GPU(d)->buffers || (type == &pinned && GPU(d)->faults.has[HOSTRACE]);
}

/* Large batches are taken even when the weights stay on the host (-ngl 0). A greedy device is of a
 * build without the variable. */
static bool dev_wants(ggml_backend_dev_t d, const struct ggml_tensor *op)
{
    const char *given = GPU(d)->faults.has[GREEDY] ? NULL : getenv("GGML_OP_OFFLOAD_MIN_BATCH");
    int64_t tokens = is_op(op, "MUL_MAT") ? op->ne[1] : is_op(op, "MUL_MAT_ID") ? op->ne[2] : 0;
    return CUDA_LIKE && tokens >= (given ? strtol(given, NULL, 10) : 32);
}

static const char *reg_name(UNUSED ggml_backend_reg_t r)
{
    return backend.name;
}
static size_t reg_count(UNUSED ggml_backend_reg_t r)
{
    return backend.claimed_count ? backend.claimed_count : visible_count;
}

static ggml_backend_dev_t reg_device(ggml_backend_reg_t r, size_t index)
{
    GGML_ASSERT(visible_count && index < reg_count(r));
    return &visible[index % visible_count]->table;
}

static struct ggml_backend_reg registry = {
    .name = reg_name, .count = reg_count, .device = reg_device};

static void fill_tables(struct gpu *g)
{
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
                                            .wants = dev_wants};
    SLOT(g, cpu.devices_registry) = &registry;
    g->buffers = (struct ggml_backend_buffer_type){.name = buffers_name,
                                                   .alloc = buffer_alloc,
                                                   .alignment = buffers_alignment,
                                                   .is_host = buffers_on_host,
                                                   .device = &g->table,
                                                   .user = g->label};
    if (backend.flavour != ODD) return;
    g->table.buffers = cpu.device->buffers;
    g->table.can_use = cpu.device->can_use;
    if (g->pins) g->table.host_buffers = cpu.device->buffers;
}

static void set_up_device(struct gpu *g, unsigned index)
{
    const char *blocking =
        getenv(backend.flavour == HIP ? "HIP_LAUNCH_BLOCKING" : "CUDA_LAUNCH_BLOCKING");
    fails(g->faults.at[AT_ENUMERATE]);
    if (g->faults.has[HOSTRACE]) g->async = true;
    if (CUDA_LIKE && blocking && strtol(blocking, NULL, 10) && !g->faults.has[STUBBORN])
        g->async = false;
    if (!*g->label && backend.flavour == OPENCL) strcpy(g->label, "GPUOpenCL");
    if (!*g->label) snprintf(g->label, sizeof g->label, "%s%u", backend.name, index);
    if (!*g->name) memcpy(g->name, g->label, sizeof g->label);
    g->used = (size_t)(g->taken < g->mem ? g->taken : g->mem) << 20;
    fill_tables(g);
}

static void set_up(void)
{
    fails(backend.faults[START]);
    load_cpu();
    registry.version = backend.api ? (int)backend.api : cpu.registry->version;
    choose_visible();
    for (unsigned i = 0; i < visible_count; i++) set_up_device(visible[i], i);
    if (visible_count) pinned = visible[0]->buffers;
    pinned.user = backend.flavour == HIP ? "ROCm_Host" : "CUDA_Host";
}

EXPORT int ggml_backend_score(void)
{
    return (int)backend.score;
}

EXPORT ggml_backend_reg_t ENTRY(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    return &registry;
}
