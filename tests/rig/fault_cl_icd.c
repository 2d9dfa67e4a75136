/* fault_cl_icd.c - an OpenCL driver (ICD) for tests. It either fails when the loader asks
 * for its platforms, as some real drivers do, or forwards to PoCL and presents up to 12
 * healthy GPUs of your choice. Linux only. Never install it.
 *
 * Build:  cc -O2 -shared -fPIC -pthread -o NAME.so fault_cl_icd.c -ldl
 * Select: mkdir vendors; echo /abs/NAME.so > vendors/NAME.icd
 *         OCL_ICD_VENDORS=/abs/vendors clinfo -l
 *
 * One copy (not a link) of the library is one driver with one platform. Several copies,
 * and PoCL itself, can be in one process. Settings come only from the file NAME.so.conf
 * beside the copy. The first line describes the driver and may be empty; each further
 * line is one device. Lines that start with # do not count. Settings are separated by
 * commas, so no value can contain one. For example:
 *
 *   name=Acme OpenCL,log=/abs/events.log
 *   name=Good dGPU,uuid=a0,pci=0000:03:00.0,vendor=0x1002,mem=16384,unified=0
 *
 * A missing file, a bad setting or a PoCL that will not load ends the process with a
 * message and status 78, so that a broken test is not mistaken for a working one.
 *
 * Driver line
 *   name=TEXT        the platform's name, also used as platform and device vendor
 *   real=PATH        the PoCL library (default libpocl.so.2)
 *   fault=platforms:ACTION   what clIcdGetPlatformIDsKHR does; PoCL is not needed. ACTION
 *                    is segv, abort, hang (sleeps forever), spin (100% CPU forever), exit0
 *                    (calls exit(0)) or error (no platform). fault=none does nothing
 *   clash=NAME       it aborts there if a library with this file name is loaded already
 *   log=FILE         appends lines "PID EXE-BASENAME EVENT DEVICE-NAME", each event once
 *                    per device and process:
 *                      load     the library was loaded (name "-" if it has no device)
 *                      compute  a kernel was enqueued
 * Device line
 *   name=TEXT  type=gpu|cpu|accelerator (default gpu)  vendor=0x1002
 *   uuid=HEX         up to 32 digits, zeros appended; adds cl_khr_device_uuid
 *   pci=0000:03:00.0 adds cl_khr_pci_bus_info
 *   unified=0|1      CL_DEVICE_HOST_UNIFIED_MEMORY (default 0, as on a discrete card)
 *   mem=MIB          the memory size reported; it is not enforced
 *
 * To show one card through both APIs, give it the same uuid= and pci= in fault_vk_icd.c.
 * Limits: a context holds one device (clCreateContextFromType takes the first that fits),
 * there are no sub-devices or extension functions, and version strings still say PoCL.
 */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include "fault.h"
#include "rival.h"

#include <CL/cl_icd.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

#define MAX_GPUS 12

/* Every OpenCL object starts with a pointer to its dispatch table. Our platform and
 * devices are our own objects. Contexts, queues, programs and kernels are PoCL's, pointed
 * at their device's private copy of the table, which also tells us whose they are. */
struct gpu {
    const cl_icd_dispatch *dispatch;
    cl_icd_dispatch table;
    char name[256];
    cl_device_type type;
    cl_uchar uuid[CL_UUID_SIZE_KHR];
    cl_uint pci[4]; /* laid out as cl_device_pci_bus_info_khr */
    cl_uint vendor, mem_mib, unified;
    bool has_uuid, has_pci;
    atomic_int logged_by; /* the process that last logged "compute" */
};

static struct {
    const cl_icd_dispatch *dispatch;
    cl_icd_dispatch table;
    char name[256], real[PATH_MAX], log[PATH_MAX], clash[NAME_MAX + 1];
    enum action fault;
    cl_uint gpu_count;
    struct gpu gpus[MAX_GPUS];
} driver = {.name = "Fake OpenCL", .real = "libpocl.so.2"};

