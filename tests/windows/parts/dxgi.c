/* A dxgi.dll. Section 0 of its settings may have a fault; each further one is an adapter: name,
 * luid (16 hex digits), vendor (hex) and software=yes. */
#include "fault.h"

#include <dxgi.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

static int section;

static HRESULT describe(IDXGIAdapter1 *self, DXGI_ADAPTER_DESC1 *about)
{
    char text[SETTING_ROOM];
    *about = (DXGI_ADAPTER_DESC1){.DeviceId = 0x7550, .DedicatedVideoMemory = 16ULL << 30};
    MultiByteToWideChar(CP_UTF8, 0, setting(section, L"name", text), -1, about->Description, 128);
    about->VendorId = strtoul(setting(section, L"vendor", text), NULL, 16);
    if (*setting(section, L"software", text)) about->Flags = DXGI_ADAPTER_FLAG_SOFTWARE;
    unsigned long long luid = _byteswap_uint64(strtoull(setting(section, L"luid", text), NULL, 16));
    memcpy(&about->AdapterLuid, &luid, sizeof luid);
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
    char name[SETTING_ROOM];
    section = (int)index + 1;
    *found = &adapter;
    return *setting(section, L"name", name) ? S_OK : DXGI_ERROR_NOT_FOUND;
}

HRESULT WINAPI CreateDXGIFactory1(REFIID riid, void **factory)
{
    static IDXGIFactory1Vtbl table = {.EnumAdapters1 = list, .Release = release_factory};
    static IDXGIFactory1 one = {&table};
    char fault[SETTING_ROOM];
    commit_fault(setting(0, L"fault", fault));
    *factory = &one;
    return S_OK;
}
/* NOLINTEND(misc-unused-parameters) */
