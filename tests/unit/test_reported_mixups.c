/* Public reports of devices that were counted, classed or chosen wrongly. Each machine is
 * reconstructed from the report that its test names, not recorded: missing ids are invented. */
#include "pretend.h"
#include "unit.h"

#define UUID(digits) digits "0000000000000000000000000001"

static struct sighting nvidia(const char *name, const char *pci, const char *token)
{
    return (struct sighting){
        .name = name, .pci = pci, .token = token, .vendor = VENDOR_NVIDIA, .kind = KIND_DISCRETE};
}

/* https://github.com/ggml-org/llama.cpp/issues/9516 */
static void a_card_is_listed_again_by_dozen(void **state)
{
    struct machine *m = new_machine(*state, "windows");
    struct sighting native = {.name = "RX 6800 XT",
                              .luid = "00000000000000a1",
                              .uuid = UUID("aaaa"),
                              .kind = KIND_DISCRETE,
                              .memory_bytes = GIB(16)};
    struct sighting dozen = native;
    dozen.name = "Microsoft Direct3D12 (RX 6800 XT)";
    dozen.uuid = UUID("dddd");
    use_llama(m, "vulkan");
    add_gpu(m, add_driver(m, "vulkan", "a_vulkan_dzn.dll"), dozen);
    add_gpu(m, add_driver(m, "vulkan", "amdvlk64.dll"), native);
    vet(m);
    assert_int_equal(m->plan.devices.count, 1);
    assert_int_equal(m->plan.devices.at->memory_bytes, GIB(16));
    assert_string_equal(chosen(m), "vulkan:RX 6800 XT");
    assert_string_equal(edit_of(m, "GGML_VK_VISIBLE_DEVICES"), "1");
}

/* https://github.com/ggml-org/llama.cpp/issues/19221 */
static void intel_s_windows_driver_repeats_itself(void **state)
{
    struct machine *m = new_machine(*state, "windows");
    struct sighting xe = {
        .name = "Iris Xe", .uuid = UUID("8680"), .vendor = VENDOR_INTEL, .kind = KIND_INTEGRATED};
    struct pretend_driver *intel = add_driver(m, "vulkan", "igvk64.dll");
    use_llama(m, "vulkan");
    add_gpu(m, intel, xe);
    add_gpu(m, intel, xe);
    vet(m);
    assert_string_equal(chosen(m), "vulkan:Iris Xe");
    assert_int_equal(program_sees(m, &m->plan.setup).count, 1);
}

/* https://github.com/GPUOpen-Drivers/AMDVLK/issues/420 */
static void radv_is_preferred_to_amdvlk(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct sighting seen = {.name = "8060S",
                            .pci = "0000:c2:00.0",
                            .uuid = UUID("00c2"),
                            .kind = KIND_INTEGRATED,
                            .driver_name = "AMD open-source driver"};
    use_llama(m, "vulkan");
    add_gpu(m, add_driver(m, "vulkan", "amdvlk"), seen);
    seen.driver_name = "radv";
    add_gpu(m, add_driver(m, "vulkan", "radv"), seen);
    vet(m);
    assert_int_equal(device_called(m, "8060S")->routes.count, 2);
    gpu_list used = program_sees(m, &m->plan.setup);
    assert_int_equal(used.count, 1);
    assert_string_equal(used.at[0]->driver->id, "radv");
}

/* https://github.com/ggml-org/llama.cpp/pull/19058 */
static void moltenvk_gives_two_gpus_one_uuid(void **state)
{
    struct machine *m = new_machine(*state, "macos");
    struct pretend_driver *molten = add_driver(m, "vulkan", "libMoltenVK.dylib");
    use_llama(m, "vulkan");
    for (int i = 0; i < 4; i++)
        add_gpu(m, molten,
                (struct sighting){.name = "Vega II Duo",
                                  .kind = KIND_DISCRETE,
                                  .uuid = i < 2 ? UUID("1002") : UUID("1003")});
    vet(m);
    assert_int_equal(m->plan.devices.count, 4);
    assert_int_equal(program_sees(m, &m->plan.setup).count, 4);
}

/* https://github.com/ollama/ollama/pull/12775 */
static void placeholder_ids_never_match(void **state)
{
    struct machine *m = new_machine(*state, "windows");
    struct sighting blank = {.name = "GPU",
                             .pci = "0000:00:00.0",
                             .luid = "0000000000000000",
                             .uuid = "00000000000000000000000000000000",
                             .kind = KIND_DISCRETE};
    add_gpu(m, add_driver(m, "vulkan", "igvk64.dll"), blank);
    add_gpu(m, add_driver(m, "hip", "amdhip64_6.dll"), blank);
    add_gpu(m, add_driver(m, "opencl", "other.dll"), (struct sighting){.name = "GPU", .pci = ""});
    vet(m);
    assert_string_equal(chosen(m), "hip:GPU opencl:GPU vulkan:GPU");
}