static const cl_icd_dispatch *real;
static cl_platform_id real_platform;
static cl_device_id real_device;

/* ---- settings ---- */

static bool parse_type(const char *text, cl_device_type *out)
{
    *out = SAME(text, "gpu")           ? CL_DEVICE_TYPE_GPU
           : SAME(text, "cpu")         ? CL_DEVICE_TYPE_CPU
           : SAME(text, "accelerator") ? CL_DEVICE_TYPE_ACCELERATOR
                                       : 0;
    return *out != 0;
}

static bool parse_driver_setting(const char *key, const char *value)
{
    if (SAME(key, "name")) return parse_text(value, driver.name, sizeof driver.name);
    if (SAME(key, "real")) return parse_text(value, driver.real, sizeof driver.real);
    if (SAME(key, "log")) return parse_text(value, driver.log, sizeof driver.log);
    if (SAME(key, "clash")) return parse_text(value, driver.clash, sizeof driver.clash);
    return SAME(key, "fault") &&
           parse_fault(value, (const char *[]){"platforms", NULL}, &driver.fault);
}

static bool parse_setting(void *device, const char *key, char *value)
{
    struct gpu *gpu = device;
    if (!gpu) return parse_driver_setting(key, value);
    if (SAME(key, "name")) return parse_text(value, gpu->name, sizeof gpu->name);
    if (SAME(key, "type")) return parse_type(value, &gpu->type);
    if (SAME(key, "uuid")) return gpu->has_uuid = parse_uuid(value, gpu->uuid);
    if (SAME(key, "pci")) return gpu->has_pci = parse_pci(value, gpu->pci);
    if (SAME(key, "vendor")) return parse_number(value, &gpu->vendor);
    if (SAME(key, "mem")) return parse_number(value, &gpu->mem_mib);
    return SAME(key, "unified") && parse_number(value, &gpu->unified) && gpu->unified <= 1;
}

static void *add_gpu(const char *library)
{
    if (driver.gpu_count == MAX_GPUS) give_up("more than 12 devices", library);
    struct gpu *gpu = &driver.gpus[driver.gpu_count];
    gpu->type = CL_DEVICE_TYPE_GPU;
    snprintf(gpu->name, sizeof gpu->name, "Fake GPU %u", driver.gpu_count++);
    return gpu;
}

__attribute__((constructor)) static void on_load(void)
{
    read_settings(stay_loaded(&driver), add_gpu, parse_setting);
    if (!driver.gpu_count) log_event(driver.log, "load", "-");
    for (cl_uint i = 0; i < driver.gpu_count; i++)
        log_event(driver.log, "load", driver.gpus[i].name);
}

/* ---- objects ---- */

static struct gpu *owner(const void *object)
{
    return (struct gpu *)(*(char *const *)object - offsetof(struct gpu, table));
}

/* Makes a new PoCL object belong to the same device as parent. */
static void *adopt(const void *parent, void *object)
{
    if (object) *(const cl_icd_dispatch **)object = owner(parent)->dispatch;
    return object;
}

static void *refuse(cl_int *status, cl_int why)
{
    if (status) *status = why;
    return NULL;
}

/* ---- queries ---- */

struct query {
    size_t room;
    void *out;
    size_t *size;
};

static cl_int answer(struct query q, const void *value, size_t size)
{
    if (q.out && q.room < size) return CL_INVALID_VALUE;
    if (q.out) memcpy(q.out, value, size);
    if (q.size) *q.size = size;
    return CL_SUCCESS;
}

#define ANSWER(q, type, value) answer(q, &(type){value}, sizeof(type))

static cl_int answer_text(struct query q, const char *text)
{
    return answer(q, text, strlen(text) + 1);
}

