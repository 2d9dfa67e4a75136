/* Linux's view of accelerators, read from a made-up /sys, /proc and /dev. */
#include "tree.h"

#include "os/linux/sysfs.h"
#include "os/system.h"

#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

static void put_attribute(struct tree *tree, const char *pci, const char *name, const char *text)
{
    put_text(tree, gv_format(tree->arena, "~/sys/bus/pci/devices/%s/%s", pci, name), text);
}

static void put_pci(struct tree *tree, const char *pci, const char *class, unsigned vendor,
                    const char *driver)
{
    put_attribute(tree, pci, "class", class);
    put_attribute(tree, pci, "vendor", gv_format(tree->arena, "0x%04x\n", vendor));
    put_attribute(tree, pci, "device", "0x1586\n");
    if (driver)
        put_attribute(tree, pci, "uevent", gv_format(tree->arena, "DRIVER=%s\nA=b\n", driver));
}

static void put_kfd_node(struct tree *tree, int id, unsigned simds, unsigned place, unsigned target)
{
    put_text(
        tree, gv_format(tree->arena, "~/sys/class/kfd/kfd/topology/nodes/%d/properties", id),
        gv_format(
            tree->arena,
            "cpu_cores_count %d\nsimd_count %u\ngfx_target_version %u\nlocation_id %u\ndomain 0\n",
            simds ? 0 : 16, simds, target, place));
}

static struct inventory read_tree(struct tree *tree)
{
    struct inventory inventory = {0};
    gv_read_sysfs(tree->arena, tree->root, &inventory);
    return inventory;
}

static const char *adapters(struct tree *tree)
{
    struct inventory inventory = read_tree(tree);
    text_list lines = {0};
    EACH (const struct adapter, adapter, inventory.adapters)
        APPEND(tree->arena, lines,
               gv_format(tree->arena, "%s %s %s", gv_text_or(adapter->pci, adapter->name),
                         gv_text_or(adapter->kernel_driver, "-"), gv_kind_words[adapter->kind]));
    return gv_join(tree->arena, lines, ", ");
}

static void only_accelerators_are_adapters(void **state)
{
    struct tree *tree = *state;
    assert_string_equal(adapters(tree), "");
    put_pci(tree, "0000:00:02.0", "0x030000\n", 0x8086, "i915");
    put_pci(tree, "0000:00:0b.0", "0x120000\n", 0x8086, NULL);
    put_pci(tree, "0000:01:00.0", "0x030200\n", 0x10de, NULL);
    put_pci(tree, "0000:01:00.1", "0x040300\n", 0x10de, "snd_hda_intel");
    put_pci(tree, "0000:02:00.0", "0x030000\n", 0x1a03, "ast");
    put_pci(tree, "0000:c5:00.1", "0x118000\n", 0x1022, "amdxdna");
    put_link(tree, "~/sys/class/accel/accel0/device", "../../../0000:c5:00.1");
    put_text(tree, "~/soc/gpu/uevent", "DRIVER=panthor\nOF_COMPATIBLE_0=rockchip,rk3588-mali\n");
    put_link(tree, "~/sys/class/drm/renderD128/device", "~/soc/gpu");
    put_text(tree, "~/soc/vgem/uevent", "MODALIAS=platform:vgem\n");
    put_link(tree, "~/sys/class/drm/renderD129/device", "~/soc/vgem");
    assert_string_equal(adapters(tree),
                        "0000:00:02.0 i915 integrated, 0000:00:0b.0 - npu, 0000:01:00.0 - unknown, "
                        "0000:c5:00.1 amdxdna npu, rockchip,rk3588-mali panthor integrated");
}

static void amd_tells_its_memory_and_architecture(void **state)
{
    struct tree *tree = *state;
    put_pci(tree, "0000:03:00.0", "0x120000\n", 0x1002, "amdgpu");
    put_pci(tree, "0000:c4:00.0", "0x038000\n", 0x1002, "amdgpu");
    put_attribute(tree, "0000:c4:00.0", "mem_info_vram_total", "536870912\n");
    put_attribute(tree, "0000:c4:00.0", "mem_info_gtt_total", "115964116992\n");
    put_kfd_node(tree, 0, 0, 0x300, 0);
    put_kfd_node(tree, 1, 80, 0xc400, 110501);
    put_kfd_node(tree, 2, 440, 0x300, 90010);
    assert_string_equal(adapters(tree), "0000:03:00.0 amdgpu unknown, 0000:c4:00.0 amdgpu unknown");
    const struct adapter *adapter = read_tree(tree).adapters.at;
    assert_string_equal(adapter[0].architecture, "gfx90a");
    assert_string_equal(adapter[0].kfd_node, "2");
    assert_string_equal(adapter[1].architecture, "gfx1151");
    assert_int_equal(adapter[1].product, 0x1586);
    assert_int_equal(adapter[1].vram_bytes, 536870912);
    assert_int_equal(adapter[1].gtt_bytes, 115964116992);
}

