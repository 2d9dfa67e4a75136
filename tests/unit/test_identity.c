/* Which routes are one device, and what the system says of devices that have none. */
#include "pretend.h"
#include "unit.h"

static void add_adapter(struct machine *m, const char *pci, uint32_t vendor, const char *driver)
{
    APPEND(m->arena, m->survey.inventory.adapters,
           (struct adapter){.pci = pci, .name = "Card", .vendor = vendor, .kernel_driver = driver});
}

static const char *evidence_of(const struct machine *m, const char *name)
{
    return gv_join(m->arena, device_called(m, name)->evidence, "\n");
}

static void sycl_is_tied_to_the_native_routes_by_name(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct pretend_driver *sycl = add_ggml_only(m, "sycl"), *anv = add_driver(m, "vulkan", "anv");
    use_llama(m, "sycl,vulkan");
    for (int i = 1; i <= 2; i++) {
        struct sighting arc = card(gv_format(*state, "Arc A7%d0", i),
                                   gv_format(*state, "0000:0%d:00.0", i), VENDOR_INTEL);
        add_gpu(m, anv, arc);
        add_gpu(m, sycl, arc)->ggml_has_no_id = true;
    }
    assert_int_equal(vet(m)->devices.count, 2);
    assert_string_equal(chosen(m), "sycl:Arc A710 sycl:Arc A720");
    assert_mentions(evidence_of(m, "pci-0000:02:00.0"), "no other device has the name");

    sycl->gpus.at[0]->failure = MISCOMPUTES;
    vet(m);
    assert_string_equal(chosen(m), "vulkan:Arc A710 sycl:Arc A720");
    assert_string_equal(edit_of(m, "ONEAPI_DEVICE_SELECTOR"), "level_zero:1");
}

static void twins_that_sycl_cannot_tell_apart_are_still_used_once_each(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct pretend_driver *sycl = add_ggml_only(m, "sycl"), *anv = add_driver(m, "vulkan", "anv");
    use_llama(m, "sycl,vulkan");
    for (int i = 1; i <= 2; i++) {
        struct sighting arc = card("Arc", gv_format(*state, "0000:0%d:00.0", i), VENDOR_INTEL);
        add_gpu(m, anv, arc);
        add_gpu(m, sycl, arc)->ggml_has_no_id = true;
    }
    vet(m);
    assert_string_equal(chosen(m), "sycl:Arc sycl:Arc");
    assert_int_equal(program_sees(m, &m->plan.setup).count, 2);
}

static void metal_and_moltenvk_are_one_gpu(void **state)
{
    struct machine *m = new_machine(*state, "macos");
    struct sighting chip = {.name = "Apple M4", .kind = KIND_INTEGRATED, .vendor = 0x106b};
    use_llama(m, "metal,vulkan");
    add_gpu(m, add_ggml_only(m, "metal"), chip);
    chip.uuid = "0000106b000000000000000000000001";
    add_gpu(m, add_driver(m, "vulkan", "libMoltenVK.dylib"), chip);
    assert_int_equal(vet(m)->devices.count, 1);
    assert_string_equal(chosen(m), "metal:Apple M4");
}

static void ggml_s_opencl_device_gets_its_driver_s_address(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct sighting xe = card("Xe", "0000:00:02.0", VENDOR_INTEL);
    use_llama(m, "vulkan,opencl");
    add_gpu(m, add_driver(m, "opencl", "libigdrcl.so"), xe)->ggml_has_no_id = true;
    xe.name = "Xe (ADL GT2)";
    add_gpu(m, add_driver(m, "vulkan", "anv"), xe)->failure = MISCOMPUTES;
    assert_int_equal(vet(m)->devices.count, 1);
    assert_int_equal(m->plan.devices.at->routes.count, 2);
    assert_true(route_of(m, "pci-0000:00:02.0", "opencl")->selected);
    assert_string_equal(route_of(m, "pci-0000:00:02.0", "opencl")->backend, "libggml-opencl.so");
}

static void tiles_at_one_address_stay_apart_and_merge_by_uuid(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct pretend_driver *ze = add_driver(m, "level-zero", "libze_loader.so.1");
    struct pretend_driver *cl = add_driver(m, "opencl", "libigdrcl.so");
    struct sighting tile = card("Max 1550", "0000:29:00.0", VENDOR_INTEL);
    tile.partition = true;
    for (int i = 1; i <= 2; i++) {
        tile.uuid = gv_format(*state, "8680%028d", i);
        add_gpu(m, ze, tile);
        tile.uuid = gv_format(*state, "8680%028d", 3 - i);
        add_gpu(m, cl, tile);
    }
    assert_int_equal(vet(m)->devices.count, 2);
    assert_string_equal(chosen(m), "level-zero:Max 1550 level-zero:Max 1550");
    assert_int_equal(device_called(m, gv_format(*state, "uuid-%s", tile.uuid))->routes.count, 2);
}

