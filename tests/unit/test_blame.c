/* The right thing is blamed, and the line that names the choice is true. */
#include "decide/masks.h"
#include "pretend.h"
#include "unit.h"

#include <string.h>

#define GFX "HSA_OVERRIDE_GFX_VERSION"

static struct gpu *add_card(struct machine *m, struct pretend_driver *driver, const char *name,
                            int number)
{
    const char *pci = gv_format(m->arena, "0000:%02x:00.0", number);
    uint32_t vendor = gv_api(driver->api)->vendor;
    return add_gpu(m, driver, card(name, pci, vendor ? vendor : VENDOR_AMD));
}

static void add_node(struct machine *m, const struct gpu *gpu, const char *gfx, const char *node)
{
    APPEND(m->arena, m->survey.inventory.adapters,
           (struct adapter){.pci = gpu->seen.pci,
                            .vendor = VENDOR_AMD,
                            .kernel_driver = "amdgpu",
                            .architecture = gfx,
                            .kfd_node = node});
}

static const char *choice_line(const struct machine *m)
{
    EACH (const struct notice, notice, m->plan.notices)
        if (notice->topic == TOPIC_CHOICE) return notice->text;
    return NULL;
}

static const char *names_seen(const struct machine *m)
{
    text_list names = {0};
    gpu_list seen = program_sees(m, &m->plan.setup);
    EACH (struct gpu *, gpu, seen)
        APPEND(m->arena, names, gv_format(m->arena, "%s:%s", (*gpu)->seen.api, (*gpu)->seen.name));
    return gv_join(m->arena, names, " ");
}

/* ---- A program of no known family ---- */

static void the_choice_holds_in_every_api(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct pretend_driver *hip = add_driver(m, "hip", "libamdhip64.so");
    add_card(m, hip, "APU", 9)->seen.kind = KIND_INTEGRATED;
    add_card(m, hip, "A", 1);
    add_card(m, hip, "B", 2);
    add_card(m, add_driver(m, "vulkan", "radv"), "A", 1);
    add_gpu(m, add_driver(m, "vulkan", "lvp"),
            (struct sighting){.name = "llvmpipe", .kind = KIND_SOFTWARE});
    vet(m);
    assert_string_equal(names_seen(m), "hip:A hip:B vulkan:A");
    assert_string_equal(choice_line(m),
                        "using A (16 GiB), B (16 GiB); the program's own kernels were not checked");
    m->request.max_devices = 1;
    vet(m);
    assert_string_equal(names_seen(m), "hip:A vulkan:A");
}

static void an_api_keeps_its_only_gpu(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    add_card(m, add_driver(m, "cuda", "libcuda.so"), "RTX", 1);
    add_card(m, add_driver(m, "hip", "libamdhip64.so"), "APU", 9)->seen.kind = KIND_INTEGRATED;
    vet(m);
    assert_string_equal(names_seen(m), "cuda:RTX hip:APU");
    assert_mentions(choice_line(m), "a program that has no API for that gets APU");

    APPEND(m->arena, m->survey.inventory.program.apis, "cuda");
    vet(m);
    assert_string_equal(choice_line(m),
                        "using RTX (cuda, 16 GiB); the program's own kernels were not checked");
    m->survey.inventory.program.apis.at[0] = "hip";
    vet(m);
    assert_warns(m, "using RTX (16 GiB) only if the program can do without hip");
}

static void a_choice_that_cannot_be_enforced_is_told(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct pretend_driver *radv = add_driver(m, "vulkan", "radv");
    add_card(m, radv, "APU", 9)->seen.kind = KIND_INTEGRATED;
    add_card(m, radv, "A", 1);
    struct pretend_driver *amdvlk = add_driver(m, "vulkan", "amdvlk");
    add_card(m, amdvlk, "APU", 9)->seen.kind = KIND_INTEGRATED;
    add_card(m, amdvlk, "A", 1);
    m->filters_fail = true;
    assert_int_equal(vet(m)->unhidden.count, 1);
    assert_warns(m, "cannot hide APU (vulkan), which works but was not chosen");
}

static void no_api_is_promised_in_place_of_a_failed_one(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    add_card(m, add_driver(m, "cuda", "libcuda.so"), "H100", 1)->failure = MISCOMPUTES;
    add_card(m, add_driver(m, "vulkan", "nvidia"), "H100", 1);
    vet(m);
    assert_mentions(choice_line(m), "using H100 (16 GiB) only if the program can do without cuda");
    assert_false(gv_contains_any_case(choice_line(m), "vulkan"));

    m->drivers.at[0]->gpus.at[0]->failure = (struct outcome){0};
    m->drivers.at[1]->gpus.at[0]->failure = MISCOMPUTES;
    vet(m);
    assert_false(gv_contains_any_case(choice_line(m), "only if"));
    m->drivers.at[1]->gpus.at[0]->failure = (struct outcome){0};
    m->drivers.at[1]->gpus.at[0]->seen.vendor = VENDOR_NVIDIA;
    set_variable(m, "CUDA_VISIBLE_DEVICES", "");
    vet(m);
    assert_mentions(choice_line(m), "can do without cuda");
}

