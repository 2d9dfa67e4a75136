// Compiles only if gpuvet's declarations agree with a vendor's headers: -DCUDA, -DHIP or -DZE.
#include <cstddef>
#include <type_traits>

// Two types travel alike in a call if they have one size, and both or neither are floating. Where
// both point to something of known size, the sizes must agree too.
template <class T, class = void> constexpr size_t known_size = 0;
template <class T>
constexpr size_t
    known_size<T, std::enable_if_t<!std::is_void_v<T>, decltype(void(sizeof(T)))>> = sizeof(T);
template <class T> constexpr size_t pointee = 0;
template <class T> constexpr size_t pointee<T *> = known_size<T>;

template <class A, class B>
constexpr bool
    alike = sizeof(A) == sizeof(B) && std::is_floating_point_v<A> == std::is_floating_point_v<B> &&
            (!pointee<A> || !pointee<B> || pointee<A> == pointee<B>);

template <class... Ours> struct takes {
    template <class Result, class... Theirs>
    static constexpr auto as(Result (*)(Theirs...))
        -> std::enable_if_t<sizeof...(Ours) == sizeof...(Theirs), bool>
    {
        return alike<int, Result> && (alike<Ours, Theirs> && ...);
    }
};
template <class... Ours> takes<Ours...> parameters_of(int (*)(Ours...));
template <class Ours> using ours = decltype(parameters_of(static_cast<Ours>(nullptr)));

#define FUNCTION(name, ...) static_assert(ours<int (*)(__VA_ARGS__)>::as(name), #name);
#define CONSTANT(name, value) static_assert(int(name) == int(GV_##name), #name);
#define SIZE(our, their) static_assert(sizeof(struct our) == sizeof(their), #our);
#define RENAMED(our, member, their, their_member)                                                  \
    static_assert(offsetof(struct our, member) == offsetof(their, their_member) &&                 \
                      sizeof(our::member) == sizeof(their::their_member),                          \
                  #our "." #member);
#define MEMBER(our, their, member) RENAMED(our, member, their, member)

#if defined(CUDA)

#include "probe/native/cuda_abi.h"

#include <cublas_v2.h>
#include <cuda.h>
#include <nvml.h>

CUDA_FUNCTIONS(FUNCTION)
CUBLAS_FUNCTIONS(FUNCTION)
NVML_FUNCTIONS(FUNCTION)
CUDA_CONSTANTS(CONSTANT)
SIZE(nvml_memory, nvmlMemory_t)
MEMBER(nvml_memory, nvmlMemory_t, total)
MEMBER(nvml_memory, nvmlMemory_t, free)
SIZE(nvml_pci, nvmlPciInfo_t)
MEMBER(nvml_pci, nvmlPciInfo_t, domain)
MEMBER(nvml_pci, nvmlPciInfo_t, bus)
MEMBER(nvml_pci, nvmlPciInfo_t, device)
RENAMED(nvml_pci, ids, nvmlPciInfo_t, pciDeviceId)

#elif defined(HIP)

#include "probe/native/hip_abi.h"

#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>

// C++ also has templates of these names.
constexpr hipError_t (*plain_malloc)(void **, size_t) = hipMalloc;
constexpr hipError_t (*plain_host_malloc)(void **, size_t, unsigned) = hipHostMalloc;
#define hipMalloc plain_malloc
#define hipHostMalloc plain_host_malloc

static_assert(HIP_VERSION_MAJOR == HIP);
HIP_FUNCTIONS(FUNCTION)
HIP_CONSTANTS(CONSTANT)

#if HIP == 5
#include <hip/hiprtc.h>

HIPRTC_FUNCTIONS(FUNCTION)
HIPRTC_CONSTANTS(CONSTANT)
HIP_5_FUNCTIONS(FUNCTION)
using old_properties = hipDeviceProp_t;
#else
#include <hip/hip_deprecated.h>

HIP_6_FUNCTIONS(FUNCTION)
SIZE(hip_properties_6, hipDeviceProp_tR0600)
MEMBER(hip_properties_6, hipDeviceProp_tR0600, name)
MEMBER(hip_properties_6, hipDeviceProp_tR0600, uuid)
MEMBER(hip_properties_6, hipDeviceProp_tR0600, luid)
MEMBER(hip_properties_6, hipDeviceProp_tR0600, totalGlobalMem)
MEMBER(hip_properties_6, hipDeviceProp_tR0600, integrated)
MEMBER(hip_properties_6, hipDeviceProp_tR0600, gcnArchName)
using old_properties = hipDeviceProp_tR0000;
#endif

SIZE(hip_properties_5, old_properties)
MEMBER(hip_properties_5, old_properties, name)
MEMBER(hip_properties_5, old_properties, totalGlobalMem)
MEMBER(hip_properties_5, old_properties, gcnArchName)

#elif defined(ZE)

#include "probe/native/level_zero_abi.h"

#include <level_zero/ze_api.h>

#define FIELD(name, member) MEMBER(name, name##_t, member)
#define STRUCT(name) SIZE(name, name##_t) FIELD(name, stype) FIELD(name, pNext)

// clang-format off
ZE_FUNCTIONS(FUNCTION)
ZE_CONSTANTS(CONSTANT)
STRUCT(ze_driver_properties) FIELD(ze_driver_properties, driverVersion)
STRUCT(ze_device_properties) FIELD(ze_device_properties, type) FIELD(ze_device_properties, vendorId)
    FIELD(ze_device_properties, deviceId) FIELD(ze_device_properties, flags)
    FIELD(ze_device_properties, uuid) FIELD(ze_device_properties, name)
STRUCT(ze_device_luid_ext_properties) FIELD(ze_device_luid_ext_properties, luid)
STRUCT(ze_device_memory_properties) FIELD(ze_device_memory_properties, totalSize)
STRUCT(ze_pci_ext_properties) FIELD(ze_pci_ext_properties, address)
STRUCT(ze_command_queue_group_properties) FIELD(ze_command_queue_group_properties, flags)
STRUCT(ze_context_desc) STRUCT(ze_device_mem_alloc_desc) STRUCT(ze_host_mem_alloc_desc)
STRUCT(ze_command_queue_desc) FIELD(ze_command_queue_desc, ordinal)
STRUCT(ze_command_list_desc) FIELD(ze_command_list_desc, commandQueueGroupOrdinal)
STRUCT(ze_module_desc) FIELD(ze_module_desc, format) FIELD(ze_module_desc, inputSize)
    FIELD(ze_module_desc, pInputModule) FIELD(ze_module_desc, pBuildFlags)
STRUCT(ze_kernel_desc) FIELD(ze_kernel_desc, pKernelName)
SIZE(ze_group_count, ze_group_count_t) FIELD(ze_group_count, groupCountX)
// clang-format on

#else
#error "name a vendor"
#endif
