/* An OpenCL driver (ICD) for Linux and Windows. It has one platform, and its every kernel is a
 * multiply of square matrices. Never install it.
 *
 * One copy (not a link) of the library is one driver. standin_runtime.h has the form of its
 * settings, and those for a device's faults: context, compile, kernel, pin, upload, download, copy.
 *
 * Driver line
 *   name=TEXT        the platform's name, and the devices' vendor
 *   suffix=TEXT      the platform's ICD suffix, in place of ACME
 *   load= platforms= exit=   an ACTION or an error code; fault=platforms:hang says the same
 *   clash=NAME       it aborts when asked for platforms, if a library of this name is loaded
 *   icd2=yes         leaves its dispatch table to the loader, as version 2 of cl_khr_icd allows
 *   sealed=yes       its table is read-only, and it refuses a platform that points at another
 *   log=FILE         appends "PID EXE EVENT NAME", once per device and process: load, and compute.
 *                    Without a device the name is the library's. After load=ACTION comes leave
 * Device line
 *   name=TEXT  type=gpu|cpu|accelerator  vendor=0x1002  mem=MIB  unified=0|1
 *   uuid=HEX  luid=HEX   add cl_khr_device_uuid
 *   pci=0000:03:00.0     adds cl_khr_pci_bus_info
 *   arch=gfx942          the device tells its name and address only in AMD's way
 *
 * With -DIMPORTS it needs the library that part.c makes. */
#include "standin_runtime.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

/* The platform, a device, or anything made for a device. */
struct object {
    const cl_icd_dispatch *dispatch;
    void *loaders_data;
    struct device *device;
    void *memory;
    size_t size; /* of a context's list of devices, which is its memory */
};

static struct runtime runtime;
static cl_icd_dispatch table, tagged;
static const cl_icd_dispatch sealed;
static struct object platform = {.dispatch = &table}, devices[MOST_DEVICES];
static float *arguments[3];

static void log_driver_event(const char *event, const char *name)
{
    struct value log = setting(&runtime.driver, "log");
    log_event(log.text, event, name);
}

static void log_device_event(const char *event, const struct device *device)
{
    struct value name = setting(device, "name");
    log_driver_event(event, name.text);
}

__attribute__((constructor)) static void on_load(void)
{
    struct path self = own_path();
    stay_loaded();
    read_runtime(&runtime);
    if (!runtime.count) log_driver_event("load", file_name(self.text));
    for (int i = 0; i < runtime.count; i++) log_device_event("load", &runtime.all[i]);
    step(&runtime.driver, "load");
    if (has(&runtime.driver, "load")) log_driver_event("leave", file_name(self.text));
}

__attribute__((destructor)) static void on_unload(void)
{
    step(&runtime.driver, "exit");
}

static struct device *device_of(const void *object)
{
    return runtime.current = ((const struct object *)object)->device;
}

/* ---- queries ---- */

static cl_int answer(const void *value, size_t size, size_t room, void *to, size_t *needed)
{
    if (needed) *needed = size;
    if (to && room < size) return CL_INVALID_VALUE;
    if (to) memcpy(to, value, size);
    return CL_SUCCESS;
}

static cl_int answer_text(const char *text, size_t room, void *to, size_t *needed)
{
    return answer(text, strlen(text) + 1, room, to, needed);
}

#define ANSWER(type, value) answer(&(type){value}, sizeof(type), room, to, needed)
#define ANSWER_BYTES(bytes, size) answer(bytes, size, room, to, needed)
#define ANSWER_TEXT(text) answer_text(text, room, to, needed)

static cl_int platform_info(cl_platform_id id, cl_uint what, size_t room, void *to, size_t *needed)
{
    struct value name = setting(&runtime.driver, "name");
    struct value suffix = setting(&runtime.driver, "suffix");
    switch (what) {
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR: return ANSWER_TEXT(*name.text ? name.text : "Fake OpenCL");
    case CL_PLATFORM_VERSION: return ANSWER_TEXT("OpenCL 1.2 fake");
    case CL_PLATFORM_PROFILE: return ANSWER_TEXT("FULL_PROFILE");
    case CL_PLATFORM_EXTENSIONS: return ANSWER_TEXT("cl_khr_icd");
    case CL_PLATFORM_ICD_SUFFIX_KHR: return ANSWER_TEXT(*suffix.text ? suffix.text : "ACME");
    default: return CL_INVALID_VALUE;
    }
}

