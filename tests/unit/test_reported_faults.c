/* Public reports of drivers and devices that fail. Each machine is reconstructed from the report
 * that its test names, not recorded: ids and sizes that the report lacks are invented. */
#include "pretend.h"
#include "unit.h"

static const struct outcome no_blas = {STATUS_CRASHED, STAGE_COMPUTE, "multiply-f16-64", "SIGABRT"};
static const struct outcome dies_listing = {STATUS_CRASHED, STAGE_ENUMERATE, NULL, "0xC0000005"};

static struct sighting apu(const char *name, const char *architecture)
{
    struct sighting seen = card(name, "0000:c2:00.0", VENDOR_AMD);
    seen.kind = KIND_INTEGRATED;
    seen.architecture = architecture;
    return seen;
}

/* https://github.com/Comfy-Org/desktop/issues/1745 */
static void hip_dies_while_listing(void **state)
{
    struct machine *m = new_machine(*state, "windows");
    struct sighting radeon = card("RX 6900 XT", "0000:03:00.0", VENDOR_AMD);
    add_gpu(m, add_driver(m, "hip", "amdhip64_7.dll"), radeon)->kills_listing = true;
    add_gpu(m, add_driver(m, "vulkan", "amdvlk64.dll"), radeon);
    vet(m);
    assert_int_equal(driver_called(m, "amdhip64_7.dll")->outcome.status, STATUS_CRASHED);
    assert_int_equal(driver_called(m, "amdhip64_7.dll")->outcome.stage, STAGE_ENUMERATE);
    assert_string_equal(edit_of(m, "HIP_VISIBLE_DEVICES"), "-1");
    assert_string_equal(chosen(m), "vulkan:RX 6900 XT");
    assert_int_equal(m->plan.unhidden.count, 0);
}

/* https://github.com/ollama/ollama/issues/13589 */
static void hip_spins_whatever_is_masked(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    use_llama(m, "hip,vulkan");
    add_driver(m, "hip", "libamdhip64.so.7")->listing =
        (struct outcome){.status = STATUS_TIMEOUT, .stage = STAGE_ENUMERATE};
    add_gpu(m, add_driver(m, "vulkan", "radv"), apu("Radeon 8060S", NULL));
    vet(m);
    assert_string_equal(chosen(m), "vulkan:Radeon 8060S");
    assert_true(gv_list_has(m->plan.setup.withheld, "/app/libggml-hip.so"));
    assert_true(m->plan.rehearsed);
}

/* https://github.com/KhronosGroup/Vulkan-Loader/issues/1467 */
static void one_driver_s_error_empties_the_loader(void **state)
{
    struct machine *m = new_machine(*state, "windows");
    add_driver(m, "vulkan", "vulkan_dzn.dll")->listing =
        (struct outcome){.status = STATUS_ERROR, .stage = STAGE_ENUMERATE};
    add_gpu(m, add_driver(m, "vulkan", "nvoglv64.dll"), card("RTX", "0000:01:00.0", VENDOR_NVIDIA));
    vet(m);
    assert_string_equal(edit_of(m, "VK_DRIVER_FILES"), "nvoglv64.dll");
    assert_string_equal(chosen(m), "vulkan:RTX");
}

/* https://github.com/ROCm/ROCm-CompilerSupport/issues/52 */
static void two_drivers_abort_together(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct pretend_driver *mesa = add_driver(m, "vulkan", "radv");
    struct pretend_driver *rocm = add_driver(m, "opencl", "libamdocl64.so");
    add_gpu(m, mesa, card("Radeon", "0000:03:00.0", VENDOR_AMD));
    add_gpu(m, rocm, card("Radeon", "0000:03:00.0", VENDOR_AMD));
    rocm->rival = mesa;
    vet(m);
    assert_string_equal(chosen(m), "vulkan:Radeon");
    assert_true(driver_called(m, "libamdocl64.so")->hidden);
    assert_warns(m, "libamdocl64.so");
    assert_true(m->plan.rehearsed);

    /* The lesser is the one that the program does not import. */
    APPEND(m->arena, m->survey.inventory.program.apis, "opencl");
    vet(m);
    assert_string_equal(chosen(m), "opencl:Radeon");
    assert_true(driver_called(m, "radv")->hidden);
}

