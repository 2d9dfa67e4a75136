/* Stands in for Khronos' OpenCL.dll, as far as listing goes: its first call starts every driver in
 * the registry, and no variable can stop that. */
#include "fault.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#define TABLE(object) (*(const cl_icd_dispatch *const *)(object))

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
    HKEY key = NULL;
    wchar_t path[PATH_ROOM];
    cl_uint count = 0;
    RegOpenKeyW(HKEY_LOCAL_MACHINE, L"SOFTWARE\\Khronos\\OpenCL\\Vendors", &key);
    for (DWORD i = 0;; i++) {
        DWORD room = PATH_ROOM, type = 0, off = 1, size = sizeof off;
        if (RegEnumValueW(key, i, path, &room, NULL, &type, (BYTE *)&off, &size)) break;
        HMODULE driver = type == REG_DWORD && !off ? LoadLibraryW(path) : NULL;
        if (!driver) continue;
        void *(*find)(const char *) =
            (void *)GetProcAddress(driver, "clGetExtensionFunctionAddress");
        cl_api_clGetPlatformIDs list = find("clIcdGetPlatformIDsKHR");
        cl_platform_id platform = NULL;
        list(1, &platform, NULL);
        if (count < num_entries) platforms[count] = platform;
        count++;
    }
    RegCloseKey(key);
    if (num_platforms) *num_platforms = count;
    return count ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name,
                         size_t param_value_size, void *param_value, size_t *param_value_size_ret)
{
    return TABLE(platform)->clGetPlatformInfo(platform, param_name, param_value_size, param_value,
                                              param_value_size_ret);
}