static cl_device_type type_of(const struct device *device)
{
    return is(device, "type", "cpu")           ? CL_DEVICE_TYPE_CPU
           : is(device, "type", "accelerator") ? CL_DEVICE_TYPE_ACCELERATOR
                                               : CL_DEVICE_TYPE_GPU;
}

static cl_int device_info(cl_device_id id, cl_uint what, size_t room, void *to, size_t *needed)
{
    const struct device *device = device_of(id);
    struct value name = setting(device, "name"), arch = setting(device, "arch"),
                 uuid = setting(device, "uuid"), luid = setting(device, "luid"),
                 address = setting(device, "pci"), extensions;
    uint8_t uuid_bytes[16], luid_bytes[16];
    uint32_t pci[4] = {0};
    if (!parse_uuid(uuid.text, uuid_bytes) || !parse_uuid(luid.text, luid_bytes) ||
        (*address.text && !parse_pci(address.text, pci)))
        give_up("bad setting", device->line);
    const uint8_t topology[24] = {1, [21] = (uint8_t)pci[1], (uint8_t)pci[2], (uint8_t)pci[3]};
    const cl_ulong mib = has(device, "mem") ? (cl_ulong)number(device, "mem") : 4096;
    snprintf(extensions.text, sizeof extensions.text, "%s %s",
             *arch.text      ? "cl_amd_device_attribute_query"
             : *address.text ? "cl_khr_pci_bus_info"
                             : "",
             *uuid.text || *luid.text ? "cl_khr_device_uuid" : "");
    switch (what) {
    case CL_DEVICE_NAME: return ANSWER_TEXT(*arch.text ? arch.text : name.text);
    case CL_DEVICE_BOARD_NAME_AMD: return ANSWER_TEXT(name.text);
    case CL_DEVICE_VENDOR: return platform_info(NULL, CL_PLATFORM_VENDOR, room, to, needed);
    case CL_DEVICE_VERSION: return platform_info(NULL, CL_PLATFORM_VERSION, room, to, needed);
    case CL_DRIVER_VERSION: return ANSWER_TEXT(*arch.text ? "3635.0 (HSA1.1,LC)" : "3.1");
    case CL_DEVICE_EXTENSIONS: return ANSWER_TEXT(extensions.text);
    case CL_DEVICE_PLATFORM: return ANSWER(void *, &platform);
    case CL_DEVICE_TYPE: return ANSWER(cl_device_type, type_of(device));
    case CL_DEVICE_VENDOR_ID: return ANSWER(cl_uint, (cl_uint)number(device, "vendor"));
    case CL_DEVICE_GLOBAL_MEM_SIZE: return ANSWER(cl_ulong, mib << 20);
    case CL_DEVICE_HOST_UNIFIED_MEMORY: return ANSWER(cl_bool, number(device, "unified") != 0);
    case CL_DEVICE_PCI_BUS_INFO_KHR: return ANSWER_BYTES(pci, sizeof pci);
    case CL_DEVICE_TOPOLOGY_AMD: return ANSWER_BYTES(topology, sizeof topology);
    case CL_DEVICE_UUID_KHR: return ANSWER_BYTES(uuid_bytes, CL_UUID_SIZE_KHR);
    case CL_DEVICE_LUID_KHR: return ANSWER_BYTES(luid_bytes, CL_LUID_SIZE_KHR);
    case CL_DEVICE_LUID_VALID_KHR: return ANSWER(cl_bool, *luid.text != 0);
    default: return CL_INVALID_VALUE;
    }
}

