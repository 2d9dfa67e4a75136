/* The inventory of a program: its ggml and its backends. */
#include "tree.h"

#include "survey/inventory.h"

#include <sys/stat.h>

static const char *problem_with(struct tree *tree, const char *program, const char *ggml,
                                struct inventory *inventory)
{
    struct request request = {.ggml = in_tree(tree, ggml)};
    if (program) APPEND(tree->arena, request.command, in_tree(tree, program));
    return from_tree(tree, gv_take_inventory(tree->arena, &request, tree->environment, inventory));
}

static struct inventory take(struct tree *tree, const char *program, const char *ggml)
{
    struct inventory inventory;
    assert_string_equal(problem_with(tree, program, ggml, &inventory), "");
    return inventory;
}

/* Each backend as "FORM API LIBRARY", and its problem if it has one. */
static const char *backends(struct tree *tree, const char *program, const char *ggml)
{
    static const char *const forms[] = {"native", "linked", "plugin", "extra"};
    struct inventory inventory = take(tree, program, ggml);
    text_list lines = {0};
    EACH (const struct driver, driver, inventory.drivers)
        if (gv_is_backend(driver))
            APPEND(tree->arena, lines,
                   gv_format(tree->arena, "%s %s %s%s%s", forms[driver->form], driver->api,
                             driver->library, driver->problem.status ? ": " : "",
                             gv_text_or(driver->problem.detail, "")));
    return from_tree(tree, gv_join(tree->arena, lines, ", "));
}

static const char *listed(struct tree *tree, text_list list)
{
    return from_tree(tree, gv_join(tree->arena, list, " "));
}

/* ~/bin/app on a ggml in ~/lib that imports these libraries. */
static void put_build(struct tree *tree, const char *imports)
{
    PUT_BINARY(tree, "~/bin/app", .imports = "libllama.so", .rpath = "$ORIGIN/../lib");
    PUT_BINARY(tree, "~/lib/libllama.so", .imports = "libggml.so.0",
               .symbol = "ggml_backend_load_all");
    PUT_BINARY(tree, "~/lib/libggml.so.0",
               .imports = gv_format(tree->arena, "libggml-base.so.0 %s", imports));
    put_library(tree, "~/lib/libggml-base.so.0");
    put_library(tree, "~/lib/libggml-cpu.so.0");
}

static void a_linked_build_is_found_through_path_and_links(void **state)
{
    struct tree *tree = *state;
    put_build(tree, "libggml-cpu.so.0 libggml-novel.so libggml-vulkan.so libggml-hip.so");
    put_library(tree, "~/lib/libggml-novel.so");
    PUT_BINARY(tree, "~/lib/libggml-vulkan.so", .imports = "libvulkan.so.1");
    put_library(tree, "~/lib/libvulkan.so.1");
    put_link(tree, "~/path/alias", "../bin/app");
    put_variable(tree, "PATH", "/nowhere:~/path");

    struct inventory inventory = take(tree, "alias", NULL);
    assert_string_equal(from_tree(tree, inventory.program.path), "~/bin/app");
    assert_string_equal(from_tree(tree, inventory.program.folder), "~/bin");
    assert_string_equal(from_tree(tree, inventory.program.ggml), "~/lib/libggml.so.0");
    assert_string_equal(from_tree(tree, inventory.program.ggml_base), "~/lib/libggml-base.so.0");
    assert_string_equal(from_tree(tree, gv_find_loader(&inventory, "vulkan")),
                        "~/lib/libvulkan.so.1");
    assert_string_equal(listed(tree, inventory.program.search_first), "~/lib");
    assert_string_equal(listed(tree, inventory.program.apis), "vulkan");
    assert_string_equal(inventory.program.family, "llama.cpp");
    assert_string_equal(
        backends(tree, "alias", NULL),
        "linked hip libggml-hip.so: libggml-hip.so was not found, "
        "linked vulkan ~/lib/libggml-vulkan.so, linked novel ~/lib/libggml-novel.so, "
        "linked cpu ~/lib/libggml-cpu.so.0");
}

