/* How things are hidden, and what the rehearsal mends. */
#include "pretend.h"
#include "unit.h"

static struct pretend_driver *add_cards(struct machine *m, const char *api, int count)
{
    struct pretend_driver *driver = add_driver(m, api, api);
    for (int i = 0; i < count; i++)
        add_gpu(m, driver,
                card(gv_format(m->arena, "%c", 'A' + i),
                     gv_format(m->arena, "0000:%02x:00.0", i + 1), gv_api(api)->vendor));
    return driver;
}

static void a_card_that_kills_hip_s_runtime_is_hidden_before_it(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    use_llama(m, "hip");
    add_cards(m, "hip", 4)->gpus.at[1]->kills_rocr = true;
    vet(m);
    assert_string_equal(edit_of(m, "ROCR_VISIBLE_DEVICES"), "0,2,3");
    assert_string_equal(chosen(m), "hip:A hip:C hip:D");

    /* The user's HIP mask counts what the user's ROCR mask left: D, B, C. */
    set_variable(m, "ROCR_VISIBLE_DEVICES", "1,2,3");
    set_variable(m, "HIP_VISIBLE_DEVICES", "2,0,1");
    set_command(m, "llama-cli -dev ROCm2");
    vet(m);
    assert_string_equal(edit_of(m, "ROCR_VISIBLE_DEVICES"), "3,2");
    assert_string_equal(edit_of(m, "HIP_VISIBLE_DEVICES"), "0,1");
    assert_string_equal(command_of(m), "llama-cli -dev ROCm1");
    assert_string_equal(chosen(m), "hip:C");

    set_variable(m, "HIP_VISIBLE_DEVICES", "");
    set_command(m, "llama-cli");
    vet(m);
    assert_string_equal(edit_of(m, "ROCR_VISIBLE_DEVICES"), "-1");
    assert_int_equal(program_sees(m, &m->plan.setup).count, 0);
}

static void windows_hip_keeps_its_order_whatever_the_mask_s(void **state)
{
    struct machine *m = new_machine(*state, "windows");
    add_cards(m, "hip", 3)->gpus.at[0]->failure = MISCOMPUTES;
    set_variable(m, "HIP_VISIBLE_DEVICES", "2,0");
    vet(m);
    assert_string_equal(edit_of(m, "HIP_VISIBLE_DEVICES"), "2");
}

static void narrowing_cuda_leaves_hip_its_cards(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    add_cards(m, "cuda", 2)->gpus.at[0]->failure = MISCOMPUTES;
    add_gpu(m, add_driver(m, "hip", "hip"), card("Radeon", "0000:09:00.0", VENDOR_AMD));
    vet(m);
    assert_string_equal(edit_of(m, "CUDA_VISIBLE_DEVICES"), "1");
    assert_string_equal(edit_of(m, "HIP_VISIBLE_DEVICES"), "0");

    set_variable(m, "CUDA_VISIBLE_DEVICES", "1,0"); /* which shows HIP nothing */
    vet(m);
    assert_string_equal(edit_of(m, "HIP_VISIBLE_DEVICES"), "1,0");
}

static void a_mask_that_opencl_obeys_too_is_not_used_against_it(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct gpu *gpu = add_cards(m, "cuda", 1)->gpus.at[0];
    add_gpu(m, add_driver(m, "opencl", "libnvidia-opencl.so.1"), gpu->seen);
    gpu->failure = MISCOMPUTES;
    vet(m);
    assert_string_equal(chosen(m), "opencl:A");
    assert_string_equal(edit_of(m, "CUDA_VISIBLE_DEVICES"), "(none)");
    assert_warns(m, "cannot hide A (cuda)");
}

static void an_elevated_process_masks_devices_but_cannot_hide_drivers(void **state)
{
    struct machine *m = new_machine(*state, "windows");
    m->survey.inventory.elevated = true;
    use_llama(m, "vulkan");
    add_gpu(m, add_driver(m, "vulkan", "igvk64.dll"), card("Arc", "0000:01:00.0", VENDOR_INTEL))
        ->failure = MISCOMPUTES;
    struct pretend_driver *nvidia = add_driver(m, "vulkan", "nvoglv64.dll");
    add_gpu(m, nvidia, card("RTX", "0000:02:00.0", VENDOR_NVIDIA));
    vet(m);
    assert_int_equal(m->plan.devices.count, 2);
    assert_string_equal(chosen(m), "vulkan:RTX");
    assert_string_equal(edit_of(m, "GGML_VK_VISIBLE_DEVICES"), "1");

    nvidia->listing = (struct outcome){.status = STATUS_CRASHED, .stage = STAGE_ENUMERATE};
    vet(m);
    assert_string_equal(edit_of(m, "VK_DRIVER_FILES"), "(none)");
    assert_true(program_survives(m, &m->plan.setup));

    assert_int_equal(m->plan.unhidden.count, 0);

    m->survey.inventory.drivers.at[0].form = FORM_LINKED;
    vet(m);
    assert_warns(m, "ignores its variables in an elevated process");
}