static void an_id_that_one_listing_repeats_merges_nothing(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct pretend_driver *vulkan = add_driver(m, "vulkan", "radv");
    struct sighting twin = card("Twin", NULL, VENDOR_AMD);
    twin.uuid = "aaaa0000000000000000000000000001";
    add_gpu(m, vulkan, twin);
    add_gpu(m, vulkan, twin);
    add_gpu(m, add_driver(m, "opencl", "rusticl"), twin);
    assert_int_equal(vet(m)->devices.count, 3);
    assert_string_equal(chosen(m), "vulkan:Twin vulkan:Twin");
    assert_mentions(evidence_of(m, "vulkan-twin"), "is not trusted");
}

static void a_shared_uuid_does_not_join_two_addresses(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct sighting twin = card("Twin", "0000:01:00.0", VENDOR_AMD);
    twin.uuid = "aaaa0000000000000000000000000001";
    add_gpu(m, add_driver(m, "vulkan", "radv"), twin);
    twin.pci = "0000:02:00.0";
    add_gpu(m, add_driver(m, "vulkan", "amdvlk"), twin);
    vet(m);
    assert_string_equal(chosen(m), "vulkan:Twin vulkan:Twin");
}

static void routes_without_ids_merge_only_if_one_adapter_fits(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    add_gpu(m, add_driver(m, "vulkan", "anv"), card("Xe", NULL, VENDOR_INTEL));
    add_gpu(m, add_driver(m, "opencl", "libigdrcl.so"), card("Iris", NULL, VENDOR_INTEL));
    add_adapter(m, "0000:00:02.0", VENDOR_INTEL, "i915");
    assert_int_equal(vet(m)->devices.count, 1);
    assert_mentions(evidence_of(m, "pci-0000:00:02.0"), "only one adapter");

    add_adapter(m, "0000:03:00.0", VENDOR_INTEL, "i915");
    assert_int_equal(vet(m)->devices.count, 2);
}

static void an_igpu_s_huge_memory_does_not_make_it_discrete(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct sighting apu = card("Apu", "0000:0e:00.0", VENDOR_AMD);
    struct pretend_driver *hip = add_driver(m, "hip", "libamdhip64.so.5");
    apu.memory_bytes = GIB(50);
    add_gpu(m, hip, apu);
    add_gpu(m, hip, card("Radeon", "0000:03:00.0", VENDOR_AMD));
    apu.kind = KIND_INTEGRATED;
    add_gpu(m, add_driver(m, "opencl", "rusticl"), apu);
    vet(m);
    assert_string_equal(chosen(m), "hip:Radeon");
    assert_true(device_called(m, "Apu")->host_memory.shared);
    assert_int_equal(device_called(m, "Radeon")->host_memory.compute, STATUS_UNTESTED);
    assert_false(device_called(m, "Radeon")->host_memory.shared);
}

static const char *absence(struct machine *m)
{
    vet(m);
    return device_called(m, "Card")->reason;
}

static void an_adapter_that_no_api_lists_is_explained(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    add_adapter(m, "0000:01:00.0", VENDOR_NVIDIA, NULL);
    struct adapter *adapter = m->survey.inventory.adapters.at;
    assert_string_equal(absence(m), "no kernel driver is bound to it");
    assert_warns(m, "install its vendor's driver");

    adapter->kernel_driver = "vfio-pci";
    assert_mentions(absence(m), "virtual machine");

    adapter->kernel_driver = "nvidia";
    assert_string_equal(absence(m), "no installed compute driver lists it");

    struct pretend_driver *cuda = add_driver(m, "cuda", "libcuda.so.1");
    add_gpu(m, cuda, card("Card", adapter->pci, VENDOR_NVIDIA));
    set_variable(m, "CUDA_VISIBLE_DEVICES", "");
    assert_string_equal(absence(m), "hidden by CUDA_VISIBLE_DEVICES, which is set but empty");
    assert_warns(m, "using the CPU, not Card: hidden by CUDA_VISIBLE_DEVICES");

    m->survey.variables.count = 0;
    adapter->kernel_driver_version = "570.86";
    cuda->listing =
        (struct outcome){STATUS_ERROR, STAGE_ENUMERATE, NULL, "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"};
    absence(m);
    assert_mentions(device_called(m, "Card")->next_step, "reboot");
    assert_mentions(evidence_of(m, "Card"), "570.86");

    cuda->listing = (struct outcome){STATUS_BUSY, STAGE_ENUMERATE, NULL, "exclusive mode"};
    assert_mentions(absence(m), "is busy");

    APPEND(m->arena, adapter->denied_nodes, "/dev/dri/renderD128");
    assert_string_equal(absence(m), "this user may not open /dev/dri/renderD128");
}

