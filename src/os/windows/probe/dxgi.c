/* The adapters as DXGI lists them, with what the graphics kernel adds. */
#include "os/adapters.h"
#include "os/probe.h"
#include "os/windows/win32.h"

#define COBJMACROS
#include <initguid.h>

#include <dxgi.h>

enum { MAX_ADAPTERS = 64, MICROSOFT = 0x1414, BASIC_RENDER_DRIVER = 0x8c };

/* From d3dkmthk.h, which mingw-w64 lacks. */
enum { QUERY_ADDRESS = 6, QUERY_TYPE = 15 };
enum {
    TYPE_SOFTWARE = 1 << 2,
    TYPE_HYBRID_DISCRETE = 1 << 4,
    TYPE_HYBRID_INTEGRATED = 1 << 5,
    TYPE_INDIRECT_DISPLAY = 1 << 6,
    TYPE_PARAVIRTUAL = 1 << 7,
};
struct kernel_adapter {
    LUID luid;
    UINT handle;
};
struct kernel_query {
    UINT handle;
    int what;
    void *answer;
    UINT size;
};
typedef LONG(WINAPI *kernel_function)(void *);

static bool ask_kernel(LUID luid, int what, void *answer, UINT size)
{
    HMODULE gdi = LoadLibraryExW(L"gdi32.dll", NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
    kernel_function open_adapter =
        (kernel_function)gv_library_function(gdi, "D3DKMTOpenAdapterFromLuid");
    kernel_function query = (kernel_function)gv_library_function(gdi, "D3DKMTQueryAdapterInfo");
    kernel_function close_adapter = (kernel_function)gv_library_function(gdi, "D3DKMTCloseAdapter");
    struct kernel_adapter adapter = {.luid = luid};
    if (!open_adapter || !query || !close_adapter || open_adapter(&adapter) != 0) return false;
    bool answered = query(&(struct kernel_query){adapter.handle, what, answer, size}) == 0;
    close_adapter(&adapter.handle);
    return answered;
}

/* The kernel does not tell the PCI domain, which is 0 on all but large servers. */
static const char *pci_address(struct arena *arena, const DXGI_ADAPTER_DESC1 *about)
{
    struct {
        UINT bus, device, function;
    } at = {0};
    /* A GPU on ACPI, as Adreno is, has a vendor of four letters. */
    if (about->VendorId > 0xffff || !ask_kernel(about->AdapterLuid, QUERY_ADDRESS, &at, sizeof at))
        return NULL;
    if (at.bus > 0xff || at.device > 0x1f || at.function > 7) return NULL;
    return gv_format(arena, "0000:%02x:%02x.%x", at.bus, at.device, at.function);
}

/* Byte by byte, as Vulkan, OpenCL and CUDA give it. */
static const char *luid_text(struct arena *arena, const LUID *luid)
{
    const char *text = "";
    for (size_t i = 0; i < sizeof *luid; i++)
        text = gv_format(arena, "%s%02x", text, ((const unsigned char *)luid)[i]);
    return text;
}

static void add_adapter(struct arena *arena, DXGI_ADAPTER_DESC1 *about, adapter_list *adapters)
{
    UINT type = 0;
    if (!ask_kernel(about->AdapterLuid, QUERY_TYPE, &type, sizeof type)) type = 0;
    bool basic = about->VendorId == MICROSOFT && about->DeviceId == BASIC_RENDER_DRIVER;
    /* A virtual display shows up as a second copy of the GPU that renders for it. */
    if (basic || about->Flags & DXGI_ADAPTER_FLAG_SOFTWARE ||
        type & (TYPE_SOFTWARE | TYPE_INDIRECT_DISPLAY))
        return;
    about->Description[COUNT(about->Description) - 1] = L'\0';
    struct adapter adapter = {.name = gv_trim(arena, gv_narrow(arena, about->Description)),
                              .pci = type & TYPE_PARAVIRTUAL ? NULL : pci_address(arena, about),
                              .luid = luid_text(arena, &about->AdapterLuid),
                              .vendor = about->VendorId,
                              .product = about->DeviceId,
                              .vram_bytes = about->DedicatedVideoMemory,
                              .gtt_bytes = about->SharedSystemMemory};
    if (type & TYPE_HYBRID_DISCRETE) adapter.kind = KIND_DISCRETE;
    if (type & TYPE_HYBRID_INTEGRATED) adapter.kind = KIND_INTEGRATED;
    APPEND(arena, *adapters, adapter);
}

const char *gv_list_adapters(struct arena *arena, adapter_list *adapters)
{
    typedef HRESULT(WINAPI * create_function)(const IID *, void **);
    const char *problem = NULL;
    void *dxgi = gv_library_open(arena, "dxgi.dll", &problem);
    if (!dxgi) return problem;
    create_function create = (create_function)gv_library_function(dxgi, "CreateDXGIFactory1");
    void *made = NULL;
    HRESULT result = create ? create(&IID_IDXGIFactory1, &made) : E_NOTIMPL;
    if (FAILED(result) || !made)
        return gv_format(arena, "CreateDXGIFactory1 gave 0x%08lX", (unsigned long)result);

    IDXGIFactory1 *factory = made;
    IDXGIAdapter1 *adapter = NULL;
    for (UINT i = 0; i < MAX_ADAPTERS; i++) {
        if (FAILED(IDXGIFactory1_EnumAdapters1(factory, i, &adapter))) break;
        DXGI_ADAPTER_DESC1 about = {0};
        if (SUCCEEDED(IDXGIAdapter1_GetDesc1(adapter, &about)))
            add_adapter(arena, &about, adapters);
        IDXGIAdapter1_Release(adapter);
    }
    IDXGIFactory1_Release(factory);
    return NULL;
}
