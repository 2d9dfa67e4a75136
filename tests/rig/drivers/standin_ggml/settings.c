/* The stand-in's settings file, and its log. */
#include "standin.h"

static const char *const flavours[] = {"odd", "hip", "cuda", "opencl", "hexagon", NULL};
static const char *const registry_names[] = {"Odd", "ROCm", "CUDA", "OpenCL", "HTP"};

struct backend backend = {.score = 1};

static bool backend_setting(const char *key, const char *value)
{
    static const char *const stages[] = {"load", "start", "exit", NULL};
    if (SAME(key, "log")) return STORE(backend.log.text, "%s", value);
    if (SAME(key, "fault")) return parse_fault(value, stages, backend.faults);
    if (SAME(key, "api")) return parse_number(value, &backend.api);
    if (SAME(key, "count")) return parse_number(value, &backend.claimed_count);
    if (SAME(key, "score")) return parse_number(value, &backend.score);
    return SAME(key, "backend") && (backend.flavour = find_word(value, flavours)) >= 0;
}

static bool fault_setting(struct faults *faults, const char *key, const char *value)
{
    static const char *const stages[] = {"enumerate", "context", "compute", NULL};
    static const char *const kinds[] = {"mulmat:abort", "blas:abort", "poison", "hostrace",
                                        "stubborn",     "greedy",     NULL};
    if (SAME(key, "copy")) return faults->loses_copies = SAME(value, "lost");
    if (SAME(key, "refuse")) return STORE(faults->refusal, "%s", value);
    if (parse_trap(faults, key, value)) return true;
    if (!SAME(key, "fault")) return false;
    int kind = find_word(value, kinds);
    if (kind < 0) return parse_fault(value, stages, faults->at);
    faults->has[kind] = true;
    return CUDA_LIKE || kind != HOSTRACE;
}

static bool parse_type(const char *text, enum ggml_backend_dev_type *type)
{
    if (SAME(text, "igpu") && HAS_DEVICE_IDS) *type = (enum ggml_backend_dev_type)TYPE_INTEGRATED;
    if (SAME(text, "accel")) *type = GGML_BACKEND_DEVICE_TYPE_ACCEL;
    return SAME(text, "gpu") || *type != GGML_BACKEND_DEVICE_TYPE_GPU;
}

static bool parse_token(struct gpu *g, const char *text)
{
    char h[32];
    size_t digits = strlen(text);
    if (digits > sizeof h || text[strspn(text, "0123456789abcdefABCDEF")]) return false;
    memcpy(memset(h, '0', sizeof h), text, digits);
    if (backend.flavour == HIP) return STORE(g->uuid, "GPU-%.16s", h);
    return STORE(g->uuid, "GPU-%.8s-%.4s-%.4s-%.4s-%.12s", h, h + 8, h + 12, h + 16, h + 20);
}

static bool are_all_set(char *names)
{
    while (names)
        if (!getenv(next_field(&names, '+'))) return false;
    return true;
}

static bool parse_setting(void *device, const char *key, char *value)
{
    struct gpu *g = device;
    uint32_t p[4];
    if (!g) return backend_setting(key, value);
    if (SAME(key, "name")) return STORE(g->name, "%s", value);
    if (SAME(key, "label")) return STORE(g->label, "%s", value);
    if (SAME(key, "id")) return STORE(g->id, "%s", value);
    if (SAME(key, "type")) return parse_type(value, &g->type);
    if (SAME(key, "uuid")) return parse_token(g, value);
    if (SAME(key, "mem")) return parse_number(value, &g->mem);
    if (SAME(key, "taken")) return parse_number(value, &g->taken);
    if (SAME(key, "slow")) return parse_number(value, &g->slow);
    if (SAME(key, "async")) return g->async = parse_number(value, &g->delay_ms);
    if (SAME(key, "unless")) return g->cured |= are_all_set(value), true;
    if (SAME(key, "host"))
        return g->pins = (g->faults.loses_reads = SAME(value, "lossy")) || SAME(value, "ok");
    if (SAME(key, "pci"))
        return CUDA_LIKE && parse_pci(value, p) &&
               STORE(g->pci, "%04x:%02x:%02x.%x", p[0], p[1], p[2], p[3]);
    return fault_setting(&g->faults, key, value);
}

void *add_gpu(const char *library)
{
    if (backend.gpu_count == MOST_GPUS) give_up("too many devices", library);
    struct gpu *g = &backend.gpus[backend.gpu_count++];
    g->type = GGML_BACKEND_DEVICE_TYPE_GPU;
    g->mem = backend.flavour == ODD ? 4096 : 8192;
    g->delay_ms = 20;
    return g;
}

__attribute__((constructor)) static void on_load(void)
{
    struct path self = own_path();
    stay_loaded();
#ifndef _WIN32
    struct path given = self; /* in a mirror, a link */
    if (!realpath(given.text, self.text)) give_up("cannot find", given.text);
#endif
    read_settings(self.text, add_gpu, parse_setting);
    backend.name = registry_names[backend.flavour];
    memcpy(backend.folder.text, self.text, (size_t)(file_name(self.text) - self.text));
    for (struct gpu *g = backend.gpus; g < backend.gpus + backend.gpu_count; g++) {
        if (CUDA_LIKE && !*g->pci) give_up("a device has no pci", self.text);
        if (g->cured) memset(&g->faults, 0, sizeof g->faults);
    }
    fails(backend.faults[LOAD]);
}

__attribute__((destructor)) static void on_unload(void)
{
    fails(backend.faults[EXIT]);
}

void log_first_use(struct gpu *g)
{
    if (atomic_exchange(&g->logged_pid, getpid()) != getpid())
        log_event(backend.log.text, flavours[backend.flavour], *g->pci ? g->pci : g->name);
}
