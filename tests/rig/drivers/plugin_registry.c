/* A libggml that links no backend, like that of a GGML_BACKEND_DL build. In place of the real one,
 * it turns the rig's llama.cpp into a build that finds all its backends as plugins: in the
 * executable's folder, then the current one, then the file that GGML_BACKEND_PATH names.
 *
 * With -DENTRY=ggml_backend_cpu_reg or the like, this file is instead such a plugin, which
 * forwards to a backend library of the linked build. */
#define _GNU_SOURCE
#include "fault.h"

#include <ggml-backend.h>

#ifdef ENTRY

ggml_backend_reg_t ENTRY(void);

EXPORT ggml_backend_reg_t ggml_backend_init(void)
{
    return ENTRY();
}

#else

static ggml_backend_reg_t backends[32];
static ggml_backend_dev_t devices[128];
static size_t backend_count, device_count;

size_t ggml_backend_reg_count(void)
{
    return backend_count;
}

ggml_backend_reg_t ggml_backend_reg_get(size_t index)
{
    return backends[index];
}

ggml_backend_reg_t ggml_backend_reg_by_name(const char *name)
{
    for (size_t i = 0; i < backend_count; i++)
        if (!strcasecmp(ggml_backend_reg_name(backends[i]), name)) return backends[i];
    return NULL;
}

size_t ggml_backend_dev_count(void)
{
    return device_count;
}

ggml_backend_dev_t ggml_backend_dev_get(size_t index)
{
    return devices[index];
}

ggml_backend_dev_t ggml_backend_dev_by_name(const char *name)
{
    for (size_t i = 0; i < device_count; i++)
        if (!strcasecmp(ggml_backend_dev_name(devices[i]), name)) return devices[i];
    return NULL;
}

ggml_backend_dev_t ggml_backend_dev_by_type(enum ggml_backend_dev_type type)
{
    for (size_t i = 0; i < device_count; i++)
        if (ggml_backend_dev_type(devices[i]) == type) return devices[i];
    return NULL;
}

ggml_backend_t ggml_backend_init_by_type(enum ggml_backend_dev_type type, const char *params)
{
    ggml_backend_dev_t device = ggml_backend_dev_by_type(type);
    return device ? ggml_backend_dev_init(device, params) : NULL;
}

ggml_backend_t ggml_backend_init_by_name(const char *name, const char *params)
{
    ggml_backend_dev_t device = ggml_backend_dev_by_name(name);
    return device ? ggml_backend_dev_init(device, params) : NULL;
}

void ggml_backend_register(ggml_backend_reg_t reg)
{
    for (size_t i = 0; i < backend_count; i++)
        if (backends[i] == reg) return;
    size_t count = ggml_backend_reg_dev_count(reg);
    if (backend_count == COUNT(backends) || device_count + count > COUNT(devices))
        give_up("too many backends or devices", ggml_backend_reg_name(reg));
    backends[backend_count++] = reg;
    for (size_t i = 0; i < count; i++) devices[device_count++] = ggml_backend_reg_dev_get(reg, i);
}

ggml_backend_reg_t ggml_backend_load(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    ggml_backend_reg_t (*init)(void) = library ? dlsym(library, "ggml_backend_init") : NULL;
    ggml_backend_reg_t reg = init ? init() : NULL;
    if (reg) ggml_backend_register(reg);
    return reg;
}

void ggml_backend_load_all(void)
{
    static const char *const names[] = {"cuda", "hip", "vulkan", "opencl", "hexagon", "cpu"};
    char own[PATH_MAX], path[PATH_MAX + 32];
    if (!realpath("/proc/self/exe", own)) give_up("cannot find", "own executable");
    *basename(own) = 0;
    for (size_t i = 0; i < COUNT(names); i++) {
        snprintf(path, sizeof path, "%slibggml-%s.so", own, names[i]);
        if (access(path, F_OK)) snprintf(path, sizeof path, "./libggml-%s.so", names[i]);
        ggml_backend_load(path);
    }
    const char *extra = getenv("GGML_BACKEND_PATH");
    if (extra) ggml_backend_load(extra);
}

#endif
