/* Calls the OpenCL.dll that its argument names, through Khronos' declarations. For each platform it
 * prints the name and a product that the device computed. */
#include "fault.h"

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>

static HMODULE library;
#define CL(name) ((cl_api_##name)(void *)GetProcAddress(library, #name))

static void compute(cl_platform_id platform)
{
    char name[256] = "";
    cl_device_id device = NULL;
    CL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    CL(clGetDeviceInfo)(device, CL_DEVICE_NAME, sizeof name, name, NULL);
    cl_context context = CL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = CL(clCreateCommandQueue)(context, device, 0, NULL);
    cl_program program = CL(clCreateProgramWithSource)(context, 1, &(const char *){""}, NULL, NULL);
    cl_kernel kernel = CL(clCreateKernel)(program, "multiply", NULL);
    cl_mem buffer = NULL;
    for (cl_uint i = 0; i < 3; i++) {
        float value = 6 + (float)i;
        buffer = CL(clCreateBuffer)(context, 0, sizeof value, NULL, NULL);
        CL(clEnqueueWriteBuffer)(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL);
        CL(clSetKernelArg)(kernel, i, sizeof(cl_mem), (void *)&buffer);
    }
    CL(clEnqueueNDRangeKernel)(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL);
    cl_int code = 1;
    const float *product =
        CL(clEnqueueMapBuffer)(queue, buffer, CL_TRUE, 0, 0, sizeof(float), 0, NULL, NULL, &code);
    printf("%s: %g, code %d, lacking %d\n", name, *product, code, CL(clFlush)(queue));
}

int main(int argc, char **argv)
{
    library = LoadLibraryA(argv[argc - 1]);
    cl_platform_id platforms[8];
    cl_uint count = 99;
    cl_int code = 0;
    printf("platforms: %d\n", CL(clGetPlatformIDs)(8, platforms, &count));
    for (cl_uint i = 0; i < count; i++) compute(platforms[i]);
    CL(clCreateBuffer)(NULL, 0, 1, NULL, &code);
    printf("no object: %d %d\n", CL(clFinish)(NULL), code);
    printf("extensions: %d %d\n", CL(clGetExtensionFunctionAddress)("clFinishACME") != NULL,
           CL(clGetExtensionFunctionAddress)("clRetainDeviceEXT") != NULL);
    return 0;
}