static void an_unwanted_plugin_that_crashes_as_it_loads_is_withheld(void **state)
{
    static const char *const unwanted[] = {"cuda", "vulkan", "opencl"};
    for (size_t i = 0; i < COUNT(unwanted); i++) {
        struct machine *m = new_machine(*state, "linux");
        use_llama(m, gv_format(*state, "hip,%s", unwanted[i]));
        add_cards(m, "hip", 1);
        APPEND(m->arena, m->request.apis, "hip");
        assert_int_equal(vet(m)->setup.withheld.count, 0);

        m->bad_plugin = unwanted[i];
        assert_true(vet(m)->rehearsed);
        assert_true(program_survives(m, &m->plan.setup));
        assert_string_equal(chosen(m), "hip:A");
    }
}

static void a_remedy_is_not_imposed_for_a_device_that_is_not_used(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    use_llama(m, "hip");
    struct gpu *apu = add_cards(m, "hip", 2)->gpus.at[0];
    apu->seen.kind = KIND_INTEGRATED;
    apu->seen.offers_host_compute = true;
    vet(m);
    assert_string_equal(edit_of(m, "HIP_LAUNCH_BLOCKING"), "(none)");
    assert_string_equal(edit_of(m, "HIP_VISIBLE_DEVICES"), "1");
    assert_warns(m, "it passes with HIP_LAUNCH_BLOCKING=1, so name it with --device");

    APPEND(m->arena, m->request.devices, "A");
    vet(m);
    assert_string_equal(edit_of(m, "HIP_LAUNCH_BLOCKING"), "1");
}

static void a_card_that_is_busy_in_the_rehearsal_makes_way(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct gpu **gpus = add_cards(m, "cuda", 2)->gpus.at;
    gpus[0]->taken_meanwhile = true;
    assert_true(vet(m)->rehearsed);
    assert_int_equal(route_of(m, "A", "cuda")->outcome.status, STATUS_BUSY);
    assert_string_equal(edit_of(m, "CUDA_VISIBLE_DEVICES"), "1");

    gpus[1]->taken_meanwhile = true;
    vet(m);
    assert_string_equal(chosen(m), "cuda:A cuda:B");
}

static void the_card_that_loses_copies_goes_wherever_it_ranks(void **state)
{
    static const char *const left[] = {"1,2,3", "0,2,3", "0,1,3", "0,1,2"};
    for (size_t bad = 0; bad < COUNT(left); bad++) {
        struct machine *m = new_machine(*state, "linux");
        add_cards(m, "cuda", 4)->gpus.at[bad]->spoilt_by = "IOMMU";
        set_variable(m, "IOMMU", "on");
        assert_true(vet(m)->rehearsed);
        assert_string_equal(edit_of(m, "CUDA_VISIBLE_DEVICES"), left[bad]);
    }
}

static void one_of_sixteen_cards_stays_when_no_copy_works(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct pretend_driver *cuda = add_cards(m, "cuda", 16);
    EACH (struct gpu *, gpu, cuda->gpus) (*gpu)->spoilt_by = "IOMMU";
    set_variable(m, "IOMMU", "on");
    assert_true(vet(m)->rehearsed);
    assert_string_equal(chosen(m), "cuda:A");
}

static void two_of_sixteen_cards_stay_when_more_cannot_be_listed(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    add_cards(m, "cuda", 16)->most_at_once = 2;
    assert_true(vet(m)->rehearsed);
    assert_string_equal(chosen(m), "cuda:A cuda:B");
}

static void a_card_that_spoils_its_siblings_is_the_only_one_blamed(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    use_llama(m, "hip");
    struct gpu *bad = add_cards(m, "hip", 3)->gpus.at[2];
    bad->failure = MISCOMPUTES;
    bad->spoils_siblings = true;
    vet(m);
    assert_string_equal(chosen(m), "hip:A hip:B");
}

static struct machine *card_with_two_routes(struct arena *arena)
{
    struct machine *m = new_machine(arena, "linux");
    use_llama(m, "cuda,vulkan");
    struct sighting seen = add_cards(m, "cuda", 1)->gpus.at[0]->seen;
    add_gpu(m, add_driver(m, "vulkan", "nvidia"), seen);
    return m;
}