/* PoCL's extensions plus ours, as text or as a list with versions. */
static cl_int answer_extensions(struct query q, const struct gpu *gpu, cl_device_info what)
{
    const cl_name_version extra[] = {{CL_MAKE_VERSION(1, 0, 0), "cl_khr_device_uuid"},
                                     {CL_MAKE_VERSION(1, 0, 0), "cl_khr_pci_bus_info"}};
    const bool wanted[] = {gpu->has_uuid, gpu->has_pci};
    char list[16384];
    size_t size;
    cl_int status =
        real->clGetDeviceInfo(real_device, what, sizeof list - sizeof extra, list, &size);
    if (status != CL_SUCCESS) return status;
    for (size_t i = 0; i < 2; i++) {
        if (!wanted[i]) continue;
        if (what == CL_DEVICE_EXTENSIONS) {
            size = strlen(list);
            size += (size_t)snprintf(list + size, sizeof list - size, " %s", extra[i].name) + 1;
        } else {
            memcpy(list + size, &extra[i], sizeof *extra);
            size += sizeof *extra;
        }
    }
    return answer(q, list, size);
}

static cl_int hook_GetPlatformInfo(cl_platform_id id, cl_platform_info what, size_t room, void *out,
                                   size_t *size)
{
    struct query q = {room, out, size};
    if (!real || id != (cl_platform_id)&driver) return CL_INVALID_PLATFORM;
    if (what == CL_PLATFORM_NAME || what == CL_PLATFORM_VENDOR) return answer_text(q, driver.name);
    if (what == CL_PLATFORM_ICD_SUFFIX_KHR) return answer_text(q, "FAKE");
    return real->clGetPlatformInfo(real_platform, what, room, out, size);
}

static cl_int hook_GetDeviceInfo(cl_device_id id, cl_device_info what, size_t room, void *out,
                                 size_t *size)
{
    const struct gpu *gpu = owner(id);
    struct query q = {room, out, size};
    switch (what) {
    case CL_DEVICE_NAME: return answer_text(q, gpu->name);
    case CL_DEVICE_VENDOR: return answer_text(q, driver.name);
    case CL_DEVICE_TYPE: return ANSWER(q, cl_device_type, gpu->type);
    case CL_DEVICE_PLATFORM: return ANSWER(q, void *, &driver);
    case CL_DEVICE_HOST_UNIFIED_MEMORY: return ANSWER(q, cl_bool, gpu->unified);
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES: return ANSWER(q, cl_uint, 0);
    case CL_DEVICE_PARTITION_PROPERTIES: return ANSWER(q, cl_device_partition_property, 0);
    case CL_DEVICE_EXTENSIONS:
    case CL_DEVICE_EXTENSIONS_WITH_VERSION: return answer_extensions(q, gpu, what);
    }
    if (what == CL_DEVICE_VENDOR_ID && gpu->vendor) return ANSWER(q, cl_uint, gpu->vendor);
    if (what == CL_DEVICE_GLOBAL_MEM_SIZE && gpu->mem_mib)
        return ANSWER(q, cl_ulong, (cl_ulong)gpu->mem_mib << 20);
    if (what == CL_DEVICE_PCI_BUS_INFO_KHR && gpu->has_pci)
        return answer(q, &gpu->pci, sizeof gpu->pci);
    if (gpu->has_uuid) switch (what) {
        case CL_DEVICE_UUID_KHR: return answer(q, gpu->uuid, sizeof gpu->uuid);
        case CL_DRIVER_UUID_KHR: return answer(q, "fault_cl_icd\0\0\0", CL_UUID_SIZE_KHR);
        case CL_DEVICE_LUID_VALID_KHR: return ANSWER(q, cl_bool, CL_FALSE);
        case CL_DEVICE_LUID_KHR: return ANSWER(q, cl_ulong, 0);
        case CL_DEVICE_NODE_MASK_KHR: return ANSWER(q, cl_uint, 0);
        }
    return real->clGetDeviceInfo(real_device, what, room, out, size);
}

static cl_int hook_GetContextInfo(cl_context context, cl_context_info what, size_t room, void *out,
                                  size_t *size)
{
    if (what == CL_CONTEXT_DEVICES)
        return ANSWER(((struct query){room, out, size}), void *, owner(context));
    return real->clGetContextInfo(context, what, room, out, size);
}

