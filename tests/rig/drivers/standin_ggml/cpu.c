/* Finds the build's CPU backend, and learns from its objects how this ggml lays out its tables. */
#include "standin.h"

struct cpu cpu;

#ifdef LINKS_CPU
#include <ggml-cpu.h>

static ggml_backend_reg_t cpu_registry(void)
{
    return ggml_backend_cpu_reg();
}
#else
static ggml_backend_reg_t cpu_registry(void)
{
    static const char *const files[] = {"libggml-cpu.so.0", "libggml-cpu.so", "libggml-cpu-x64.so"};
    char path[PATH_MAX];
    void *lib = NULL;
    Dl_info base;
    if (!dladdr(ggml_backend_cpu_buffer_type(), &base)) give_up("cannot find", "libggml-base");
    int folder = (int)(file_name(base.dli_fname) - base.dli_fname);
    for (size_t i = 0; !lib && i < COUNT(files); i++)
        if (STORE(path, "%.*s%s", folder, base.dli_fname, files[i])) lib = dlopen(path, RTLD_NOW);
    ggml_backend_reg_t (*entry)(void) = lib ? dlsym(lib, "ggml_backend_cpu_reg") : NULL;
    if (!entry) give_up("no CPU backend beside", base.dli_fname);
    return entry();
}
#endif

static size_t slot_of(void *table, const void *pointer)
{
    for (size_t slot = 0; slot < MOST_SLOTS; slot++)
        if (SLOT(table, slot) == pointer) return slot;
    give_up("cannot continue", "this ggml's plugin tables are unknown");
}

void load_cpu(void)
{
    cpu.registry = cpu_registry();
    cpu.device = ggml_backend_reg_dev_get(cpu.registry, 0);
    cpu.set_threads = ggml_backend_reg_get_proc_address(cpu.registry, "ggml_backend_set_n_threads");
    ggml_backend_t stream = ggml_backend_dev_init(cpu.device, NULL);
    ggml_backend_buffer_t buffer = ggml_backend_alloc_buffer(stream, 64);
    GGML_ASSERT(cpu.set_threads && buffer);
    cpu.release_buffer = buffer->release;
    cpu.buffers_type = slot_of(buffer, ggml_backend_cpu_buffer_type());
    cpu.devices_registry = slot_of(cpu.device, cpu.registry);
    cpu.streams_device = slot_of(stream, cpu.device);
    /* Computing a graph is the last thing that the CPU's table offers. */
    cpu.streams_compute = cpu.streams_device - 1;
    while (!SLOT(stream, cpu.streams_compute)) cpu.streams_compute--;
    ggml_backend_buffer_free(buffer);
    ggml_backend_free(stream);
}