static void a_working_route_is_hidden_only_if_its_replacement_gets_loaded(void **state)
{
    struct machine *m = card_with_two_routes(*state);
    struct inventory *inventory = &m->survey.inventory;
    vet(m);
    assert_string_equal(edit_of(m, "GGML_VK_VISIBLE_DEVICES"), ",");

    inventory->drivers.at[1].form = FORM_LINKED;
    inventory->program.loads_plugins = false;
    vet(m);
    assert_string_equal(edit_of(m, "GGML_VK_VISIBLE_DEVICES"), "(none)");
    assert_string_equal(edit_of(m, "LLAMA_ARG_DEVICE"), "CUDA0");

    inventory->program.of_first_family = false;
    vet(m);
    assert_string_equal(chosen(m), "vulkan:A");
}

static void naming_a_plugin_s_device_makes_a_linked_llama_load_it(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    use_llama(m, "cuda");
    add_cards(m, "cuda", 1);
    assert_int_equal(vet(m)->setup.edits.count, 0);
    m->survey.inventory.program.loads_plugins = false;
    vet(m);
    assert_string_equal(edit_of(m, "LLAMA_ARG_DEVICE"), "CUDA0");
}

static void nothing_that_works_is_hidden_from_an_unknown_program(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct sighting seen = add_cards(m, "cuda", 1)->gpus.at[0]->seen;
    add_gpu(m, add_driver(m, "vulkan", "nvidia"), seen);
    assert_int_equal(vet(m)->setup.edits.count, 0);
}

static void an_unused_igpu_is_hidden_only_where_llama_would_take_it(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    use_llama(m, "hip");
    add_cards(m, "hip", 2)->gpus.at[0]->seen.kind = KIND_INTEGRATED;
    assert_int_equal(vet(m)->setup.edits.count, 0);
    set_command(m, "llama-cli -sm tensor");
    vet(m);
    assert_string_equal(edit_of(m, "HIP_VISIBLE_DEVICES"), "1");
}

static void a_card_that_is_busy_for_one_api_is_used_through_the_next(void **state)
{
    struct machine *m = card_with_two_routes(*state);
    m->drivers.at[0]->gpus.at[0]->failure.status = STATUS_BUSY;
    vet(m);
    assert_string_equal(chosen(m), "vulkan:A");
}

static void a_card_that_the_rehearsal_does_not_list_is_not_counted_on(void **state)
{
    struct machine *m = card_with_two_routes(*state);
    m->drivers.at[0]->gpus.at[0]->gone_meanwhile = true;
    assert_true(vet(m)->rehearsed);
    assert_string_equal(chosen(m), "vulkan:A");
}

static void the_system_s_broken_runtime_does_not_count_against_a_bundled_one(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    use_llama(m, "hip");
    add_gpu(m, add_ggml_only(m, "hip"), card("Radeon", "0000:03:00.0", VENDOR_AMD));
    struct pretend_driver *system = add_driver(m, "hip", "libamdhip64.so.5");
    system->listing = (struct outcome){.status = STATUS_CRASHED, .stage = STAGE_LOAD};
    system->unused_by_ggml = true;
    vet(m);
    assert_string_equal(chosen(m), "hip:Radeon");
    assert_string_equal(warnings_of(m), "");
}

static void a_backend_that_dies_of_an_opencl_driver_is_kept_without_it(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct pretend_driver *sycl = add_ggml_only(m, "sycl");
    use_llama(m, "sycl");
    add_gpu(m, sycl, card("Arc", NULL, VENDOR_INTEL));
    add_driver(m, "opencl", "broken")->listing.status = STATUS_CRASHED;
    sycl->also_loads = "opencl";
    set_variable(m, "OCL_ICD_FILENAMES", "broken");
    vet(m);
    assert_string_equal(chosen(m), "sycl:Arc");
    assert_string_equal(edit_of(m, "OCL_ICD_FILENAMES"), "(unset)");
    assert_true(program_survives(m, &m->plan.setup));
}

static void the_variant_with_the_best_score_is_the_one_judged(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    use_llama(m, "cuda");
    add_cards(m, "cuda", 1);
    m->best_plugin = "/app/libggml-cuda-13.so";
    APPEND(
        m->arena, m->survey.inventory.drivers,
        (struct driver){
            .id = m->best_plugin, .api = "cuda", .library = m->best_plugin, .form = FORM_PLUGIN});
    vet(m);
    assert_string_equal(chosen(m), "cuda:A");
    assert_string_equal(route_of(m, "A", "cuda")->backend, "libggml-cuda-13.so");
}

