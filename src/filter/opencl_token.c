#include "filter/opencl_token.h"

enum {
    PLATFORM_NAME = 0x0902,
    DEVICE_NAME = 0x102b,
    DEVICE_UUID = 0x106a,
    DEVICE_PCI = 0x410f,
    DEVICE_AMD_TOPOLOGY = 0x4037,
};

/* A driver that lacks an extension refuses its query, and leaves the answer alone. */
struct token gv_opencl_token(info_function ask_platform, void *platform, info_function ask_device,
                             void *device)
{
    char name[1024] = "", driver[1024] = "";
    struct token_facts facts = {.name = name, .driver = driver};
    struct {
        uint32_t type;
        uint8_t unused[17], place[3];
    } amd = {0};
    ask_platform(platform, PLATFORM_NAME, sizeof driver, driver, NULL);
    ask_device(device, DEVICE_NAME, sizeof name, name, NULL);
    ask_device(device, DEVICE_UUID, sizeof facts.uuid, facts.uuid, NULL);
    if (ask_device(device, DEVICE_PCI, sizeof facts.pci, facts.pci, NULL) != 0 &&
        ask_device(device, DEVICE_AMD_TOPOLOGY, sizeof amd, &amd, NULL) == 0 && amd.type == 1)
        for (size_t i = 0; i < sizeof amd.place; i++) facts.pci[i + 1] = amd.place[i];
    return gv_token(&facts);
}
