/* llama.cpp's own options, which name and count devices as the user saw them. */
#include "pretend.h"
#include "tree.h"

#include "program/intent.h"
#include "program/option_files.h"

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
        {"llama-cli -dev", "llama-cli -dev"},
    };
    struct machine *m = three_cards(*state);
    for (size_t i = 0; i < COUNT(lines); i++) {
        assert_string_equal(given(m, lines[i][0]), lines[i][1]);
        assert_string_equal(edit_of(m, "HIP_VISIBLE_DEVICES"), "1,2");
        assert_false(gv_contains_any_case(warnings_of(m), "found no device"));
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

static struct gpu *gpu_at(struct machine *m, size_t position)
{
    return m->drivers.at[0]->gpus.at[position];
}

static bool warns(const struct machine *m, const char *text)
{
    return gv_contains_any_case(warnings_of(m), text);
}

static const char *using_line(const struct machine *m)
{
    EACH (const struct notice, notice, m->plan.notices)
        if (notice->topic == TOPIC_CHOICE) return notice->text;
    return "";
}

/* A command, what the program gets, the cards that get work, and a part of a warning of its own. */
struct row {
    const char *typed, *got, *working, *warning;
};

static void assert_rows(struct machine *m, const struct row *rows, size_t count)
{
    for (const struct row *row = rows; row < rows + count; row++) {
        assert_string_equal(given(m, row->typed), row->got);
        assert_string_equal(chosen(m), row->working);
        if (row->warning) assert_warns(m, row->warning);
        if (!row->warning) assert_false(warns(m, "--"));
    }
}

static void positions_keep_their_cards(void **state)
{
    static const struct row rows[] = {
        {"llama-cli -sm none -mg 1", "llama-cli -sm none -mg 0", "hip:Left", NULL},
        {"llama-cli -sm none -mg +2", "llama-cli -sm none -mg 1", "hip:Right", NULL},
        {"llama-cli -sm none --main_gpu 2", "llama-cli -sm none --main_gpu 1", "hip:Right", NULL},
        {"llama-cli -sm none", "llama-cli -sm none", "hip:Left", NULL},
        {"llama-cli -sm none -mg -1", "llama-cli -sm none -mg -1", "", NULL},
        {"llama-cli -sm none -mg 0", "llama-cli -sm none -mg 0", "hip:Left", "meant Bad"},
        {"llama-cli -mg 0", "llama-cli -mg 0", "hip:Left hip:Right", NULL},
        {"llama-cli -ts 0,3,1", "llama-cli -ts 3,1", "hip:Left hip:Right", NULL},
        {"llama-cli -ts 0/0.0/.5", "llama-cli -ts 0.0,.5", "hip:Right", NULL},
        {"llama-cli -ts 0,,1", "llama-cli -ts 1,0", "hip:Left", NULL},
        {"llama-cli -ts 5,3,1", "llama-cli -ts 3,1", "hip:Left hip:Right", "a share to Bad"},
        {"llama-cli -ts 1", "llama-cli -ts 0,0", "hip:Left hip:Right", "goes to Left, Right"},
        {"llama-cli -fitt 1,2", "llama-cli -fitt 2,1024", "hip:Left hip:Right", NULL},
        {"llama-cli -fitt 512", "llama-cli -fitt 512", "hip:Left hip:Right", NULL},
        {"llama-cli -dev ROCm2,ROCm1 -ts 0,1", "llama-cli -dev ROCm1,ROCm0 -ts 0,1", "hip:Left",
         NULL},
        {"llama-cli -dev ROCm1 -mmdev ROCm2", "llama-cli -dev ROCm0 -mmdev ROCm1",
         "hip:Left hip:Right", NULL},
        {"llama-bench -sm none -mg 1-2", "llama-bench -sm none -mg 0,1", "hip:Left hip:Right",
         NULL},
        {"llama-bench -ts 0/1/0,0;2 -ts 0/3 -fitt 1,2", "llama-bench -ts 1/0,2/0 -ts 3/0 -fitt 1,2",
         "hip:Left", NULL},
        {"llama bench -ts 0/0/1,0/0/2", "llama bench -ts 0/1,0/2", "hip:Right", NULL},
        {"llama-bench -dev auto,ROCm1/ROCm2 -ts 0/1", "llama-bench -dev auto,ROCm0/ROCm1 -ts 0/1",
         "hip:Left hip:Right", "does not fit them all"},
        {"llama-cli --rpc a:1 -ts 4,0,2,0", "llama-cli --rpc a:1 -ts 4,2,0", "hip:Left", NULL},
        {"llama-cli --rpc a:1 -ts 1,1", "llama-cli --rpc a:1 -ts 1,1", "hip:Left hip:Right",
         "cannot tell"},
    };
    assert_rows(three_cards(*state), rows, COUNT(rows));
}

static void variables_are_translated_like_arguments(void **state)
{
    static const char *const rows[][3] = {{"LLAMA_ARG_MAIN_GPU", "2", "1"},
                                          {"LLAMA_ARG_TENSOR_SPLIT", "0,2,1", "2,1"},
                                          {"LLAMA_ARG_FIT_TARGET", "1,2,3", "2,3"},
                                          {"MTMD_BACKEND_DEVICE", "ROCm2", "ROCm1"}};
    struct machine *m = three_cards(*state);
    for (size_t i = 0; i < COUNT(rows); i++) set_variable(m, rows[i][0], rows[i][1]);
    given(m, "llama serve");
    for (size_t i = 0; i < COUNT(rows); i++)
        assert_string_equal(edit_of(m, rows[i][0]), rows[i][2]);
    given(m, "llama bench");
    for (size_t i = 0; i < COUNT(rows); i++) assert_string_equal(edit_of(m, rows[i][0]), "(none)");
}

static void a_sound_machine_is_left_as_it_is(void **state)
{
    static const struct row rows[] = {
        {"llama-cli -ts 0/1", "llama-cli -ts 0/1", "hip:Left", NULL},
        {"llama-cli -sm none -mg 2", "llama-cli -sm none -mg 2", "hip:Right", NULL},
    };
    struct machine *m = three_cards(*state);
    gpu_at(m, 0)->failure = (struct outcome){0};
    assert_rows(m, rows, COUNT(rows));
    assert_int_equal(m->plan.setup.edits.count, 0);
    assert_string_equal(using_line(m), "using Right (hip, 16 GiB)");
}

static void a_card_that_a_position_gives_work_is_chosen(void **state)
{
    static const struct row rows[] = {
        {"llama-cli -sm tensor -ts 0,1,2", "llama-cli -sm tensor -ts 1,2", "hip:Left hip:Right",
         NULL},
        {"llama-cli -sm tensor", "llama-cli -sm tensor", "hip:Left", NULL},
    };
    struct machine *m = three_cards(*state);
    m->request.max_devices = 1;
    assert_string_equal(given(m, "llama-cli -sm none -mg 2"), "llama-cli -sm none -mg 0");
    assert_string_equal(edit_of(m, "HIP_VISIBLE_DEVICES"), "2");

    m->request.max_devices = 0;
    gpu_at(m, 2)->seen.kind = KIND_INTEGRATED;
    assert_rows(m, rows, COUNT(rows));
}

static void a_card_keeps_its_position_on_another_route(void **state)
{
    struct machine *m = three_cards(*state);
    struct sighting seen = card("Bad", "0000:01:00.0", VENDOR_AMD);
    add_gpu(m, add_driver(m, "vulkan", "radv"), seen);
    assert_string_equal(given(m, "llama-cli -ts 1,2,3"), "llama-cli -ts 2,3,1");
    given(m, "llama-cli -sm none");
    assert_string_equal(edit_of(m, "LLAMA_ARG_DEVICE"), "Vulkan0,ROCm0,ROCm1");
    assert_string_equal(chosen(m), "vulkan:Bad");
}

static void a_mode_that_needs_a_device_is_given_up_with_the_last(void **state)
{
    struct machine *m = three_cards(*state);
    gpu_at(m, 1)->failure = gpu_at(m, 2)->failure = MISCOMPUTES;
    assert_string_equal(given(m, "llama-cli -sm tensor"), "llama-cli -sm layer");
    assert_warns(m, "--split-mode tensor needs a device");
}

static void a_position_of_a_card_whose_driver_died_is_replaced(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    use_llama(m, "vulkan");
    add_gpu(m, add_driver(m, "vulkan", "radv"), card("Radeon", "0000:03:00.0", VENDOR_AMD));
    assert_string_equal(given(m, "llama-cli -sm none -mg 1"), "llama-cli -sm none -mg 1");
    add_driver(m, "vulkan", "anv")->listing.status = STATUS_CRASHED;
    assert_string_equal(given(m, "llama-cli -sm none -mg 1"), "llama-cli -sm none -mg 0");
    assert_warns(m, "Radeon takes its place");
    given(m, "llama-cli -ts 1,1");
    assert_warns(m, "gave a share to");
}

static void a_static_build_with_one_backend_is_translated_too(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct program *program = &m->survey.inventory.program;
    struct pretend_driver *hip = add_driver(m, "hip", "libamdhip64.so");
    add_gpu(m, hip, card("Bad", "0000:01:00.0", VENDOR_AMD))->failure = MISCOMPUTES;
    add_gpu(m, hip, card("Left", "0000:02:00.0", VENDOR_AMD));
    program->path = "/app/llama-server";
    assert_string_equal(given(m, "llama-server -ts 0,1"), "llama-server -ts 0,1");
    assert_warns(m, "cannot tell what it meant");
    APPEND(m->arena, program->apis, "hip");
    assert_string_equal(given(m, "llama-server -ts 0,1"), "llama-server -ts 1");
    assert_string_equal(given(m, "other -ts 0,1"), "other -ts 0,1");
}

static void the_rpc_server_has_names_of_its_own(void **state)
{
    struct machine *m = three_cards(*state);
    m->survey.inventory.program.family = "rpc-server";
    assert_string_equal(given(m, "rpc-server -d ROCm2/CPU --device ROCm1"),
                        "rpc-server -d ROCm1/CPU --device ROCm0");
    assert_false(warns(m, "found no device"));
    given(m, "rpc-server -d ROCm2");
    assert_string_equal(chosen(m), "hip:Right");
    gpu_at(m, 2)->seen.kind = KIND_INTEGRATED;
    given(m, "rpc-server");
    assert_string_equal(edit_of(m, "HIP_VISIBLE_DEVICES"), "1");
}

static void presets_are_translated_in_a_copy(void **state)
{
    struct tree *tree = *state;
    struct machine *m = three_cards(tree->arena);
    put_text(tree, "~/p.ini",
             "version = 1\r\n[*]\r\nts = 0,2,1 ; all\r\n"
             "[own]\nmodel = ROCm2\ndevice=ROCm2,ROCm1\n"
             "[one]\nLLAMA_ARG_MAIN_GPU = 2\nsplit-mode = none\n# mg = 1\nmmdev = ROCm1");
    struct option_file file = gv_read_presets(m->arena, &gv_llama_family, in_tree(tree, "~/p.ini"));
    struct program *program = &m->survey.inventory.program;
    program->stored = file.options;
    program->presets = file.text;
    program->has_read_presets = true;
    given(m, "llama-server --models-preset p.ini");
    assert_string_equal(
        m->plan.copy.text,
        "version = 1\r\n[*]\r\nts = 2,1 ; all\r\n"
        "[own]\nmodel = ROCm2\ndevice=ROCm1,ROCm0\ntensor-split = 0,2,1\n"
        "[one]\nLLAMA_ARG_MAIN_GPU = 1\nsplit-mode = none\n# mg = 1\nmmdev = ROCm0");
    assert_int_equal(m->plan.copy.argument, 2);
    assert_warns(m, "a translated copy of p.ini");

    gpu_at(m, 0)->failure = (struct outcome){0};
    given(m, "llama-server --models-preset p.ini");
    assert_null(m->plan.copy.text);
}

static void configure(struct machine *m, const char *flag, const char *value)
{
    APPEND(m->arena, m->survey.inventory.program.stored,
           (struct stored_option){.flag = flag, .value = value});
}

static void positions_in_a_config_file_are_overridden(void **state)
{
    struct machine *m = three_cards(*state);
    configure(m, "--split-mode", "none");
    configure(m, "--main-gpu", "1");
    configure(m, "--main-gpu", "2");
    given(m, "llama-cli");
    assert_string_equal(edit_of(m, "LLAMA_ARG_MAIN_GPU"), "1");
    assert_string_equal(chosen(m), "hip:Right");
    assert_string_equal(given(m, "llama-cli -mg 1"), "llama-cli -mg 0");
    assert_string_equal(edit_of(m, "LLAMA_ARG_MAIN_GPU"), "(none)");
}

static void a_name_in_a_config_file_cannot_keep_a_card_that_kills(void **state)
{
    struct machine *m = three_cards(*state);
    gpu_at(m, 0)->kills_listing = true;
    configure(m, "--device", "ROCm1");
    given(m, "llama-cli");
    assert_string_equal(edit_of(m, "LLAMA_ARG_DEVICE"), "ROCm0");
    assert_false(warns(m, "config.ini"));
    configure(m, "--device", "ROCm2");
    given(m, "llama-cli");
    assert_warns(m, "config.ini names ROCm2, and no device keeps that name");
}

static void a_name_in_a_config_file_keeps_its_card(void **state)
{
    struct machine *m = three_cards(*state);
    configure(m, "--device", "ROCm2");
    given(m, "llama-cli");
    assert_int_equal(m->plan.setup.edits.count, 0);
    assert_string_equal(chosen(m), "hip:Right");
    assert_string_equal(given(m, "llama-cli -dev ROCm1"), "llama-cli -dev ROCm1");
    assert_false(warns(m, "config.ini") || warns(m, "cannot hide"));

    m->survey.inventory.program.stored.at[0].flag = "--device-draft";
    assert_string_equal(given(m, "llama-cli -ts 1,2,3"), "llama-cli -ts 2,3");
    assert_string_equal(edit_of(m, "LLAMA_ARG_DEVICE"), "ROCm1,ROCm2");
}

static void a_card_that_spoils_the_one_in_a_config_file_goes(void **state)
{
    struct machine *m = three_cards(*state);
    gpu_at(m, 0)->spoils_siblings = true;
    configure(m, "--device", "ROCm1");
    given(m, "llama-cli");
    assert_string_equal(edit_of(m, "HIP_VISIBLE_DEVICES"), "1,2");
    assert_string_equal(edit_of(m, "LLAMA_ARG_DEVICE"), "ROCm0");
    assert_true(m->plan.rehearsed);
}

static void the_line_says_what_the_options_leave(void **state)
{
    static const char *const rows[][2] = {
        {"llama-cli -ngl 0", "large batches at most"},
        {"llama-cli -sm none -mg -1", "using the CPU, as you asked"},
        {"llama-cli --rpc a:1", "remote devices may get work too"},
        {"llama-cli --rpc a:1 -sm none", "using only the CPU and remote devices"},
        {"llama-cli --rpc a:1 -sm none -mg 2", "cannot tell which"},
        {"llama-bench -dev auto", "using Left (hip, 16 GiB), Right"},
    };
    struct machine *m = three_cards(*state);
    for (size_t i = 0; i < COUNT(rows); i++) {
        given(m, rows[i][0]);
        assert_true(gv_contains_any_case(using_line(m), rows[i][1]));
    }
}

static void what_computes_nothing_is_only_kept_alive(void **state)
{
    static const char *const rows[][2] = {
        {"llama-cli -dev none", "using the CPU, as you asked"},
        {"llama-cli --list-devices", "the devices in this list were not checked, and some may not "
                                     "work; `gpuvet scan --for llama-cli` checks them"}};
    struct machine *m = three_cards(*state);
    add_driver(m, "vulkan", "anv")->listing.status = STATUS_CRASHED;
    add_gpu(m, add_driver(m, "vulkan", "radv"), card("Left", "0000:02:00.0", VENDOR_AMD));
    m->request.check = "true";
    for (size_t i = 0; i < COUNT(rows); i++) {
        given(m, rows[i][0]);
        EACH (const struct trial, trial, m->survey.trials)
            assert_int_equal(trial->order.action, ACTION_LIST);
        assert_true(program_survives(m, &m->plan.setup));
        assert_int_equal(program_sees(m, &m->plan.setup).count, 4);
        assert_string_equal(using_line(m), rows[i][1]);
        assert_false(warns(m, "could not test"));
    }
}

static bool computes_nothing(struct machine *m, const char *line)
{
    set_command(m, line);
    return gv_read_intent(m->arena, &m->survey.inventory, &m->request, m->survey.variables)
        .computes_nothing;
}

static void commands_that_compute_on_no_gpu_are_known(void **state)
{
    static const char *const idle[] = {"llama-cli -dev none",
                                       "llama-cli -m x -h",
                                       "llama-cli --usage",
                                       "llama-cli -cl",
                                       "llama-cli -dev ROCm1 --list-devices",
                                       "llama-cli -dev none -ot x=CPU",
                                       "llama version",
                                       "llama serve --help",
                                       "llama-quantize a b",
                                       "llama-bench -dev none"};
    static const char *const busy[] = {"llama",
                                       "llama-cli -p --help",
                                       "llama-cli -dev none -dev ROCm1",
                                       "llama-cli -ngl 0",
                                       "llama-cli -dev none -devd ROCm1",
                                       "llama-cli -dev none --mmproj x",
                                       "llama-bench -dev none,auto",
                                       "llama-server -dev none --models-preset unread"};
    struct machine *m = three_cards(*state);
    for (size_t i = 0; i < COUNT(idle); i++) assert_true(computes_nothing(m, idle[i]));
    for (size_t i = 0; i < COUNT(busy); i++) assert_false(computes_nothing(m, busy[i]));
    set_variable(m, "LLAMA_ARG_DEVICE", "none");
    assert_true(computes_nothing(m, "llama cli"));
    assert_false(computes_nothing(m, "llama bench"));
    m->request.purpose = PURPOSE_REPORT;
    assert_false(computes_nothing(m, "llama cli"));

    m = new_machine(*state, "linux");
    assert_true(computes_nothing(m, "python --version"));
    assert_false(computes_nothing(m, "python train.py --help"));
    assert_false(computes_nothing(m, "server -h"));
    m->survey.inventory.program.is_script = true;
    assert_false(computes_nothing(m, "start.sh --help"));
}

static void remote_devices_are_not_shut_out(void **state)
{
    struct machine *m = three_cards(*state);
    EACH (struct gpu *, gpu, m->drivers.at[0]->gpus) (*gpu)->seen.kind = KIND_INTEGRATED;
    given(m, "llama-cli");
    assert_string_equal(edit_of(m, "LLAMA_ARG_DEVICE"), "ROCm0,ROCm1");
    given(m, "llama-cli --rpc host:1");
    assert_string_equal(edit_of(m, "LLAMA_ARG_DEVICE"), "(none)");
    assert_warns(m, "has remote devices");
}

static void another_program_s_device_option_is_its_own(void **state)
{
    struct machine *m = three_cards(*state);
    m->survey.inventory.program.of_first_family = false;
    assert_string_equal(given(m, "whisper-cli --device ROCm1"), "whisper-cli --device ROCm1");
    assert_string_equal(edit_of(m, "HIP_VISIBLE_DEVICES"), "1,2");

    /* Without a ggml to open, only its name tells whose option that is. */
    m = new_machine(*state, "linux");
    struct pretend_driver *hip = add_driver(m, "hip", "libamdhip64.so");
    add_gpu(m, hip, card("Bad", "0000:01:00.0", VENDOR_AMD))->failure = MISCOMPUTES;
    add_gpu(m, hip, card("Left", "0000:02:00.0", VENDOR_AMD));
    m->survey.inventory.program.path = "/app/program";
    assert_string_equal(given(m, "my-llama --device ROCm1"), "my-llama --device ROCm0");
    assert_string_equal(given(m, "other --device ROCm1"), "other --device ROCm1");
}

static void names_that_gpuvet_cannot_translate_are_warned_of(void **state)
{
    struct machine *m = three_cards(*state);
    given(m, "llama-server --models-preset p.ini");
    assert_warns(m, "(ROCm1 is now ROCm0, ROCm2 is now ROCm1), and gpuvet could not read p.ini");
    gpu_at(m, 0)->kills_listing = true;
    given(m, "llama-server --list-devices");
    assert_warns(m, "give -dev the old names");
}

static void a_program_that_reads_no_variable_is_not_taken_to_obey_one(void **state)
{
    struct machine *m = three_cards(*state);
    m->survey.inventory.program.ignores_variables = true;
    set_variable(m, "LLAMA_ARG_DEVICE", "ROCm0");
    given(m, "llama-bench");
    assert_string_equal(edit_of(m, "HIP_VISIBLE_DEVICES"), "1,2");
    assert_false(gv_contains_any_case(warnings_of(m), "does not read"));
    given(m, "llama-bench -dev ROCm1 -dev ROCm2");
    assert_string_equal(chosen(m), "hip:Left hip:Right");

    EACH (struct gpu *, gpu, m->drivers.at[0]->gpus) (*gpu)->seen.kind = KIND_INTEGRATED;
    m->survey.trials.count = 0;
    given(m, "llama-bench");
    assert_warns(m, "does not read LLAMA_ARG_DEVICE");
}

static void positions_behind_unseen_devices_are_pointed_out(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    struct pretend_driver *cuda = add_ggml_only(m, "cuda"), *hip = add_ggml_only(m, "hip");
    use_llama(m, "cuda,hip");
    add_gpu(m, cuda, card("RTX", "0000:01:00.0", VENDOR_NVIDIA));
    add_gpu(m, hip, card("Left", "0000:02:00.0", VENDOR_AMD));
    add_gpu(m, hip, card("Right", "0000:03:00.0", VENDOR_AMD));
    APPEND(m->arena, m->request.apis, "cuda");
    given(m, "llama-cli -sm none -mg 0");
    assert_string_equal(warnings_of(m), "");

    m->request.apis.at[0] = "hip";
    given(m, "llama-cli -sm none -mg 1");
    assert_warns(m, "--main-gpu 1 counts Left, Right, and not the devices of a cuda driver");
    given(m, "llama-cli -dev ROCm0,ROCm1 -ts 1,2");
    assert_string_equal(warnings_of(m), "");

    m->request.apis.count = m->survey.trials.count = 0;
    m->bad_plugin = "cuda";
    given(m, "llama-cli -ts 0,1");
    assert_warns(m, "--tensor-split 0,1 counts Left, Right");
}

static void a_listed_name_means_the_same_card_in_dev(void **state)
{
    struct machine *m = three_cards(*state);
    APPEND(m->arena, m->request.excluded, "Left");
    given(m, "llama-server --list-devices");
    gpu_list listed = program_sees(m, &m->plan.setup);
    for (size_t i = 0; i < listed.count; i++) {
        given(m, gv_format(m->arena, "llama-server -dev ROCm%zu", i));
        assert_string_equal(chosen(m), gv_format(m->arena, "hip:%s", listed.at[i]->seen.name));
    }
    assert_int_equal(listed.count, 3);
}

static void too_few_layers_for_the_cards_are_pointed_out(void **state)
{
    struct machine *m = three_cards(*state);
    given(m, "llama-cli -ngl 1");
    assert_mentions(using_line(m), "some of them get no layer");
    given(m, "llama-cli -ngl 1 -sm none -mg 1");
    assert_string_equal(using_line(m), "using Left (hip, 16 GiB)");
    given(m, "llama-cli -ngl 2");
    assert_false(gv_contains_any_case(using_line(m), "layer"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(names_are_translated_in_every_spelling),
        ARENA_TEST(a_list_that_a_later_one_replaces_keeps_nothing_visible),
        ARENA_TEST(names_that_gpuvet_s_options_contradict_are_pointed_out),
        ARENA_TEST(a_card_s_name_leaves_the_choice_of_vulkan_driver_open),
        ARENA_TEST(positions_keep_their_cards),
        ARENA_TEST(variables_are_translated_like_arguments),
        ARENA_TEST(a_sound_machine_is_left_as_it_is),
        ARENA_TEST(a_card_that_a_position_gives_work_is_chosen),
        ARENA_TEST(a_card_keeps_its_position_on_another_route),
        ARENA_TEST(a_mode_that_needs_a_device_is_given_up_with_the_last),
        ARENA_TEST(a_position_of_a_card_whose_driver_died_is_replaced),
        ARENA_TEST(a_static_build_with_one_backend_is_translated_too),
        ARENA_TEST(the_rpc_server_has_names_of_its_own),
        TREE_TEST(presets_are_translated_in_a_copy),
        ARENA_TEST(positions_in_a_config_file_are_overridden),
        ARENA_TEST(a_name_in_a_config_file_cannot_keep_a_card_that_kills),
        ARENA_TEST(a_name_in_a_config_file_keeps_its_card),
        ARENA_TEST(a_card_that_spoils_the_one_in_a_config_file_goes),
        ARENA_TEST(the_line_says_what_the_options_leave),
        ARENA_TEST(what_computes_nothing_is_only_kept_alive),
        ARENA_TEST(commands_that_compute_on_no_gpu_are_known),
        ARENA_TEST(remote_devices_are_not_shut_out),
        ARENA_TEST(names_that_gpuvet_cannot_translate_are_warned_of),
        ARENA_TEST(a_program_that_reads_no_variable_is_not_taken_to_obey_one),
        ARENA_TEST(another_program_s_device_option_is_its_own),
        ARENA_TEST(positions_behind_unseen_devices_are_pointed_out),
        ARENA_TEST(a_listed_name_means_the_same_card_in_dev),
        ARENA_TEST(too_few_layers_for_the_cards_are_pointed_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
