/* The stand-in's settings file, and its log. */
#include "standin.h"

enum { LOAD, EXIT };

static const char *const flavours[] = {"hip", "cuda", "opencl", "hexagon"};
const char *const registry_names[] = {"ROCm", "CUDA", "OpenCL", "HTP"};
static const char *const fault_names[] = {"mulmat:abort", "blas:abort", "poison",       "wrong",
                                          "wrong:quant",  "wrong:f16",  "wrong:vector", "noop",
                                          "nan",          "hostrace",   "stubborn",     NULL};

struct gpu gpus[MOST_GPUS];
size_t gpu_count;
int flavour = -1;
static enum action backend_faults[2];
static char log_path[PATH_MAX];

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

void log_first_use(struct gpu *g)
{
    if (atomic_exchange(&g->logged_pid, getpid()) != getpid())
        log_event(log_path, flavours[flavour], *g->pci ? g->pci : g->name);
}