static void the_mask_that_hides_an_amd_card_is_the_one_named(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    add_adapter(m, "0000:03:00.0", VENDOR_AMD, "amdgpu");
    add_gpu(m, add_driver(m, "hip", "libamdhip64.so.6"), card("Card", "0000:03:00.0", VENDOR_AMD));
    set_variable(m, "CUDA_VISIBLE_DEVICES", "GPU-1234");
    assert_string_equal(absence(m), "hidden by CUDA_VISIBLE_DEVICES=GPU-1234");

    set_variable(m, "HIP_VISIBLE_DEVICES", "0");
    set_variable(m, "ROCR_VISIBLE_DEVICES", "");
    assert_string_equal(absence(m), "hidden by ROCR_VISIBLE_DEVICES, which is set but empty");
}

static void ggml_s_opencl_device_may_go_by_a_shorter_name(void **state)
{
    struct machine *m = new_machine(*state, "windows");
    struct sighting adreno = {.name = "QUALCOMM Adreno X1", .kind = KIND_INTEGRATED};
    use_llama(m, "opencl");
    struct gpu *gpu = add_gpu(m, add_driver(m, "opencl", "OpenCL_adreno.dll"), adreno);
    gpu->ggml_name = "Adreno X1";
    assert_int_equal(vet(m)->devices.count, 1);
    assert_string_equal(chosen(m), "opencl:QUALCOMM Adreno X1");
}

static void a_slice_is_not_the_card_at_its_address(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct sighting seen = card("A100", "0000:07:00.0", VENDOR_NVIDIA);
    add_gpu(m, add_driver(m, "vulkan", "nvidia"), seen);
    seen.name = "A100 MIG 1g.5gb";
    seen.uuid = "aaaa0000000000000000000000000001";
    seen.partition = true;
    add_gpu(m, add_driver(m, "cuda", "libcuda.so.1"), seen);
    assert_int_equal(vet(m)->devices.count, 2);
    assert_string_equal(chosen(m), "cuda:A100 MIG 1g.5gb");
}

static void a_software_device_s_id_is_not_its_version(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    add_gpu(m, add_driver(m, "vulkan", "lvp"),
            (struct sighting){.name = "llvmpipe",
                              .uuid = "6d65736132322e332e36000000000000",
                              .kind = KIND_SOFTWARE});
    assert_string_equal(vet(m)->devices.at->id, "vulkan-llvmpipe");
}

static void a_kind_is_settled_by_the_weight_of_who_says_it(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct sighting seen = card("Card", "0000:01:00.0", VENDOR_NVIDIA);
    add_gpu(m, add_driver(m, "cuda", "libcuda.so.1"), seen);
    seen.kind = KIND_INTEGRATED;
    struct gpu *vulkan = add_gpu(m, add_driver(m, "vulkan", "other"), seen);
    assert_int_equal(vet(m)->devices.at->kind, KIND_INTEGRATED); /* discrete loses a tie */

    vulkan->seen.translated = true;
    assert_int_equal(vet(m)->devices.at->kind, KIND_DISCRETE);

    add_adapter(m, seen.pci, VENDOR_NVIDIA, "nvidia");
    struct adapter *adapter = m->survey.inventory.adapters.at;
    adapter->kind = KIND_INTEGRATED;
    adapter->gtt_bytes = GIB(256);
    m->survey.inventory.memory_bytes = GIB(64);
    assert_int_equal(vet(m)->devices.at->kind, KIND_INTEGRATED);
    assert_int_equal(m->plan.devices.at->memory_bytes, GIB(64));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(sycl_is_tied_to_the_native_routes_by_name),
        ARENA_TEST(twins_that_sycl_cannot_tell_apart_are_still_used_once_each),
        ARENA_TEST(metal_and_moltenvk_are_one_gpu),
        ARENA_TEST(ggml_s_opencl_device_gets_its_driver_s_address),
        ARENA_TEST(tiles_at_one_address_stay_apart_and_merge_by_uuid),
        ARENA_TEST(an_id_that_one_listing_repeats_merges_nothing),
        ARENA_TEST(a_shared_uuid_does_not_join_two_addresses),
        ARENA_TEST(routes_without_ids_merge_only_if_one_adapter_fits),
        ARENA_TEST(an_igpu_s_huge_memory_does_not_make_it_discrete),
        ARENA_TEST(an_adapter_that_no_api_lists_is_explained),
        ARENA_TEST(the_mask_that_hides_an_amd_card_is_the_one_named),
        ARENA_TEST(ggml_s_opencl_device_may_go_by_a_shorter_name),
        ARENA_TEST(a_slice_is_not_the_card_at_its_address),
        ARENA_TEST(a_software_device_s_id_is_not_its_version),
        ARENA_TEST(a_kind_is_settled_by_the_weight_of_who_says_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