static void a_library_is_offered_once(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    add_card(m, add_driver(m, "opencl", "libcl.so"), "A", 1);
    add_card(m, add_driver(m, "vulkan", "first.json"), "A", 1);
    add_card(m, add_driver(m, "vulkan", "second.json"), "A", 1);
    struct driver *drivers = m->survey.inventory.drivers.at;
    drivers[0].listed_again = true;
    drivers[1].library = drivers[2].library = "libvulkan_radeon.so";
    vet(m);
    assert_string_equal(edit_of(m, "OCL_ICD_VENDORS"), "libcl.so");
    assert_string_equal(edit_of(m, "VK_DRIVER_FILES"), "first.json");
    use_llama(m, "vulkan");
    vet(m);
    assert_string_equal(edit_of(m, "OCL_ICD_VENDORS"), "(none)");
}

/* ---- The user's variables ---- */

static void the_guilty_variable_is_found_and_no_mask_is_widened(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    use_llama(m, "hip");
    struct pretend_driver *hip = add_driver(m, "hip", "libamdhip64.so");
    add_card(m, hip, "Theirs", 1);
    struct gpu *mine = add_card(m, hip, "Mine", 2);
    set_variable(m, "HIP_VISIBLE_DEVICES", "1");
    set_variable(m, "HSA_XNACK", "1");
    set_variable(m, "HSA_ENABLE_SDMA", "0");
    for (int in_listing = 0; in_listing < 2; in_listing++) {
        *(in_listing ? &hip->broken_by : &mine->broken_by) = "HSA_XNACK";
        vet(m);
        assert_string_equal(names_seen(m), "hip:Mine");
        assert_string_equal(chosen(m), "hip:Mine");
        assert_string_equal(edit_of(m, "HSA_XNACK"), "(unset)");
        assert_string_equal(edit_of(m, "HSA_ENABLE_SDMA"), "(none)");
        assert_warns(m, "under your HSA_XNACK=1, ");
    }
}

static void an_override_is_kept_for_the_card_that_needs_it(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    use_llama(m, "hip");
    struct pretend_driver *hip = add_driver(m, "hip", "libamdhip64.so");
    struct gpu *newer = add_card(m, hip, "Newer", 1), *older = add_card(m, hip, "Older", 2);
    newer->seen.architecture = older->seen.architecture = "gfx1030";
    add_node(m, newer, "gfx1200", "1");
    add_node(m, older, "gfx1032", "2");
    newer->broken_by = older->cured_by = GFX;
    older->failure = MISCOMPUTES;
    set_variable(m, GFX, "10.3.0");
    vet(m);
    assert_string_equal(chosen(m), "hip:Older");
    assert_string_equal(edit_of(m, GFX), "(none)");
    assert_warns(m, "your " GFX "=10.3.0 makes this gfx1200 run gfx1030 code");

    newer->cured_by = GFX "_1";
    vet(m);
    assert_string_equal(chosen(m), "hip:Newer hip:Older");
    assert_string_equal(edit_of(m, GFX "_1"), "12.0.0");

    newer->failure = MISCOMPUTES;
    newer->cured_by = NULL;
    vet(m);
    assert_false(gv_contains_any_case(warnings_of(m), GFX));
}

static void a_record_without_that_trial_still_points_at_the_override(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct gpu *gpu = add_card(m, add_driver(m, "hip", "libamdhip64.so"), "Newer", 1);
    gpu->seen.architecture = "gfx1030";
    gpu->failure = MISCOMPUTES;
    add_node(m, gpu, "gfx1200", "1");
    vet(m);
    set_variable(m, GFX, "10.3.0");
    gv_decide(m->arena, &m->survey, m->rules, &m->request, NULL, &m->plan);
    assert_warns(m, "your " GFX "=10.3.0");
    assert_false(gv_contains_any_case(warnings_of(m), "update"));
}