static void layers_that_fail_only_together_go_by_safe_switches(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    add_cards(m, "vulkan", 1);
    APPEND(m->arena, m->survey.inventory.layers,
           (struct layer){.name = "VK_LAYER_one", .off_variable = "DISABLE_ONE"});
    APPEND(m->arena, m->survey.inventory.layers,
           (struct layer){.name = "VK_LAYER_two", .off_variable = "LD_PRELOAD"});
    m->bad_layer = "DISABLE_ONE";
    m->bad_layer_partner = "VK_LOADER_LAYERS_DISABLE";
    vet(m);
    assert_string_equal(chosen(m), "vulkan:A");
    assert_string_equal(edit_of(m, "VK_LOADER_LAYERS_DISABLE"), "VK_LAYER_two");
    assert_string_equal(edit_of(m, "LD_PRELOAD"), "(none)");
}

static void level_zero_s_mask_may_be_empty_and_passes_over_npus(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct gpu **gpus = add_cards(m, "level-zero", 3)->gpus.at;
    gpus[0]->failure = MISCOMPUTES;
    gpus[2]->seen.kind = KIND_NPU;
    set_variable(m, "ZE_AFFINITY_MASK", "");
    vet(m);
    assert_string_equal(edit_of(m, "ZE_AFFINITY_MASK"), "1");
    assert_string_equal(chosen(m), "level-zero:B level-zero:C");
}

static void a_selector_that_is_more_than_a_list_is_left_alone(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct pretend_driver *sycl = add_ggml_only(m, "sycl");
    use_llama(m, "sycl");
    add_gpu(m, sycl, card("A", NULL, VENDOR_INTEL))->failure = MISCOMPUTES;
    add_gpu(m, sycl, card("B", NULL, VENDOR_INTEL));
    set_variable(m, "ONEAPI_DEVICE_SELECTOR", "level_zero:0,1,;!opencl:*");
    vet(m);
    assert_string_equal(edit_of(m, "ONEAPI_DEVICE_SELECTOR"), "(none)");
    assert_string_equal(edit_of(m, "LLAMA_ARG_DEVICE"), "SYCL1");
}

static void amd_s_opencl_has_a_mask_of_its_own(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct pretend_driver *rocm = add_driver(m, "opencl", "libamdocl64.so");
    add_gpu(m, rocm, card("A", "0000:01:00.0", VENDOR_AMD))->failure = MISCOMPUTES;
    add_gpu(m, rocm, card("B", "0000:02:00.0", VENDOR_AMD));
    assert_int_equal(vet(m)->unhidden.count, 0);
    assert_string_equal(edit_of(m, "GPU_DEVICE_ORDINAL"), "1");
}

static void an_unknown_program_gets_rocr_s_mask_unless_that_costs_a_device(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    add_cards(m, "hip", 3)->gpus.at[0]->failure = MISCOMPUTES;
    assert_true(vet(m)->rehearsed);
    assert_string_equal(edit_of(m, "ROCR_VISIBLE_DEVICES"), "1,2");
    assert_string_equal(edit_of(m, "HIP_VISIBLE_DEVICES"), "0,1");

    APPEND(m->arena, m->request.own_variables, "HIP_VISIBLE_DEVICES");
    vet(m);
    assert_string_equal(edit_of(m, "ROCR_VISIBLE_DEVICES"), "(none)");
    m->request.own_variables.count = 0;

    for (int fails_too = 0; fails_too < 2; fails_too++) {
        m = new_machine(*state, "linux");
        struct pretend_driver *hip = add_cards(m, "hip", 3),
                              *rocm = add_driver(m, "opencl", "libamdocl64.so");
        EACH (struct gpu *, gpu, hip->gpus) add_gpu(m, rocm, (*gpu)->seen);
        hip->gpus.at[0]->failure = MISCOMPUTES;
        if (fails_too) rocm->gpus.at[0]->failure = MISCOMPUTES;
        assert_int_equal(vet(m)->unhidden.count, 0);
        assert_string_equal(edit_of(m, "ROCR_VISIBLE_DEVICES"), fails_too ? "1,2" : "(none)");
        assert_int_equal(program_sees(m, &m->plan.setup).count, fails_too ? 4 : 5);
    }
}

static void a_card_that_ggml_passes_over_unforeseen_is_named_in_its_mask(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    use_llama(m, "vulkan");
    add_cards(m, "vulkan", 2)->gpus.at[1]->ggml_skips = true;
    vet(m);
    assert_string_equal(chosen(m), "vulkan:A vulkan:B");
    assert_string_equal(edit_of(m, "GGML_VK_VISIBLE_DEVICES"), "0,1");
}