static cl_int hook_GetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info what,
                                       size_t room, void *out, size_t *size)
{
    if (what == CL_QUEUE_DEVICE)
        return ANSWER(((struct query){room, out, size}), void *, owner(queue));
    return real->clGetCommandQueueInfo(queue, what, room, out, size);
}

static cl_int hook_GetProgramInfo(cl_program program, cl_program_info what, size_t room, void *out,
                                  size_t *size)
{
    if (what == CL_PROGRAM_DEVICES)
        return ANSWER(((struct query){room, out, size}), void *, owner(program));
    return real->clGetProgramInfo(program, what, room, out, size);
}

static cl_int hook_GetProgramBuildInfo(cl_program program, cl_device_id id,
                                       cl_program_build_info what, size_t room, void *out,
                                       size_t *size)
{
    (void)id;
    return real->clGetProgramBuildInfo(program, real_device, what, room, out, size);
}

static cl_int hook_GetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id id,
                                          cl_kernel_work_group_info what, size_t room, void *out,
                                          size_t *size)
{
    (void)id;
    return real->clGetKernelWorkGroupInfo(kernel, real_device, what, room, out, size);
}

/* ---- devices, contexts and queues ---- */

static cl_int hook_GetDeviceIDs(cl_platform_id id, cl_device_type type, cl_uint room,
                                cl_device_id *list, cl_uint *count)
{
    cl_uint found = 0;
    (void)id;
    if (list ? !room : !count) return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < driver.gpu_count; i++) {
        if (!(type & (driver.gpus[i].type | (i ? 0 : CL_DEVICE_TYPE_DEFAULT)))) continue;
        if (list && found < room) list[found] = (cl_device_id)&driver.gpus[i];
        found++;
    }
    if (count) *count = found;
    return found ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static cl_int keep_device(cl_device_id id)
{
    (void)id;
    return CL_SUCCESS;
}

typedef void context_callback(const char *, const void *, size_t, void *);

/* The properties, which normally just name our platform, are not passed on. */
static cl_context hook_CreateContext(const cl_context_properties *props, cl_uint count,
                                     const cl_device_id *ids, context_callback *notify, void *data,
                                     cl_int *status)
{
    (void)props;
    if (!count || !ids) return refuse(status, CL_INVALID_VALUE);
    if (count > 1) return refuse(status, CL_DEVICE_NOT_AVAILABLE);
    return adopt(ids[0], real->clCreateContext(NULL, 1, &real_device, notify, data, status));
}

static cl_context hook_CreateContextFromType(const cl_context_properties *props,
                                             cl_device_type type, context_callback *notify,
                                             void *data, cl_int *status)
{
    cl_device_id id;
    if (hook_GetDeviceIDs(NULL, type, 1, &id, NULL) != CL_SUCCESS)
        return refuse(status, CL_DEVICE_NOT_FOUND);
    return hook_CreateContext(props, 1, &id, notify, data, status);
}

static cl_command_queue hook_CreateCommandQueue(cl_context context, cl_device_id id,
                                                cl_command_queue_properties props, cl_int *status)
{
    if (id != (cl_device_id)owner(context)) return refuse(status, CL_INVALID_DEVICE);
    return adopt(context, real->clCreateCommandQueue(context, real_device, props, status));
}

static cl_command_queue hook_CreateCommandQueueWithProperties(cl_context context, cl_device_id id,
                                                              const cl_queue_properties *props,
                                                              cl_int *status)
{
    if (id != (cl_device_id)owner(context)) return refuse(status, CL_INVALID_DEVICE);
    return adopt(context,
                 real->clCreateCommandQueueWithProperties(context, real_device, props, status));
}

/* ---- programs and kernels; a context has one device, so device lists say nothing new ---- */

typedef void build_callback(cl_program, void *);

