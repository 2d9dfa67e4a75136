/* What rules do to a plan. */
#include "pretend.h"
#include "unit.h"

#define WHY "reason = it is known\nsource = a report\n"

/* One card, through HIP and Vulkan. */
static struct machine *radeon(struct arena *arena, const char *rules)
{
    struct machine *m = new_machine(arena, "linux");
    struct sighting seen = card("Radeon RX 7600", "0000:03:00.0", VENDOR_AMD);
    seen.product = 0x7480;
    seen.driver_name = "radv";
    seen.uuid = "0123abcd456789ab0123456789abcdef";
    use_llama(m, "hip,vulkan");
    add_gpu(m, add_driver(m, "vulkan", "libvulkan_radeon.so"), seen);
    seen.architecture = "gfx1102";
    seen.product = 0;
    seen.driver_name = seen.uuid = NULL;
    seen.driver_version = "6.10.2";
    add_gpu(m, add_driver(m, "hip", "libamdhip64.so.6"), seen);
    m->ggml_version = "0.9.4";
    add_rules(m, gv_format(arena, "[mine]\n" WHY "%s\n", rules));
    return m;
}

static struct gpu *through_hip(const struct machine *m)
{
    return m->drivers.at[1]->gpus.at[0];
}

static bool denies_hip(struct arena *arena, const char *conditions)
{
    struct machine *m = radeon(arena, gv_format(arena, "deny = route\n%s", conditions));
    vet(m);
    return !route_of(m, "Radeon RX 7600", "hip")->selected;
}

static void each_condition_can_hold_and_fail(void **state)
{
    static const char *const conditions[][2] = {
        {"api = cuda, ROCm", "api = vulkan"},
        {"vendor = amd", "vendor = 0x10de"},
        {"device = *rx 76*", "device = Radeon"},
        {"device = 0x7480", "device = 0x7481"},
        {"device = 1002:7480", "device = 10de:7480"},
        {"device = [0x1002:0x7480]", "device = *100*"},
        {"device = GPU-0123ABCD-4567", "device = GPU-0123abcd-4568"},
        {"device = uuid-0123abcd456789ab0123456789abcdef", "device = 0123"},
        {"architecture = gfx110*", "architecture = gfx110"},
        {"driver = libamdhip64*", "driver = radv"},
        {"driver = libggml-hip*", "driver = libggml-vulkan*"},
        {"os = linux", "os = windows, macos"},
        {"kind = discrete", "kind = integrated"},
        {"driver-version-from = 6.10.2", "driver-version-from = 6.10.2.1"},
        {"driver-version-from = 6.9", "driver-version-from = 7"},
        {"driver-version-before = 6.10.3", "driver-version-before = 6.10.2.0"},
        {"ggml-version-before = 0.10", "ggml-version-from = 0.10"},
        {"api = hip\nvendor = amd", "api = hip\nvendor = intel"},
    };
    for (size_t i = 0; i < COUNT(conditions); i++)
        if (!denies_hip(*state, conditions[i][0]) || denies_hip(*state, conditions[i][1]))
            fail_msg("%s, against %s", conditions[i][0], conditions[i][1]);
}

static void a_denial_ends_with_the_fixed_driver_and_never_rests_on_a_guess(void **state)
{
    struct machine *m = radeon(*state, "api = hip\ndriver-version-before = 6.11\ndeny = route");
    vet(m);
    assert_string_equal(chosen(m), "vulkan:Radeon RX 7600");
    assert_string_equal(edit_of(m, "HIP_VISIBLE_DEVICES"), "-1");
    assert_warns(m, "it is known (rule mine)");
    EACH (struct trial, trial, m->survey.trials) trial->cached = true;
    gv_decide(m->arena, &m->survey, m->rules, &m->request, NULL, &m->plan);
    assert_false(gv_contains_any_case(warnings_of(m), "--fresh"));

    static const char *const versions[] = {"6.11", "10.0", NULL, "unknown"};
    for (size_t i = 0; i < COUNT(versions); i++) {
        through_hip(m)->seen.driver_version = versions[i];
        vet(m);
        assert_string_equal(chosen(m), "hip:Radeon RX 7600");
    }
}

static void naming_a_device_beats_a_denial(void **state)
{
    struct machine *m = radeon(*state, "vendor = amd\ndeny = route");
    vet(m);
    assert_string_equal(chosen(m), "");
    APPEND(m->arena, m->request.devices, "7600");
    vet(m);
    assert_string_equal(chosen(m), "hip:Radeon RX 7600");
    assert_warns(m, "as you asked");
}

static void a_mark_overrules_the_drivers_and_earlier_rules(void **state)
{
    struct machine *m = radeon(*state, "architecture = gfx1102\nmark = integrated");
    const struct plan_device *device = vet(m)->devices.at;
    assert_int_equal(device->kind, KIND_INTEGRATED);
    assert_mentions(gv_join(*state, device->evidence, "\n"), "according to rule mine");

    add_rules(m, "[later]\n" WHY "vendor = amd\nmark = discrete\n");
    assert_int_equal(vet(m)->devices.at->kind, KIND_DISCRETE);
}

static void a_translated_route_comes_last(void **state)
{
    struct machine *m = radeon(*state, "api = hip\nmark = translated");
    vet(m);
    assert_string_equal(chosen(m), "vulkan:Radeon RX 7600");
}