/* https://github.com/darktable-org/darktable/issues/8700 */
static void a_wrapper_platform_crashes(void **state)
{
    struct machine *m = new_machine(*state, "windows");
    add_driver(m, "opencl", "OpenCLOn12.dll")->listing = dies_listing;
    add_gpu(m, add_driver(m, "opencl", "nvopencl64.dll"), card("GTX 1060", NULL, VENDOR_NVIDIA));
    vet(m);
    assert_string_equal(edit_of(m, OPENCL_FILTER_VARIABLE), "nvopencl64.dll");
    assert_int_equal(m->plan.setup.opencl_filter, FILTER_SEARCH_PATH);
    assert_string_equal(chosen(m), "opencl:GTX 1060");
}

/* https://github.com/qualcomm/GenieX/issues/1250 */
static void a_compiler_asserts_on_the_program_s_kernels(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    use_llama(m, "opencl,hexagon");
    add_gpu(m, add_driver(m, "opencl", "libOpenCL_adreno.so"),
            (struct sighting){.name = "Adreno 663", .kind = KIND_INTEGRATED})
        ->failure = (struct outcome){STATUS_CRASHED, STAGE_COMPILE, NULL, "SIGABRT"};
    add_gpu(m, add_ggml_only(m, "hexagon"), (struct sighting){.name = "Hexagon", .kind = KIND_NPU});
    vet(m);
    assert_string_equal(chosen(m), "hexagon:Hexagon");
    assert_string_equal(edit_of(m, "OCL_ICD_VENDORS"), "");
    assert_warns(m, "Adreno 663 (opencl): aborted while compiling");
}

/* https://github.com/microsoft/WSL/issues/7852 */
static void four_cards_fail_and_three_work(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct pretend_driver *cuda = add_driver(m, "cuda", "libcuda.so.1");
    cuda->most_at_once = 3;
    for (int i = 1; i <= 4; i++)
        add_gpu(m, cuda, card("Titan", gv_format(*state, "0000:0%d:00.0", i), VENDOR_NVIDIA));
    vet(m);
    assert_string_equal(edit_of(m, "CUDA_VISIBLE_DEVICES"), "0,1,2");
    assert_true(m->plan.rehearsed);
}

/* https://github.com/ggml-org/llama.cpp/issues/10528 */
static void a_driver_crashes_at_exit(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct pretend_driver *nvidia = add_driver(m, "vulkan", "libGLX_nvidia.so.0");
    use_llama(m, "vulkan");
    add_gpu(m, nvidia, card("RTX 3070", "0000:01:00.0", VENDOR_NVIDIA));
    nvidia->teardown = "SIGSEGV";
    vet(m);
    assert_string_equal(chosen(m), "vulkan:RTX 3070");
    assert_int_equal(m->plan.setup.edits.count, 0);
    assert_warns(m,
                 "libGLX_nvidia.so.0 (vulkan driver) works, but then failed while shutting down");
}

/* https://github.com/ggml-org/llama.cpp/issues/8828 */
static void a_recorder_s_layer_crashes_in_the_driver(void **state)
{
    struct machine *m = new_machine(*state, "windows");
    use_llama(m, "vulkan");
    add_gpu(m, add_driver(m, "vulkan", "amdvlk64.dll"), card("Radeon", NULL, VENDOR_AMD));
    APPEND(m->arena, m->survey.inventory.layers,
           (struct layer){.name = "VK_LAYER_RTSS", .off_variable = "DISABLE_RTSS_LAYER"});
    APPEND(m->arena, m->survey.inventory.layers,
           (struct layer){.name = "VK_LAYER_Mirillis", .off_variable = "DISABLE_MIRILLIS"});
    m->bad_layer = "DISABLE_MIRILLIS";
    vet(m);
    assert_string_equal(chosen(m), "vulkan:Radeon");
    assert_int_equal(m->plan.setup.edits.count, 1);
    assert_string_equal(edit_of(m, "DISABLE_MIRILLIS"), "1");
}

/* https://github.com/CS1o/Stable-Diffusion-Info/issues/6 */
static void an_igpu_without_blas_kernels_comes_first(void **state)
{
    struct machine *m = new_machine(*state, "windows");
    struct pretend_driver *hip = add_driver(m, "hip", "amdhip64_6.dll");
    add_gpu(m, hip, apu("Radeon Graphics", "gfx1036"))->failure = no_blas;
    add_gpu(m, hip, card("RX 6800 XT", "0000:03:00.0", VENDOR_AMD));
    vet(m);
    assert_string_equal(edit_of(m, "HIP_VISIBLE_DEVICES"), "1");
    assert_warns(m, "skipping Radeon Graphics (hip, gfx1036): aborted in a matrix multiply");
}