static void an_opencl_device_is_not_used_if_its_name_leads_to_a_bad_one(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    use_llama(m, "opencl");
    struct gpu **gpus = add_cards(m, "opencl", 2)->gpus.at;
    gpus[1]->failure = MISCOMPUTES;
    m->filters_fail = true;
    vet(m);
    assert_string_equal(chosen(m), "opencl:A");
    assert_string_equal(edit_of(m, "LLAMA_ARG_DEVICE"), "GPUOpenCL");

    gpus[0]->failure = MISCOMPUTES;
    gpus[1]->failure = (struct outcome){0};
    vet(m);
    assert_int_equal(program_sees(m, &m->plan.setup).count, 0);
    assert_warns(m, "skipping B (opencl): cannot be used: ggml would take A for it");

    m->filters_fail = false;
    vet(m);
    assert_string_equal(chosen(m), "opencl:B");
    assert_int_equal(program_sees(m, &m->plan.setup).count, 1);
}

static void windows_hip_s_names_do_not_tell_positions(void **state)
{
    struct machine *m = new_machine(*state, "windows");
    gpu_list gpus = add_cards(m, "hip", 2)->gpus;
    gpus.at[0]->seen.token = "GPU-bb";
    gpus.at[1]->seen.token = "GPU-aa";
    gpus.at[0]->failure = MISCOMPUTES;
    set_variable(m, "HIP_VISIBLE_DEVICES", "GPU-aa,GPU-bb");
    vet(m);
    assert_string_equal(chosen(m), "hip:B");
    gpu_list seen = program_sees(m, &m->plan.setup);
    assert_true(seen.count == 1 && seen.at[0] == gpus.at[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_card_that_kills_hip_s_runtime_is_hidden_before_it),
        ARENA_TEST(windows_hip_keeps_its_order_whatever_the_mask_s),
        ARENA_TEST(narrowing_cuda_leaves_hip_its_cards),
        ARENA_TEST(a_mask_that_opencl_obeys_too_is_not_used_against_it),
        ARENA_TEST(an_elevated_process_masks_devices_but_cannot_hide_drivers),
        ARENA_TEST(an_unwanted_plugin_that_crashes_as_it_loads_is_withheld),
        ARENA_TEST(a_remedy_is_not_imposed_for_a_device_that_is_not_used),
        ARENA_TEST(a_card_that_is_busy_in_the_rehearsal_makes_way),
        ARENA_TEST(the_card_that_loses_copies_goes_wherever_it_ranks),
        ARENA_TEST(one_of_sixteen_cards_stays_when_no_copy_works),
        ARENA_TEST(two_of_sixteen_cards_stay_when_more_cannot_be_listed),
        ARENA_TEST(a_card_that_spoils_its_siblings_is_the_only_one_blamed),
        ARENA_TEST(a_working_route_is_hidden_only_if_its_replacement_gets_loaded),
        ARENA_TEST(naming_a_plugin_s_device_makes_a_linked_llama_load_it),
        ARENA_TEST(nothing_that_works_is_hidden_from_an_unknown_program),
        ARENA_TEST(an_unused_igpu_is_hidden_only_where_llama_would_take_it),
        ARENA_TEST(a_card_that_is_busy_for_one_api_is_used_through_the_next),
        ARENA_TEST(a_card_that_the_rehearsal_does_not_list_is_not_counted_on),
        ARENA_TEST(the_system_s_broken_runtime_does_not_count_against_a_bundled_one),
        ARENA_TEST(a_backend_that_dies_of_an_opencl_driver_is_kept_without_it),
        ARENA_TEST(the_variant_with_the_best_score_is_the_one_judged),
        ARENA_TEST(layers_that_fail_only_together_go_by_safe_switches),
        ARENA_TEST(level_zero_s_mask_may_be_empty_and_passes_over_npus),
        ARENA_TEST(a_selector_that_is_more_than_a_list_is_left_alone),
        ARENA_TEST(amd_s_opencl_has_a_mask_of_its_own),
        ARENA_TEST(an_unknown_program_gets_rocr_s_mask_unless_that_costs_a_device),
        ARENA_TEST(a_card_that_ggml_passes_over_unforeseen_is_named_in_its_mask),
        ARENA_TEST(an_opencl_device_is_not_used_if_its_name_leads_to_a_bad_one),
        ARENA_TEST(windows_hip_s_names_do_not_tell_positions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
