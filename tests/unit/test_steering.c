/* llama.cpp's own options, which name and count devices as the user saw them. */
#include "pretend.h"
#include "unit.h"

/* ROCm0 is bad; ROCm1 and ROCm2 work. */
static struct machine *three_cards(struct arena *arena)
{
    struct machine *m = new_machine(arena, "linux");
    struct pretend_driver *hip = add_ggml_only(m, "hip");
    use_llama(m, "hip,vulkan");
    add_gpu(m, hip, card("Bad", "0000:01:00.0", VENDOR_AMD))->failure = MISCOMPUTES;
    add_gpu(m, hip, card("Left", "0000:02:00.0", VENDOR_AMD));
    add_gpu(m, hip, card("Right", "0000:03:00.0", VENDOR_AMD));
    return m;
}

static const char *given(struct machine *m, const char *line)
{
    set_command(m, line);
    vet(m);
    return command_of(m);
}

static void names_are_translated_in_every_spelling(void **state)
{
    static const char *const lines[][2] = {
        {"llama-cli -dev rocm2,ROCM1", "llama-cli -dev ROCm1,ROCm0"},
        {"llama-cli --device ROCm2 -p ROCm2", "llama-cli --device ROCm1 -p ROCm2"},
        {"llama-cli --spec_draft_device ROCm2", "llama-cli --spec_draft_device ROCm1"},
        {"llama-cli --override_tensor ROCm1=ROCm2", "llama-cli --override_tensor ROCm1=ROCm1"},
        {"llama-cli --spec-draft-override-tensor x=ROCm1,y=CPU",
         "llama-cli --spec-draft-override-tensor x=ROCm0,y=CPU"},
        {"llama-bench -dev auto,ROCm1/ROCm2", "llama-bench -dev auto,ROCm0/ROCm1"},
        {"llama-cli -dev none", "llama-cli -dev none"},
        {"llama-cli -dev", "llama-cli -dev"},
    };
    struct machine *m = three_cards(*state);
    for (size_t i = 0; i < COUNT(lines); i++) {
        assert_string_equal(given(m, lines[i][0]), lines[i][1]);
        assert_string_equal(edit_of(m, "HIP_VISIBLE_DEVICES"), "1,2");
        assert_false(gv_mentions(warnings_of(m), "found no device"));
    }
}

static void a_list_that_a_later_one_replaces_keeps_nothing_visible(void **state)
{
    struct machine *m = three_cards(*state);
    set_variable(m, "LLAMA_ARG_DEVICE", "ROCm0");
    assert_string_equal(given(m, "llama-cli -dev ROCm0 -dev ROCm2"),
                        "llama-cli -dev none -dev ROCm1");
    assert_string_equal(edit_of(m, "LLAMA_ARG_DEVICE"), "(unset)");
    assert_string_equal(chosen(m), "hip:Right");

    assert_string_equal(given(m, "llama-bench -dev ROCm0 -dev ROCm2"),
                        "llama-bench -dev ROCm0 -dev ROCm2");
    assert_warns(m, "using Bad (hip) as you asked (without gpuvet it is ROCm0)");
}

static void names_that_gpuvet_s_options_contradict_are_pointed_out(void **state)
{
    struct machine *m = three_cards(*state);
    APPEND(m->arena, m->request.excluded, "Right");
    given(m, "llama-cli -dev ROCm2");
    assert_warns(m, "using Right (hip), which is excluded by --exclude");

    m->request.compute = COMPUTE_CPU;
    given(m, "llama-cli -dev ROCm2");
    assert_warns(m, "rules hip out, so it will not find that device");

    set_variable(m, "LLAMA_ARG_DEVICE", "ROCm2");
    given(m, "llama-cli");
    assert_string_equal(edit_of(m, "LLAMA_ARG_DEVICE"), "(unset)");
    assert_warns(m, "ignoring LLAMA_ARG_DEVICE=ROCm2");
}

static void a_card_s_name_leaves_the_choice_of_vulkan_driver_open(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct sighting seen = card("Radeon", "0000:03:00.0", VENDOR_AMD);
    seen.uuid = "00000000030000000000000000000000";
    use_llama(m, "vulkan");
    seen.driver_name = "radv";
    add_gpu(m, add_driver(m, "vulkan", "radv"), seen)->failure = MISCOMPUTES;
    seen.driver_name = "AMD open-source driver";
    struct gpu *sound = add_gpu(m, add_driver(m, "vulkan", "amdvlk"), seen);
    assert_string_equal(given(m, "llama-cli -dev Vulkan0"), "llama-cli -dev Vulkan0");
    gpu_list used = program_sees(m, &m->plan.setup);
    assert_int_equal(used.count, 1);
    assert_ptr_equal(used.at[0], sound);
}

static bool warns_of_positions(struct machine *m, const char *line)
{
    given(m, line);
    return gv_mentions(warnings_of(m), "by position");
}

