/* ggml.dll. With LINKS_OPENCL it imports that backend, and any call starts it. */
#include "ggml.h"

static struct backend *backends[8];
static size_t count;

size_t ggml_backend_reg_count(void)
{
#ifdef LINKS_OPENCL
    if (!count) backends[count++] = ggml_backend_opencl_reg();
#endif
    return count;
}

struct backend *ggml_backend_reg_get(size_t index)
{
    return backends[index];
}

static struct backend *load(HMODULE plugin)
{
    struct backend *(*start)(void) = (void *)GetProcAddress(plugin, "ggml_backend_init");
    if (!plugin || !start || !ggml_version()) return NULL;
    size_t at = ggml_backend_reg_count();
    count++;
    return backends[at] = start();
}

/* Like ggml's, it takes the path in the ANSI code page. */
struct backend *ggml_backend_load(const char *path)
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
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (SearchPathW(folder, names[i], NULL, PATH_ROOM, path, NULL) ||
            SearchPathW(L".", names[i], NULL, PATH_ROOM, path, NULL))
            load(LoadLibraryW(path));
    }
}
