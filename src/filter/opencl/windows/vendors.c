#include "filter/opencl/windows/vendors.h"

#define COBJMACROS
#include <dxgi.h>

enum { MOST_ADAPTERS = 64 };

static const char *suffix_of(UINT vendor)
{
    switch (vendor) {
    case 0x1002: return "AMD";
    case 0x10de: return "NV";
    case 0x8086: return "INTEL";
    case 0x4d4f4351: return "QCOM";
    default: return NULL;
    }
}

size_t gv_preferred_vendors(const char **suffixes, size_t room)
{
    static const GUID factory_id = {
        0x770aae78, 0xf26f, 0x4dba, {0xa8, 0x29, 0x25, 0x3c, 0x83, 0xd1, 0xb3, 0x87}};
    typedef HRESULT(WINAPI * create_function)(const GUID *, void **);
    HMODULE dxgi = LoadLibraryW(L"dxgi.dll");
    create_function create =
        dxgi ? (create_function)(void (*)(void))GetProcAddress(dxgi, "CreateDXGIFactory1") : NULL;
    IDXGIFactory1 *factory = NULL;
    if (!create || FAILED(create(&factory_id, (void **)&factory))) return 0;
    size_t count = 0;
    IDXGIAdapter1 *adapter = NULL;
    for (UINT i = 0; i < MOST_ADAPTERS && count < room; i++) {
        if (FAILED(IDXGIFactory1_EnumAdapters1(factory, i, &adapter))) break;
        DXGI_ADAPTER_DESC1 about;
        if (SUCCEEDED(IDXGIAdapter1_GetDesc1(adapter, &about)) && suffix_of(about.VendorId))
            suffixes[count++] = suffix_of(about.VendorId);
        IDXGIAdapter1_Release(adapter);
    }
    IDXGIFactory1_Release(factory);
    return count;
}