/* https://github.com/pytorch/pytorch/issues/130181 */
static void a_process_gets_one_of_two_mig_slices(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct pretend_driver *cuda = add_driver(m, "cuda", "libcuda.so.1");
    struct sighting slice = nvidia("A100 MIG 3g.40gb", "0000:07:00.0", "MIG-aaaa");
    slice.partition = true;
    slice.uuid = UUID("aaaa");
    struct gpu *first = add_gpu(m, cuda, slice);
    slice.token = "MIG-bbbb";
    slice.uuid = UUID("bbbb");
    add_gpu(m, cuda, slice);
    vet(m);
    assert_int_equal(m->plan.devices.count, 2);
    assert_string_equal(edit_of(m, "CUDA_VISIBLE_DEVICES"), "MIG-aaaa");
    assert_int_equal(route_of(m, "uuid-" UUID("bbbb"), "cuda")->outcome.status, STATUS_OK);
    assert_true(m->plan.rehearsed);

    first->failure.status = STATUS_WRONG_RESULT;
    vet(m);
    assert_string_equal(edit_of(m, "CUDA_VISIBLE_DEVICES"), "MIG-bbbb");
}

/* https://github.com/ollama/ollama/issues/16667 */
static void two_listings_run_in_different_orders(void **state)
{
    struct machine *m = new_machine(*state, "windows");
    struct sighting rtx = nvidia("RTX 4080", "0000:01:00.0", NULL);
    rtx.memory_bytes = GIB(12);
    rtx.uuid = UUID("4080");
    use_llama(m, "cuda,vulkan");
    add_gpu(m, add_driver(m, "cuda", "nvcuda.dll"), rtx);
    add_gpu(m, add_driver(m, "vulkan", "igvk64.dll"),
            (struct sighting){.name = "Intel", .kind = KIND_INTEGRATED, .memory_bytes = GIB(32)});
    rtx.pci = NULL;
    add_gpu(m, add_driver(m, "vulkan", "nvoglv64.dll"), rtx);
    vet(m);
    assert_int_equal(m->plan.devices.count, 2);
    assert_string_equal(chosen(m), "cuda:RTX 4080");
    assert_int_equal(device_called(m, "Intel")->kind, KIND_INTEGRATED);
}

/* https://github.com/ollama/ollama/issues/12062 */
static void strix_halo_has_more_than_its_vram(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    m->survey.inventory.memory_bytes = GIB(128);
    APPEND(m->arena, m->survey.inventory.adapters,
           (struct adapter){.pci = "0000:c2:00.0",
                            .vendor = VENDOR_AMD,
                            .vram_bytes = GIB(1) / 2,
                            .gtt_bytes = GIB(108)});
    add_gpu(m, add_driver(m, "hip", "libamdhip64.so.5"),
            (struct sighting){.name = "8060S",
                              .pci = "0000:c2:00.0",
                              .architecture = "gfx1151",
                              .kind = KIND_DISCRETE,
                              .memory_bytes = GIB(1) / 2});
    vet(m);
    const struct plan_device *device = device_called(m, "8060S");
    assert_true(device->selected);
    assert_int_equal(device->kind, KIND_INTEGRATED);
    assert_int_equal(device->memory_bytes, GIB(108) + GIB(1) / 2);
    assert_mentions(gv_join(*state, device->evidence, "\n"),
                    "overruled: discrete, according to hip");
}

/* https://github.com/unslothai/unsloth/pull/10704 */
static void the_page_cache_is_not_memory_in_use(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    m->survey.inventory.memory_bytes = GIB(120);
    m->survey.inventory.available_bytes = GIB(115);
    struct gpu *gpu = add_gpu(m, add_driver(m, "cuda", "libcuda.so.1"),
                              (struct sighting){.name = "NVIDIA GB10",
                                                .kind = KIND_INTEGRATED,
                                                .memory_bytes = GIB(119),
                                                .free_bytes = GIB(41)});
    vet(m);
    assert_int_equal(device_called(m, "NVIDIA GB10")->free_bytes, GIB(115));

    gpu->seen.memory_bytes = gpu->seen.free_bytes = 0; /* the query is not supported */
    vet(m);
    assert_int_equal(device_called(m, "NVIDIA GB10")->memory_bytes, GIB(120));
    assert_true(device_called(m, "NVIDIA GB10")->selected);
}

