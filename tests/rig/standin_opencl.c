/* A stand-in for a vendor's OpenCL driver. Unlike fault_cl_icd.c, it needs no PoCL, and its devices
 * can have the faults of standin_runtime.h. They tell their address only in AMD's way. */
#define IS_RUNTIME
#include "standin_runtime.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>

/* The platform, a device, or anything made for a device. */
struct object {
    const cl_icd_dispatch *dispatch;
    struct device *device;
    void *memory;
};

static cl_icd_dispatch table;
static struct object platform = {.dispatch = &table}, devices[MOST_DEVICES];
static void *arguments[3];

static struct device *device_of(const void *object)
{
    return standin.current = ((const struct object *)object)->device;
}

static void *make(const void *parent, cl_int *result, int code)
{
    static struct object objects[1024];
    static size_t count;
    if (count == 1024) abort();
    *result = code;
    objects[count] = (struct object){&table, device_of(parent), NULL};
    return code ? NULL : &objects[count++];
}

static cl_int answer(const void *value, size_t size, size_t room, void *out, size_t *needed)
{
    if (needed) *needed = size;
    if (out && room < size) return CL_INVALID_VALUE;
    if (out) memcpy(out, value, size);
    return CL_SUCCESS;
}

static cl_int answer_text(const char *text, size_t room, void *out, size_t *needed)
{
    return answer(text, strlen(text) + 1, room, out, needed);
}

static cl_int get_devices(cl_platform_id id, cl_device_type type, cl_uint room, cl_device_id *list,
                          cl_uint *count)
{
    if (id != (void *)&platform || !(type & CL_DEVICE_TYPE_GPU)) return CL_DEVICE_NOT_FOUND;
    if (count) *count = (cl_uint)standin.count;
    for (cl_uint i = 0; i < room && i < (cl_uint)standin.count; i++) {
        devices[i] = (struct object){&table, &standin.all[i], NULL};
        list[i] = (void *)&devices[i];
    }
    return CL_SUCCESS;
}

static cl_int get_info(cl_device_id id, cl_device_info what, size_t room, void *out, size_t *size)
{
    const struct device *device = device_of(id);
    const cl_device_type type = CL_DEVICE_TYPE_GPU;
    struct value pci = setting(device, "pci");
    unsigned char topology[24] = {1};
    topology[21] = (unsigned char)strtoul(pci.text + strlen("0000:"), NULL, 16);
    switch (what) {
    case CL_DEVICE_TYPE: return answer(&type, sizeof type, room, out, size);
    case CL_DEVICE_NAME: return answer_text(setting(device, "arch").text, room, out, size);
    case CL_DEVICE_EXTENSIONS: return answer_text("cl_amd_device_attribute_query", room, out, size);
    case CL_DRIVER_VERSION: return answer_text("3635.0 (HSA1.1,LC)", room, out, size);
    case CL_DEVICE_BOARD_NAME_AMD:
        return answer_text(setting(device, "name").text, room, out, size);
    case CL_DEVICE_TOPOLOGY_AMD: return answer(topology, sizeof topology, room, out, size);
    default: return CL_INVALID_VALUE;
    }
}

static cl_context make_context(const cl_context_properties *properties, cl_uint count,
                               const cl_device_id *ids,
                               void (*notify)(const char *, const void *, size_t, void *),
                               void *user, cl_int *result)
{
    (void)properties, (void)count, (void)notify, (void)user;
    return make(ids[0], result, step(device_of(ids[0]), "context"));
}

static cl_command_queue make_queue(cl_context context, cl_device_id id,
                                   cl_command_queue_properties properties, cl_int *result)
{
    (void)id, (void)properties;
    return make(context, result, 0);
}

static cl_mem make_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                          cl_int *result)
{
    (void)host;
    struct object *buffer = make(context, result, 0);
    *result = flags & CL_MEM_ALLOC_HOST_PTR
                  ? allocate_pinned(&standin, &buffer->memory, size)
                  : allocate(&buffer->memory, size, CL_OUT_OF_HOST_MEMORY);
    return *result ? NULL : (void *)buffer;
}

#define EVENTS cl_uint waiting, const cl_event *waits, cl_event *event
#define IGNORE_EVENTS (void)waiting, (void)waits, (void)event

static char *bytes_of(cl_mem buffer)
{
    return ((struct object *)buffer)->memory;
}

static void *map(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                 size_t offset, size_t size, EVENTS, cl_int *result)
{
    (void)queue, (void)flags, (void)size, IGNORE_EVENTS;
    *result = blocking ? CL_SUCCESS : CL_INVALID_VALUE;
    return bytes_of(buffer) + offset;
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, const void *from, EVENTS)
{
    IGNORE_EVENTS;
    return blocking ? transfer(&standin, device_of(queue), bytes_of(buffer) + offset, from, size)
                    : CL_INVALID_VALUE;
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                          size_t size, void *to, EVENTS)
{
    IGNORE_EVENTS;
    return blocking ? transfer(&standin, device_of(queue), to, bytes_of(buffer) + offset, size)
                    : CL_INVALID_VALUE;
}

static cl_program make_program(cl_context context, cl_uint count, const char **texts,
                               const size_t *sizes, cl_int *result)
{
    (void)count, (void)texts, (void)sizes;
    return make(context, result, 0);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *ids, const char *options,
                    void (*notify)(cl_program, void *), void *user)
{
    (void)count, (void)ids, (void)options, (void)notify, (void)user;
    return step(device_of(program), "compile");
}

static cl_int get_log(cl_program program, cl_device_id id, cl_program_build_info what, size_t room,
                      void *out, size_t *size)
{
    (void)program, (void)id, (void)what;
    return answer_text("\nwarning: odd\n error: the backend gave up\n1 error\n", room, out, size);
}

static cl_kernel make_kernel(cl_program program, const char *name, cl_int *result)
{
    return make(program, result, strcmp(name, "multiply") ? CL_INVALID_KERNEL_NAME : 0);
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    if (!kernel || index >= 3 || size != sizeof(cl_mem)) return CL_INVALID_ARG_INDEX;
    arguments[index] = &(*(struct object *const *)value)->memory;
    return CL_SUCCESS;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *threads, const size_t *group, EVENTS)
{
    (void)dimensions, (void)offset, (void)group, IGNORE_EVENTS;
    if (device_of(queue) != device_of(kernel)) return CL_INVALID_CONTEXT;
    return run_kernel(&standin, arguments, (unsigned)threads[0]);
}

static cl_int finish(cl_command_queue queue)
{
    return queue ? CL_SUCCESS : CL_INVALID_COMMAND_QUEUE;
}

cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *platforms,
                              cl_uint *num_platforms)
{
    table = (cl_icd_dispatch){.clGetDeviceIDs = get_devices,
                              .clGetDeviceInfo = get_info,
                              .clCreateContext = make_context,
                              .clCreateCommandQueue = make_queue,
                              .clCreateBuffer = make_buffer,
                              .clEnqueueMapBuffer = map,
                              .clEnqueueWriteBuffer = write_buffer,
                              .clEnqueueReadBuffer = read_buffer,
                              .clCreateProgramWithSource = make_program,
                              .clBuildProgram = build,
                              .clGetProgramBuildInfo = get_log,
                              .clCreateKernel = make_kernel,
                              .clSetKernelArg = set_argument,
                              .clEnqueueNDRangeKernel = launch,
                              .clFinish = finish};
    if (num_entries) platforms[0] = (void *)&platform;
    if (num_platforms) *num_platforms = 1;
    /* As NVIDIA's driver does with no GPU. */
    return start(&standin, CL_DEVICE_NOT_FOUND);
}
