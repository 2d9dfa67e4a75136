/* An OpenCL driver with one GPU, whose every kernel is a multiply of square matrices.
 *
 *   name=TEXT    of the platform and the device
 *   luid=HEX     16 digits
 *   fault=KIND   when it is asked for its platforms: one of fault.h's
 *   load=KIND    the same, while it is being loaded
 *   icd2=yes     leaves its dispatch table to the loader, as version 2 of cl_khr_icd allows */
#include "fault.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

static cl_icd_dispatch table, tagged;

/* Serves as every object but a buffer. */
static struct object {
    const cl_icd_dispatch *table;
    void *loaders_data;
} one = {&table, NULL};

struct _cl_mem {
    struct object object;
    float values[];
};
static cl_mem arguments[3];

static cl_int answer(const void *value, size_t size, size_t room, void *to, size_t *needed)
{
    if (needed) *needed = size;
    if (to && room < size) return CL_INVALID_VALUE;
    if (to) memcpy(to, value, size);
    return CL_SUCCESS;
}
#define ANSWER(type, value) answer(&(type){value}, sizeof(type), room, to, needed)
#define TEXT_ANSWER(text) answer(text, strlen(text) + 1, room, to, needed)

static cl_int platform_info(cl_platform_id id, cl_uint what, size_t room, void *to, size_t *needed)
{
    char name[SETTING_ROOM];
    if (what == CL_PLATFORM_ICD_SUFFIX_KHR) return TEXT_ANSWER("ACME");
    setting(0, L"name", name);
    return TEXT_ANSWER(name);
}

static cl_int device_info(cl_device_id id, cl_uint what, size_t room, void *to, size_t *needed)
{
    char luid[SETTING_ROOM];
    setting(0, L"luid", luid);
    switch (what) {
    case CL_DEVICE_NAME: return platform_info(NULL, CL_PLATFORM_NAME, room, to, needed);
    case CL_DEVICE_TYPE: return ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_GLOBAL_MEM_SIZE: return ANSWER(cl_ulong, 4ULL << 30);
    case CL_DEVICE_HOST_UNIFIED_MEMORY: return ANSWER(cl_bool, CL_FALSE);
    case CL_DEVICE_EXTENSIONS: return TEXT_ANSWER("cl_khr_device_uuid");
    case CL_DEVICE_LUID_VALID_KHR: return ANSWER(cl_bool, *luid != 0);
    case CL_DEVICE_LUID_KHR: return ANSWER(cl_ulong, _byteswap_uint64(strtoull(luid, NULL, 16)));
    default: return CL_INVALID_VALUE;
    }
}

static cl_int list_one(cl_uint room, void *to, cl_uint *count)
{
    if (count) *count = 1;
    if (room && to) *(void **)to = &one;
    return CL_SUCCESS;
}

static cl_int list_devices(cl_platform_id id, cl_device_type type, cl_uint room, cl_device_id *to,
                           cl_uint *count)
{
    return list_one(room, (void *)to, count);
}

static void *made(void *object, cl_int *code)
{
    if (code) *code = object ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    return object;
}

static cl_context new_context(const cl_context_properties *properties, cl_uint count,
                              const cl_device_id *devices,
                              void (*notify)(const char *, const void *, size_t, void *),
                              void *user, cl_int *code)
{
    return made(&one, code);
}

static cl_command_queue new_queue(cl_context context, cl_device_id device, cl_ulong flags,
                                  cl_int *code)
{
    return made(&one, code);
}

static cl_program new_program(cl_context context, cl_uint count, const char **source,
                              const size_t *sizes, cl_int *code)
{
    return made(&one, code);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices,
                    const char *options, void (*notify)(cl_program, void *), void *user)
{
    return CL_SUCCESS;
}

static cl_kernel new_kernel(cl_program program, const char *name, cl_int *code)
{
    return made(&one, code);
}

static cl_mem new_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                         cl_int *code)
{
    cl_mem buffer = calloc(1, sizeof *buffer + size);
    if (buffer) buffer->object = one;
    return made(buffer, code);
}

#define EVENTS cl_uint event_count, const cl_event *events, cl_event *event