static cl_int list_devices(cl_platform_id id, cl_device_type type, cl_uint room, cl_device_id *to,
                           cl_uint *count)
{
    cl_uint found = 0;
    if (id != (void *)&platform) return CL_INVALID_PLATFORM;
    if (has(&runtime.driver, "sealed") && platform.dispatch != &sealed) return CL_INVALID_PLATFORM;
    for (int i = 0; i < runtime.count; i++) {
        if (!(type & (type_of(&runtime.all[i]) | (i ? 0 : CL_DEVICE_TYPE_DEFAULT)))) continue;
        devices[i] = platform;
        devices[i].device = &runtime.all[i];
        if (to && found < room) to[found] = (void *)&devices[i];
        found++;
    }
    if (count) *count = found;
    return found ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

/* ---- objects, of which none is ever freed ---- */

static void *made(void *object, cl_int *result, int code)
{
    if (result) *result = code;
    return code ? NULL : object;
}

static void *make(const void *parent, cl_int *result, int code)
{
    static struct object objects[1024];
    static size_t count;
    if (count == COUNT(objects)) give_up("cannot continue", "too many objects");
    objects[count] = platform;
    objects[count].device = device_of(parent);
    return made(&objects[count++], result, code);
}

static cl_context new_context(const cl_context_properties *properties, cl_uint count,
                              const cl_device_id *ids,
                              void (*notify)(const char *, const void *, size_t, void *),
                              void *user, cl_int *result)
{
    struct object *context = make(ids[0], result, step(device_of(ids[0]), "context"));
    if (!context) return NULL;
    context->size = count * sizeof(cl_device_id);
    context->memory = memcpy(allocated(malloc(context->size)), (const void *)ids, context->size);
    return (void *)context;
}

static cl_context context_of_type(const cl_context_properties *properties, cl_device_type type,
                                  void (*notify)(const char *, const void *, size_t, void *),
                                  void *user, cl_int *result)
{
    cl_device_id ids[MOST_DEVICES];
    cl_uint count = 0;
    cl_int code = list_devices((void *)&platform, type, MOST_DEVICES, ids, &count);
    return code ? made(NULL, result, code)
                : new_context(properties, count, ids, notify, user, result);
}

static cl_int context_info(cl_context context, cl_uint what, size_t room, void *to, size_t *needed)
{
    const struct object *object = (void *)context;
    return what == CL_CONTEXT_DEVICES ? ANSWER_BYTES(object->memory, object->size)
                                      : CL_INVALID_VALUE;
}

static cl_command_queue new_queue(cl_context context, cl_device_id id, cl_ulong flags,
                                  cl_int *result)
{
    return make(context, result, device_of(context) == device_of(id) ? 0 : CL_INVALID_DEVICE);
}

static cl_mem new_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                         cl_int *result)
{
    struct object *buffer = make(context, NULL, 0);
    return made(buffer, result,
                flags & CL_MEM_ALLOC_HOST_PTR
                    ? allocate_pinned(&runtime, &buffer->memory, size)
                    : allocate(&buffer->memory, size, CL_OUT_OF_HOST_MEMORY));
}

#define EVENTS cl_uint event_count, const cl_event *events, cl_event *event

static void *bytes_of(cl_mem buffer, size_t offset)
{
    return (char *)((struct object *)buffer)->memory + offset;
}

static void *map(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                 size_t offset, size_t size, EVENTS, cl_int *result)
{
    return made(bytes_of(buffer, offset), result, blocking ? CL_SUCCESS : CL_INVALID_VALUE);
}

static cl_int put(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                  size_t size, const void *from, EVENTS)
{
    if (!blocking) return CL_INVALID_VALUE;
    return transfer(&runtime, device_of(queue), bytes_of(buffer, offset), from, size);
}

static cl_int get(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                  size_t size, void *to, EVENTS)
{
    if (!blocking) return CL_INVALID_VALUE;
    return transfer(&runtime, device_of(queue), to, bytes_of(buffer, offset), size);
}

/* ---- kernels ---- */

static cl_program new_program(cl_context context, cl_uint count, const char **texts,
                              const size_t *sizes, cl_int *result)
{
    return make(context, result, 0);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *ids, const char *options,
                    void (*notify)(cl_program, void *), void *user)
{
    return step(device_of(program), "compile");
}

static cl_int build_log(cl_program program, cl_device_id id, cl_uint what, size_t room, void *to,
                        size_t *needed)
{
    return ANSWER_TEXT("\nwarning: odd\n error: the backend gave up\n1 error\n");
}

