/* When a filter is used, with which list, and what is said where it cannot work. */
#include "decide/masks.h"
#include "pretend.h"
#include "unit.h"

static struct gpu *add_card(struct machine *m, struct pretend_driver *driver, const char *name,
                            int bus)
{
    const char *pci = bus ? gv_format(m->arena, "0000:%02x:00.0", bus) : NULL;
    return add_gpu(m, driver, card(name, pci, VENDOR_AMD));
}

static struct machine *for_a_program(struct arena *arena, const char *os)
{
    struct machine *m = new_machine(arena, os);
    m->survey.inventory.program.path = "/bin/program";
    set_command(m, "program");
    return m;
}

/* Bad, Good and Third behind one driver. */
static struct machine *sharing(struct arena *arena, const char *os, const char *api)
{
    struct machine *m = for_a_program(arena, os);
    struct pretend_driver *driver = add_driver(m, api, "shared");
    add_card(m, driver, "Bad", 1)->failure = MISCOMPUTES;
    add_card(m, driver, "Good", 2)->seen.product = 0x744c;
    add_card(m, driver, "Third", 3)->seen.product = 0x73bf;
    return m;
}

/* By a program without ggml. */
static const char *seen(const struct machine *m)
{
    text_list names = {0};
    gpu_list gpus = program_sees(m, &m->plan.setup);
    EACH (struct gpu *, gpu, gpus) APPEND(m->arena, names, (*gpu)->seen.name);
    return gv_join(m->arena, names, " ");
}

static void a_bad_device_goes_and_its_driver_stays(void **state)
{
    for (int i = 0; i < 4; i++) {
        struct machine *m =
            sharing(*state, i & 1 ? "linux" : "windows", i & 2 ? "vulkan" : "opencl");
        assert_int_equal(vet(m)->unhidden.count, 0);
        assert_true(m->plan.rehearsed);
        assert_string_equal(seen(m), "Good Third");
    }
}

static void an_integrated_gpu_yields_to_a_card_of_its_driver(void **state)
{
    struct machine *m = for_a_program(*state, "linux");
    struct pretend_driver *radv = add_driver(m, "vulkan", "radv");
    add_card(m, radv, "APU", 9)->seen.kind = KIND_INTEGRATED;
    add_card(m, radv, "Card", 1);
    vet(m);
    assert_string_equal(seen(m), "Card");
}

static void twins_with_no_id_go_by_their_order(void **state)
{
    for (size_t bad = 0; bad < 3; bad++) {
        struct machine *m = for_a_program(*state, "linux");
        struct pretend_driver *driver = add_driver(m, "vulkan", "shared");
        for (int i = 0; i < 3; i++) add_card(m, driver, "Twin", 0);
        driver->gpus.at[bad]->failure = MISCOMPUTES;
        gpu_list left = program_sees(m, &vet(m)->setup);
        assert_int_equal(left.count, 2);
        EACH (struct gpu *, gpu, left) assert_ptr_not_equal(*gpu, driver->gpus.at[bad]);
    }
}

static void ggml_s_own_mask_is_enough_for_ggml(void **state)
{
    struct machine *m = sharing(*state, "linux", "vulkan");
    use_llama(m, "vulkan");
    vet(m);
    assert_string_equal(edit_of(m, HIDDEN_VULKAN), "(none)");
    assert_string_equal(edit_of(m, VULKAN_MASK), "1,2");
}

/* The program may hold a ggml that gpuvet has not found. */
static void the_users_mask_counts_what_the_filter_leaves(void **state)
{
    struct machine *m = sharing(*state, "linux", "vulkan");
    set_variable(m, VULKAN_MASK, "2,0,1");
    vet(m);
    assert_string_equal(edit_of(m, VULKAN_MASK), "1,0");

    m = sharing(*state, "linux", "vulkan");
    m->filters_fail = true;
    set_variable(m, VULKAN_MASK, "2,0,1");
    vet(m);
    assert_string_equal(edit_of(m, VULKAN_MASK), "2,1");
}