static void positions_are_warned_of_only_where_they_moved(void **state)
{
    struct machine *m = three_cards(*state);
    struct gpu **gpus = m->drivers.at[0]->gpus.at;
    given(m, "llama-cli -mg 2 --tensor_split 0,1,1");
    assert_warns(m, "--main-gpu 2 counts");
    assert_warns(m, "--tensor-split 0,1,1 counts");
    assert_warns(m, "now 0 is Left, 1 is Right");
    assert_false(warns_of_positions(m, "llama-cli -dev ROCm1,ROCm2 -ts 1,1"));

    gpus[0]->seen.kind = KIND_INTEGRATED; /* which llama.cpp never counted */
    assert_false(warns_of_positions(m, "llama-cli -mg 1 -ts 1,1"));
    assert_true(warns_of_positions(m, "llama-cli -sm tensor -ts 1,1"));

    gpus[2]->failure = MISCOMPUTES;
    assert_false(warns_of_positions(m, "llama-cli -mg 0 -ts 1,0.0"));
    assert_true(warns_of_positions(m, "llama-cli -ts 1,0.5"));
    assert_true(warns_of_positions(m, "llama-bench -mg 0,1"));
}

static void a_share_for_a_card_whose_driver_died_is_warned_of(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    use_llama(m, "vulkan");
    add_gpu(m, add_driver(m, "vulkan", "radv"), card("Radeon", "0000:03:00.0", VENDOR_AMD));
    assert_false(warns_of_positions(m, "llama-cli -ts 1,1"));
    add_driver(m, "vulkan", "anv")->listing.status = STATUS_CRASHED;
    assert_true(warns_of_positions(m, "llama-cli -ts 1,1"));
    assert_false(warns_of_positions(m, "llama-cli -mg 0"));
}

static void remote_devices_are_not_shut_out(void **state)
{
    struct machine *m = three_cards(*state);
    EACH (struct gpu *, gpu, m->drivers.at[0]->gpus) (*gpu)->seen.kind = KIND_INTEGRATED;
    given(m, "llama-cli");
    assert_string_equal(edit_of(m, "LLAMA_ARG_DEVICE"), "ROCm0,ROCm1");
    given(m, "llama-cli --rpc host:1");
    assert_string_equal(edit_of(m, "LLAMA_ARG_DEVICE"), "(none)");
}

static void another_program_s_device_option_is_its_own(void **state)
{
    struct machine *m = three_cards(*state);
    m->survey.inventory.program.of_first_family = false;
    assert_string_equal(given(m, "whisper-cli --device ROCm1"), "whisper-cli --device ROCm1");
    assert_string_equal(edit_of(m, "HIP_VISIBLE_DEVICES"), "1,2");
}

static void names_that_gpuvet_cannot_translate_are_warned_of(void **state)
{
    struct machine *m = three_cards(*state);
    given(m, "llama-server --models-preset p.ini");
    assert_warns(m, "(ROCm1 is now ROCm0, ROCm2 is now ROCm1), and names in p.ini are not");
    given(m, "llama-server --list-devices");
    assert_warns(m, "give -dev the old names");
    assert_true(warns_of_positions(m, "llama-cli -fitt 1,2,3"));
    assert_false(warns_of_positions(m, "llama-cli -fitt 512"));
}

static void a_program_that_reads_no_variable_is_not_taken_to_obey_one(void **state)
{
    struct machine *m = three_cards(*state);
    m->survey.inventory.program.ignores_variables = true;
    set_variable(m, "LLAMA_ARG_DEVICE", "ROCm0");
    given(m, "llama-bench");
    assert_string_equal(edit_of(m, "HIP_VISIBLE_DEVICES"), "1,2");
    assert_false(gv_mentions(warnings_of(m), "does not read"));
    given(m, "llama-bench -dev ROCm1 -dev ROCm2");
    assert_string_equal(chosen(m), "hip:Left hip:Right");

    EACH (struct gpu *, gpu, m->drivers.at[0]->gpus) (*gpu)->seen.kind = KIND_INTEGRATED;
    m->survey.trials.count = 0;
    given(m, "llama-bench");
    assert_warns(m, "does not read LLAMA_ARG_DEVICE");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(names_are_translated_in_every_spelling),
        ARENA_TEST(a_list_that_a_later_one_replaces_keeps_nothing_visible),
        ARENA_TEST(names_that_gpuvet_s_options_contradict_are_pointed_out),
        ARENA_TEST(a_card_s_name_leaves_the_choice_of_vulkan_driver_open),
        ARENA_TEST(positions_are_warned_of_only_where_they_moved),
        ARENA_TEST(a_share_for_a_card_whose_driver_died_is_warned_of),
        ARENA_TEST(remote_devices_are_not_shut_out),
        ARENA_TEST(names_that_gpuvet_cannot_translate_are_warned_of),
        ARENA_TEST(a_program_that_reads_no_variable_is_not_taken_to_obey_one),
        ARENA_TEST(another_program_s_device_option_is_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
