/* A stand-in for libamdhip64, with -DMAJOR=5, 6 or 7; with -DHIPRTC or -DROCBLAS as well, for that
 * library. See standin_runtime.h. */
#if !defined(HIPRTC) && !defined(ROCBLAS)
#define IS_RUNTIME
#endif
#include "standin_runtime.h"

#ifndef MAJOR
#define MAJOR 6
#endif

#ifndef IS_RUNTIME
static struct runtime *hip(void)
{
    char soname[32];
    snprintf(soname, sizeof soname, "libamdhip64.so.%d", MAJOR);
    return runtime_of(soname);
}
#endif

#if defined(HIPRTC)

/* The code is the option that it was compiled with. */
static char code[256];

int hiprtcCreateProgram(const char **program, const char *source, const char *name, int headers,
                        const char **header_sources, const char **header_names)
{
    *program = source;
    return !name || headers || header_sources || header_names ? 3 : 0;
}

int hiprtcCompileProgram(const char *program, int count, const char **options)
{
    if (count != 1 || !strstr(program, "extern \"C\"")) return 5;
    snprintf(code, sizeof code, "%s", options[0]);
    note(hip(), hip()->current, "hiprtc");
    return is(&hip()->driver, "rtc_log", "") ? 0 : 6;
}

int hiprtcGetProgramLogSize(const char *program, size_t *size)
{
    *size = strlen(setting(&hip()->driver, "rtc_log").text);
    return !program;
}

int hiprtcGetProgramLog(const char *program, char *log)
{
    size_t size = 0;
    return hiprtcGetProgramLogSize(program, &size) || give(&hip()->driver, "rtc_log", log, size);
}

int hiprtcGetCodeSize(const char *program, size_t *size)
{
    *size = sizeof code;
    return !program;
}

int hiprtcGetCode(const char *program, char *bytes)
{
    memcpy(bytes, code, sizeof code);
    return !program;
}

#elif defined(ROCBLAS)

int rocblas_create_handle(void **handle)
{
    *handle = hip()->current;
    return 0;
}

int rocblas_sgemm(void *handle, int op_a, int op_b, int m, int n, int k, const float *alpha,
                  const float *a, int lda, const float *b, int ldb, const float *beta, float *c,
                  int ldc)
{
    if (op_a != 112 || op_b != 111 || *alpha != 1 || *beta != 0) return 11;
    if (k != SIDE || lda != SIDE || ldb != SIDE || ldc != SIDE) return 4;
    if (is(handle, "blas", "abort"))
        fprintf(stderr,
                "rocBLAS error: Cannot read TensileLibrary.dat: Illegal seek for GPU arch : %s\n",
                setting(handle, "arch").text);
    return multiply(hip(), handle, "blas", a, b, c, (unsigned)(m * n));
}

#else

static bool has_token(const struct device *device, const char *entry)
{
    return !strncmp(entry, "GPU-", 4) && is(device, "uuid", entry + 4) && !is(device, "uuid", "XX");
}

static bool is_6_2_or_later(void)
{
    return number(&standin.driver, "version") >= 60200000;
}

int hipInit(unsigned flags)
{
    const char *mask = getenv("HIP_VISIBLE_DEVICES");
    if (flags) return 1;
    apply_mask(&standin, getenv("ROCR_VISIBLE_DEVICES"), has_token);
    apply_mask(&standin, mask ? mask : getenv("CUDA_VISIBLE_DEVICES"),
               is_6_2_or_later() ? has_token : NULL);
    return start(&standin, MAJOR == 5 ? 101 : 100);
}

int hipRuntimeGetVersion(int *version)
{
    *version = (int)number(&standin.driver, "version");
    return 0;
}

const char *hipGetErrorName(int result)
{
    return result == 719 ? "hipErrorLaunchFailure" : "hipErrorUnknown";
}

int hipGetDeviceCount(int *count)
{
    return (*count = standin.visible_count) ? 0 : 100;
}