/* https://github.com/ROCm/legacy-rocm-build/issues/6049 */
static void an_override_for_one_device_brings_blas_back(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    use_llama(m, "hip");
    struct gpu *gpu = add_gpu(m, add_driver(m, "hip", "libamdhip64.so.6"), apu("780M", "gfx1103"));
    APPEND(m->arena, m->survey.inventory.adapters,
           (struct adapter){.pci = gpu->seen.pci, .vendor = VENDOR_AMD, .kfd_node = "1"});
    gpu->failure = no_blas;
    vet(m);
    assert_string_equal(chosen(m), "");
    assert_string_equal(edit_of(m, "HSA_OVERRIDE_GFX_VERSION_1"), "(none)");

    gpu->cured_by = "HSA_OVERRIDE_GFX_VERSION_1";
    vet(m);
    assert_string_equal(chosen(m), "hip:780M");
    assert_string_equal(edit_of(m, "HSA_OVERRIDE_GFX_VERSION_1"), "11.0.0");
}

/* https://github.com/Comfy-Org/ComfyUI/issues/7127 */
static void a_card_is_newer_than_the_build(void **state)
{
    struct machine *m = new_machine(*state, "windows");
    use_llama(m, "cuda");
    add_gpu(m, add_driver(m, "cuda", "nvcuda.dll"), card("RTX 5070 Ti", NULL, VENDOR_NVIDIA))
        ->failure = (struct outcome){STATUS_ERROR, STAGE_COMPUTE, "multiply-f32-1",
                                     "no kernel image is available for execution on the device"};
    vet(m);
    assert_mentions(route_of(m, "RTX 5070 Ti", "cuda")->summary,
                    "this build has no kernels for it");
    assert_mentions(device_called(m, "RTX 5070 Ti")->next_step, "get a build");
}

/* https://github.com/ggml-org/whisper.cpp/issues/3035 */
static void a_device_lacks_16_bit_storage(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    add_gpu(m, add_driver(m, "vulkan", "adreno"),
            (struct sighting){
                .name = "Adreno 610", .kind = KIND_INTEGRATED, .ggml_lacks = "16-bit storage"});
    vet(m);
    assert_string_equal(chosen(m), "vulkan:Adreno 610");

    use_llama(m, "vulkan");
    vet(m);
    assert_string_equal(chosen(m), "");
    assert_int_equal(route_of(m, "Adreno 610", "vulkan")->outcome.status, STATUS_UNSUPPORTED);
    assert_warns(m, "16-bit storage");
}

/* https://github.com/ollama/ollama/issues/13108 */
static void quantised_products_need_a_feature_off(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    use_llama(m, "vulkan");
    struct gpu *gpu =
        add_gpu(m, add_driver(m, "vulkan", "anv"), card("Iris Xe", "0000:00:02.0", VENDOR_INTEL));
    gpu->failure = (struct outcome){STATUS_WRONG_RESULT, STAGE_COMPUTE, "multiply-q4_0-64", NULL};
    gpu->cured_by = "GGML_VK_DISABLE_INTEGER_DOT_PRODUCT";
    vet(m);
    assert_string_equal(chosen(m), "vulkan:Iris Xe");
    assert_int_equal(m->plan.setup.edits.count, 1);
    assert_string_equal(edit_of(m, gpu->cured_by), "1");
}

/* https://github.com/hashcat/hashcat/issues/1584 */
static void a_failed_self_test_excludes_unless_overridden(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    add_gpu(m, add_driver(m, "opencl", "beignet"), card("HD Graphics", NULL, VENDOR_INTEL))
        ->failure = (struct outcome){STATUS_WRONG_RESULT, STAGE_COMPUTE, CHECK_KERNEL, NULL};
    vet(m);
    assert_string_equal(chosen(m), "");
    assert_true(driver_called(m, "beignet")->hidden);

    APPEND(m->arena, m->request.devices, "hd gr");
    vet(m);
    assert_string_equal(chosen(m), "opencl:HD Graphics");
    assert_int_equal(m->plan.setup.edits.count, 0);
    assert_warns(m, "as you asked, although it gave wrong results");
}

