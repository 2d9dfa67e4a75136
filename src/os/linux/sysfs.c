#include "os/linux/sysfs.h"

#include "base/device_names.h"
#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CLASS_DISPLAY = 0x03, CLASS_ACCELERATOR = 0x12 };

/* A render or accel node, and the device behind it. */
struct node {
    const char *path, *device_folder;
    const char *pci; /* absent for a platform device */
    bool is_accel;
};

struct reader {
    struct arena *arena;
    const char *root;
    struct inventory *inventory;
    LIST(struct node) nodes;
};

const char *gv_kernel_text(struct arena *arena, const char *folder, const char *name)
{
    char path[PATH_MAX], text[4096];
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path) return NULL;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return NULL;
    ssize_t size = read(file, text, sizeof text);
    close(file);
    return size > 0 ? gv_trim(arena, gv_copy_bytes(arena, text, (size_t)size)) : NULL;
}

/* The rest of the line that starts with `key`, or NULL. */
static const char *field(struct arena *arena, const char *text, const char *key)
{
    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (!gv_starts(line, key)) continue;
        line += strlen(key);
        return gv_copy_bytes(arena, line, strcspn(line, "\n"));
    }
    return NULL;
}

static uint64_t number(const char *text, int base)
{
    return text ? strtoull(text, NULL, base) : 0;
}

static const char *rooted(const struct reader *reader, const char *path)
{
    return *reader->root ? gv_format(reader->arena, "%s/%s", reader->root, path + 1) : path;
}

/* ---- Device nodes ---- */

static void list_nodes(struct reader *reader, const char *class, const char *prefix,
                       const char *node_folder)
{
    struct arena *arena = reader->arena;
    const char *folder = rooted(reader, class);
    text_list names = gv_list_folder(arena, folder);
    EACH (const char *, name, names) {
        if (!gv_starts(*name, prefix)) continue;
        struct node node = {.path = gv_format(arena, "%s/%s", node_folder, *name),
                            .device_folder = gv_format(arena, "%s/%s/device", folder, *name),
                            .is_accel = gv_same(prefix, "accel")};
        char target[PATH_MAX];
        ssize_t size = readlink(node.device_folder, target, sizeof target);
        if (size <= 0) continue;
        node.pci = gv_pci_address(arena, gv_base_name(gv_copy_bytes(arena, target, (size_t)size)));
        APPEND(arena, reader->nodes, node);
    }
}

static const struct node *node_of(const struct reader *reader, const char *pci)
{
    EACH (const struct node, node, reader->nodes)
        if (gv_same(node->pci, pci)) return node;
    return NULL;
}

/* Asking also consults a container's device rules, and unlike opening it wakes no GPU. */
static void look_at_node(const struct reader *reader, struct adapter *adapter, const char *node)
{
    if (faccessat(AT_FDCWD, rooted(reader, node), R_OK | W_OK, AT_EACCESS) == 0) return;
    if (errno == EACCES || errno == EPERM)
        APPEND(reader->arena, adapter->denied_nodes, node);
    else if (errno == ENOENT)
        APPEND(reader->arena, adapter->missing_nodes, node);
}

/* Finding out which /dev/nvidiaN is whose wakes the card, so they count only if none will open. */
static struct adapter nvidia_nodes(const struct reader *reader, size_t cards)
{
    struct adapter all = {0};
    for (size_t i = 0; i < cards && all.denied_nodes.count + all.missing_nodes.count == i; i++)
        look_at_node(reader, &all, gv_format(reader->arena, "/dev/nvidia%zu", i));
    if (all.denied_nodes.count + all.missing_nodes.count < cards) all = (struct adapter){0};
    if (all.denied_nodes.count) all.missing_nodes.count = 0;
    look_at_node(reader, &all, "/dev/nvidiactl");
    look_at_node(reader, &all, "/dev/nvidia-uvm");
    return all;
}

/* It bears only on nodes, and on NVIDIA's libraries, which have to come from the host. */
static const char *container_of(const struct reader *reader)
{
    static const char *const marks[][2] = {{"/.dockerenv", "docker"},
                                           {"/run/.containerenv", "podman"},
                                           {"/run/secrets/kubernetes.io", "kubernetes"},
                                           {"/.singularity.d", "apptainer"}};
    bool matters = false;
    EACH (const struct adapter, adapter, reader->inventory->adapters)
        matters |= adapter->denied_nodes.count || adapter->missing_nodes.count ||
                   adapter->vendor == VENDOR_NVIDIA;
    for (size_t i = 0; matters && i < COUNT(marks); i++)
        if (gv_quick_file_facts(rooted(reader, marks[i][0])).exists) return marks[i][1];
    return NULL;
}

/* ---- Adapters ---- */

