/* What the options and the default choice select. */
#include "pretend.h"
#include "unit.h"

/* Big and Small through CUDA and Vulkan, Apu through Vulkan, and an NPU. */
static struct machine *workstation(struct arena *arena)
{
    struct machine *m = new_machine(arena, "linux");
    struct pretend_driver *cuda = add_driver(m, "cuda", "libcuda.so.1");
    struct pretend_driver *vulkan = add_driver(m, "vulkan", "nvidia");
    struct sighting small = card("RTX Small", "0000:01:00.0", VENDOR_NVIDIA);
    struct sighting big = card("RTX Big", "0000:02:00.0", VENDOR_NVIDIA);
    struct sighting apu = card("Apu", "0000:0e:00.0", VENDOR_AMD);
    small.uuid = "aaaaaaaa000000000000000000000001";
    big.uuid = "bbbbbbbb111100000000000000000002";
    big.memory_bytes = GIB(24);
    apu.kind = KIND_INTEGRATED;
    apu.memory_bytes = GIB(50);
    use_llama(m, "cuda,vulkan,hexagon");
    add_gpu(m, cuda, small);
    add_gpu(m, cuda, big);
    add_gpu(m, vulkan, small);
    add_gpu(m, vulkan, big);
    add_gpu(m, add_driver(m, "vulkan", "radv"), apu);
    add_gpu(m, add_ggml_only(m, "hexagon"), (struct sighting){.name = "Npu", .kind = KIND_NPU});
    return m;
}

static text_list list(const struct machine *m, const char *text)
{
    return gv_split(m->arena, text, ',');
}

static const char *choice(struct machine *m)
{
    vet(m);
    return chosen(m);
}

static bool was_probed(const struct machine *m, const char *id)
{
    EACH (const struct trial, trial, m->survey.trials)
        if (!trial->order.together && gv_list_has(trial->order.drivers, id)) return true;
    return false;
}

static void class_comes_before_memory_and_npus_stand_beside(void **state)
{
    struct machine *m = workstation(*state);
    assert_string_equal(choice(m), "cuda:RTX Big cuda:RTX Small hexagon:Npu");
    assert_string_equal(warnings_of(m), "");

    m->request.excluded = list(m, "rtx");
    assert_string_equal(choice(m), "vulkan:Apu hexagon:Npu");
    assert_string_equal(edit_of(m, "CUDA_VISIBLE_DEVICES"), "-1");
    assert_string_equal(edit_of(m, "LLAMA_ARG_DEVICE"), "Vulkan0,HTP0");
}

static void apis_are_taken_in_the_order_given(void **state)
{
    struct machine *m = workstation(*state);
    m->request.apis = list(m, "vulkan,cuda");
    assert_string_equal(choice(m), "vulkan:RTX Big vulkan:RTX Small");
    assert_false(was_probed(m, "/app/libggml-hexagon.so"));

    m->request.apis = list(m, "cuda");
    assert_string_equal(choice(m), "cuda:RTX Big cuda:RTX Small");
    assert_false(was_probed(m, "nvidia"));
    assert_int_equal(program_sees(m, &m->plan.setup).count, 2);
}

static void kinds_that_are_not_wanted_are_neither_probed_nor_visible(void **state)
{
    struct machine *m = workstation(*state);
    m->request.compute = COMPUTE_NPU | COMPUTE_CPU;
    assert_string_equal(choice(m), "hexagon:Npu");
    assert_false(was_probed(m, "libcuda.so.1"));
    assert_int_equal(program_sees(m, &m->plan.setup).count, 1);

    m->request.compute = COMPUTE_CPU;
    assert_string_equal(choice(m), "");
    assert_int_equal(program_sees(m, &m->plan.setup).count, 0);
    assert_string_equal(warnings_of(m), "");
}

static void a_device_is_named_in_any_way_that_tools_print_it(void **state)
{
    static const char *const names[] = {
        "pci-0000:02:00.0", "02:00.0",
        "00000000:02:00.0", "BIG",
        "bbbbbbbb",         "GPU-bbbbbbbb-1111-0000-0000-000000000002"};
    struct machine *m = workstation(*state);
    for (size_t i = 0; i < COUNT(names); i++) {
        m->request.devices = list(m, names[i]);
        assert_string_equal(choice(m), "cuda:RTX Big");
        assert_int_equal(program_sees(m, &m->plan.setup).count, 1);
    }
    m->request.devices = list(m, "Apu,Small");
    assert_string_equal(choice(m), "cuda:RTX Small vulkan:Apu");
    assert_string_equal(edit_of(m, "LLAMA_ARG_DEVICE"), "CUDA0,Vulkan0");
}

static void a_name_that_fits_none_or_several_gets_the_candidates(void **state)
{
    struct machine *m = workstation(*state);
    m->request.devices = list(m, "RTX");
    assert_string_equal(vet(m)->bad_request,
                        "--device \"RTX\" matches several; give an id: pci-0000:01:00.0 (RTX "
                        "Small), pci-0000:02:00.0 (RTX Big)");
    m->request.devices = list(m, "Arc");
    assert_mentions(vet(m)->bad_request, "pci-0000:0e:00.0 (Apu)");

    m->request.devices.count = 0;
    m->request.excluded = list(m, "Arc");
    assert_null(vet(m)->bad_request);
    assert_warns(m, "matches no device");
}