static void only_the_programs_own_code_counts_as_loading_plugins(void **state)
{
    struct tree *tree = *state;
    const struct recipe caller = {
        .imports = "libggml.so.0", .rpath = "~/lib", .symbol = "ggml_backend_load_all_from_path"};
    put_build(tree, "libggml-cpu.so.0");
    put_image(tree, "~/lib/libllama-common.so", caller);
    put_image(tree, "~/lib/libllama-bench-impl.so", caller);
    put_image(tree, "~/bin/direct", caller);
    PUT_BINARY(tree, "~/bin/common", .imports = "libllama-common.so", .runpath = "~/lib");
    PUT_BINARY(tree, "~/bin/impl", .imports = "libllama-bench-impl.so", .runpath = "~/lib");
    assert_false(take(tree, "~/bin/app", NULL).program.loads_plugins);
    assert_false(take(tree, "~/bin/common", NULL).program.loads_plugins);
    assert_true(take(tree, "~/bin/direct", NULL).program.loads_plugins);
    assert_true(take(tree, "~/bin/impl", NULL).program.loads_plugins);
    assert_string_equal(take(tree, "~/bin/direct", NULL).program.family, "ggml");
    assert_string_equal(listed(tree, take(tree, "~/bin/impl", NULL).program.search_last), "~/lib");
    put_build(tree, "libc.so.6");
    assert_true(take(tree, "~/bin/app", NULL).program.loads_plugins);
}

static void plugins_come_in_ggmls_order(void **state)
{
    struct tree *tree = *state;
    put_build(tree, "libc.so.6");
    const char *const names[] = {"cpu.so",      "cpu-zen4.so", "aaa.so", "vulkan.so",
                                 "cuda-v12.so", "sycl.so.0",   "base.so"};
    for (size_t i = 0; i < COUNT(names); i++)
        put_library(tree, gv_format(tree->arena, "~/bin/libggml-%s", names[i]));
    PUT_BINARY(tree, "~/bin/libggml-htp-v73.so", .foreign = true);
    put_text(tree, "~/bin/libggml-hip.so", "half a download");
    put_library(tree, "~/mine/custom.so");
    put_variable(tree, "GGML_BACKEND_PATH", "mine/custom.so");
    assert_string_equal(
        backends(tree, "~/bin/app", NULL),
        "plugin cuda ~/bin/libggml-cuda-v12.so, "
        "plugin hip ~/bin/libggml-hip.so: libggml-hip.so is not a shared library, "
        "plugin vulkan ~/bin/libggml-vulkan.so, plugin cpu ~/bin/libggml-cpu-zen4.so, "
        "plugin cpu ~/bin/libggml-cpu.so, plugin aaa ~/bin/libggml-aaa.so, "
        "extra custom ~/mine/custom.so");
}

static void one_file_is_one_backend(void **state)
{
    struct tree *tree = *state;
    put_build(tree, "libggml-cpu.so.0");
    put_link(tree, "~/bin/libggml-cpu.so", "../lib/libggml-cpu.so.0");
    put_library(tree, "~/bin/libggml-novel.so");
    put_variable(tree, "GGML_BACKEND_PATH", "~/bin/libggml-novel.so");
    assert_string_equal(backends(tree, "~/bin/app", NULL),
                        "linked cpu ~/lib/libggml-cpu.so.0, extra novel ~/bin/libggml-novel.so");
}

static void the_built_in_folder_comes_first(void **state)
{
    struct tree *tree = *state;
    put_build(tree, "libc.so.6");
    put_library(tree, "~/bin/libggml-cuda.so");
    put_library(tree, "~/lib/ggml/backends0/libggml-cuda.so");
    assert_string_equal(backends(tree, "~/bin/app", NULL),
                        "plugin cuda ~/lib/ggml/backends0/libggml-cuda.so");
    PUT_BINARY(tree, "~/lib/libggml.so.0", .imports = "libggml-base.so.0", .symbol = "~/chosen");
    put_library(tree, "~/chosen/libggml-cuda.so");
    assert_string_equal(backends(tree, "~/bin/app", NULL), "plugin cuda ~/chosen/libggml-cuda.so");
}