/* Drivers that come with the kernel have no version of their own. */
static void set_driver(const struct reader *reader, struct adapter *adapter, const char *uevent)
{
    struct arena *arena = reader->arena;
    adapter->kernel_driver = field(arena, uevent, "DRIVER=");
    if (!adapter->kernel_driver) return;
    const char *version = gv_kernel_text(
        arena, reader->root, gv_format(arena, "sys/module/%s/version", adapter->kernel_driver));
    if (!version && gv_same(adapter->kernel_driver, "nvidia")) {
        const char *banner = gv_kernel_text(arena, reader->root, "proc/driver/nvidia/version");
        text_list words = gv_split(arena, field(arena, banner, "NVRM version:"), ' ');
        EACH (const char *, word, words)
            if (!version && strchr(*word, '.') && !(*word)[strspn(*word, "0123456789.")])
                version = *word;
    }
    adapter->kernel_driver_version = version;
}

/* The chips of servers' management boards and of virtual machines, which only show a console. */
static bool is_console(const struct adapter *adapter)
{
    static const uint32_t vendors[] = {
        0x1a03, /* ASPEED */ 0x102b,         /* Matrox */ 0x19e5, /* Huawei */
        0x126f, /* Silicon Motion */ 0x18ca, /* XGI */ 0x1013,    /* Cirrus */
        0x1234, /* QEMU */ 0x1b36,           /* QXL */ 0x1414,    /* Hyper-V */
        0x15ad, /* VMware */ 0x1d0f,         /* Amazon */ 0x80ee, /* VirtualBox */
    };
    for (size_t i = 0; i < COUNT(vendors); i++)
        if (adapter->vendor == vendors[i]) return true;
    return adapter->vendor == VENDOR_AMD && adapter->product == 0x515e; /* ES1000 */
}

static void add_pci_adapter(const struct reader *reader, const char *devices, const char *name)
{
    struct arena *arena = reader->arena;
    const char *folder = gv_format(arena, "%s/%s", devices, name);
    uint64_t class = number(gv_kernel_text(arena, folder, "class"), 16) >> 16;
    const struct node *own = node_of(reader, name);
    if (class != CLASS_DISPLAY && class != CLASS_ACCELERATOR && !own) return;

    struct adapter adapter = {.pci = gv_pci_address(arena, name)};
    adapter.vendor = (uint32_t)number(gv_kernel_text(arena, folder, "vendor"), 16);
    adapter.product = (uint32_t)number(gv_kernel_text(arena, folder, "device"), 16);
    if (!adapter.pci || (class == CLASS_DISPLAY && !own && is_console(&adapter))) return;
    set_driver(reader, &adapter, gv_kernel_text(arena, folder, "uevent"));
    if ((own && own->is_accel) || (class == CLASS_ACCELERATOR && adapter.vendor == VENDOR_INTEL))
        adapter.kind = KIND_NPU;
    else if (adapter.vendor == VENDOR_INTEL && gv_same(adapter.pci, "0000:00:02.0"))
        adapter.kind = KIND_INTEGRATED;
    /* NVIDIA's own driver computes without the render node. */
    if (own && !gv_same(adapter.kernel_driver, "nvidia")) look_at_node(reader, &adapter, own->path);
    if (gv_same(adapter.kernel_driver, "amdgpu")) {
        adapter.vram_bytes = number(gv_kernel_text(arena, folder, "mem_info_vram_total"), 10);
        adapter.used_vram_bytes = number(gv_kernel_text(arena, folder, "mem_info_vram_used"), 10);
        adapter.load_file = gv_format(arena, "%s/gpu_busy_percent", folder);
        adapter.gtt_bytes = number(gv_kernel_text(arena, folder, "mem_info_gtt_total"), 10);
        look_at_node(reader, &adapter, "/dev/kfd");
    }
    APPEND(arena, reader->inventory->adapters, adapter);
}

/* A server has hundreds of PCI functions, most of them parts of its processors, and asking each for
 * its class takes milliseconds. One table tells which have neither memory nor ports, as every
 * accelerator has. It gives bus and function but no domain, so all that share those must agree. */
enum { PLACE_BARE = 1, PLACE_EQUIPPED = 2, PLACES = 0x10000, FEW_FUNCTIONS = 64 };

static const unsigned char *read_places(const struct reader *reader)
{
    const size_t ranges_width = (size_t)14 * 17; /* the starts and sizes of seven ranges */
    const char *table;
    size_t size;
    if (gv_read_file(reader->arena, rooted(reader, "/proc/bus/pci/devices"), 1 << 22, &table,
                     &size))
        return NULL;
    unsigned char *places = gv_alloc(reader->arena, PLACES, 1);
    for (const char *line = table; places && *line; line += *line == '\n') {
        char *end;
        unsigned long place = strtoul(line, &end, 16) % PLACES,
                      vendor = strtoul(end, &end, 16) >> 16;
        (void)strtoul(end, &end, 16); /* the interrupt */
        /* A card for which the firmware found no room is still worth explaining. */
        bool bare =
            strspn(end, "\t 0") >= ranges_width && vendor != VENDOR_AMD && vendor != VENDOR_NVIDIA;
        places[place] |= bare ? PLACE_BARE : PLACE_EQUIPPED;
        line = end + strcspn(end, "\n");
    }
    return places;
}