static void the_loader_filters_where_that_is_sure_to_do(void **state)
{
    for (int lacking = 0; lacking < 4; lacking++) {
        struct machine *m = sharing(*state, "linux", "vulkan");
        m->loader_filters_ids = lacking != 1;
        if (lacking != 2) APPEND(m->arena, m->survey.inventory.program.apis, "vulkan");
        if (lacking == 3) m->drivers.at[0]->gpus.at[0]->seen.product = 0x744c;
        vet(m);
        assert_string_equal(seen(m), "Good Third");
        assert_string_equal(edit_of(m, DEVICE_ID_FILTER), lacking ? "(none)" : "0x73bf,0x744c");
        assert_int_equal(gv_same(edit_of(m, HIDDEN_VULKAN), "(none)"), !lacking);
    }
}

static void where_no_filter_works_the_reason_is_told(void **state)
{
    struct machine *m = sharing(*state, "macos", "vulkan");
    vet(m);
    assert_warns(m, "cannot hide Bad (vulkan): its driver serves other devices too, and gpuvet has "
                    "no filter for macOS");

    m = sharing(*state, "windows", "vulkan");
    m->survey.inventory.elevated = true;
    vet(m);
    assert_warns(m, "cannot hide Bad (vulkan): the Vulkan loader ignores its variables");

    m = sharing(*state, "linux", "opencl");
    m->filters_fail = true;
    vet(m);
    assert_warns(m, "gpuvet's filter had no effect");
    assert_string_equal(edit_of(m, HIDDEN_OPENCL), "(none)");
}

static void the_check_command_fails_the_device_that_it_saw(void **state)
{
    struct machine *m = sharing(*state, "linux", "vulkan");
    m->drivers.at[0]->gpus.at[0]->fails_command = m->drivers.at[0]->gpus.at[2]->fails_command =
        true;
    m->request.check = "my-check";
    vet(m);
    assert_string_equal(chosen(m), "vulkan:Good");
    assert_string_equal(seen(m), "Good");
}

static void a_check_that_saw_other_devices_says_so(void **state)
{
    struct machine *m = sharing(*state, "macos", "vulkan");
    m->drivers.at[0]->gpus.at[0]->fails_command = true;
    m->request.check = "my-check";
    vet(m);
    assert_mentions(route_of(m, "Good", "vulkan")->outcome.detail, "Bad or Third");
}

static struct machine *with_fatal_cuda(struct arena *arena)
{
    struct machine *m = for_a_program(arena, "linux");
    add_driver(m, "cuda", "libcuda.so")->listing =
        (struct outcome){STATUS_CRASHED, STAGE_LOAD, NULL, "SIGSEGV"};
    add_card(m, add_driver(m, "hip", "libamdhip64.so"), "Good", 1);
    return m;
}

static void a_fatal_runtime_goes_missing(void **state)
{
    struct machine *m = with_fatal_cuda(*state);
    assert_int_equal(vet(m)->unhidden.count, 0);
    assert_true(m->plan.rehearsed && program_survives(m, &m->plan.setup));
}

static void a_runtime_stays_for_whatever_needs_it(void **state)
{
    for (int i = 0; i < 3; i++) {
        struct machine *m = with_fatal_cuda(*state);
        if (i == 0) APPEND(m->arena, m->survey.inventory.program.apis, "cuda");
        if (i == 1)
            add_card(m, add_driver(m, "opencl", "nv"), "RTX", 2)->seen.vendor = VENDOR_NVIDIA;
        m->filters_fail = i == 2;
        vet(m);
        assert_string_equal(edit_of(m, HIDDEN_LIBRARIES), "(none)");
        assert_warns(m, "cannot hide libcuda.so");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_bad_device_goes_and_its_driver_stays),
        ARENA_TEST(an_integrated_gpu_yields_to_a_card_of_its_driver),
        ARENA_TEST(twins_with_no_id_go_by_their_order),
        ARENA_TEST(ggml_s_own_mask_is_enough_for_ggml),
        ARENA_TEST(the_users_mask_counts_what_the_filter_leaves),
        ARENA_TEST(the_loader_filters_where_that_is_sure_to_do),
        ARENA_TEST(where_no_filter_works_the_reason_is_told),
        ARENA_TEST(the_check_command_fails_the_device_that_it_saw),
        ARENA_TEST(a_check_that_saw_other_devices_says_so),
        ARENA_TEST(a_fatal_runtime_goes_missing),
        ARENA_TEST(a_runtime_stays_for_whatever_needs_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
