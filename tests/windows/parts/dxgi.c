/* A dxgi.dll. The first line of its settings may have start=ACTION; each further one is an adapter:
 * name, luid (16 hex digits), vendor and software=yes. */
#define IS_RUNTIME
#include "standin_runtime.h"

#include <dxgi.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

static HRESULT describe(IDXGIAdapter1 *self, DXGI_ADAPTER_DESC1 *about)
{
    struct value name = setting(standin.current, "name"), luid = setting(standin.current, "luid");
    uint8_t bytes[16];
    if (!parse_uuid(luid.text, bytes)) give_up("bad setting", luid.text);
    *about = (DXGI_ADAPTER_DESC1){.DeviceId = 0x7550, .DedicatedVideoMemory = 16ULL << 30};
    MultiByteToWideChar(CP_UTF8, 0, name.text, -1, about->Description, 128);
    about->VendorId = (UINT)number(standin.current, "vendor");
    if (has(standin.current, "software")) about->Flags = DXGI_ADAPTER_FLAG_SOFTWARE;
    memcpy(&about->AdapterLuid, bytes, sizeof about->AdapterLuid);
    return S_OK;
}

static ULONG release_adapter(IDXGIAdapter1 *self)
{
    return 1;
}

static ULONG release_factory(IDXGIFactory1 *self)
{
    return 1;
}

static HRESULT list(IDXGIFactory1 *self, UINT index, IDXGIAdapter1 **found)
{
    static IDXGIAdapter1Vtbl table = {.GetDesc1 = describe, .Release = release_adapter};
    static IDXGIAdapter1 adapter = {&table};
    if (index >= (UINT)standin.count) return DXGI_ERROR_NOT_FOUND;
    standin.current = &standin.all[index];
    *found = &adapter;
    return S_OK;
}

HRESULT WINAPI CreateDXGIFactory1(REFIID riid, void **factory)
{
    static IDXGIFactory1Vtbl table = {.EnumAdapters1 = list, .Release = release_factory};
    static IDXGIFactory1 one = {&table};
    step(&standin.driver, "start");
    *factory = &one;
    return S_OK;
}
/* NOLINTEND(misc-unused-parameters) */