static void a_limit_keeps_the_best_that_work(void **state)
{
    struct machine *m = workstation(*state);
    m->request.max_devices = 1;
    assert_string_equal(choice(m), "cuda:RTX Big");
    assert_int_equal(program_sees(m, &m->plan.setup).at[0], m->drivers.at[0]->gpus.at[1]);
    assert_false(device_called(m, "RTX Small")->excluded);

    m->drivers.at[0]->gpus.at[1]->failure = m->drivers.at[1]->gpus.at[1]->failure = MISCOMPUTES;
    assert_string_equal(choice(m), "cuda:RTX Small");
}

static void a_refusal_says_whether_hardware_or_options_are_the_cause(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct gpu *gpu =
        add_gpu(m, add_driver(m, "cuda", "libcuda.so.1"), card("RTX", NULL, VENDOR_NVIDIA));
    m->request.require_gpu = true;
    assert_null(vet(m)->refusal);
    m->request.excluded = list(m, "RTX");
    assert_mentions(vet(m)->refusal, "RTX would not be used: excluded by --exclude");
    m->request.excluded.count = 0;
    gpu->failure = MISCOMPUTES;
    assert_mentions(vet(m)->refusal, "through cuda it gave wrong results");
}

static void software_never_stands_beside_a_gpu(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    add_gpu(m, add_driver(m, "vulkan", "lvp"),
            (struct sighting){.name = "llvmpipe", .kind = KIND_SOFTWARE});
    struct gpu *gpu = add_gpu(m, add_driver(m, "vulkan", "anv"), card("Arc", NULL, VENDOR_INTEL));
    m->request.allow_software = true;
    assert_string_equal(choice(m), "vulkan:Arc");
    gpu->failure = MISCOMPUTES;
    assert_string_equal(choice(m), "vulkan:llvmpipe");
}

static void a_free_igpu_is_preferred_to_a_busy_card(void **state)
{
    struct machine *m = workstation(*state);
    m->request.compute = COMPUTE_GPU;
    EACH (struct pretend_driver *, driver, m->drivers)
        EACH (struct gpu *, gpu, (*driver)->gpus)
            if ((*gpu)->seen.kind == KIND_DISCRETE) (*gpu)->failure.status = STATUS_BUSY;
    assert_string_equal(choice(m), "vulkan:Apu");
    m->request.excluded = list(m, "Apu");
    assert_string_equal(choice(m), "cuda:RTX Big cuda:RTX Small");
    assert_warns(m, "for want of another, although it is busy");
}

static void the_user_s_check_fails_only_the_route_it_fails_on(void **state)
{
    struct machine *m = workstation(*state);
    m->request.check = "./selftest";
    m->drivers.at[0]->gpus.at[1]->fails_command = true;
    assert_string_equal(choice(m), "vulkan:RTX Big cuda:RTX Small hexagon:Npu");
    assert_warns(m, "skipping RTX Big (cuda): failed the --check command");
}

static void a_mask_of_an_api_that_is_not_probed_is_obeyed_or_warned_of(void **state)
{
    struct machine *m = workstation(*state);
    m->request.apis = list(m, "vulkan");
    set_variable(m, "CUDA_VISIBLE_DEVICES", "GPU-aaaaaaaa-0000");
    assert_string_equal(choice(m), "vulkan:RTX Small");

    set_variable(m, "CUDA_VISIBLE_DEVICES", "1");
    assert_string_equal(choice(m), "vulkan:RTX Big vulkan:RTX Small");
    assert_warns(m, "cannot tell which cards CUDA_VISIBLE_DEVICES=1 means");

    static const char *const harmless[] = {"", "-1", "1,0", "GPU-cccccccc"};
    for (size_t i = 0; i < COUNT(harmless); i++) {
        set_variable(m, "CUDA_VISIBLE_DEVICES", harmless[i]);
        assert_string_equal(choice(m), "vulkan:RTX Big vulkan:RTX Small");
        assert_string_equal(warnings_of(m), "");
    }
}

static void a_mask_of_gpus_says_nothing_of_the_vendor_s_npu(void **state)
{
    struct machine *m = workstation(*state);
    struct sighting npu = card("Npu", "0000:0f:00.1", VENDOR_NVIDIA);
    npu.kind = KIND_NPU;
    add_gpu(m, add_driver(m, "opencl", "accelerator"), npu);
    set_variable(m, "CUDA_VISIBLE_DEVICES", "0");
    vet(m);
    assert_true(device_called(m, "RTX Big")->excluded);
    assert_false(device_called(m, "pci-0000:0f:00.1")->excluded);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(class_comes_before_memory_and_npus_stand_beside),
        ARENA_TEST(apis_are_taken_in_the_order_given),
        ARENA_TEST(kinds_that_are_not_wanted_are_neither_probed_nor_visible),
        ARENA_TEST(a_device_is_named_in_any_way_that_tools_print_it),
        ARENA_TEST(a_name_that_fits_none_or_several_gets_the_candidates),
        ARENA_TEST(a_limit_keeps_the_best_that_work),
        ARENA_TEST(a_refusal_says_whether_hardware_or_options_are_the_cause),
        ARENA_TEST(software_never_stands_beside_a_gpu),
        ARENA_TEST(a_free_igpu_is_preferred_to_a_busy_card),
        ARENA_TEST(the_user_s_check_fails_only_the_route_it_fails_on),
        ARENA_TEST(a_mask_of_an_api_that_is_not_probed_is_obeyed_or_warned_of),
        ARENA_TEST(a_mask_of_gpus_says_nothing_of_the_vendor_s_npu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