/* Bytes that gpuvet has no business with are junk, so that reading the wrong ones shows. */
static void describe(const struct device *device, char *properties, size_t size, size_t memory_at,
                     size_t arch_at)
{
    size_t memory = (size_t)number(device, "mem") << 20;
    memset(properties, '?', size);
    give(device, "name", properties, 256);
    give(device, "arch", properties + arch_at, 256);
    memcpy(properties + memory_at, &memory, sizeof memory);
}

int hipGetDeviceProperties(char *properties, int device)
{
    describe(standin.visible[device], properties, 792, 256, 396);
    return 0;
}

int hipDeviceGetUuid(char *uuid, int device)
{
    return give(standin.visible[device], "uuid", uuid, 16);
}

#if MAJOR >= 6
int hipGetDevicePropertiesR0600(char *properties, int device)
{
    int integrated = is_6_2_or_later() && number(standin.visible[device], "integrated");
    describe(standin.visible[device], properties, 1472, 288, 1160);
    memset(properties + 272, 0, 8);
    memcpy(properties + 396, &integrated, sizeof integrated);
    return hipDeviceGetUuid(properties + 256, device);
}
#endif

int hipDeviceGetPCIBusId(char *address, int room, int device)
{
    return give(standin.visible[device], "pci", address, (size_t)room);
}

int hipSetDevice(int device)
{
    return step(standin.current = standin.visible[device], "context");
}

int hipDeviceCanAccessPeer(int *can, int device, int peer)
{
    *can = device != peer;
    return 0;
}

int hipDeviceEnablePeerAccess(int peer, unsigned flags)
{
    standin.current->can_reach_peers = true;
    return standin.visible[peer] == standin.current || flags;
}

int hipStreamSynchronize(void *stream)
{
    return stream ? 400 : 0;
}

int hipMemGetInfo(size_t *available, size_t *total)
{
    *total = (size_t)number(standin.current, "mem") << 20;
    *available = *total / 2;
    return 0;
}

int hipMalloc(void **memory, size_t size)
{
    return allocate(memory, size, 2);
}

int hipHostMalloc(void **memory, size_t size, unsigned flags)
{
    return flags ? 1 : allocate_pinned(&standin, memory, size);
}

int hipMemcpy(void *to, const void *from, size_t size, int direction)
{
    if (direction != 1 && direction != 2) return 21;
    return transfer(&standin, standin.current, to, from, size);
}

int hipMemcpyPeer(void *to, int sink, const void *from, int source, size_t size)
{
    return transfer_to_peer(&standin, standin.visible[source], standin.visible[sink], to, from,
                            size);
}

/* A real hiprtc's code is an ELF file, whose notes name its target and its kernels. */
static bool is_code_for(const char *image, const char *target)
{
    char text[MOST_LINE + 32];
    uint64_t size = 0;
    snprintf(text, sizeof text, "--offload-arch=%s", target);
    if (memcmp(image, "\177ELF", 4) != 0) return strcmp(image, text) == 0;
    memcpy(&size, image + 40, sizeof size); /* up to the section headers */
    snprintf(text, sizeof text, "amdgcn-amd-amdhsa--%s", target);
    return memmem(image, size, text, strlen(text)) && memmem(image, size, "multiply.kd", 11);
}

int hipModuleLoadData(const char **module, const char *image)
{
    *module = image;
    if (!is_code_for(image, setting(standin.current, "arch").text)) return 209;
    return step(standin.current, "compile");
}

int hipModuleGetFunction(const char **function, const char *module, const char *name)
{
    *function = module;
    return strcmp(name, "multiply") ? 500 : 0;
}

int hipModuleLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                          unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                          void *stream, void **arguments, void **extra)
{
    if (!function || shared || stream || extra) return 1;
    return run_kernel(&standin, arguments, grid_x * grid_y * grid_z * block_x * block_y * block_z);
}

#endif