static cl_kernel new_kernel(cl_program program, const char *name, cl_int *result)
{
    return make(program, result, SAME(name, "multiply") ? 0 : CL_INVALID_KERNEL_NAME);
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    if (index >= COUNT(arguments) || size != sizeof(cl_mem)) return CL_INVALID_ARG_INDEX;
    arguments[index] = bytes_of(*(const cl_mem *)value, 0);
    return CL_SUCCESS;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *threads, const size_t *group, EVENTS)
{
    static bool has_computed[MOST_DEVICES];
    struct device *device = device_of(queue);
    if (device != device_of(kernel)) return CL_INVALID_CONTEXT;
    if (!has_computed[device - runtime.all]) log_device_event("compute", device);
    has_computed[device - runtime.all] = true;
    unsigned side = 1;
    while ((size_t)side * side < *threads) side++;
    return deliver_product(device, "kernel", arguments[0], arguments[1], arguments[2], side,
                           (unsigned)*threads);
}

static cl_int finish(cl_command_queue queue)
{
    return queue ? CL_SUCCESS : CL_INVALID_COMMAND_QUEUE;
}

/* ---- loader interface ---- */

/* clang-format off */
#define FUNCTIONS(X)                                                                               \
    X(clGetPlatformInfo, platform_info) X(clGetDeviceIDs, list_devices)                            \
    X(clGetDeviceInfo, device_info) X(clCreateContext, new_context)                                \
    X(clCreateContextFromType, context_of_type) X(clGetContextInfo, context_info)                  \
    X(clCreateCommandQueue, new_queue) X(clCreateProgramWithSource, new_program)                   \
    X(clBuildProgram, build) X(clGetProgramBuildInfo, build_log) X(clCreateKernel, new_kernel)     \
    X(clCreateBuffer, new_buffer) X(clEnqueueMapBuffer, map)                                       \
    X(clEnqueueWriteBuffer, put) X(clEnqueueReadBuffer, get)                                       \
    X(clSetKernelArg, set_argument) X(clEnqueueNDRangeKernel, launch) X(clFinish, finish)
/* clang-format on */
#define FILL(name, function) table.name = function;
#define FIND(name, function)                                                                       \
    if (SAME(wanted, #name)) return (void *)(function);

#define ENTRY(name, function) .name = (function),
static const cl_icd_dispatch sealed = {FUNCTIONS(ENTRY)};

static void *find_for_platform(cl_platform_id id, const char *wanted)
{
    FUNCTIONS(FIND)
    return NULL;
}

static cl_int set_loaders_data(cl_platform_id id, void *data)
{
    platform.loaders_data = data;
    return CL_SUCCESS;
}

static cl_int start_platform(void)
{
    FUNCTIONS(FILL)
    if (has(&runtime.driver, "sealed")) platform.dispatch = &sealed;
    if (has(&runtime.driver, "icd2")) {
        const cl_ulong tag = 0x4F50454E434C3331;
        memcpy((void *)&tagged.clGetPlatformIDs, &tag, sizeof tag);
        memcpy((void *)&tagged.clUnloadCompiler, &tag, sizeof tag);
        platform.dispatch = &tagged;
    }
    int result = step(&runtime.driver, "platforms");
    if (result != SOME_ERROR) return result;
    return is(&runtime.driver, "platforms", "crowded") ? CL_OUT_OF_HOST_MEMORY
                                                       : CL_PLATFORM_NOT_FOUND_KHR;
}

static cl_int list_platforms(cl_uint room, cl_platform_id *to, cl_uint *count)
{
    static bool started;
    static cl_int result;
    struct value rival = setting(&runtime.driver, "clash");
    abort_beside(rival.text);
    if (!started) result = start_platform();
    started = true;
    if (count) *count = !result;
    if (room && to && !result) *to = (void *)&platform;
    return result;
}

#ifdef IMPORTS
int imported_part(void);
EXPORT int (*const import)(void) = imported_part;
#endif

static void *find(const char *wanted)
{
    FIND(clIcdGetPlatformIDsKHR, list_platforms)
    FIND(clGetPlatformInfo, platform_info)
    FIND(clFinishACME, finish)
    if (!has(&runtime.driver, "icd2")) return NULL;
    FIND(clIcdGetFunctionAddressForPlatformKHR, find_for_platform)
    FIND(clIcdSetPlatformDispatchDataKHR, set_loaders_data)
    return NULL;
}

void *clGetExtensionFunctionAddress(const char *func_name)
{
    return find(func_name);
}
/* NOLINTEND(misc-unused-parameters) */
