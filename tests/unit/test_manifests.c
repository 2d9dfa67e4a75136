/* The inventory of Vulkan's drivers and layers, and of OpenCL's drivers. */
#include "tree.h"

#include "survey/inventory/parts.h"

#include <sys/stat.h>

struct machine {
    const char *loader; /* absent for none */
    bool elevated;
};
static const struct machine usual = {"~/app/lib/loader.so", false};

static struct inventory take(struct tree *tree, struct machine machine, const char *api)
{
    struct inventory inventory = {.elevated = machine.elevated};
    struct finder finder = gv_finder(tree->arena, tree->environment);
    struct library loader = {.path = in_tree(tree, machine.loader)};
    if (machine.loader) loader.presence = LIBRARY_FOUND;
    (gv_same(api, "vulkan") ? gv_add_vulkan : gv_add_opencl)(&finder, &loader, &inventory);
    return inventory;
}

/* The ids of the tree's drivers, each with its problem. The real machine's are left out. */
static const char *drivers(struct tree *tree, struct machine machine, const char *api)
{
    struct inventory inventory = take(tree, machine, api);
    text_list lines = {0};
    EACH (const struct driver, driver, inventory.drivers) {
        if (!gv_starts(driver->id, tree->root)) continue;
        APPEND(tree->arena, lines, driver->id);
        if (driver->problem.status)
            APPEND(tree->arena, lines,
                   gv_format(tree->arena, "(%s: %s)", gv_status_words[driver->problem.status],
                             driver->problem.detail));
    }
    return from_tree(tree, gv_join(tree->arena, lines, " "));
}

static const char *vulkan(struct tree *tree)
{
    return drivers(tree, usual, "vulkan");
}

static void put_icd(struct tree *tree, const char *path, const char *library)
{
    put_library(tree, "~/driver.so");
    put_text(tree, path,
             gv_format(tree->arena,
                       "{\"file_format_version\": \"1.0.0\", \"ICD\": {\"library_path\": \"%s\"}}",
                       gv_text_or(library, "~/driver.so")));
}

static void vulkan_searches_its_folders_in_order(void **state)
{
    struct tree *tree = *state;
    const char *const roots[] = {"~/.local/share", "~/.config", "~/app/etc",
                                 "~/app/share",    "~/data",    "~/here"};
    for (size_t i = 0; i < COUNT(roots); i++)
        put_icd(tree, gv_format(tree->arena, "%s/vulkan/icd.d/a.json", roots[i]), NULL);
    put_icd(tree, "~/added.json", NULL);
    put_link(tree, "~/again", "data");
    put_variable(tree, "HOME", "~");
    put_variable(tree, "XDG_DATA_DIRS", "~/data/::~/again:here");
    put_variable(tree, "VK_ADD_DRIVER_FILES", "~/added.json");
    assert_string_equal(vulkan(tree),
                        "~/added.json ~/.config/vulkan/icd.d/a.json ~/app/etc/vulkan/icd.d/a.json "
                        "~/.local/share/vulkan/icd.d/a.json ~/data/vulkan/icd.d/a.json");
    put_text(tree, "~/app/conda-meta/history", "");
    assert_string_equal(drivers(tree, (struct machine){usual.loader, true}, "vulkan"),
                        "~/app/share/vulkan/icd.d/a.json");
}

static void vulkans_variables_replace_the_search(void **state)
{
    struct tree *tree = *state;
    put_icd(tree, "~/a/x.json", NULL);
    put_icd(tree, "~/b/x.json", NULL);
    put_text(tree, "~/b/x.txt", "");
    put_variable(tree, "VK_ADD_DRIVER_FILES", "~/b");
    put_variable(tree, "VK_ICD_FILENAMES", "a/x.json");
    assert_string_equal(vulkan(tree), "~/a/x.json");
    put_variable(tree, "VK_DRIVER_FILES", "~/b:~/none.json:~/a/x.json:~/a/../b/x.json");
    assert_string_equal(vulkan(tree), "~/b/x.json ~/a/x.json");
    put_variable(tree, "VK_DRIVER_FILES", "");
    assert_int_equal(take(tree, usual, "vulkan").drivers.count, 0);
}

static void vulkans_filters_mask_drivers(void **state)
{
    struct tree *tree = *state;
    put_icd(tree, "~/d/amd.json", NULL);
    put_icd(tree, "~/d/intel.json", NULL);
    put_variable(tree, "VK_DRIVER_FILES", "~/d");
    put_variable(tree, "VK_LOADER_DRIVERS_DISABLE", "amd,i*n,*MD.js*");
    assert_string_equal(vulkan(tree),
                        "~/d/amd.json (masked: VK_LOADER_DRIVERS_DISABLE) ~/d/intel.json");
    put_variable(tree, "VK_LOADER_DRIVERS_SELECT", "amd*");
    assert_string_equal(vulkan(tree),
                        "~/d/amd.json ~/d/intel.json (masked: VK_LOADER_DRIVERS_SELECT)");
}

