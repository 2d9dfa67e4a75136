/* What tests/rig/odd_ggml.c uses of glibc, so that it builds for Windows. */
#ifndef TESTS_WINDOWS_DLFCN_H
#define TESTS_WINDOWS_DLFCN_H

#include <windows.h>

#define program_invocation_short_name "program"

typedef struct {
    char dli_fname[MAX_PATH];
} Dl_info;

static inline int dladdr(const void *address, Dl_info *about)
{
    HMODULE module = NULL;
    return GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, address, &module) &&
           GetModuleFileNameA(module, about->dli_fname, MAX_PATH);
}

#endif
