/* Lists OpenCL devices. A loader starts every driver at once, so one driver is loaded directly. */
#include "probe/native/opencl.h"

#include "filter/opencl_token.h"
#include "os/probe.h"
#include "probe/native/facts.h"
#include "probe/native/native.h"

#include <string.h>

/* clang-format off */
#define OPENCL_FUNCTIONS(X)                                                                        \
    X(clGetPlatformIDs) X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo)                  \
    X(clCreateContext) X(clCreateCommandQueue) X(clCreateBuffer) X(clEnqueueMapBuffer)             \
    X(clEnqueueWriteBuffer) X(clEnqueueReadBuffer) X(clCreateProgramWithSource) X(clBuildProgram)  \
    X(clGetProgramBuildInfo) X(clCreateKernel) X(clSetKernelArg) X(clEnqueueNDRangeKernel)         \
    X(clFinish)
/* clang-format on */
#define IMPORT(name) {#name, offsetof(cl_icd_dispatch, name)},
static const struct import imports[] = {OPENCL_FUNCTIONS(IMPORT)};

/* Queries of extensions, as numbers since older headers lack them. */
enum {
    QUERY_UUID = 0x106a,
    QUERY_LUID_VALID = 0x106c,
    QUERY_LUID = 0x106d,
    QUERY_PCI = 0x410f,
    QUERY_NVIDIA_MAJOR = 0x4000,
    QUERY_NVIDIA_MINOR = 0x4001,
    QUERY_AMD_PRODUCT = 0x4034,
    QUERY_AMD_TOPOLOGY = 0x4037,
    QUERY_AMD_BOARD = 0x4038,
    QUERY_AMD_FREE_KIB = 0x4039,
    QUERY_INTEL_PRODUCT = 0x4251,
};

static const struct error_code codes[] = {
    ERROR_CODE(CL_DEVICE_NOT_AVAILABLE, BUSY),
    ERROR_CODE(CL_MEM_OBJECT_ALLOCATION_FAILURE, BUSY),
    ERROR_CODE(CL_OUT_OF_HOST_MEMORY, BUSY),
    ERROR_CODE(CL_COMPILER_NOT_AVAILABLE, UNTESTED),
    ERROR_CODE(CL_OUT_OF_RESOURCES, ERROR),
    ERROR_CODE(CL_INVALID_DEVICE, ERROR),
    ERROR_CODE(CL_INVALID_VALUE, ERROR),
    ERROR_CODE(CL_INVALID_COMMAND_QUEUE, ERROR),
    /* NVIDIA's driver passes on CUDA's code. */
    {223, STATUS_UNSUPPORTED, "CUDA_DISABLE_PTX_JIT turns off the PTX compiler"},
};

bool gv_opencl_judge(struct probe *probe, const char *function, cl_int result)
{
    /* Later on, this is how drivers report a kernel that faulted. */
    if (result == CL_OUT_OF_RESOURCES && probe->stage == STAGE_CONTEXT)
        return gv_fail(probe, STATUS_BUSY, "%s: CL_OUT_OF_RESOURCES", function);
    return gv_judge(probe, codes, COUNT(codes), function, result);
}

static bool ask(const struct opencl_device *self, cl_device_info what, void *value, size_t size)
{
    return ASK(self->cl, clGetDeviceInfo, self->id, what, size, value, NULL);
}

static cl_uint ask_number(const struct opencl_device *self, cl_device_info what)
{
    cl_uint value = 0;
    return ask(self, what, &value, sizeof value) ? value : 0;
}

static const char *ask_text(struct arena *arena, const struct opencl_device *self,
                            cl_device_info what)
{
    char text[16384] = "";
    return ask(self, what, text, sizeof text) ? gv_field_text(arena, text, sizeof text) : NULL;
}

/* AMD's own query has no domain, so the OS's list must supply it. */
static const char *amd_pci(struct probe *probe, const struct opencl_device *self)
{
    struct {
        cl_uint type;
        cl_uchar unused[17], bus, device, function;
    } at = {0};
    if (!ask(self, QUERY_AMD_TOPOLOGY, &at, sizeof at) || at.type != 1) return NULL;
    const char *guess = gv_pci_from(probe->arena, 0, at.bus, at.device, at.function), *found = NULL;
    if (!guess) return NULL;
    EACH (const struct adapter, adapter, probe->inventory->adapters) {
        if (!gv_ends(adapter->pci, strchr(guess, ':'))) continue;
        if (found) return NULL;
        found = adapter->pci;
    }
    return gv_text_or(found, guess);
}