static void a_vulkan_driver_that_cannot_load_says_why(void **state)
{
    struct tree *tree = *state;
    PUT_BINARY(tree, "~/32.so", .narrow = true);
    put_variable(tree, "VK_DRIVER_FILES", "~/x.json");
    put_icd(tree, "~/x.json", "./32.so");
    assert_string_equal(vulkan(tree), "~/x.json (unsupported: built for another architecture)");
    put_icd(tree, "~/x.json", "driver.so"); /* a bare name is not looked for beside the manifest */
    assert_string_equal(vulkan(tree), "~/x.json (error: driver.so was not found)");
    put_icd(tree, "~/x.json", NULL);
    assert_string_equal(drivers(tree, (struct machine){0}, "vulkan"),
                        "~/x.json (unsupported: no Vulkan loader is installed)");
    const char *const broken[] = {
        "",
        "{",
        "[]",
        "{\"ICD\": {\"library_path\": \"~/driver.so\"}}",
        "{\"file_format_version\": \"1\", \"ICD\": {\"library_path\": 7}}",
        "{\"file_format_version\": \"1\"}"};
    for (size_t i = 0; i < COUNT(broken); i++) {
        put_text(tree, "~/x.json", broken[i]);
        assert_true(gv_starts(vulkan(tree), "~/x.json (error: broken manifest: "));
    }
    put_variable(tree, "VK_DRIVER_FILES", "~/pipe.json");
    assert_int_equal(mkfifo("pipe.json", 0600), 0);
    assert_string_equal(vulkan(tree),
                        "~/pipe.json (error: broken manifest: it is not a regular file)");
    assert_false(tree->arena->failed);
}

static void a_manifest_is_read_as_leniently_as_the_loader_reads_it(void **state)
{
    struct tree *tree = *state;
    put_library(tree, "~/lib/caf\xe9.so");
    put_text(tree, "~/d/x.json",
             "\xef\xbb\xbf{\"file_format_version\": \"1.0.0\", \"note\": \"two\nlines\",\r\n"
             "\"icd\": {\"library_path\": \"../lib/./caf\xe9.so\"}} trailing");
    put_variable(tree, "VK_DRIVER_FILES", "~/d");
    assert_string_equal(vulkan(tree), "~/d/x.json");
    assert_string_equal(from_tree(tree, take(tree, usual, "vulkan").drivers.at[0].library),
                        "~/lib/caf\xe9.so");
}

static const char *layers(struct tree *tree)
{
    struct inventory inventory = take(tree, usual, "vulkan");
    text_list names = {0};
    EACH (const struct layer, layer, inventory.layers)
        APPEND(tree->arena, names,
               gv_is_layer_switch(layer)
                   ? layer->name
                   : gv_format(tree->arena, "%s:%s=%s:%s", layer->name, layer->off_variable,
                               layer->off_value, layer->library));
    return from_tree(tree, gv_join(tree->arena, names, " "));
}

static void only_layers_that_are_on_are_listed(void **state)
{
    struct tree *tree = *state;
    put_library(tree, "~/l.so");
    PUT_BINARY(tree, "~/32.so", .narrow = true);
    put_text(
        tree, "~/l.json",
        "{\"file_format_version\": \"1.0.1\", \"layers\": [7,"
        "{\"name\": \"a\", \"library_path\": \"./32.so\", \"disable_environment\": {\"X\": \"1\"}},"
        "{\"name\": \"a\", \"library_path\": \"./l.so\", \"disable_environment\": {\"A\": \"y\"}},"
        "{\"name\": \"a\", \"library_path\": \"./l.so\", \"disable_environment\": {\"A\": \"n\"}},"
        "{\"name\": \"no-switch\", \"library_path\": \"./l.so\"},"
        "{\"name\": \"b\", \"library_path\": \"./l.so\", \"disable_environment\": {\"B\": \"1\"},"
        " \"enable_environment\": {\"ON\": \"1\"}}]}");
    put_variable(tree, "VK_IMPLICIT_LAYER_PATH", "~");
    put_variable(tree, "ON", "0");
    assert_string_equal(layers(tree), "a:A=y:~/l.so");
    put_variable(tree, "ON", "1");
    assert_string_equal(layers(tree), "a:A=y:~/l.so b:B=1:~/l.so");
    put_variable(tree, "VK_LOADER_LAYERS_DISABLE", "A*");
    assert_string_equal(layers(tree), "b:B=1:~/l.so");
    gv_set(tree->arena, &tree->environment, "VK_LOADER_LAYERS_DISABLE", "~implicit~");
    assert_string_equal(layers(tree), "");
    put_variable(tree, "VK_LOADER_LAYERS_ALLOW", "a");
    assert_string_equal(layers(tree), "a:A=y:~/l.so");
    put_variable(tree, "VK_LOADER_LAYERS_ENABLE", "*");
    put_variable(tree, "A", "");
    assert_string_equal(layers(tree), "b:B=1:~/l.so VK_LOADER_LAYERS_ENABLE");
}

