/* The engine for OpenCL. */
#include "probe/native/opencl.h"

#include "probe/native/facts.h"

#define CL(function, ...)                                                                          \
    (self->cl->function ? gv_opencl_judge(probe, #function, self->cl->function(__VA_ARGS__))       \
                        : gv_lacks(probe, #function))
/* For the functions that give an object, and leave their result in `result`. */
#define MAKE(object, function, ...)                                                                \
    (self->cl->function ? ((object) = self->cl->function(__VA_ARGS__, &result),                    \
                           made(probe, #function, result, object))                                 \
                        : gv_lacks(probe, #function))

static bool made(struct probe *probe, const char *function, cl_int result, const void *object)
{
    return gv_opencl_judge(probe, function, result) &&
           (object || gv_fail(probe, STATUS_ERROR, "%s gave nothing", function));
}

static bool open_device(struct probe *probe, void *device, struct sighting *sighting)
{
    (void)sighting;
    struct opencl_device *self = device;
    cl_int result = CL_SUCCESS;
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)self->platform, 0};
    bool ok = MAKE(self->context, clCreateContext, properties, 1, &self->id, NULL, NULL) &&
              MAKE(self->queue, clCreateCommandQueue, self->context, self->id, 0);
    for (size_t i = 0; ok && i < SLOT_COUNT; i++)
        ok = MAKE(self->slots[i], clCreateBuffer, self->context, CL_MEM_READ_WRITE, BUFFER_BYTES,
                  NULL);
    return ok;
}

static float *pin(struct probe *probe, void *device)
{
    const struct opencl_device *self = device;
    cl_int result = CL_SUCCESS;
    cl_mem buffer = NULL;
    float *mapped = NULL;
    bool ok = MAKE(buffer, clCreateBuffer, self->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR,
                   BUFFER_BYTES, NULL) &&
              MAKE(mapped, clEnqueueMapBuffer, self->queue, buffer, CL_TRUE,
                   CL_MAP_READ | CL_MAP_WRITE, 0, BUFFER_BYTES, 0, NULL, NULL);
    return ok ? mapped : NULL;
}

static bool write_slot(struct probe *probe, void *device, enum slot to, const float *from,
                       size_t size)
{
    const struct opencl_device *self = device;
    return CL(clEnqueueWriteBuffer, self->queue, self->slots[to], CL_TRUE, 0, size, from, 0, NULL,
              NULL);
}

static bool read_slot(struct probe *probe, void *device, enum slot from, float *to, size_t size)
{
    const struct opencl_device *self = device;
    return CL(clEnqueueReadBuffer, self->queue, self->slots[from], CL_TRUE, 0, size, to, 0, NULL,
              NULL);
}

static bool build(struct probe *probe, const struct opencl_device *self, cl_program program)
{
    if (!self->cl->clBuildProgram) return gv_lacks(probe, "clBuildProgram");
    cl_int result = self->cl->clBuildProgram(program, 1, &self->id, "", NULL, NULL);
    if (result != CL_BUILD_PROGRAM_FAILURE) return gv_opencl_judge(probe, "clBuildProgram", result);
    size_t size = 0;
    bool has_log = ASK(self->cl, clGetProgramBuildInfo, program, self->id, CL_PROGRAM_BUILD_LOG, 0,
                       NULL, &size);
    char *log = has_log ? gv_alloc(probe->arena, size + 1, 1) : NULL;
    if (log)
        self->cl->clGetProgramBuildInfo(program, self->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    return gv_fail(probe, STATUS_ERROR, "clBuildProgram: %s", gv_log_line(probe->arena, log));
}

static bool compile(struct probe *probe, void *device)
{
    struct opencl_device *self = device;
    cl_int result = CL_SUCCESS;
    cl_program program = NULL;
    const char *source = gv_opencl_kernel;
    return MAKE(program, clCreateProgramWithSource, self->context, 1, &source, NULL) &&
           build(probe, self, program) && MAKE(self->kernel, clCreateKernel, program, KERNEL_NAME);
}

static bool launch(struct probe *probe, void *device)
{
    const struct opencl_device *self = device;
    const size_t threads = MATRIX_FLOATS;
    for (cl_uint i = 0; i < SLOT_COUNT; i++) {
        if (!CL(clSetKernelArg, self->kernel, i, sizeof(cl_mem), &self->slots[i])) return false;
    }
    return CL(clEnqueueNDRangeKernel, self->queue, self->kernel, 1, NULL, &threads, NULL, 0, NULL,
              NULL) &&
           CL(clFinish, self->queue);
}

void gv_opencl_check(struct probe *probe, struct target *target)
{
    static const struct engine engine = {.open = open_device,
                                         .pin = pin,
                                         .write = write_slot,
                                         .read = read_slot,
                                         .compile = compile,
                                         .launch = launch};
    gv_check_compute(probe, &engine, target);
}