/* https://github.com/unslothai/unsloth/issues/10613 */
static void peer_copies_are_lost(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    use_llama(m, "cuda");
    struct pretend_driver *cuda = add_driver(m, "cuda", "libcuda.so.1");
    add_gpu(m, cuda, card("Ada", "0000:01:00.0", VENDOR_NVIDIA));
    struct gpu *second = add_gpu(m, cuda, card("Ada", "0000:02:00.0", VENDOR_NVIDIA));
    second->spoilt_by = "GGML_CUDA_P2P";
    set_variable(m, "GGML_CUDA_P2P", "0");
    vet(m);
    assert_string_equal(chosen(m), "cuda:Ada cuda:Ada");
    assert_string_equal(edit_of(m, "GGML_CUDA_P2P"), "(unset)");

    second->spoilt_by = "CUDA_NO_REMEDY";
    set_variable(m, "CUDA_NO_REMEDY", "1");
    vet(m);
    assert_string_equal(edit_of(m, "CUDA_VISIBLE_DEVICES"), "0");
    assert_warns(m, "in a copy from another device");
}

/* https://github.com/ggml-org/llama.cpp/issues/15034 */
static void orin_is_denied_host_compute_although_the_check_passes(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct sighting orin = {
        .name = "Orin", .uuid = "5a5a0000000000000000000000000001", .kind = KIND_INTEGRATED};
    use_llama(m, "cuda,vulkan");
    struct gpu *gpu = add_gpu(m, add_driver(m, "cuda", "libcuda.so.1"), orin);
    add_gpu(m, add_driver(m, "vulkan", "nvidia"), orin);
    gpu->ggml_says_discrete = true;
    vet(m);
    assert_string_equal(chosen(m), "cuda:Orin");
    assert_int_equal(device_called(m, "Orin")->kind, KIND_INTEGRATED);
    assert_int_equal(device_called(m, "Orin")->host_memory.compute, STATUS_DENIED);

    gpu->seen.offers_host_compute = true;
    vet(m);
    assert_string_equal(chosen(m), "vulkan:Orin");
    assert_string_equal(edit_of(m, "CUDA_VISIBLE_DEVICES"), "-1");
}

/* https://github.com/ggml-org/llama.cpp/issues/28211 */
static void one_small_batch_certifies_no_apu(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    use_llama(m, "hip");
    struct gpu *gpu = add_gpu(m, add_driver(m, "hip", "libamdhip64.so.7"), apu("8060S", "gfx1151"));
    gpu->seen.offers_host_compute = true;
    vet(m);
    assert_string_equal(edit_of(m, "HIP_LAUNCH_BLOCKING"), "1");

    gpu->seen.offers_host_compute = false; /* a build with the fix */
    vet(m);
    assert_string_equal(chosen(m), "hip:8060S");
    assert_int_equal(m->plan.setup.edits.count, 0);
}

/* https://github.com/ggml-org/llama.cpp/pull/25863 */
static void three_memory_facts_stay_apart(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    use_llama(m, "hip,vulkan");
    struct gpu *gpu = add_gpu(m, add_driver(m, "hip", "libamdhip64.so.7"), apu("8060S", "gfx1151"));
    add_gpu(m, add_driver(m, "vulkan", "radv"), apu("8060S", NULL));
    gpu->seen.offers_host_compute = true;
    gpu->failure = (struct outcome){STATUS_WRONG_RESULT, STAGE_COMPUTE, CHECK_HOST_BUFFERS, NULL};
    vet(m);
    struct host_memory memory = device_called(m, "8060S")->host_memory;
    assert_true(memory.shared);
    assert_int_equal(memory.pinned, STATUS_OK);
    assert_int_equal(memory.compute, STATUS_WRONG_RESULT);
    assert_string_equal(chosen(m), "vulkan:8060S");
    assert_string_equal(edit_of(m, "HIP_LAUNCH_BLOCKING"), "(none)");
}

/* https://github.com/ollama/ollama/issues/6685 */
static void the_kfd_node_is_denied(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct adapter adapter = {.pci = "0000:03:00.0",
                              .name = "RX 7900 XTX",
                              .vendor = VENDOR_AMD,
                              .kernel_driver = "amdgpu"};
    APPEND(m->arena, adapter.denied_nodes, "/dev/kfd");
    APPEND(m->arena, m->survey.inventory.adapters, adapter);
    add_driver(m, "hip", "libamdhip64.so.6");
    vet(m);
    assert_int_equal(driver_called(m, "libamdhip64.so.6")->outcome.status, STATUS_NO_PERMISSION);
    assert_mentions(device_called(m, "RX 7900 XTX")->reason, "may not open /dev/kfd");
    assert_warns(m, "join the group");
}

static struct machine *cuda_that_says(struct arena *arena, const char *library, const char *words)
{
    struct machine *m = new_machine(arena, "linux");
    APPEND(arena, m->survey.inventory.adapters,
           (struct adapter){.pci = "0000:01:00.0",
                            .name = "RTX",
                            .vendor = VENDOR_NVIDIA,
                            .kernel_driver = "nvidia"});
    add_driver(m, "cuda", library)->listing =
        (struct outcome){STATUS_ERROR, STAGE_ENUMERATE, NULL, words};
    vet(m);
    return m;
}

