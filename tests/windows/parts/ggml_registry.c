/* The ggml.dll of a build that links its OpenCL backend, so that any call starts that. */
#include "fault.h"

#include <ggml-cpu.h>

ggml_backend_reg_t ggml_backend_opencl_reg(void);

static ggml_backend_reg_t backends[8];
static ggml_backend_dev_t devices[32];
static size_t backend_count, device_count;

static ggml_backend_reg_t add(ggml_backend_reg_t backend)
{
    for (size_t i = 0; i < ggml_backend_reg_dev_count(backend); i++)
        devices[device_count++] = ggml_backend_reg_dev_get(backend, i);
    return backends[backend_count++] = backend;
}

size_t ggml_backend_reg_count(void)
{
    if (backend_count) return backend_count;
    add(ggml_backend_opencl_reg());
    add(ggml_backend_cpu_reg());
    return backend_count;
}

ggml_backend_reg_t ggml_backend_reg_get(size_t index)
{
    return index < ggml_backend_reg_count() ? backends[index] : NULL;
}

size_t ggml_backend_dev_count(void)
{
    return ggml_backend_reg_count() ? device_count : 0;
}

ggml_backend_dev_t ggml_backend_dev_get(size_t index)
{
    return index < ggml_backend_dev_count() ? devices[index] : NULL;
}

static ggml_backend_reg_t load(HMODULE plugin)
{
    ggml_backend_reg_t (*start)(void) = (void *)GetProcAddress(plugin, "ggml_backend_init");
    return plugin && start && ggml_backend_reg_count() ? add(start()) : NULL;
}

/* Like ggml's, it takes the path in the ANSI code page. */
ggml_backend_reg_t ggml_backend_load(const char *path)
{
    return load(LoadLibraryA(path));
}

/* From the executable's folder, else from the current one. */
void ggml_backend_load_all(void)
{
    static const wchar_t *const names[] = {L"ggml-hip.dll", L"ggml-hexagon.dll"};
    wchar_t folder[PATH_ROOM], path[PATH_ROOM];
    GetModuleFileNameW(NULL, folder, PATH_ROOM);
    *wcsrchr(folder, L'\\') = L'\0';
    for (size_t i = 0; i < COUNT(names); i++) {
        if (SearchPathW(folder, names[i], NULL, PATH_ROOM, path, NULL) ||
            SearchPathW(L".", names[i], NULL, PATH_ROOM, path, NULL))
            load(LoadLibraryW(path));
    }
}