static bool is_bare(const unsigned char *places, const char *address)
{
    size_t length = strlen(address);
    if (!places || length < strlen("0000:00:00.0")) return false;
    const char *bus = address + length - strlen("00:00.0");
    uint64_t place = number(bus, 16) << 8 | number(bus + 3, 16) << 3 | number(bus + 6, 16);
    return places[place % PLACES] == PLACE_BARE;
}

static void add_pci_adapters(const struct reader *reader)
{
    const char *devices = rooted(reader, "/sys/bus/pci/devices");
    text_list names = gv_list_folder(reader->arena, devices);
    const unsigned char *places = names.count > FEW_FUNCTIONS ? read_places(reader) : NULL;
    EACH (const char *, name, names)
        if (!is_bare(places, *name) || node_of(reader, *name))
            add_pci_adapter(reader, devices, *name);
}

static void add_platform_adapter(const struct reader *reader, const struct node *node)
{
    static const char *const without_hardware[] = {"vgem",  "vkms",    "evdi*",
                                                   "faux*", "amdgpu*", NULL};
    const char *uevent = gv_kernel_text(reader->arena, node->device_folder, "uevent");
    struct adapter adapter = {.kind = node->is_accel ? KIND_NPU : KIND_INTEGRATED};
    set_driver(reader, &adapter, uevent);
    if (!adapter.kernel_driver || gv_matches_any(adapter.kernel_driver, without_hardware)) return;
    adapter.name =
        gv_text_or(field(reader->arena, uevent, "OF_COMPATIBLE_0="), adapter.kernel_driver);
    look_at_node(reader, &adapter, node->path);
    APPEND(reader->arena, reader->inventory->adapters, adapter);
}

/* ---- AMD's compute topology ---- */

static void read_kfd_node(const struct reader *reader, const char *folder, const char *id)
{
    struct arena *arena = reader->arena;
    const char *text = gv_kernel_text(arena, folder, gv_format(arena, "%s/properties", id));
    if (!number(field(arena, text, "simd_count "), 10)) return; /* a CPU */
    unsigned domain = (unsigned)number(field(arena, text, "domain "), 10);
    unsigned place = (unsigned)number(field(arena, text, "location_id "), 10);
    unsigned target = (unsigned)number(field(arena, text, "gfx_target_version "), 10);
    /* The further partitions of a GPU claim functions that do not exist, so they match nothing. */
    const char *pci =
        gv_format(arena, "%04x:%02x:%02x.%x", domain, place >> 8, place >> 3 & 0x1f, place & 7);
    EACH (struct adapter, adapter, reader->inventory->adapters) {
        if (!gv_same(adapter->pci, pci) || adapter->kfd_node) continue;
        adapter->kfd_node = id;
        if (target)
            adapter->architecture =
                gv_format(arena, "gfx%u%x%x", target / 10000, target / 100 % 100, target % 100);
        if (number(field(arena, text, "cpu_cores_count "), 10)) adapter->kind = KIND_INTEGRATED;
    }
}

static size_t count_driven_by(const struct inventory *inventory, const char *driver)
{
    size_t count = 0;
    EACH (const struct adapter, adapter, inventory->adapters)
        count += gv_same(adapter->kernel_driver, driver);
    return count;
}

static void add_vendors_facts(const struct reader *reader)
{
    if (count_driven_by(reader->inventory, "amdgpu")) {
        const char *folder = rooted(reader, "/sys/class/kfd/kfd/topology/nodes");
        text_list ids = gv_list_folder(reader->arena, folder);
        EACH (const char *, id, ids) read_kfd_node(reader, folder, *id);
    }
    size_t cards = count_driven_by(reader->inventory, "nvidia");
    if (!cards) return;
    const struct adapter nodes = nvidia_nodes(reader, cards);
    EACH (struct adapter, adapter, reader->inventory->adapters) {
        if (!gv_same(adapter->kernel_driver, "nvidia")) continue;
        adapter->denied_nodes = nodes.denied_nodes;
        adapter->missing_nodes = nodes.missing_nodes;
    }
}

void gv_read_sysfs(struct arena *arena, const char *root, struct inventory *inventory)
{
    const char *memory = gv_kernel_text(arena, root, "proc/meminfo");
    inventory->memory_bytes = number(field(arena, memory, "MemTotal:"), 10) * 1024;
    inventory->available_bytes = number(field(arena, memory, "MemAvailable:"), 10) * 1024;
    inventory->machine = gv_kernel_text(arena, root, "sys/firmware/devicetree/base/model");

    struct reader reader = {.arena = arena, .root = root, .inventory = inventory};
    list_nodes(&reader, "/sys/class/drm", "renderD", "/dev/dri");
    list_nodes(&reader, "/sys/class/accel", "accel", "/dev/accel");
    add_pci_adapters(&reader);
    EACH (const struct node, node, reader.nodes)
        if (!node->pci) add_platform_adapter(&reader, node);
    add_vendors_facts(&reader);
    inventory->container = container_of(&reader);
}
