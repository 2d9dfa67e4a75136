/* Each way to the CPU gets its one answer, in one line, and a refusal if that is asked for. */
#include "pretend.h"
#include "unit.h"

#define ADDRESS "0000:03:00.0"

static struct adapter *add_adapter(struct machine *m, uint32_t vendor, const char *kernel_driver)
{
    struct adapter adapter = {
        .pci = ADDRESS, .name = "Card", .vendor = vendor, .kernel_driver = kernel_driver};
    APPEND(m->arena, m->survey.inventory.adapters, adapter);
    return &m->survey.inventory.adapters.at[m->survey.inventory.adapters.count - 1];
}

static struct machine *with_build(struct arena *arena, const char *backends)
{
    struct machine *m = new_machine(arena, "linux");
    use_llama(m, backends);
    set_command(m, "llama-cli");
    return m;
}

static struct gpu *add_card(struct machine *m, const char *api, uint32_t vendor)
{
    const char *library = gv_format(m->arena, "lib%s.so", api);
    return add_gpu(m, add_driver(m, api, library), card("Card", ADDRESS, vendor));
}

static size_t count_lines(const struct machine *m)
{
    size_t count = 0;
    EACH (const struct notice, notice, m->plan.notices) count += notice->level != LEVEL_DETAIL;
    return count;
}

/* Gives the refusal, which holds all of the answer. */
static const char *refusal_for(struct machine *m, const char *cause)
{
    m->request.require_gpu = false;
    const struct why_not *why_not = vet(m)->why_not;
    assert_non_null(why_not);
    assert_string_equal(gv_cause_words[why_not->cause], cause);
    assert_true(why_not->on_cpu);
    assert_null(m->plan.refusal);
    bool is_failure = gv_ends(cause, "failed");
    assert_int_equal(count_lines(m), is_failure ? 2 : 1);
    if (!gv_same(cause, "asked")) assert_warns(m, why_not->reason);
    m->request.require_gpu = true;
    assert_mentions(vet(m)->refusal, why_not->reason);
    return m->plan.refusal;
}

static void a_build_without_the_backend_is_told_which_to_get(void **state)
{
    struct machine *m = with_build(*state, "blas");
    assert_mentions(refusal_for(m, "no-backend"), "no GPU was found either");
    add_card(m, "vulkan", VENDOR_AMD);
    assert_mentions(refusal_for(m, "no-backend"),
                    "Card would not be used: this build of llama.cpp has no");
    assert_mentions(m->plan.why_not->command, "-DGGML_VULKAN=ON");
    m->survey.inventory.program.ggml_base = "/venv/site-packages/llama_cpp/lib/libggml-base.so";
    assert_mentions(refusal_for(m, "no-backend"), "llama-cpp-python -C cmake.args=-DGGML_VULKAN");
    add_rules(m, "[mine]\nchecks = no-backend\nprogram = llama-cli\nadvice = ask {for} {api}\n"
                 "command = get {API}\nreason = r\nsource = s\n");
    assert_mentions(refusal_for(m, "no-backend"), "ask {for} vulkan: get VULKAN");

    m = with_build(*state, "hip");
    add_adapter(m, VENDOR_NVIDIA, "nvidia");
    add_card(m, "cuda", VENDOR_NVIDIA);
    set_variable(m, "HIP_VISIBLE_DEVICES", "");
    assert_mentions(refusal_for(m, "no-backend"), "only for hip; get llama.cpp's cuda build");
    m->survey.inventory.program.is_from_conda = true;
    assert_mentions(refusal_for(m, "no-backend"), "llama.cpp=*=cuda*");
}

static void a_program_linked_for_another_vendor_is_refused(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    m->survey.inventory.program.path = "/app/train";
    APPEND(m->arena, m->survey.inventory.program.apis, "cuda");
    add_card(m, "hip", VENDOR_AMD);
    assert_mentions(refusal_for(m, "no-backend"), "only for cuda");
    m->survey.inventory.program.apis.at[0] = "cpu";
    assert_mentions(refusal_for(m, "no-backend"), "this build has no GPU backend");
    /* What a program opens beside a portable API cannot be told. */
    m->survey.inventory.program.apis.at[0] = "opencl";
    assert_null(vet(m)->refusal);
}

