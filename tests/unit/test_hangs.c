/* What hangs cost, in rounds of trials. */
#include "pretend.h"
#include "unit.h"

static const struct outcome hangs = {STATUS_TIMEOUT, STAGE_COMPUTE, "multiply-q4_0-64", NULL};
static const struct outcome hangs_listing = {.status = STATUS_TIMEOUT, .stage = STAGE_ENUMERATE};

static struct gpu *add_card(struct machine *m, struct pretend_driver *driver, const char *name,
                            int number)
{
    const char *pci = gv_format(m->arena, "0000:%02x:00.0", number);
    return add_gpu(m, driver, card(name, pci, VENDOR_AMD));
}

static void add_layers(struct machine *m)
{
    for (int i = 0; i < 3; i++) {
        const char *name = gv_format(m->arena, "DISABLE_%d", i);
        APPEND(m->arena, m->survey.inventory.layers,
               (struct layer){.name = name, .manifest = name, .off_variable = name});
    }
}

enum trouble {
    LLAMA = 1,
    HIP_CARDS = 2,
    VULKAN_CARDS = 4,
    VULKAN_DRIVER = 8,
    OPENCL_DRIVER = 16,
    HIP_LISTING = 32,
    USER_SETTINGS = 64,
    ALL_TROUBLES = 127
};

static struct machine *troubled(struct arena *arena, unsigned troubles, int hung_cards)
{
    struct machine *m = new_machine(arena, "linux");
    struct pretend_driver *hip = add_driver(m, "hip", "libamdhip64.so"),
                          *radv = add_driver(m, "vulkan", "radv");
    add_driver(m, "vulkan", "other")->listing =
        troubles & VULKAN_DRIVER ? hangs_listing : (struct outcome){0};
    add_gpu(m, add_driver(m, "vulkan", "lvp"),
            (struct sighting){.name = "llvmpipe", .kind = KIND_SOFTWARE});
    if (troubles & OPENCL_DRIVER) add_driver(m, "opencl", "libcl.so")->listing = hangs_listing;
    for (int i = 1; i <= hung_cards; i++) {
        struct gpu *by_hip = add_card(m, hip, "Hung", i), *by_vulkan = add_card(m, radv, "Hung", i);
        by_hip->failure = troubles & HIP_CARDS ? hangs : MISCOMPUTES;
        by_hip->hangs_listing = troubles & HIP_LISTING;
        by_vulkan->failure = troubles & VULKAN_CARDS ? hangs : MISCOMPUTES;
    }
    add_card(m, hip, "Good", 99);
    add_card(m, radv, "Good", 99);
    add_layers(m);
    if (troubles & LLAMA) use_llama(m, "hip,vulkan");
    if (troubles & USER_SETTINGS) {
        set_variable(m, "RADV_PERFTEST", "nogttspill");
        set_variable(m, "HSA_XNACK", "1");
        set_command(m, "llama-cli -ts 1");
    }
    return m;
}

static void any_number_of_hangs_takes_three_rounds(void **state)
{
    (void)state;
    for (unsigned troubles = 0; troubles <= ALL_TROUBLES; troubles++) {
        struct arena arena = {0};
        struct machine *m = troubled(&arena, troubles, 5);
        vet(m);
        if (m->survey.hung_rounds > 3 || !gv_same(chosen(m), "hip:Good"))
            fail_msg("troubles %u: %zu rounds, for %s", troubles, m->survey.hung_rounds, chosen(m));
        gv_arena_free(&arena);
    }
}

static void what_has_spun_is_not_tried_again(void **state)
{
    const unsigned spinners[] = {HIP_CARDS,     VULKAN_CARDS,  HIP_CARDS | VULKAN_CARDS,
                                 VULKAN_DRIVER, OPENCL_DRIVER, HIP_LISTING};
    for (size_t i = 0; i < 2 * COUNT(spinners); i++) {
        struct machine *m =
            troubled(*state, spinners[i / 2] | USER_SETTINGS | (i % 2 ? LLAMA : 0), 1);
        m->spins = true;
        vet(m);
        assert_int_equal(m->spun_rounds, 1);
        assert_mentions(chosen(m), ":Good");
    }
}

static void a_listing_that_has_spun_is_masked_on_the_off_chance(void **state)
{
    struct machine *m = troubled(*state, HIP_LISTING, 1);
    m->spins = m->filters_fail = true;
    vet(m);
    assert_true(program_survives(m, &m->plan.setup));
    assert_warns(m, "(hip): its devices are masked, but that was not tried");
    assert_warns(m, "perhaps with a longer --busy-timeout");
}

static void drivers_that_hang_together_take_two_rounds(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    for (int i = 0; i < 8; i++)
        add_card(m, add_driver(m, "vulkan", gv_format(m->arena, "vk%d", i)), "Card", i + 1);
    m->drivers.at[1]->rival = m->drivers.at[0];
    m->rivals_hang = true;
    add_layers(m);
    vet(m);
    assert_true(m->plan.rehearsed && driver_called(m, "vk1")->hidden);
    assert_int_equal(m->survey.hung_rounds, 2);
}

static void a_hang_is_still_cured(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    use_llama(m, "vulkan");
    struct gpu *gpu = add_card(m, add_driver(m, "vulkan", "radv"), "Card", 1);
    gpu->failure = hangs;
    gpu->cured_by = "GGML_VK_DISABLE_COOPMAT";
    add_layers(m);
    vet(m);
    assert_string_equal(edit_of(m, "GGML_VK_DISABLE_COOPMAT"), "1");

    gpu->cured_by = "DISABLE_1";
    vet(m);
    assert_string_equal(chosen(m), "vulkan:Card");
    assert_string_equal(edit_of(m, "DISABLE_1"), "1");
    assert_in_range(m->survey.hung_rounds, 1, 3);
}

static void a_backend_is_kept_from_a_driver_that_has_hung(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    use_llama(m, "sycl,vulkan");
    struct pretend_driver *sycl = add_ggml_only(m, "sycl");
    sycl->also_loads = "opencl";
    add_card(m, sycl, "Arc", 1);
    add_driver(m, "opencl", "libcl.so")->listing = hangs_listing;
    m->spins = true;
    vet(m);
    assert_string_equal(chosen(m), "sycl:Arc");
    assert_int_equal(m->spun_rounds, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_number_of_hangs_takes_three_rounds),
        ARENA_TEST(what_has_spun_is_not_tried_again),
        ARENA_TEST(a_listing_that_has_spun_is_masked_on_the_off_chance),
        ARENA_TEST(drivers_that_hang_together_take_two_rounds),
        ARENA_TEST(a_hang_is_still_cured),
        ARENA_TEST(a_backend_is_kept_from_a_driver_that_has_hung),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