static const struct machine ocl_icd = {"~/ocl-icd.so", false}, khronos = {"~/khronos.so", false};

static void put_opencl(struct tree *tree)
{
    PUT_BINARY(tree, ocl_icd.loader, .symbol = "OPENCL_VENDOR_PATH");
    PUT_BINARY(tree, khronos.loader, .symbol = "OCL_ICD_FILENAMES");
    put_library(tree, "~/a.so");
    put_library(tree, "~/b.so");
    put_text(tree, "~/vendors/a.icd", "~/a.so\nignored");
}

static void each_opencl_loader_reads_its_own_variables(void **state)
{
    struct tree *tree = *state;
    put_opencl(tree);
    put_variable(tree, "OCL_ICD_FILENAMES", "~/b.so");
    put_variable(tree, "OPENCL_VENDOR_PATH", "~/vendors");
    assert_string_equal(drivers(tree, khronos, "opencl"), "~/b.so");
    assert_string_equal(drivers(tree, ocl_icd, "opencl"), "~/vendors/a.icd");
    assert_string_equal(drivers(tree, usual, "opencl"), "~/b.so ~/vendors/a.icd");
    assert_string_equal(drivers(tree, (struct machine){khronos.loader, true}, "opencl"), "");
    const char *const cases[][2] = {{"a.icd", "~/vendors/a.icd"},
                                    {"~/a.so", "~/a.so"},
                                    {"/nowhere", ""},
                                    {"", "~/vendors/a.icd"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        put_variable(tree, "OCL_ICD_VENDORS", cases[i][0]);
        assert_string_equal(drivers(tree, ocl_icd, "opencl"), cases[i][1]);
        assert_int_equal(take(tree, khronos, "opencl").drivers.count, 1);
    }
}

static void an_older_khronos_loader_needs_the_final_slash(void **state)
{
    struct tree *tree = *state;
    put_opencl(tree);
    put_variable(tree, "OCL_ICD_VENDORS", "~/vendors");
    PUT_BINARY(tree, khronos.loader, .symbol = "OCL_ICD_FILENAMES %s%s %s/%s");
    assert_string_equal(drivers(tree, khronos, "opencl"), "~/vendors/a.icd");
    PUT_BINARY(tree, khronos.loader, .symbol = "OCL_ICD_FILENAMES %s%s");
    assert_string_equal(drivers(tree, khronos, "opencl"), "");
    put_variable(tree, "OCL_ICD_VENDORS", "~/vendors/");
    assert_string_equal(drivers(tree, khronos, "opencl"), "~/vendors/a.icd");
}

static void an_opencl_library_counts_once_and_a_bad_one_says_why(void **state)
{
    struct tree *tree = *state;
    put_opencl(tree);
    put_link(tree, "~/alias.so", "a.so");
    put_text(tree, "~/vendors/b.icd", "~/alias.so");
    put_variable(tree, "OCL_ICD_VENDORS", "~/vendors");
    assert_string_equal(drivers(tree, ocl_icd, "opencl"), "~/vendors/a.icd");
    assert_string_equal(drivers(tree, (struct machine){0}, "opencl"),
                        "~/vendors/a.icd (unsupported: no OpenCL loader is installed)");
    const char *const cases[][2] = {
        {"\n", "error: broken manifest: it names no library"},
        {"~/b.so\r\n", "error: broken manifest: its line ends with a carriage return"},
        {"~/gone.so", "error: gone.so was not found"},
        {"./b.so", "unsupported: its path depends on the current folder"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        put_text(tree, "~/vendors/b.icd", cases[i][0]);
        assert_string_equal(
            drivers(tree, ocl_icd, "opencl"),
            gv_format(tree->arena, "~/vendors/a.icd ~/vendors/b.icd (%s)", cases[i][1]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TREE_TEST(vulkan_searches_its_folders_in_order),
        TREE_TEST(vulkans_variables_replace_the_search),
        TREE_TEST(vulkans_filters_mask_drivers),
        TREE_TEST(a_vulkan_driver_that_cannot_load_says_why),
        TREE_TEST(a_manifest_is_read_as_leniently_as_the_loader_reads_it),
        TREE_TEST(only_layers_that_are_on_are_listed),
        TREE_TEST(each_opencl_loader_reads_its_own_variables),
        TREE_TEST(an_older_khronos_loader_needs_the_final_slash),
        TREE_TEST(an_opencl_library_counts_once_and_a_bad_one_says_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