static void the_host_and_nvidias_version_are_read(void **state)
{
    struct tree *tree = *state;
    put_text(tree, "~/proc/meminfo",
             "MemTotal:  8000000 kB\nMemFree: 1 kB\nMemAvailable:  6000 kB\n");
    put_text(tree, "~/sys/firmware/devicetree/base/model", "NVIDIA Jetson AGX Orin");
    put_pci(tree, "0000:01:00.0", "0x030000\n", 0x10de, "nvidia");
    put_text(tree, "~/proc/driver/nvidia/version",
             "NVRM version: NVIDIA UNIX x86_64 Kernel Module  570.86.15  Thu\nGCC version: 12.2\n");
    struct inventory inventory = read_tree(tree);
    assert_int_equal(inventory.memory_bytes, 8192000000);
    assert_int_equal(inventory.available_bytes, 6144000);
    assert_string_equal(inventory.machine, "NVIDIA Jetson AGX Orin");
    assert_string_equal(inventory.adapters.at[0].kernel_driver_version, "570.86.15");
    put_text(tree, "~/sys/module/nvidia/version", "580.178\n");
    assert_string_equal(read_tree(tree).adapters.at[0].kernel_driver_version, "580.178");
}

static void put_node(struct tree *tree, const char *path, mode_t mode)
{
    put_text(tree, path, "");
    assert_int_equal(chmod(in_tree(tree, path), mode), 0);
}

static int open_up(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)place;
    return type == FTW_SL ? 0 : chmod(path, status->st_mode | (type == FTW_D ? 0555 : 0444));
}

/* Root may open anything, so a test that runs as root reads the tree as another user. */
static const char *denied(struct tree *tree, size_t index)
{
    enum { NOBODY = 65534 };
    bool is_root = geteuid() == 0;
    if (is_root) {
        assert_int_equal(nftw(tree->root, open_up, 16, FTW_PHYS), 0);
        assert_int_equal(seteuid(NOBODY), 0);
    }
    struct inventory inventory = read_tree(tree);
    if (is_root) assert_int_equal(seteuid(0), 0);
    assert_true(index < inventory.adapters.count);
    return gv_join(tree->arena, inventory.adapters.at[index].denied_nodes, " ");
}

static void nodes_that_may_not_be_opened_are_named(void **state)
{
    struct tree *tree = *state;
    put_pci(tree, "0000:01:00.0", "0x030000\n", 0x10de, "nvidia");
    put_pci(tree, "0000:02:00.0", "0x030000\n", 0x10de, "nvidia");
    put_pci(tree, "0000:03:00.0", "0x030000\n", 0x1002, "amdgpu");
    put_link(tree, "~/sys/class/drm/renderD128/device", "../../../0000:03:00.0");
    put_node(tree, "~/dev/kfd", 0444);
    put_node(tree, "~/dev/dri/renderD128", 0666);
    put_node(tree, "~/dev/nvidia0", 0444);
    put_node(tree, "~/dev/nvidia1", 0666);
    assert_string_equal(denied(tree, 2), "/dev/kfd");
    assert_string_equal(denied(tree, 0), "");
    put_node(tree, "~/dev/dri/renderD128", 0444);
    put_node(tree, "~/dev/nvidia1", 0444);
    put_node(tree, "~/dev/nvidiactl", 0444);
    assert_string_equal(denied(tree, 2), "/dev/dri/renderD128 /dev/kfd");
    assert_string_equal(denied(tree, 0), "/dev/nvidia0 /dev/nvidia1 /dev/nvidiactl");
}

static const char *table_line(struct arena *arena, unsigned place, unsigned vendor, unsigned size)
{
    const char *line = gv_format(arena, "%04x\t%04x1586\t1a", place, vendor);
    for (int i = 0; i < 14; i++) line = gv_format(arena, "%s\t%16x", line, i == 12 ? size : 0);
    return gv_format(arena, "%s\tdriver\n", line);
}

/* Every function here claims to be a display, so any that is asked shows up. */
static void a_server_is_not_asked_about_each_function(void **state)
{
    struct tree *tree = *state;
    text_list table = {0};
    for (unsigned bus = 0; bus < 70; bus++) {
        unsigned vendor = bus == 2 ? 0x10de : 0x8086;
        put_attribute(tree, gv_format(tree->arena, "0000:%02x:1f.7", bus), "class", "0x030000");
        APPEND(tree->arena, table, table_line(tree->arena, bus << 8 | 0xff, vendor, bus == 0x1a));
    }
    APPEND(tree->arena, table, table_line(tree->arena, 0x20ff, 0x8086, 1)); /* another domain's */
    assert_int_equal(read_tree(tree).adapters.count, 70);
    put_text(tree, "~/proc/bus/pci/devices", gv_join(tree->arena, table, ""));
    assert_string_equal(adapters(tree),
                        "0000:02:1f.7 - unknown, 0000:1a:1f.7 - unknown, 0000:20:1f.7 - unknown");
}

static void the_epoch_holds_still(void **state)
{
    struct tree *tree = *state;
    const char *first = gv_system_epoch(tree->arena);
    assert_true(
        gv_starts(first, gv_kernel_text(tree->arena, "/proc/sys/kernel/random", "boot_id")));
    for (int i = 0; i < 1000; i++) assert_string_equal(gv_system_epoch(tree->arena), first);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TREE_TEST(only_accelerators_are_adapters),
        TREE_TEST(amd_tells_its_memory_and_architecture),
        TREE_TEST(the_host_and_nvidias_version_are_read),
        TREE_TEST(nodes_that_may_not_be_opened_are_named),
        TREE_TEST(a_server_is_not_asked_about_each_function),
        TREE_TEST(the_epoch_holds_still),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