static void a_bad_mask_is_named_with_its_flaw(void **state)
{
    static const char *const rows[][5] = {
        {"cuda", "CUDA_VISIBLE_DEVICES", "", "set but empty", "unset CUDA_VISIBLE_DEVICES"},
        {"cuda", "CUDA_VISIBLE_DEVICES", "\"0,1\"", "quotation", "export CUDA_VISIBLE_DEVICES=0,1"},
        {"cuda", "CUDA_VISIBLE_DEVICES", "\"\"", "quotation", "unset CUDA_VISIBLE_DEVICES"},
        {"cuda", "CUDA_VISIBLE_DEVICES", "'x;reboot'", "quotation", NULL},
        {"cuda", "CUDA_VISIBLE_DEVICES", "all", "not a list", "unset CUDA_VISIBLE_DEVICES"},
        {"cuda", "CUDA_VISIBLE_DEVICES", "1", "DEVICES=1;", "unset CUDA_VISIBLE_DEVICES"},
        {"hip", "CUDA_VISIBLE_DEVICES", "", "set but empty", "unset CUDA_VISIBLE_DEVICES"},
        {"hip", "HIP_VISIBLE_DEVICES", "'0'", "quotation", "export HIP_VISIBLE_DEVICES=0"},
        {"hip", "ROCR_VISIBLE_DEVICES", "\xe2\x80\x9c\x30\xe2\x80\x9d", "quotation",
         "export ROCR_VISIBLE_DEVICES=0"},
        {"vulkan", "GGML_VK_VISIBLE_DEVICES", "", "empty", "unset GGML_VK_VISIBLE_DEVICES"},
        {"vulkan", "GGML_VK_VISIBLE_DEVICES", "\"0\"", "quotation",
         "export GGML_VK_VISIBLE_DEVICES=0"},
    };
    for (size_t i = 0; i < 2 * COUNT(rows); i++) {
        const char *const *row = rows[i / 2];
        struct machine *m = with_build(*state, row[0]);
        bool is_nvidias = gv_same(row[0], "cuda");
        add_card(m, row[0], is_nvidias ? VENDOR_NVIDIA : VENDOR_AMD);
        if (i % 2)
            add_adapter(m, is_nvidias ? VENDOR_NVIDIA : VENDOR_AMD,
                        is_nvidias ? "nvidia" : "amdgpu");
        if (gv_starts(row[1], "ROCR")) set_variable(m, "HIP_VISIBLE_DEVICES", "0");
        set_variable(m, row[1], row[2]);
        assert_mentions(refusal_for(m, "mask"), row[3]);
        assert_mentions(m->plan.why_not->reason, row[1]);
        assert_true(gv_same(m->plan.why_not->command, row[4]));
    }
}

static void a_sound_mask_is_not_blamed_for_a_missing_gpu(void **state)
{
    struct machine *m = with_build(*state, "cuda");
    add_driver(m, "cuda", "libcuda.so.1");
    set_variable(m, "CUDA_VISIBLE_DEVICES", "0");
    refusal_for(m, "no-gpu");
}