static void an_override_is_spelt_as_the_runtime_reads_it(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct pretend_driver *hip = add_driver(m, "hip", "libamdhip64.so");
    struct gpu *gpu = add_card(m, hip, "RX 6600", 2);
    gpu->failure = MISCOMPUTES;
    add_node(m, gpu, "gfx1032", "2");
    add_node(m, &(struct gpu){.seen.pci = "0000:01:00.0"}, NULL, NULL); /* outside the container */
    const char *spellings[] = {GFX "_1", GFX};
    for (size_t i = 0; i < COUNT(spellings); i++) {
        gpu->cured_by = spellings[i];
        vet(m);
        assert_string_equal(edit_of(m, spellings[i]), "10.3.0");
    }
    add_node(m, add_card(m, hip, "RX 7900", 3), "gfx1100", "3");
    vet(m);
    assert_string_equal(chosen(m), "hip:RX 7900");
}

/* ---- Layers, listings and masks ---- */

static void a_layer_that_spoils_only_the_joint_listing(void **state)
{
    for (int with_llama = 0; with_llama < 2; with_llama++) {
        struct machine *m = new_machine(*state, "linux");
        if (with_llama) use_llama(m, "vulkan");
        add_card(m, add_driver(m, "vulkan", "one"), "A", 1);
        add_card(m, add_driver(m, "vulkan", "two"), "B", 2);
        EACH_WORD (name, WORDS("DISABLE_GOOD", "DISABLE_SHORT"))
            APPEND(m->arena, m->survey.inventory.layers,
                   (struct layer){.name = *name, .manifest = *name, .off_variable = *name});
        m->short_layer = "DISABLE_SHORT";
        vet(m);
        assert_string_equal(chosen(m), "vulkan:A vulkan:B");
        assert_string_equal(edit_of(m, "DISABLE_SHORT"), "1");
        assert_string_equal(edit_of(m, "DISABLE_GOOD"), "(none)");
        assert_int_equal(m->survey.hung_rounds, 0);
    }
}

static void ggml_gives_four_cards_one_address(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    use_llama(m, "hip");
    struct pretend_driver *hip = add_driver(m, "hip", "libamdhip64.so");
    for (int i = 1; i <= 4; i++) add_card(m, hip, "MI50", i)->ggml_pci = "0000:03:00.0";
    vet(m);
    assert_int_equal(m->plan.devices.count, 4);
    assert_string_equal(edit_of(m, "HIP_VISIBLE_DEVICES"), "(none)");
    assert_string_equal(edit_of(m, "LLAMA_ARG_DEVICE"), "ROCm0,ROCm1,ROCm2,ROCm3");
    hip->gpus.at[1]->failure = MISCOMPUTES;
    vet(m);
    assert_string_equal(edit_of(m, "HIP_VISIBLE_DEVICES"), "0,2,3");
}

static void hip_s_mask_counts_a_card_that_it_passes_over(void **state)
{
    for (int variant = 0; variant < 4; variant++) {
        struct machine *m = new_machine(*state, "linux");
        if (variant & 1) use_llama(m, "hip");
        struct pretend_driver *hip = add_driver(m, "hip", "libamdhip64.so");
        add_card(m, hip, "Old", 1)->passed_over = true;
        struct gpu *bad = add_card(m, hip, "Bad", 2);
        bad->failure = MISCOMPUTES;
        bad->kills_listing = variant & 2;
        add_card(m, hip, "Good", 3);
        EACH (struct gpu *, gpu, hip->gpus) add_node(m, *gpu, NULL, NULL);
        vet(m);
        assert_string_equal(chosen(m), "hip:Good");
        assert_string_equal(
            edit_of(m, variant & 1 ? "HIP_VISIBLE_DEVICES" : "ROCR_VISIBLE_DEVICES"), "2");
    }
}

static void sycl_lists_in_another_order_than_its_selector(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    use_llama(m, "sycl");
    struct pretend_driver *sycl = add_ggml_only(m, "sycl");
    sycl->ggml_sorts = true;
    add_card(m, sycl, "Small", 1)->failure = MISCOMPUTES;
    add_card(m, sycl, "Large", 2)->seen.memory_bytes = GIB(24);
    vet(m);
    assert_string_equal(chosen(m), "sycl:Large");
    assert_string_equal(edit_of(m, "ONEAPI_DEVICE_SELECTOR"), "level_zero:1");
}

static void a_selector_of_several_terms_is_narrowed(void **state)
{
    struct variable selector = {.name = "ONEAPI_DEVICE_SELECTOR",
                                .value = "level_zero:0;level_zero:2"};
    const struct speller speller = {*state, {&selector, 1, 1}, false};
    int second = 1;
    assert_true(gv_can_mask(&speller, gv_api("sycl")));
    variable_list edits = gv_mask(&speller, gv_api("sycl"), false, (position_list){&second, 1, 1});
    assert_string_equal(edits.at->value, "level_zero:2");
    selector.value = "level_zero:0;opencl:1";
    assert_false(gv_can_mask(&speller, gv_api("sycl")));
}