static void the_current_folder_counts_only_if_the_program_would_load_from_it(void **state)
{
    struct tree *tree = *state;
    put_build(tree, "libc.so.6");
    put_library(tree, "~/bin/libggml-cuda.so");
    put_library(tree, "~/libggml-cuda.so");
    put_library(tree, "~/libggml-hip.so");
    put_library(tree, "~/libggml-novel.so");
    assert_string_equal(backends(tree, "~/bin/app", NULL),
                        "plugin cuda ~/bin/libggml-cuda.so, plugin hip ~/libggml-hip.so");
    assert_string_equal(backends(tree, NULL, "~"), "plugin cuda ~/bin/libggml-cuda.so");
    assert_string_equal(backends(tree, NULL, NULL), "");
    put_build(tree, "libggml-cpu.so.0");
    assert_string_equal(backends(tree, "~/bin/app", NULL),
                        "linked cpu ~/lib/libggml-cpu.so.0, plugin cuda ~/bin/libggml-cuda.so");
    put_variable(tree, "LLAMA_ARG_DEVICE", "ROCm0");
    assert_false(
        gv_contains_any_case(backends(tree, "~/bin/app", NULL), "hip")); /* it has no parser */
    PUT_BINARY(tree, "~/bin/app", .imports = "libllama.so", .rpath = "~/lib",
               .symbol = "llama_chat_builtin_templates");
    assert_true(
        gv_contains_any_case(backends(tree, "~/bin/app", NULL), "plugin hip ~/libggml-hip.so"));
    PUT_BINARY(tree, "~/bin/app", .imports = "libggml.so.0", .rpath = "~/lib",
               .symbol = "ggml_backend_load");
    assert_true(take(tree, "~/bin/app", NULL).program.loads_plugins);
    assert_false(gv_contains_any_case(backends(tree, "~/bin/app", NULL), "hip"));
}

static void ggml_beside_a_program_counts_only_for_a_likely_user(void **state)
{
    struct tree *tree = *state;
    put_library(tree, "~/bin/libggml-base.so");
    put_library(tree, "~/bin/opener");
    put_library(tree, "~/bin/python3.12");
    PUT_BINARY(tree, "~/bin/static", .format = FORMAT_ELF);
    PUT_BINARY(tree, "~/bin/foreign", .foreign = true, .imports = "libggml-base.so",
               .rpath = "~/bin");
    put_text(tree, "~/bin/script", "#!/bin/sh\n");
    assert_int_equal(chmod("bin/script", 0755), 0);
    assert_non_null(take(tree, "bin/opener", NULL).program.ggml_base);
    const char *const others[] = {"bin/python3.12", "bin/static", "bin/foreign", "bin/script"};
    for (size_t i = 0; i < COUNT(others); i++)
        assert_null(take(tree, others[i], NULL).program.ggml_base);
}

static void a_wheels_ggml_replaces_the_programs(void **state)
{
    struct tree *tree = *state;
    put_build(tree, "libggml-cpu.so.0");
    PUT_BINARY(tree, "~/wheel/lib/libggml-0123abcd.so",
               .imports = "libggml-base-89abcdef.so.0 libggml-hip.so.0");
    put_library(tree, "~/wheel/lib/libggml-base-89abcdef.so");
    put_library(tree, "~/wheel/lib/libggml-base-89abcdef.so.0");
    put_library(tree, "~/wheel/lib/libggml-hip.so");
    put_library(tree, "~/wheel/lib/libggml-hip.so.0");
    assert_string_equal(from_tree(tree, take(tree, "~/bin/app", "wheel").program.ggml_base),
                        "~/wheel/lib/libggml-base-89abcdef.so.0");
    assert_string_equal(backends(tree, "~/bin/app", "wheel/lib/"),
                        "linked hip ~/wheel/lib/libggml-hip.so.0");
    assert_null(take(tree, NULL, "wheel").program.path);
}