static void describe_amd(struct probe *probe, const struct opencl_device *self,
                         struct sighting *sighting)
{
    size_t free_kib[2] = {0};
    sighting->architecture = gv_gfx_name(probe->arena, sighting->name);
    sighting->name = gv_text_or(ask_text(probe->arena, self, QUERY_AMD_BOARD), sighting->name);
    sighting->product = ask_number(self, QUERY_AMD_PRODUCT);
    if (!sighting->pci) sighting->pci = amd_pci(probe, self);
    if (ask(self, QUERY_AMD_FREE_KIB, free_kib, sizeof free_kib))
        sighting->free_bytes = (uint64_t)free_kib[0] << 10;
}

static void describe_extensions(struct probe *probe, const struct opencl_device *self,
                                struct sighting *sighting)
{
    struct arena *arena = probe->arena;
    const char *extensions = ask_text(arena, self, CL_DEVICE_EXTENSIONS);
    cl_uchar id[UUID_BYTES] = {0};
    cl_uint pci[4] = {0};
    if (gv_contains_any_case(extensions, "cl_khr_pci_bus_info") &&
        ask(self, QUERY_PCI, pci, sizeof pci))
        sighting->pci = gv_pci_from(arena, pci[0], pci[1], pci[2], pci[3]);
    if (gv_contains_any_case(extensions, "cl_khr_device_uuid")) {
        if (ask(self, QUERY_UUID, id, UUID_BYTES))
            sighting->uuid = gv_hex_id(arena, id, UUID_BYTES);
        if (ask_number(self, QUERY_LUID_VALID) && ask(self, QUERY_LUID, id, LUID_BYTES))
            sighting->luid = gv_hex_id(arena, id, LUID_BYTES);
    }
    if (gv_contains_any_case(extensions, "cl_amd_device_attribute_query"))
        describe_amd(probe, self, sighting);
    if (gv_contains_any_case(extensions, "cl_intel_device_attribute_query"))
        sighting->product = ask_number(self, QUERY_INTEL_PRODUCT);
    if (gv_contains_any_case(extensions, "cl_nv_device_attribute_query")) {
        sighting->architecture = gv_format(arena, "sm_%u%u", ask_number(self, QUERY_NVIDIA_MAJOR),
                                           ask_number(self, QUERY_NVIDIA_MINOR));
        sighting->partition = gv_contains_any_case(sighting->name, " MIG ");
    }
}

static enum kind kind_of(const struct opencl_device *self, const char *name)
{
    cl_device_type type = 0;
    cl_bool unified = CL_FALSE;
    ask(self, CL_DEVICE_TYPE, &type, sizeof type);
    if (type & CL_DEVICE_TYPE_CPU) return KIND_SOFTWARE;
    /* Intel's FPGA emulator calls itself an accelerator. */
    if (!(type & CL_DEVICE_TYPE_GPU))
        return gv_contains_any_case(name, "emulat") ? KIND_SOFTWARE : KIND_NPU;
    if (!ask(self, CL_DEVICE_HOST_UNIFIED_MEMORY, &unified, sizeof unified)) return KIND_UNKNOWN;
    return unified ? KIND_INTEGRATED : KIND_DISCRETE;
}

static struct sighting describe(struct probe *probe, const struct opencl_device *self)
{
    struct arena *arena = probe->arena;
    struct sighting sighting = {.name = ask_text(arena, self, CL_DEVICE_NAME),
                                .vendor = ask_number(self, CL_DEVICE_VENDOR_ID),
                                .driver_version =
                                    gv_version_in(arena, ask_text(arena, self, CL_DRIVER_VERSION))};
    char name[256] = "";
    if (ASK(self->cl, clGetPlatformInfo, self->platform, CL_PLATFORM_NAME, sizeof name, name, NULL))
        sighting.driver_name = gv_field_text(arena, name, sizeof name);
    sighting.translated = gv_contains_any_case(sighting.driver_name, "OpenCLOn12") ||
                          gv_contains_any_case(sighting.driver_name, "clvk") ||
                          gv_starts(sighting.name, "zink");
    sighting.kind = kind_of(self, sighting.name);
    ask(self, CL_DEVICE_GLOBAL_MEM_SIZE, &sighting.memory_bytes, sizeof sighting.memory_bytes);
    describe_extensions(probe, self, &sighting);
    if (!self->cl->clGetPlatformInfo || !self->cl->clGetDeviceInfo) return sighting;
    struct token token = gv_opencl_token((info_function)self->cl->clGetPlatformInfo, self->platform,
                                         (info_function)self->cl->clGetDeviceInfo, self->id);
    sighting.token = gv_copy(arena, token.text);
    return sighting;
}