static void ggml_merges_by_luid_and_moves_the_better_driver_back(void **state)
{
    struct machine *m = new_machine(*state, "windows");
    use_llama(m, "vulkan");
    struct gpu *translated = add_card(m, add_driver(m, "vulkan", "dzn"), "D3D12 (A)", 1);
    add_card(m, add_driver(m, "vulkan", "intel"), "B", 2);
    struct gpu *native = add_card(m, add_driver(m, "vulkan", "nvidia"), "A", 1);
    translated->seen.driver_name = "Dozen";
    translated->seen.pci = NULL;
    translated->seen.luid = native->seen.luid = "00000000000000a1";
    set_command(m, "llama-cli -dev Vulkan1");
    vet(m);
    assert_string_equal(chosen(m), "vulkan:A");
}

static void a_ggml_that_is_too_new_leaves_the_native_checks(void **state)
{
    EACH_WORD (api, WORDS("hip", "vulkan")) {
        struct machine *m = new_machine(*state, "linux");
        use_llama(m, *api);
        m->ggml_is_too_new = m->request.require_gpu = true;
        struct pretend_driver *driver = add_driver(m, *api, "driver");
        add_card(m, driver, "Bad", 1)->failure = MISCOMPUTES;
        add_card(m, driver, "Good", 2);
        assert_null(vet(m)->refusal);
        assert_int_equal(route_of(m, "Good", *api)->outcome.status, STATUS_OK);
        assert_mentions(choice_line(m), "own kernels were not checked");
        m->ggml_is_too_new = false;
        assert_string_equal(names_seen(m), gv_format(m->arena, "%s:Good", *api));
    }
}

static void what_ggml_calls_a_gpu_may_be_none(void **state)
{
    struct machine *m = new_machine(*state, "macos");
    use_llama(m, "metal");
    add_gpu(m, add_ggml_only(m, "metal"), card("Apple M3", NULL, 0));
    assert_int_equal(vet(m)->devices.at->kind, KIND_INTEGRATED);

    m = new_machine(*state, "linux");
    use_llama(m, "openvino");
    add_gpu(m, add_ggml_only(m, "openvino"),
            card("GGML_OPENVINO_DEVICE=CPU (selected) - Core i7", NULL, 0));
    m->request.require_gpu = true;
    assert_non_null(vet(m)->refusal);
}

static void a_kept_verdict_says_so_once(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct gpu *gpu = add_card(m, add_driver(m, "cuda", "libcuda.so"), "RTX", 1);
    gpu->failure = MISCOMPUTES;
    vet(m);
    assert_false(gv_contains_any_case(warnings_of(m), "kept"));
    for (int hangs = 0; hangs < 2; hangs++) {
        if (hangs) gpu->failure.status = STATUS_TIMEOUT;
        vet(m);
        EACH (struct trial, trial, m->survey.trials) trial->cached = true;
        gv_decide(m->arena, &m->survey, m->rules, &m->request, NULL, &m->plan);
        assert_warns(m, "kept from an earlier run");
        const char *advice = strstr(warnings_of(m), "--fresh");
        assert_non_null(advice);
        assert_null(strstr(advice + 1, "--fresh"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(the_choice_holds_in_every_api),
        ARENA_TEST(an_api_keeps_its_only_gpu),
        ARENA_TEST(a_choice_that_cannot_be_enforced_is_told),
        ARENA_TEST(no_api_is_promised_in_place_of_a_failed_one),
        ARENA_TEST(a_library_is_offered_once),
        ARENA_TEST(the_guilty_variable_is_found_and_no_mask_is_widened),
        ARENA_TEST(an_override_is_kept_for_the_card_that_needs_it),
        ARENA_TEST(a_record_without_that_trial_still_points_at_the_override),
        ARENA_TEST(an_override_is_spelt_as_the_runtime_reads_it),
        ARENA_TEST(a_layer_that_spoils_only_the_joint_listing),
        ARENA_TEST(ggml_gives_four_cards_one_address),
        ARENA_TEST(hip_s_mask_counts_a_card_that_it_passes_over),
        ARENA_TEST(sycl_lists_in_another_order_than_its_selector),
        ARENA_TEST(a_selector_of_several_terms_is_narrowed),
        ARENA_TEST(ggml_merges_by_luid_and_moves_the_better_driver_back),
        ARENA_TEST(a_ggml_that_is_too_new_leaves_the_native_checks),
        ARENA_TEST(what_ggml_calls_a_gpu_may_be_none),
        ARENA_TEST(a_kept_verdict_says_so_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