static void a_container_is_told_the_node_and_its_own_option(void **state)
{
    static const char *const rows[][3] = {
        {NULL, "docker run --device /dev/kfd --device /dev/dri/renderD128", "--gpus all"},
        {"docker", "docker run --device /dev/kfd --device /dev/dri/renderD128", "--gpus all"},
        {"podman", "podman run --device /dev/kfd", "--device nvidia.com/gpu=all"},
        {"apptainer", "--rocm", "--nv"},
        {"kubernetes", "amd.com/gpu: 1", "nvidia.com/gpu: 1"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        struct machine *m = with_build(*state, "cuda,hip");
        m->survey.inventory.container = rows[i][0];
        struct adapter *adapter = add_adapter(m, VENDOR_AMD, "amdgpu");
        adapter->missing_nodes = gv_split(m->arena, "/dev/kfd,/dev/dri/renderD128", ',');
        assert_mentions(refusal_for(m, "missing-node"), rows[i][1]);
        assert_mentions(m->plan.why_not->reason, "no /dev/kfd or /dev/dri/renderD128");

        adapter->vendor = VENDOR_NVIDIA, adapter->kernel_driver = "nvidia";
        adapter->missing_nodes.count = 0;
        assert_mentions(refusal_for(m, "no-driver"), rows[i][2]);
        assert_mentions(m->plan.why_not->reason, "libcuda.so.1");
        add_driver(m, "cuda", "libcuda.so.1");
        adapter->missing_nodes = gv_split(m->arena, "/dev/nvidia-uvm", ',');
        assert_mentions(refusal_for(m, "missing-node"), rows[i][2]);
    }
}

static void only_the_nodes_of_the_builds_api_count(void **state)
{
    struct machine *m = with_build(*state, "hip");
    add_adapter(m, VENDOR_AMD, "amdgpu")->denied_nodes = gv_split(m->arena, "/dev/kfd", ',');
    add_driver(m, "hip", "libamdhip64.so.6");
    add_card(m, "vulkan", VENDOR_AMD);
    assert_mentions(refusal_for(m, "denied-node"), "may not open /dev/kfd; join the group");
    m->survey.inventory.container = "docker";
    assert_mentions(refusal_for(m, "denied-node"), "--group-add $(stat -c %g /dev/kfd)");

    m = with_build(*state, "vulkan");
    add_adapter(m, VENDOR_AMD, "amdgpu")->denied_nodes = gv_split(m->arena, "/dev/kfd", ',');
    assert_mentions(refusal_for(m, "no-driver"), "mesa-vulkan-drivers");
    set_variable(m, "VK_ICD_FILENAMES", "/gone.json");
    assert_mentions(refusal_for(m, "driver-list"), "unset VK_ICD_FILENAMES");
}

/* A record from a bug report, or a file's name, may hold anything. */
static void a_command_to_copy_holds_no_foreign_shell_syntax(void **state)
{
    struct machine *m = with_build(*state, "hip");
    struct adapter *adapter = add_adapter(m, VENDOR_AMD, "amdgpu");
    add_driver(m, "hip", "libamdhip64.so.6");
    m->survey.inventory.container = "docker";
    adapter->missing_nodes = gv_split(m->arena, "/dev/kfd,/dev/$(id)", ',');
    assert_int_equal(vet(m)->why_not->cause, CAUSE_MISSING_NODE);
    assert_null(m->plan.why_not->command);
    adapter->denied_nodes = adapter->missing_nodes;
    assert_int_equal(vet(m)->why_not->cause, CAUSE_NO_PERMISSION);
    assert_null(m->plan.why_not->command);

    for (int is_odd = 0; is_odd < 2; is_odd++) {
        m = with_build(*state, is_odd ? "x;id" : "x");
        add_ggml_only(m, is_odd ? "x;id" : "x")->listing =
            (struct outcome){STATUS_CRASHED, .stage = STAGE_LOAD};
        add_rules(m, "[mine]\nos = linux\nchecks = driver-failed\nadvice = build it again\ncommand "
                     "= make {api}\nreason = mine\nsource = me\n");
        assert_true(gv_same(vet(m)->why_not->command, is_odd ? NULL : "make x"));
    }
}

static void drivers_are_told_apart(void **state)
{
    struct machine *m = with_build(*state, "vulkan");
    struct adapter *adapter = add_adapter(m, VENDOR_NVIDIA, NULL);
    refusal_for(m, "no-kernel-driver");
    adapter->kernel_driver = "nvidia";
    m->survey.inventory.container = "docker";
    assert_mentions(refusal_for(m, "no-driver"), "NVIDIA_DRIVER_CAPABILITIES=");

    m = with_build(*state, "cuda");
    adapter = add_adapter(m, VENDOR_NVIDIA, "nouveau");
    assert_mentions(refusal_for(m, "no-kernel-driver"), "is nouveau, and cuda needs nvidia");
    adapter->kernel_driver = "nvidia";
    struct gpu *gpu = add_card(m, "cuda", VENDOR_NVIDIA);
    gpu->seen.driver_version = "535.54";
    gpu->failure = (struct outcome){STATUS_ERROR, STAGE_COMPUTE, CHECK_MULTIPLY,
                                    "the provided PTX was compiled with an unsupported toolchain"};
    assert_mentions(refusal_for(m, "old-driver"), "(535.54) is too old for this build");
    gpu->failure = MISCOMPUTES;
    assert_mentions(refusal_for(m, "failed"), "through cuda it gave wrong results");
}

static void an_api_that_is_ruled_out_is_blamed_last(void **state)
{
    struct machine *m = with_build(*state, "cuda,vulkan");
    add_adapter(m, VENDOR_NVIDIA, "nvidia");
    add_card(m, "vulkan", VENDOR_NVIDIA);
    APPEND(m->arena, m->request.apis, "cuda");
    assert_mentions(refusal_for(m, "no-driver"), "libcuda.so.1 is not installed");
    m->request.apis.at[0] = "opencl";
    assert_mentions(refusal_for(m, "asked"), "ruled out by --api");
}

static void an_option_that_keeps_the_model_off_the_gpu_is_named(void **state)
{
    struct machine *m = with_build(*state, "cuda");
    add_card(m, "cuda", VENDOR_NVIDIA);
    m->request.require_gpu = true;
    assert_null(vet(m)->why_not);
    set_command(m, "llama-cli -ngl 0 -ot attn=CUDA0");
    assert_null(vet(m)->refusal);
    set_command(m, "llama-cli --gpu-layers 0");
    assert_mentions(refusal_for(m, "asked"), "--gpu-layers 0 keeps the model on the CPU");
    set_command(m, "llama-cli -dev none");
    refusal_for(m, "asked");
    set_command(m, "llama-cli");
    set_variable(m, "LLAMA_ARG_N_GPU_LAYERS", "0");
    assert_mentions(refusal_for(m, "asked"), "LLAMA_ARG_N_GPU_LAYERS=0");

    m->survey.inventory.program.family = "whisper.cpp";
    set_command(m, "whisper-cli -f a.wav");
    assert_null(vet(m)->refusal);
    set_command(m, "whisper-cli -ng -f a.wav");
    assert_mentions(refusal_for(m, "asked"), "-ng keeps");
}

static void a_card_is_missed_though_an_integrated_gpu_works(void **state)
{
    struct machine *m = with_build(*state, "vulkan");
    struct sighting small = card("Small", "0000:00:02.0", VENDOR_INTEL);
    small.kind = KIND_INTEGRATED;
    struct gpu *gpu = add_gpu(m, add_driver(m, "vulkan", "anv"), small);
    add_adapter(m, VENDOR_NVIDIA, NULL);
    m->request.require_gpu = true;
    assert_null(vet(m)->refusal);
    assert_false(m->plan.why_not->on_cpu);
    assert_warns(m, "skipping Card: no kernel driver");
    assert_int_equal(count_lines(m), 2);
    gpu->seen.kind = KIND_DISCRETE;
    assert_null(vet(m)->why_not);
}

static void a_gpu_that_cannot_be_hidden_is_not_said_to_give_way_to_the_cpu(void **state)
{
    for (int variant = 0; variant < 6; variant++) {
        struct machine *m = new_machine(*state, "macos");
        use_llama(m, "metal");
        struct inventory *inventory = &m->survey.inventory;
        inventory->program.family = "python";
        inventory->drivers.at[0].form = variant & 1 ? FORM_LINKED : FORM_FRAMEWORK;
        set_command(m, "python app.py");
        struct gpu *gpu = add_gpu(m, add_ggml_only(m, "metal"), card("Apple M3", NULL, 0));
        if (variant < 2)
            gpu->failure = (struct outcome){STATUS_WRONG_RESULT, STAGE_COMPUTE, "add", NULL};
        else if (variant < 4)
            APPEND(m->arena, m->request.excluded, "Apple");
        else
            m->request.compute = COMPUTE_CPU;
        vet(m);
        assert_false(m->plan.why_not->on_cpu);
        assert_warns(m, "no GPU is chosen, but the program may take");
        assert_false(gv_contains_any_case(warnings_of(m), "skipping"));
        m->request.require_gpu = true;
        assert_non_null(vet(m)->refusal);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_build_without_the_backend_is_told_which_to_get),
        ARENA_TEST(a_program_linked_for_another_vendor_is_refused),
        ARENA_TEST(a_bad_mask_is_named_with_its_flaw),
        ARENA_TEST(a_sound_mask_is_not_blamed_for_a_missing_gpu),
        ARENA_TEST(a_container_is_told_the_node_and_its_own_option),
        ARENA_TEST(only_the_nodes_of_the_builds_api_count),
        ARENA_TEST(a_command_to_copy_holds_no_foreign_shell_syntax),
        ARENA_TEST(drivers_are_told_apart),
        ARENA_TEST(an_api_that_is_ruled_out_is_blamed_last),
        ARENA_TEST(an_option_that_keeps_the_model_off_the_gpu_is_named),
        ARENA_TEST(a_card_is_missed_though_an_integrated_gpu_works),
        ARENA_TEST(a_gpu_that_cannot_be_hidden_is_not_said_to_give_way_to_the_cpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