/* https://github.com/ggml-org/llama.cpp/issues/17542 */
static void a_compatibility_library_shadows_the_driver_s(void **state)
{
    struct machine *m =
        cuda_that_says(*state, "/usr/local/cuda/compat/libcuda.so.1",
                       "system has unsupported display driver / cuda driver combination");
    assert_mentions(device_called(m, "RTX")->reason, "do not match");
    assert_mentions(driver_called(m, "libcuda.so.1")->library, "compat");
    assert_warns(m, "cuda-compat");
}

/* https://github.com/unslothai/unsloth/pull/7295 */
static void the_program_s_own_runtime_is_what_counts(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct pretend_driver *system = add_driver(m, "hip", "libamdhip64.so.7");
    struct pretend_driver *bundled = add_ggml_only(m, "hip");
    use_llama(m, "hip,vulkan");
    add_gpu(m, system, apu("8060S", "gfx1151"));
    add_gpu(m, add_driver(m, "vulkan", "radv"), apu("8060S", NULL));
    bundled->listing = dies_listing;
    vet(m);
    assert_int_equal(driver_called(m, "libamdhip64.so.7")->outcome.status, STATUS_OK);
    assert_int_equal(route_of(m, "8060S", "hip")->outcome.status, STATUS_CRASHED);
    assert_string_equal(chosen(m), "vulkan:8060S");
    assert_true(program_survives(m, &m->plan.setup));
}

/* https://github.com/ollama/ollama/issues/6647; the cache's part is in the tests of the cache. */
static void cuda_is_gone_after_sleep(void **state)
{
    assert_warns(cuda_that_says(*state, "libcuda.so.1", "CUDA_ERROR_UNKNOWN"), "nvidia_uvm");
}

/* https://github.com/NVIDIA/DIGITS/issues/2005 */
static void the_first_card_is_busy(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    const struct outcome busy = {.status = STATUS_BUSY, .stage = STAGE_CONTEXT};
    struct pretend_driver *cuda = add_driver(m, "cuda", "libcuda.so.1");
    add_gpu(m, cuda, card("K40m", "0000:04:00.0", VENDOR_NVIDIA))->failure = busy;
    struct gpu *second = add_gpu(m, cuda, card("K40m", "0000:82:00.0", VENDOR_NVIDIA));
    vet(m);
    assert_int_equal(route_of(m, "pci-0000:04:00.0", "cuda")->outcome.status, STATUS_BUSY);
    assert_string_equal(edit_of(m, "CUDA_VISIBLE_DEVICES"), "1");

    second->failure = no_blas;
    vet(m);
    assert_string_equal(edit_of(m, "CUDA_VISIBLE_DEVICES"), "0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(hip_dies_while_listing),
        ARENA_TEST(hip_spins_whatever_is_masked),
        ARENA_TEST(one_driver_s_error_empties_the_loader),
        ARENA_TEST(two_drivers_abort_together),
        ARENA_TEST(a_wrapper_platform_crashes),
        ARENA_TEST(a_compiler_asserts_on_the_program_s_kernels),
        ARENA_TEST(four_cards_fail_and_three_work),
        ARENA_TEST(a_driver_crashes_at_exit),
        ARENA_TEST(a_recorder_s_layer_crashes_in_the_driver),
        ARENA_TEST(an_igpu_without_blas_kernels_comes_first),
        ARENA_TEST(an_override_for_one_device_brings_blas_back),
        ARENA_TEST(a_card_is_newer_than_the_build),
        ARENA_TEST(a_device_lacks_16_bit_storage),
        ARENA_TEST(quantised_products_need_a_feature_off),
        ARENA_TEST(a_failed_self_test_excludes_unless_overridden),
        ARENA_TEST(peer_copies_are_lost),
        ARENA_TEST(orin_is_denied_host_compute_although_the_check_passes),
        ARENA_TEST(one_small_batch_certifies_no_apu),
        ARENA_TEST(three_memory_facts_stay_apart),
        ARENA_TEST(the_kfd_node_is_denied),
        ARENA_TEST(a_compatibility_library_shadows_the_driver_s),
        ARENA_TEST(the_program_s_own_runtime_is_what_counts),
        ARENA_TEST(cuda_is_gone_after_sleep),
        ARENA_TEST(the_first_card_is_busy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