static cl_program hook_CreateProgramWithSource(cl_context context, cl_uint count,
                                               const char **texts, const size_t *sizes,
                                               cl_int *status)
{
    return adopt(context, real->clCreateProgramWithSource(context, count, texts, sizes, status));
}

static cl_program hook_CreateProgramWithIL(cl_context context, const void *code, size_t size,
                                           cl_int *status)
{
    return adopt(context, real->clCreateProgramWithIL(context, code, size, status));
}

static cl_program hook_CreateProgramWithBinary(cl_context context, cl_uint count,
                                               const cl_device_id *ids, const size_t *sizes,
                                               const unsigned char **binaries, cl_int *each,
                                               cl_int *status)
{
    if (count != 1 || !ids) return refuse(status, CL_INVALID_VALUE);
    return adopt(context, real->clCreateProgramWithBinary(context, 1, &real_device, sizes, binaries,
                                                          each, status));
}

static cl_program hook_CreateProgramWithBuiltInKernels(cl_context context, cl_uint count,
                                                       const cl_device_id *ids, const char *names,
                                                       cl_int *status)
{
    if (count != 1 || !ids) return refuse(status, CL_INVALID_VALUE);
    return adopt(context,
                 real->clCreateProgramWithBuiltInKernels(context, 1, &real_device, names, status));
}

static cl_int hook_BuildProgram(cl_program program, cl_uint count, const cl_device_id *ids,
                                const char *options, build_callback *notify, void *data)
{
    (void)count, (void)ids;
    return real->clBuildProgram(program, 1, &real_device, options, notify, data);
}

static cl_int hook_CompileProgram(cl_program program, cl_uint count, const cl_device_id *ids,
                                  const char *options, cl_uint header_count,
                                  const cl_program *headers, const char **names,
                                  build_callback *notify, void *data)
{
    (void)count, (void)ids;
    return real->clCompileProgram(program, 1, &real_device, options, header_count, headers, names,
                                  notify, data);
}

static cl_program hook_LinkProgram(cl_context context, cl_uint count, const cl_device_id *ids,
                                   const char *options, cl_uint part_count, const cl_program *parts,
                                   build_callback *notify, void *data, cl_int *status)
{
    (void)count, (void)ids;
    return adopt(context, real->clLinkProgram(context, 1, &real_device, options, part_count, parts,
                                              notify, data, status));
}

static cl_kernel hook_CreateKernel(cl_program program, const char *name, cl_int *status)
{
    return adopt(program, real->clCreateKernel(program, name, status));
}

static cl_kernel hook_CloneKernel(cl_kernel kernel, cl_int *status)
{
    return adopt(kernel, real->clCloneKernel(kernel, status));
}

static cl_int hook_CreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel *list,
                                          cl_uint *count)
{
    cl_uint made = 0;
    cl_int status = real->clCreateKernelsInProgram(program, room, list, &made);
    for (cl_uint i = 0; status == CL_SUCCESS && list && i < made; i++) adopt(program, list[i]);
    if (count) *count = made;
    return status;
}

static cl_int hook_EnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dims,
                                        const size_t *offset, const size_t *global,
                                        const size_t *local, cl_uint wait_count,
                                        const cl_event *waits, cl_event *event)
{
    struct gpu *gpu = owner(queue);
    if (atomic_exchange(&gpu->logged_by, getpid()) != getpid())
        log_event(driver.log, "compute", gpu->name);
    return real->clEnqueueNDRangeKernel(queue, kernel, dims, offset, global, local, wait_count,
                                        waits, event);
}

static cl_int hook_EnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                               const cl_event *waits, cl_event *event)
{
    const size_t one = 1;
    return hook_EnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, wait_count, waits, event);
}

/* ---- what PoCL must not see, because it would be handed our platform or device ---- */

static cl_int hook_CreateSubDevices(cl_device_id id, const cl_device_partition_property *props,
                                    cl_uint room, cl_device_id *list, cl_uint *count)
{
    (void)id, (void)props, (void)room, (void)list, (void)count;
    return CL_INVALID_VALUE;
}