static void *map(cl_command_queue queue, cl_mem buffer, cl_bool wait, cl_map_flags flags, size_t at,
                 size_t size, EVENTS, cl_int *code)
{
    return made((char *)buffer->values + at, code);
}

static cl_int put(cl_command_queue queue, cl_mem buffer, cl_bool wait, size_t at, size_t size,
                  const void *from, EVENTS)
{
    return answer(from, size, size, (char *)buffer->values + at, NULL);
}

static cl_int get(cl_command_queue queue, cl_mem buffer, cl_bool wait, size_t at, size_t size,
                  void *to, EVENTS)
{
    return answer((char *)buffer->values + at, size, size, to, NULL);
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    return answer(value, size, sizeof(cl_mem), (void *)&arguments[index % 3], NULL);
}

static cl_int multiply(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                       const size_t *offset, const size_t *threads, const size_t *group, EVENTS)
{
    size_t side = 1;
    while (side * side < *threads) side++;
    const float *a = arguments[0]->values, *b = arguments[1]->values;
    for (size_t at = 0; at < *threads; at++) {
        float sum = 0;
        for (size_t k = 0; k < side; k++) sum += a[at % side * side + k] * b[at / side * side + k];
        arguments[2]->values[at] = sum;
    }
    return CL_SUCCESS;
}

static cl_int finish(cl_command_queue queue)
{
    return CL_SUCCESS;
}

/* clang-format off */
#define FUNCTIONS(X)                                                                               \
    X(clGetPlatformInfo, platform_info) X(clGetDeviceIDs, list_devices)                            \
    X(clGetDeviceInfo, device_info) X(clCreateContext, new_context)                                \
    X(clCreateCommandQueue, new_queue) X(clCreateProgramWithSource, new_program)                   \
    X(clBuildProgram, build) X(clCreateKernel, new_kernel)                                         \
    X(clCreateBuffer, new_buffer) X(clEnqueueMapBuffer, map)                                       \
    X(clEnqueueWriteBuffer, put) X(clEnqueueReadBuffer, get)                                       \
    X(clSetKernelArg, set_argument) X(clEnqueueNDRangeKernel, multiply)                            \
    X(clFinish, finish)
/* clang-format on */
#define FILL(name, function) table.name = function;
#define FIND(name, function)                                                                       \
    if (!strcmp(wanted, #name)) return (void *)(function);

static void *find_for_platform(cl_platform_id platform, const char *wanted)
{
    FUNCTIONS(FIND)
    return NULL;
}

static cl_int set_loaders_data(cl_platform_id platform, void *data)
{
    one.loaders_data = data;
    return CL_SUCCESS;
}

static cl_int list_platforms(cl_uint room, cl_platform_id *to, cl_uint *count)
{
    static bool started;
    char text[SETTING_ROOM];
    if (started) return list_one(room, (void *)to, count);
    started = true;
    log_event("start");
    commit_fault(setting(0, L"fault", text));
    FUNCTIONS(FILL)
    if (*setting(0, L"icd2", text)) {
        const cl_ulong tag = 0x4F50454E434C3331;
        memcpy((void *)&tagged.clGetPlatformIDs, &tag, sizeof tag);
        memcpy((void *)&tagged.clUnloadCompiler, &tag, sizeof tag);
        one.table = &tagged;
    }
    return list_one(room, (void *)to, count);
}

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *reserved)
{
    char text[SETTING_ROOM];
    if (reason == DLL_PROCESS_ATTACH) commit_fault(setting(0, L"load", text));
    return TRUE;
}

#ifdef NEEDS_ABSENT_DLL
void absent(void);
EXPORT void (*const import)(void) = absent;
#endif

static void *find(const char *wanted)
{
    FIND(clIcdGetPlatformIDsKHR, list_platforms)
    FIND(clIcdGetFunctionAddressForPlatformKHR, find_for_platform)
    FIND(clIcdSetPlatformDispatchDataKHR, set_loaders_data)
    FIND(clFinishACME, finish)
    return NULL;
}

void *clGetExtensionFunctionAddress(const char *func_name)
{
    return find(func_name);
}
/* NOLINTEND(misc-unused-parameters) */