static void a_remedy_needs_a_failure_that_it_answers_and_cures(void **state)
{
    struct machine *m = radeon(*state, "api = hip\nchecks = soft*\nremedy = CURE=1");
    struct gpu *gpu = through_hip(m);
    vet(m);
    assert_string_equal(edit_of(m, "CURE"), "(none)");

    gpu->failure = MISCOMPUTES;
    vet(m);
    assert_string_equal(edit_of(m, "CURE"), "(none)");
    assert_string_equal(chosen(m), "vulkan:Radeon RX 7600");

    gpu->cured_by = "CURE";
    vet(m);
    assert_string_equal(edit_of(m, "CURE"), "1");
    assert_string_equal(chosen(m), "hip:Radeon RX 7600");

    gpu->failure.check = "rope";
    vet(m);
    assert_string_equal(edit_of(m, "CURE"), "(none)");
}

static void advice_is_the_next_step_after_its_failure(void **state)
{
    struct machine *m = radeon(*state, "api = hip\nchecks = wrong-result\nadvice = call Ada");
    through_hip(m)->failure = MISCOMPUTES;
    vet(m);
    assert_warns(m, "; call Ada");
    through_hip(m)->failure.status = STATUS_CRASHED;
    vet(m);
    assert_false(gv_contains_any_case(warnings_of(m), "Ada"));
}

static void a_lucky_pass_under_another_rule_s_remedy_lifts_no_denial(void **state)
{
    struct machine *m = radeon(*state, "api = hip\ndeny = host-compute");
    through_hip(m)->seen.offers_host_compute = true;
    vet(m);
    assert_string_equal(chosen(m), "vulkan:Radeon RX 7600");
    assert_int_equal(m->plan.devices.at->host_memory.compute, STATUS_DENIED);
}

static void a_remedy_that_the_user_has_set_lifts_its_rule_s_denial(void **state)
{
    struct machine *m = radeon(*state, "api = hip\ndeny = host-compute\nremedy = CURE=1");
    through_hip(m)->seen.offers_host_compute = true;
    set_variable(m, "CURE", "1");
    vet(m);
    assert_string_equal(chosen(m), "hip:Radeon RX 7600");
    assert_int_equal(m->plan.devices.at->host_memory.compute, STATUS_OK);
    assert_string_equal(warnings_of(m), "");
}

static void so_does_another_rule_s_remedy_for_the_race(void **state)
{
    struct machine *m = radeon(*state, "api = hip\ndeny = host-compute");
    through_hip(m)->seen.offers_host_compute = true;
    set_variable(m, "HIP_LAUNCH_BLOCKING", "1");
    vet(m);
    assert_string_equal(chosen(m), "hip:Radeon RX 7600");
}

static void no_remedy_is_tried_on_a_denied_route(void **state)
{
    struct machine *m = radeon(*state, "api = hip\ndeny = route");
    add_rules(m, "[cure]\n" WHY "api = hip\nremedy = CURE=1\n");
    vet(m);
    assert_string_equal(chosen(m), "vulkan:Radeon RX 7600");
}

static void a_uuid_that_a_rule_distrusts_merges_nothing(void **state)
{
    struct machine *m = radeon(*state, "api = cuda\nmark = shares-uuid");
    EACH (struct pretend_driver *, driver, m->drivers) {
        (*driver)->gpus.at[0]->seen.pci = NULL;
        (*driver)->gpus.at[0]->seen.uuid = "aaaa0000000000000000000000000001";
    }
    assert_int_equal(vet(m)->devices.count, 1);
    add_rules(m, "[mine]\n" WHY "api = vulkan\nmark = shares-uuid\n");
    assert_int_equal(vet(m)->devices.count, 2);
}

static void a_mark_rests_on_the_system_s_facts_where_no_driver_gives_them(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    const struct adapter adapters[] = {
        {.pci = "0000:01:00.0", .vendor = VENDOR_AMD, .product = 0x74a0},
        {.pci = "0000:02:00.0", .name = "APU", .vendor = VENDOR_AMD, .architecture = "gfx1037"},
        {.pci = "0000:03:00.0", .name = "Card", .vendor = VENDOR_AMD, .architecture = "gfx1030"}};
    for (size_t i = 0; i < COUNT(adapters); i++)
        APPEND(m->arena, m->survey.inventory.adapters, adapters[i]);
    add_gpu(m, add_driver(m, "hip", "libamdhip64.so.5"),
            card("Listed", adapters[0].pci, VENDOR_AMD));
    vet(m);
    assert_int_equal(device_called(m, "Listed")->kind, KIND_INTEGRATED);
    assert_int_equal(device_called(m, "APU")->kind, KIND_INTEGRATED);
    assert_int_equal(device_called(m, "Card")->kind, KIND_DISCRETE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(each_condition_can_hold_and_fail),
        ARENA_TEST(a_denial_ends_with_the_fixed_driver_and_never_rests_on_a_guess),
        ARENA_TEST(naming_a_device_beats_a_denial),
        ARENA_TEST(a_mark_overrules_the_drivers_and_earlier_rules),
        ARENA_TEST(a_mark_rests_on_the_system_s_facts_where_no_driver_gives_them),
        ARENA_TEST(a_translated_route_comes_last),
        ARENA_TEST(a_remedy_needs_a_failure_that_it_answers_and_cures),
        ARENA_TEST(advice_is_the_next_step_after_its_failure),
        ARENA_TEST(a_lucky_pass_under_another_rule_s_remedy_lifts_no_denial),
        ARENA_TEST(a_remedy_that_the_user_has_set_lifts_its_rule_s_denial),
        ARENA_TEST(so_does_another_rule_s_remedy_for_the_race),
        ARENA_TEST(no_remedy_is_tried_on_a_denied_route),
        ARENA_TEST(a_uuid_that_a_rule_distrusts_merges_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
