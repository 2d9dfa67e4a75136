/* The little of Level Zero that gpuvet uses. A test compares it with ze_api.h, whose names the
 * members keep. */
#ifndef GPUVET_PROBE_NATIVE_LEVEL_ZERO_ABI_H
#define GPUVET_PROBE_NATIVE_LEVEL_ZERO_ABI_H

#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#define ZE_FUNCTIONS(X)                                                                            \
    X(zeInit, uint32_t flags)                                                                      \
    X(zeDriverGet, uint32_t *count, void **drivers)                                                \
    X(zeDriverGetProperties, void *driver, struct ze_driver_properties *properties)                \
    X(zeDeviceGet, void *driver, uint32_t *count, void **devices)                                  \
    X(zeDeviceGetSubDevices, void *device, uint32_t *count, void **tiles)                          \
    X(zeDeviceGetProperties, void *device, struct ze_device_properties *properties)                \
    X(zeDeviceGetMemoryProperties, void *device, uint32_t *count,                                  \
      struct ze_device_memory_properties *properties)                                              \
    X(zeDevicePciGetPropertiesExt, void *device, struct ze_pci_ext_properties *properties)         \
    X(zeDeviceGetCommandQueueGroupProperties, void *device, uint32_t *count,                       \
      struct ze_command_queue_group_properties *properties)                                        \
    X(zeDeviceCanAccessPeer, void *device, void *peer, uint8_t *can)                               \
    X(zeContextCreate, void *driver, const struct ze_context_desc *desc, void **context)           \
    X(zeCommandQueueCreate, void *context, void *device, const struct ze_command_queue_desc *desc, \
      void **queue)                                                                                \
    X(zeCommandQueueExecuteCommandLists, void *queue, uint32_t count, void **lists, void *fence)   \
    X(zeCommandQueueSynchronize, void *queue, uint64_t timeout)                                    \
    X(zeCommandListCreate, void *context, void *device, const struct ze_command_list_desc *desc,   \
      void **list)                                                                                 \
    X(zeCommandListReset, void *list)                                                              \
    X(zeCommandListClose, void *list)                                                              \
    X(zeCommandListAppendMemoryCopy, void *list, void *to, const void *from, size_t size,          \
      void *event, uint32_t count, void **waits)                                                   \
    X(zeCommandListAppendLaunchKernel, void *list, void *kernel,                                   \
      const struct ze_group_count *groups, void *event, uint32_t count, void **waits)              \
    X(zeMemAllocDevice, void *context, const struct ze_device_mem_alloc_desc *desc, size_t size,   \
      size_t alignment, void *device, void **memory)                                               \
    X(zeMemAllocHost, void *context, const struct ze_host_mem_alloc_desc *desc, size_t size,       \
      size_t alignment, void **memory)                                                             \
    X(zeModuleCreate, void *context, void *device, const struct ze_module_desc *desc,              \
      void **module, void **log)                                                                   \
    X(zeModuleBuildLogGetString, void *log, size_t *size, char *text)                              \
    X(zeKernelCreate, void *module, const struct ze_kernel_desc *desc, void **kernel)              \
    X(zeKernelSetGroupSize, void *kernel, uint32_t x, uint32_t y, uint32_t z)                      \
    X(zeKernelSetArgumentValue, void *kernel, uint32_t index, size_t size, const void *value)

/* X(the vendor's name, value), known here as GV_ and that name. */
#define ZE_CONSTANTS(X)                                                                            \
    X(ZE_RESULT_ERROR_DEVICE_LOST, 0x70000001)                                                     \
    X(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, 0x70000002)                                              \
    X(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, 0x70000003)                                            \
    X(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, 0x70000004)                                            \
    X(ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET, 0x70000006)                                           \
    X(ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS, 0x70010000)                                        \
    X(ZE_RESULT_ERROR_NOT_AVAILABLE, 0x70010001)                                                   \
    X(ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE, 0x70020000)                                          \
    X(ZE_RESULT_ERROR_UNINITIALIZED, 0x78000001)                                                   \
    X(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, 0x78000003)                                             \
    X(ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES, 0x1)                                                    \
    X(ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, 0x3)                                                    \
    X(ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES, 0x6)                                       \
    X(ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES, 0x7)                                             \
    X(ZE_STRUCTURE_TYPE_CONTEXT_DESC, 0xd)                                                         \
    X(ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, 0xe)                                                   \
    X(ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, 0xf)                                                    \
    X(ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, 0x15)                                               \
    X(ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC, 0x16)                                                 \
    X(ZE_STRUCTURE_TYPE_MODULE_DESC, 0x1b)                                                         \
    X(ZE_STRUCTURE_TYPE_KERNEL_DESC, 0x1d)                                                         \
    X(ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES, 0x10008)                                               \
    X(ZE_STRUCTURE_TYPE_DEVICE_LUID_EXT_PROPERTIES, 0x1000d)                                       \
    X(ZE_DEVICE_TYPE_GPU, 1)                                                                       \
    X(ZE_DEVICE_TYPE_CPU, 2)                                                                       \
    X(ZE_DEVICE_PROPERTY_FLAG_INTEGRATED, 1)                                                       \
    X(ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE, 2)                                                        \
    X(ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE, 1)                                             \
    X(ZE_MODULE_FORMAT_IL_SPIRV, 0)

#define ZE_CONSTANT(name, value) GV_##name = (value),
enum { ZE_CONSTANTS(ZE_CONSTANT) };

#define ZE_HEAD int stype; void *pNext

struct ze_driver_properties { ZE_HEAD; uint8_t uuid[16]; uint32_t driverVersion; };
struct ze_device_properties {
    ZE_HEAD;
    int type;
    uint32_t vendorId, deviceId, flags;
    uint64_t skipped[8];
    uint8_t uuid[16];
    char name[256];
};
struct ze_device_luid_ext_properties { ZE_HEAD; uint8_t luid[8]; uint32_t nodeMask; };
struct ze_device_memory_properties {
    ZE_HEAD;
    uint32_t skipped[3];
    uint64_t totalSize;
    char name[256];
};
struct ze_pci_ext_properties {
    ZE_HEAD;
    struct { uint32_t domain, bus, device, function; } address;
    int64_t skipped[2];
};
struct ze_command_queue_group_properties { ZE_HEAD; uint32_t flags; size_t skipped; uint32_t numQueues; };
struct ze_context_desc { ZE_HEAD; uint32_t flags; };
struct ze_command_queue_desc { ZE_HEAD; uint32_t ordinal, index, flags; int mode, priority; };
struct ze_command_list_desc { ZE_HEAD; uint32_t commandQueueGroupOrdinal, flags; };
struct ze_device_mem_alloc_desc { ZE_HEAD; uint32_t flags, ordinal; };
struct ze_host_mem_alloc_desc { ZE_HEAD; uint32_t flags; };
struct ze_module_desc {
    ZE_HEAD;
    int format;
    size_t inputSize;
    const void *pInputModule;
    const char *pBuildFlags;
    const void *pConstants;
};
struct ze_kernel_desc { ZE_HEAD; uint32_t flags; const char *pKernelName; };
struct ze_group_count { uint32_t groupCountX, groupCountY, groupCountZ; };
/* clang-format on */

#endif