static cl_int hook_UnloadPlatformCompiler(cl_platform_id id)
{
    (void)id;
    return CL_SUCCESS;
}

static void *hook_GetExtensionFunctionAddressForPlatform(cl_platform_id id, const char *name)
{
    (void)id, (void)name;
    return NULL;
}

/* ---- loader interface ---- */

#define HOOKS(X)                                                                                   \
    X(GetPlatformInfo)                                                                             \
    X(GetDeviceIDs)                                                                                \
    X(GetDeviceInfo)                                                                               \
    X(GetContextInfo)                                                                              \
    X(GetCommandQueueInfo)                                                                         \
    X(GetProgramInfo)                                                                              \
    X(GetProgramBuildInfo)                                                                         \
    X(GetKernelWorkGroupInfo)                                                                      \
    X(CreateContext)                                                                               \
    X(CreateContextFromType)                                                                       \
    X(CreateCommandQueue)                                                                          \
    X(CreateCommandQueueWithProperties)                                                            \
    X(CreateProgramWithSource)                                                                     \
    X(CreateProgramWithIL)                                                                         \
    X(CreateProgramWithBinary)                                                                     \
    X(CreateProgramWithBuiltInKernels)                                                             \
    X(BuildProgram)                                                                                \
    X(CompileProgram)                                                                              \
    X(LinkProgram)                                                                                 \
    X(CreateKernel)                                                                                \
    X(CloneKernel)                                                                                 \
    X(CreateKernelsInProgram)                                                                      \
    X(EnqueueNDRangeKernel)                                                                        \
    X(EnqueueTask)                                                                                 \
    X(CreateSubDevices) X(UnloadPlatformCompiler) X(GetExtensionFunctionAddressForPlatform)

static void connect_to_pocl(void)
{
    void *library = dlopen(driver.real, RTLD_NOW | RTLD_NODELETE);
    if (!library) give_up("cannot load PoCL", dlerror());
    void *(*lookup)(const char *) = dlsym(library, "clGetExtensionFunctionAddress");
    cl_api_clGetPlatformIDs list = lookup ? lookup("clIcdGetPlatformIDsKHR") : NULL;
    if (!list || list(1, &real_platform, NULL) != CL_SUCCESS)
        give_up("no platform in", driver.real);
    real = *(const cl_icd_dispatch **)real_platform;
    if (real->clGetDeviceIDs(real_platform, CL_DEVICE_TYPE_ALL, 1, &real_device, NULL) !=
        CL_SUCCESS)
        give_up("no device in", driver.real);

    driver.table = *real;
#define PATCH(fn) driver.table.cl##fn = hook_##fn;
    HOOKS(PATCH)
    driver.table.clRetainDevice = driver.table.clReleaseDevice = keep_device;
    driver.dispatch = &driver.table;
    for (struct gpu *gpu = driver.gpus; gpu < driver.gpus + driver.gpu_count; gpu++) {
        gpu->table = driver.table;
        gpu->dispatch = &gpu->table;
    }
}

static cl_int get_platforms(cl_uint room, cl_platform_id *list, cl_uint *count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (count) *count = 0;
    abort_beside(driver.clash);
    if (fails(driver.fault)) return CL_PLATFORM_NOT_FOUND_KHR;
    if (list ? !room : !count) return CL_INVALID_VALUE;
    pthread_once(&once, connect_to_pocl);
    if (list) list[0] = (cl_platform_id)&driver;
    if (count) *count = 1;
    return CL_SUCCESS;
}

EXPORT cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *platforms,
                                     cl_uint *num_platforms)
{
    return get_platforms(num_entries, platforms, num_platforms);
}

EXPORT void *clGetExtensionFunctionAddress(const char *name)
{
    if (SAME(name, "clIcdGetPlatformIDsKHR")) return (void *)get_platforms;
    if (SAME(name, "clGetPlatformInfo")) return (void *)hook_GetPlatformInfo;
    return NULL;
}
