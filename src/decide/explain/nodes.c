#include "decide/explain/nodes.h"

#include "base/spelling.h"

/* How each kind of container is given a vendor's GPUs. The first row stands for the unknown. */
static const struct container {
    const char *name, *start;
    const char *nvidia, *amd; /* for AMD, absent if nodes are named one by one */
} containers[] = {
    {"docker", "docker run", "--gpus all", NULL},
    {"podman", "podman run", "--device nvidia.com/gpu=all", NULL},
    {"apptainer", "apptainer run", "--nv", "--rocm"},
    {"kubernetes", NULL, "nvidia.com/gpu: 1", "amd.com/gpu: 1"},
};

static const struct container *container_of(const struct inquiry *q)
{
    for (size_t i = 0; i < COUNT(containers); i++)
        if (gv_same(q->inventory->container, containers[i].name)) return &containers[i];
    return containers;
}

static bool is_nvidias(const struct adapter *adapter)
{
    return adapter && gv_same(adapter->kernel_driver, "nvidia");
}

bool gv_makes_own_nodes(const struct inquiry *q, const struct adapter *adapter)
{
    return is_nvidias(adapter) && !q->inventory->container;
}

/* Vulkan does without the nodes for compute runtimes. */
static text_list needed(struct arena *arena, text_list nodes, const struct api *api)
{
    text_list those = {0};
    EACH (const char *, node, nodes)
        if (api->loader != LOADER_VULKAN ||
            !(gv_same(*node, "/dev/kfd") || gv_same(*node, "/dev/nvidia-uvm")))
            APPEND(arena, those, *node);
    return those;
}

/* NULL unless a shell would take them as they are. */
static const char *device_options(struct arena *arena, text_list nodes)
{
    if (!gv_needs_no_quotes(gv_join(arena, nodes, ""))) return NULL;
    return gv_format(arena, "--device %s", gv_join(arena, nodes, " --device "));
}

/* The vendor's option brings the nodes and the driver's libraries alike. */
static struct obstacle passing(const struct inquiry *q, struct obstacle obstacle,
                               const struct adapter *adapter, const char *more)
{
    const struct container *container = container_of(q);
    const char *option = is_nvidias(adapter)             ? container->nvidia
                         : adapter->vendor == VENDOR_AMD ? container->amd
                                                         : NULL;
    if (!container->start) {
        obstacle.next_step =
            gv_format(q->arena, "ask for the GPU in the pod's resources.limits%s%s",
                      option ? ", with " : "", gv_text_or(option, ""));
        obstacle.command = NULL;
        return obstacle;
    }
    if (!option) option = device_options(q->arena, adapter->missing_nodes);
    obstacle.next_step = q->inventory->container
                             ? "start the container with the GPU passed in"
                             : "outside a container see `dmesg`; start a container with the GPU "
                               "passed in";
    obstacle.command =
        option ? gv_format(q->arena, "%s %s%s ...", container->start, option, more) : NULL;
    return obstacle;
}

static struct obstacle of_kernel_driver(const struct inquiry *q, const struct adapter *adapter,
                                        const struct api *api)
{
    const char *has = adapter->kernel_driver, *wants = api->vendor == VENDOR_NVIDIA ? "nvidia"
                                                       : api->vendor == VENDOR_AMD  ? "amdgpu"
                                                                                    : has;
    struct obstacle obstacle = {CAUSE_NO_KERNEL_DRIVER, "no kernel driver is bound to it",
                                .next_step =
                                    "install its vendor's driver, and see `dmesg` if that is done"};
    if (gv_same(has, "vfio-pci"))
        return (struct obstacle){CAUSE_ASKED, "it is set aside for a virtual machine (vfio-pci)",
                                 .is_meant = true};
    if (!gv_same(q->inventory->os, "linux") || (has && gv_same(has, wants)))
        return (struct obstacle){0};
    if (has)
        obstacle.reason =
            gv_format(q->arena, "its kernel driver is %s, and %s needs %s", has, api->name, wants);
    return obstacle;
}

struct obstacle gv_node_trouble(const struct inquiry *q, const struct adapter *adapter,
                                const struct api *api)
{
    struct arena *arena = q->arena;
    const text_list denied = needed(arena, adapter->denied_nodes, api),
                    missing = needed(arena, adapter->missing_nodes, api);
    const char *start = q->inventory->container ? container_of(q)->start : NULL;
    struct obstacle obstacle = of_kernel_driver(q, adapter, api);
    if (denied.count) {
        obstacle = (struct obstacle){
            CAUSE_NO_PERMISSION,
            gv_format(arena, "this user may not open %s", gv_join(arena, denied, " or ")),
            "join the group that owns the node, and log in again",
            .command = "sudo usermod -aG render,video $USER"};
        if (!q->inventory->container) return obstacle;
        obstacle.next_step = "pass the node into the container, and give its user the node's group";
        const char *options = device_options(arena, denied);
        obstacle.command = start && options && !container_of(q)->amd
                               ? gv_format(arena, "%s %s --group-add $(stat -c %%g %s) ...", start,
                                           options, denied.at[0])
                               : NULL;
    }
    if (obstacle.cause || !missing.count) return obstacle;
    obstacle.cause = CAUSE_MISSING_NODE;
    obstacle.reason =
        gv_format(arena, "this %s has no %s", q->inventory->container ? "container" : "system",
                  gv_join(arena, missing, " or "));
    return passing(q, obstacle, adapter, "");
}

struct obstacle gv_as_in_container(const struct inquiry *q, struct obstacle obstacle)
{
    const struct adapter *adapter = obstacle.device ? obstacle.device->adapter : NULL;
    const struct api *api = gv_api(obstacle.api);
    bool lacks_driver = obstacle.cause == CAUSE_NO_DRIVER;
    EACH_WORD (file, api->loader ? NULL : api->linux_files)
        lacks_driver |= obstacle.cause == CAUSE_MISSING_LIBRARY && gv_same(obstacle.library, *file);
    if (!q->inventory->container || !is_nvidias(adapter) || !lacks_driver) return obstacle;
    /* NVIDIA's toolkit leaves Vulkan's driver out unless graphics are asked for. */
    bool is_vulkan = api->loader == LOADER_VULKAN && gv_same(q->inventory->container, "docker");
    return passing(q, obstacle, adapter,
                   is_vulkan ? " -e NVIDIA_DRIVER_CAPABILITIES=compute,utility,graphics" : "");
}