static void bad_requests_name_their_cause(void **state)
{
    struct tree *tree = *state;
    put_text(tree, "~/folder/text", "");
    put_text(tree, "~/app.py", "");
    put_text(tree, "~/here", "");
    assert_int_equal(chmod("here", 0700), 0);
    put_variable(tree, "PATH", "~/folder");
    const char *const cases[][3] = {
        {"absent", NULL, "no program named 'absent'"},
        {"./absent", NULL, "'./absent' does not exist"},
        {"./folder", NULL, "is a folder"},
        {"here", NULL, "the one in this folder is './here'"},
        {"app.py", NULL, "put the program that reads it in front"},
        {"./app.py", NULL, "put the program that reads it in front"},
        {"LD_LIBRARY_PATH=/opt", NULL, "set variables in front of gpuvet"},
        {"server -m models/a.gguf", NULL, "leave out the quotation marks"},
        {"\u2014", NULL, "type two hyphens"},
        {"text", NULL, "'text' is not executable"},
        {NULL, "absent", "'absent' does not exist"},
        {NULL, "folder/text", "is a file"},
        {NULL, "folder", "no libggml-base for this machine is in 'folder'"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct inventory inventory;
        assert_mentions(problem_with(tree, cases[i][0], cases[i][1], &inventory), cases[i][2]);
    }
}

static const char *runtime(struct tree *tree, const char *program, const char *api)
{
    struct inventory inventory = take(tree, program, NULL);
    EACH (const struct driver, driver, inventory.drivers)
        if (driver->form == FORM_NATIVE && gv_same(driver->api, api))
            return from_tree(tree, driver->library);
    return "";
}

static void the_programs_own_runtime_wins(void **state)
{
    struct tree *tree = *state;
    put_build(tree, "libc.so.6");
    put_library(tree, "~/user/libamdhip64.so.7");
    put_library(tree, "~/lib/libamdhip64.so.6");
    put_variable(tree, "LD_LIBRARY_PATH", "~/user");
    assert_string_equal(runtime(tree, NULL, "hip"), "~/user/libamdhip64.so.7");
    assert_string_equal(runtime(tree, "~/bin/app", "hip"), "~/lib/libamdhip64.so.6");
    PUT_BINARY(tree, "~/bin/libggml-hip.so", .imports = "libamdhip64.so.5", .runpath = "~/rocm");
    put_library(tree, "~/rocm/libamdhip64.so.5");
    assert_string_equal(runtime(tree, "~/bin/app", "hip"), "~/rocm/libamdhip64.so.5");
}

static void a_plain_scan_takes_no_runtime_from_the_current_folder(void **state)
{
    struct tree *tree = *state;
    put_library(tree, "~/bin/app");
    put_library(tree, "~/libcuda.so.1");
    const char *const paths[] = {":", "/nowhere:", ".", ";/nowhere", "bin/.."};
    for (size_t i = 0; i < COUNT(paths); i++) {
        put_variable(tree, "LD_LIBRARY_PATH", paths[i]);
        assert_string_not_equal(runtime(tree, NULL, "cuda"), "~/libcuda.so.1");
        assert_string_equal(runtime(tree, "~/bin/app", "cuda"), "~/libcuda.so.1");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TREE_TEST(a_linked_build_is_found_through_path_and_links),
        TREE_TEST(only_the_programs_own_code_counts_as_loading_plugins),
        TREE_TEST(plugins_come_in_ggmls_order),
        TREE_TEST(one_file_is_one_backend),
        TREE_TEST(the_built_in_folder_comes_first),
        TREE_TEST(the_current_folder_counts_only_if_the_program_would_load_from_it),
        TREE_TEST(ggml_beside_a_program_counts_only_for_a_likely_user),
        TREE_TEST(a_wheels_ggml_replaces_the_programs),
        TREE_TEST(bad_requests_name_their_cause),
        TREE_TEST(the_programs_own_runtime_wins),
        TREE_TEST(a_plain_scan_takes_no_runtime_from_the_current_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