/* Every object of a driver begins with the table that a loader would call through. */
static const cl_icd_dispatch *functions_for(const cl_icd_dispatch *loader, const void *object)
{
    return loader ? loader : *(const cl_icd_dispatch *const *)object;
}

static void list_platform(struct probe *probe, const cl_icd_dispatch *loader,
                          cl_platform_id platform, int *index)
{
    const cl_icd_dispatch *cl = functions_for(loader, platform);
    if (!cl->clGetDeviceIDs) {
        gv_lacks(probe, "clGetDeviceIDs");
        return;
    }
    cl_uint count = 0;
    cl_int result = cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count);
    if (result == CL_DEVICE_NOT_FOUND || !gv_opencl_judge(probe, "clGetDeviceIDs", result) ||
        !count)
        return;
    if (!gv_is_credible(probe, count)) return;
    cl_device_id *ids = gv_alloc(probe->arena, count, sizeof(cl_device_id));
    struct opencl_device *devices = gv_alloc(probe->arena, count, sizeof *devices);
    if (!ids || !devices) return;
    result = cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids, NULL);
    if (!gv_opencl_judge(probe, "clGetDeviceIDs", result)) return;
    for (cl_uint i = 0; i < count && ids[i]; i++) {
        devices[i] = (struct opencl_device){
            .cl = functions_for(loader, ids[i]), .platform = platform, .id = ids[i]};
        struct sighting sighting = describe(probe, &devices[i]);
        sighting.index = (*index)++;
        gv_sight(probe, &gv_opencl_probe, sighting, &devices[i]);
    }
}

typedef cl_int platform_lister(cl_uint room, cl_platform_id *platforms, cl_uint *count);

static void list_platforms(struct probe *probe, const cl_icd_dispatch *loader,
                           platform_lister *get_platforms)
{
    cl_uint count = 0;
    cl_int result = get_platforms(0, NULL, &count);
    /* With no GPU in sight, NVIDIA's driver gives the second. */
    if (result == CL_PLATFORM_NOT_FOUND_KHR || result == CL_DEVICE_NOT_FOUND) return;
    if (!gv_opencl_judge(probe, "clGetPlatformIDs", result) || !count) return;
    if (!gv_is_credible(probe, count)) return;
    cl_platform_id *platforms = gv_alloc(probe->arena, count, sizeof(cl_platform_id));
    if (!platforms) return;
    if (!gv_opencl_judge(probe, "clGetPlatformIDs", get_platforms(count, platforms, NULL))) return;
    int index = 0;
    for (cl_uint i = 0; i < count && platforms[i]; i++)
        list_platform(probe, loader, platforms[i], &index);
}

static void list_exported(struct probe *probe, void *library)
{
    const cl_icd_dispatch *cl = gv_import(probe, library, imports, COUNT(imports), sizeof *cl);
    if (cl && cl->clGetPlatformIDs)
        list_platforms(probe, cl, cl->clGetPlatformIDs);
    else if (cl)
        gv_fail(probe, STATUS_ERROR, "the library is not an OpenCL driver");
}

static platform_lister *icd_entry(void *library)
{
    static const char name[] = "clIcdGetPlatformIDsKHR";
    typedef void *finder(const char *name);
    finder *find = (finder *)gv_library_function(library, "clGetExtensionFunctionAddress");
    void *address = find ? find(name) : NULL;
    platform_lister *entry = (platform_lister *)gv_library_function(library, name);
    if (address) memcpy(&entry, &address, sizeof entry);
    return entry;
}

static void list(struct probe *probe, const struct driver *driver)
{
    void *library = driver ? gv_open_driver(probe, driver->library)
                           : gv_open_loader(probe, gv_opencl_probe.api);
    if (!library) return;
    gv_enter(probe, STAGE_ENUMERATE, NULL);
    platform_lister *entry = driver ? icd_entry(library) : NULL;
    /* Besides a loader, a system's only driver may export the API itself (macOS, Android). */
    if (entry)
        list_platforms(probe, NULL, entry);
    else
        list_exported(probe, library);
}

const struct api_probe gv_opencl_probe = {.api = "opencl", .list = list, .check = gv_opencl_check};