/* https://github.com/containers/ramalama/issues/955 */
static void llvmpipe_is_used_only_on_request(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    use_llama(m, "vulkan");
    add_gpu(m, add_driver(m, "vulkan", "lvp"),
            (struct sighting){.name = "llvmpipe", .kind = KIND_SOFTWARE});
    vet(m);
    assert_string_equal(chosen(m), "");
    assert_int_equal(m->plan.setup.edits.count, 0);

    m->request.allow_software = true;
    vet(m);
    assert_string_equal(chosen(m), "vulkan:llvmpipe");
    assert_string_equal(edit_of(m, "GGML_VK_VISIBLE_DEVICES"), "0");
}

/* https://github.com/LostRuins/koboldcpp/issues/1023 */
static void cuda_masks_are_written_by_uuid(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct pretend_driver *cuda = add_driver(m, "cuda", "libcuda.so.1");
    add_gpu(m, cuda, nvidia("RTX 3090", "0000:02:00.0", "GPU-3090"));
    add_gpu(m, cuda, nvidia("GTX 1660 SUPER", "0000:01:00.0", "GPU-1660"));
    APPEND(m->arena, m->request.devices, "1660");
    vet(m);
    assert_string_equal(edit_of(m, "CUDA_VISIBLE_DEVICES"), "GPU-1660");
}

/* https://github.com/Parsl/parsl/issues/3858 */
static void amd_s_masks_stack(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct pretend_driver *hip = add_driver(m, "hip", "libamdhip64.so.6");
    for (int i = 0; i < 4; i++)
        add_gpu(m, hip,
                (struct sighting){.name = gv_format(*state, "MI%d", i), .kind = KIND_DISCRETE});
    hip->gpus.at[3]->failure.status = STATUS_WRONG_RESULT;
    set_variable(m, "ROCR_VISIBLE_DEVICES", "3,1");
    vet(m);
    assert_string_equal(edit_of(m, "ROCR_VISIBLE_DEVICES"), "1");
    assert_string_equal(edit_of(m, "HIP_VISIBLE_DEVICES"), "0");
    assert_string_equal(chosen(m), "hip:MI1");

    set_variable(m, "ROCR_VISIBLE_DEVICES", "1");
    set_variable(m, "CUDA_VISIBLE_DEVICES", "1");
    vet(m);
    assert_int_equal(driver_called(m, "libamdhip64.so.6")->outcome.status, STATUS_MASKED);
    assert_int_equal(m->plan.setup.edits.count, 0);
}

/* https://github.com/ollama/ollama/issues/17609 */
static void cards_hidden_from_cuda_stay_hidden_from_vulkan(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct pretend_driver *cuda = add_driver(m, "cuda", "libcuda.so.1");
    struct pretend_driver *vulkan = add_driver(m, "vulkan", "nvidia");
    use_llama(m, "vulkan");
    for (int i = 1; i <= 2; i++) {
        struct sighting seen =
            nvidia(gv_format(*state, "Card %d", i), gv_format(*state, "0000:0%d:00.0", i), NULL);
        add_gpu(m, cuda, seen);
        add_gpu(m, vulkan, seen);
    }
    set_variable(m, "CUDA_VISIBLE_DEVICES", "1");
    vet(m);
    assert_string_equal(chosen(m), "vulkan:Card 2");
    assert_string_equal(edit_of(m, "GGML_VK_VISIBLE_DEVICES"), "1");

    set_variable(m, "CUDA_VISIBLE_DEVICES", ""); /* that turns off CUDA only */
    vet(m);
    assert_string_equal(chosen(m), "vulkan:Card 1 vulkan:Card 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_card_is_listed_again_by_dozen),
        ARENA_TEST(intel_s_windows_driver_repeats_itself),
        ARENA_TEST(radv_is_preferred_to_amdvlk),
        ARENA_TEST(moltenvk_gives_two_gpus_one_uuid),
        ARENA_TEST(placeholder_ids_never_match),
        ARENA_TEST(a_process_gets_one_of_two_mig_slices),
        ARENA_TEST(two_listings_run_in_different_orders),
        ARENA_TEST(strix_halo_has_more_than_its_vram),
        ARENA_TEST(the_page_cache_is_not_memory_in_use),
        ARENA_TEST(llvmpipe_is_used_only_on_request),
        ARENA_TEST(cuda_masks_are_written_by_uuid),
        ARENA_TEST(amd_s_masks_stack),
        ARENA_TEST(cards_hidden_from_cuda_stay_hidden_from_vulkan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
