/* Blame for a death, and the steps down that follow, on pretend machines. */
#include "config/rules.h"
#include "decide/deaths/blame.h"
#include "decide/deaths/signs.h"
#include "pretend.h"
#include "unit.h"

#define CUDA_FAULT "CUDA error: unspecified launch failure\n"
#define ON(number) CUDA_FAULT "  current device: " #number ", in function synchronize\n"
#define ABORT "/build/ggml/src/ggml-cuda/ggml-cuda.cu:102: CUDA error\n"
/* PyTorch ends every CUDA error so, as seen on an H200. */
#define TORCH(error)                                                                               \
    "torch.AcceleratorError: CUDA error: " error "\nCUDA kernel errors might be "                  \
    "asynchronously reported\nCompile with `TORCH_USE_CUDA_DSA` to enable device-side "            \
    "assertions.\n"
#define A_SCREEN ".\n.\n.\n.\n.\n.\n.\n.\n.\n.\n.\n.\n.\n.\n"
#define TIMES_4(line) line line line line
#define TIMES_32(line) TIMES_4(TIMES_4(line line))
#define LOST "  what():  vk::Queue::submit: ErrorDeviceLost\n"

/* CUDA cards on the buses from 1 up, each also under Vulkan if the build has that. */
static struct machine *vetted_cards(struct arena *arena, const char *build, const char *names)
{
    struct machine *m = new_machine(arena, "linux");
    struct pretend_driver *cuda = add_driver(m, "cuda", "libcuda.so"),
                          *vulkan = add_driver(m, "vulkan", "nvidia.json");
    text_list list = gv_split(arena, names, ' ');
    for (size_t i = 0; i < list.count; i++) {
        struct sighting seen = card(list.at[i], gv_format(arena, "0000:%02zx:00.0", i + 1), 0x10de);
        add_gpu(m, cuda, seen)->hardware = add_gpu(m, vulkan, seen)->hardware = (int)i + 1;
    }
    use_llama(m, build);
    vet(m);
    return m;
}

static void name_model(struct machine *m, const char *options, const char *held)
{
    struct model *model = &m->survey.inventory.program.model;
    set_command(m, gv_trim(m->arena, gv_format(m->arena, "llama-cli -m m.gguf %s", options)));
    *model = (struct model){.is_named = true, .options = gv_split(m->arena, options, ' ')};
    text_list values = gv_split(m->arena, held, ' ');
    EACH (const char *, value, values)
        APPEND(m->arena, model->held, (struct variable){"LLAMA_ARG_FLASH_ATTN", *value, false});
    m->request.skips_model_check = true;
    vet(m);
}

/* The program ends under the present plan; the machine is checked afresh, and then planned for. */
static struct blame end(struct machine *m, enum ending_kind kind, const char *words,
                        const char *kernel_log)
{
    const struct plan before = m->plan;
    const struct testimony testimony = {&m->survey.inventory, &before, m->rules,
                                        {kind, "SIGABRT"},    words,   kernel_log};
    struct blame *blame = NEW(m->arena, struct blame);
    *blame = gv_blame_after_check(m->arena, &testimony, gv_blame(m->arena, &testimony), vet(m));
    if (blame->sign != SIGN_INNOCENT)
        APPEND(m->arena, m->survey.lessons, (struct lesson){.death = &blame->death});
    vet(m);
    return *blame;
}

static void die(struct machine *m, const char *words)
{
    assert_int_equal(end(m, ENDING_CRASH, words, NULL).sign, SIGN_FAULT);
}

static const char *verdict(struct arena *arena, struct blame blame)
{
    text_list words = {0};
    if (blame.sign == SIGN_INNOCENT) return "nothing";
    if (blame.sign == SIGN_FULL) APPEND(arena, words, "full");
    EACH (const struct used_route, suspect, blame.death.suspects)
        APPEND(arena, words, suspect->name);
    return gv_join(arena, words, " ");
}

static void words_and_the_kernels_log_give_the_blame(void **state)
{
    static const struct {
        const char *build, *words, *kernel_log, *blamed;
    } cases[] = {
        {"cuda", NULL, NULL, "nothing"},
        {"cuda", "ggml_cuda_init: found 2 CUDA devices\nload_tensors: CUDA1 buffer\n", NULL,
         "nothing"},
        {"cuda", "ggml.c:12: GGML_ASSERT(n > 0) failed\n", NULL, "nothing"},
        {"cuda", ON(1) ABORT, NULL, "B"},
        {"cuda", "\033[31m[41234] " ON(0) "\033[0m", NULL, "A"},
        {"cuda", ON(10), NULL, "A B"},
        {"cuda", "CUDA1 model buffer size = 1 MiB\n" ABORT, NULL, "A B"},
        {"cuda", LOST, NULL, "nothing"},
        {"vulkan", LOST, NULL, "A B"},
        {"vulkan", "ggml_vulkan: device lost on Vulkan1\n" LOST, NULL, "B"},
        {"cuda", "CUDA error: out of memory\n  current device: 0, in\n" ABORT, NULL, "full A"},
        {"cuda", "error loading model: unable to allocate CUDA1 buffer\n", NULL, "full B"},
        {"cuda", "error loading model: unable to allocate CUDA_Host buffer\n", NULL, "nothing"},
        {"cuda", "ggml_cuda_host_malloc: failed to allocate 9 MiB: out of memory\n", NULL,
         "nothing"},
        {"cuda", TORCH("device-side assert triggered"), NULL, "nothing"},
        {"cuda", TORCH("out of memory"), NULL, "full A B"},
        {"cuda", TORCH("unspecified launch failure"), NULL, "A B"},
        {"cuda", CUDA_FAULT "srv start: couldn't bind HTTP server socket\n", NULL, "nothing"},
        {"cuda", "instance name=a exited with status 0\n" ON(1), NULL, "B"},
        {"cuda", "cudaMalloc failed\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n" ON(1), NULL, "B"},
        {"cuda", NULL, "NVRM: Xid (PCI:0000:02:00): 79, GPU has fallen off the bus.", "B"},
        {"cuda", ON(0), "NVRM: Xid (PCI:0000:02:00): 48, pid=1, An uncorrectable error", "B"},
        {"cuda", NULL, "NVRM: Xid (PCI:0000:09:00): 79, a card that is not in use", "nothing"},
        {"cuda", NULL, "NVRM: Xid (PCI:0000:02:00): 13, pid=7, name=another", "nothing"},
        {"cuda", "error: invalid argument: --x\n", "Xid (PCI:0000:02:00): 79, ", "nothing"},
        {"vulkan", LOST, "amdgpu 0000:01:00.0: ring comp_1.1.0 timeout, signaled seq=3", "A"},
        /* Words that are only quoted, or only alike. */
        {"cuda", "D srv request: {\"prompt\":\"a \\\"b\\\" CUDA error: c\"}\n", NULL, "nothing"},
        {"cuda", "Received request: prompt: 'it\\'s CUDA out of memory'\n", NULL, "nothing"},
        {"cuda", "    if \"CUDA error: \" in text:\n", NULL, "nothing"},
        {"cuda", "worker \"a\" can't go on: " ON(1), NULL, "B"},
        {"vulkan", "In a long chat the context is lost.\n", NULL, "nothing"},
        {"cuda", "cv2.error: (-4:Insufficient memory) Failed to allocate\n", NULL, "nothing"},
        {"cuda", "OSError: the hub is busy or unavailable\n", NULL, "nothing"},
        {"cuda", TORCH("CUDA-capable device(s) is/are busy or unavailable"), NULL, "full A B"},
        /* Words that a log repeats without quotes, and errors that only come after such. */
        {"cuda", "12:00:01 INFO prompt: " ON(1), NULL, "nothing"},
        {"cuda", "INFO:root:user_prompt[3]=I got this error: " CUDA_FAULT, NULL, "nothing"},
        {"cuda", "[user] CUDA out of memory\n", NULL, "nothing"},
        {"cuda", "Well, why do I get " CUDA_FAULT, NULL, "nothing"},
        {"cuda", "12:00:01 prompt: help\n" ON(1) ABORT "12:59:02 done\n", NULL, "nothing"},
        {"cuda", "Prompt: 'a\n" TORCH("out of memory") "'\nAnswer: no\n", NULL, "nothing"},
        {"cuda", "INFO prompt:\n" ON(1) "WARNING slow\n" ON(0), NULL, "A"},
        {"cuda", ON(1) "prompt: what is a KeyboardInterrupt?\n", NULL, "B"},
        {"cuda", "INFO prompt: hello\n" ON(1) ABORT, NULL, "B"},
        {"cuda", "INFO prompt: 'hello'\n" ON(1) "INFO shutting down\n", NULL, "B"},
        {"cuda", "srv  log: request: GET /health\n" ON(1) "srv  log: done\n", NULL, "B"},
        {"cuda", "INFO prompt=512\n" ON(1) "INFO shutting down\n", NULL, "B"},
        {"cuda", "Failed to process the prompt: " ON(1), NULL, "B"},
        {"cuda", "/home/user/ggml-cuda.cu:102: CUDA error\n", NULL, "A B"},
        /* The program's misuse of a sound card. */
        {"cuda", "CUDA error: driver shutting down\n  current device: 0, in\n" ABORT, NULL,
         "nothing"},
        {"cuda",
         "block: [1,0,0], thread: [2,0,0] Assertion `i < n` failed.\n" A_SCREEN TORCH(
             "CUBLAS_STATUS_EXECUTION_FAILED when calling `cublasSgemm`"),
         NULL, "nothing"},
        {"cuda", TORCH("invalid configuration argument"), NULL, "nothing"},
        {"cuda", TORCH("initialization error"), NULL, "nothing"},
        /* Errors that it outlived, and one that it did not. */
        {"cuda", "unable to allocate CUDA1 buffer\nValueError: Failed to load model\n", NULL,
         "full B"},
        {"cuda", "CUDA out of memory, so halving\n" A_SCREEN "KeyError: 'a'\n", NULL, "nothing"},
        {"cuda", ON(1) TIMES_32("step done\n"), NULL, "nothing"},
        {"cuda", ON(1) TIMES_32("[New LWP 7]\n") TIMES_32("#1 0x7f in f ()\n"), NULL, "B"},
        {"cuda", ON(1) TIMES_32("(pid=1)   File \"/a.py\"\n(pid=1)     run()\n"), NULL, "B"},
        {"cuda", "gpuvet: B (cuda): it has died once on it (CUDA error: a)\n", NULL, "nothing"},
        {"cuda", "gpuvet: using A, B\n" ON(1), NULL, "B"},
        {"cuda", "cudaMalloc failed\nretrying without pipeline parallelism\n" ON(1), NULL, "B"},
        {"vulkan", "Failed to allocate pinned memory (allocateMemory: ErrorOutOfDeviceMemory)\n",
         NULL, "nothing"},
        {"cuda", "instance name=a exited with status 0\n" A_SCREEN, "Xid (PCI:0000:02:00): 79,",
         "B"},
        {"cuda", "D:\\a\\ggml-cuda\\mmq.cuh:95: GGML_ASSERT(n) failed\n", NULL, "A B"},
        {"cuda", "RuntimeError: Triton Error [CUDA]: unspecified launch failure\n", NULL, "A B"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct machine *m = vetted_cards(*state, cases[i].build, "A B");
        struct blame blame = end(m, ENDING_CRASH, cases[i].words, cases[i].kernel_log);
        if (!gv_same(verdict(*state, blame), cases[i].blamed))
            fail_msg("case %zu blames %s", i, verdict(*state, blame));
    }
}

static void each_vendors_last_words_are_known(void **state)
{
    static const char *const cases[][3] = {
        {"cuda", "A", "CUDA error 700 at ggml-cuda.cu:6: an illegal memory access was encountered"},
        {"cuda", "A", "RuntimeError: cuDNN error: CUDNN_STATUS_EXECUTION_FAILED"},
        {"cuda", "A", "RuntimeError: CUDA driver error: unknown error"},
        {"cuda", "A", "RuntimeError: CUDA failed with error unspecified launch failure"},
        {"cuda", "A", "CUDARuntimeError: cudaErrorIllegalAddress: an illegal memory access"},
        {"cuda", "A", "[rank0]: " TORCH("uncorrectable ECC error encountered")},
        {"cuda", "full A", "CUDA error 2 at ggml-cuda.cu:6: out of memory"},
        {"cuda", "full A", "RuntimeError: CUDA failed with error out of memory"},
        {"cuda", "full A", "alloc_buffer: allocating 9 MiB on device 0: cudaMalloc failed: out"},
        {"hip", "A", "Memory access fault by GPU node-1 (Agent handle: 0x55) on address 0x7f"},
        {"hip", "A", ":0:rocdevice.cpp :2303: 7 us: Device::callbackQueue aborting with status: 1"},
        {"hip", "A", "Callback: Queue 0x1 aborting with error : HSA_STATUS_ERROR_INVALID_ISA"},
        {"hip", "full A", "Queue 0x1 Aborting with error : HSA_STATUS_ERROR_OUT_OF_RESOURCES: The"},
        {"vulkan", "A", "radv/amdgpu: The CS has been cancelled because the context is lost."},
        {"vulkan", "A",
         "terminate called after throwing an instance of 'vk::DeviceLostError'\n" LOST},
        {"vulkan", "full A", "radv/amdgpu: Not enough memory for command submission.\n" LOST},
        {"vulkan", "full A", "  what():  vk::Queue::submit: ErrorOutOfDeviceMemory"},
        {"sycl", "A", "level_zero backend failed with error: 20 (UR_RESULT_ERROR_DEVICE_LOST)"},
        {"sycl", "A", "Native API failed. Native API returns: -999 (Unknown PI error)"},
        {"sycl", "A", "Segmentation fault from GPU at 0xff00, ctx_id: 9 (CCS), aborting."},
        {"sycl", "full A",
         "Native API returns: 40 (UR_RESULT_ERROR_OUT_OF_RESOURCES)\nSYCL error: "},
        {"sycl", "full A", "alloc_buffer: can't allocate 35 Bytes of memory on device"},
        {"metal", "A", "ggml_metal_synchronize: error: command buffer 0 failed with status 5"},
        {"metal", "full A", "RuntimeError: MPS backend out of memory (MPS allocated: 9 GB)"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct machine *m = vetted_cards(*state, "cuda", "A");
        EACH (struct plan_route, route, m->plan.devices.at->routes) route->api = cases[i][0];
        const struct testimony testimony = {&m->survey.inventory,      &m->plan,    m->rules,
                                            {ENDING_CRASH, "SIGABRT"}, cases[i][2], NULL};
        struct blame blame =
            gv_blame_after_check(*state, &testimony, gv_blame(*state, &testimony), NULL);
        if (!gv_same(verdict(*state, blame), cases[i][1]))
            fail_msg("%s blames %s", cases[i][2], verdict(*state, blame));
    }
}

static void a_prompt_cannot_make_a_living_program_lose_an_engine(void **state)
{
#define ENDED "srv run: instance name=a exited with status 1\n"
    struct machine *m = vetted_cards(*state, "cuda", "A");
    assert_int_equal(end(m, ENDING_ENGINE, "prompt: see\n" ON(0) ENDED, NULL).sign, SIGN_INNOCENT);
    assert_false(gv_tells_of_engine(gv_phrases(*state, m->rules, SPEAKER_PROGRAM, "linux"),
                                    "prompt: " ENDED));
    assert_int_equal(end(m, ENDING_ENGINE, "[1] prompt: a\n[1] " ON(0) ENDED, NULL).sign,
                     SIGN_FAULT);
}

static void a_blameless_end_or_the_cpu_blames_nothing(void **state)
{
    struct machine *m = vetted_cards(*state, "cuda", "A");
    assert_int_equal(end(m, ENDING_BLAMELESS, ON(0), NULL).sign, SIGN_INNOCENT);
    m->request.compute = COMPUTE_CPU;
    vet(m);
    assert_int_equal(end(m, ENDING_CRASH, ON(0), NULL).sign, SIGN_INNOCENT);
}

static void a_fresh_check_tells_which_card_and_whether_it_is_only_full(void **state)
{
    const struct outcome busy = {STATUS_BUSY, STAGE_CONTEXT, NULL, "out of memory"};
    const struct {
        struct outcome failure;
        const char *words, *blamed;
    } cases[] = {{MISCOMPUTES, NULL, "B"}, {MISCOMPUTES, ON(0), "B"},
                 {busy, ABORT, "full B"},  {busy, ON(0), "A"},
                 {busy, NULL, "full B"},   {busy, "error: invalid argument: --x", "nothing"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct machine *m = vetted_cards(*state, "cuda", "A B");
        m->drivers.at[0]->gpus.at[1]->failure = cases[i].failure;
        assert_string_equal(verdict(*state, end(m, ENDING_FAILURE, cases[i].words, NULL)),
                            cases[i].blamed);
    }
}

static void the_ladder_is_the_likely_cure_then_all_then_the_end(void **state)
{
    struct machine *m = vetted_cards(*state, "cuda", "A");
    name_model(m, "", NULL);
    die(m, "[41234] 0.10.636.514 E " ON(0));
    assert_string_equal(edit_of(m, "GGML_CUDA_DISABLE_GRAPHS"), "1");
    assert_string_equal(edit_of(m, "GGML_CUDA_DISABLE_FUSION"), "(none)");
    assert_warns(m, "llama-cli has died once on it (CUDA error: unspecified launch failure)");
    die(m, ON(0));
    assert_string_equal(chosen(m), "cuda:A");
    assert_string_equal(edit_of(m, "GGML_CUDA_DISABLE_FUSION"), "1");
    assert_string_equal(edit_of(m, "LLAMA_ARG_FLASH_ATTN"), "off");
    die(m, ON(0));
    assert_string_equal(chosen(m), "");
    assert_string_equal(edit_of(m, "GGML_CUDA_DISABLE_FUSION"), "(none)");
    assert_warns(m, "is set aside");

    m->request.devices = gv_split(*state, "A", ',');
    vet(m);
    assert_string_equal(chosen(m), "cuda:A");
    assert_warns(m, "as you asked, although it is set aside");
}

static void another_route_comes_second_and_the_third_death_ends_them_all(void **state)
{
    struct machine *m = vetted_cards(*state, "cuda,vulkan", "A");
    die(m, ON(0));
    assert_string_equal(chosen(m), "cuda:A");
    die(m, ON(0));
    assert_string_equal(chosen(m), "vulkan:A");
    die(m, LOST);
    assert_string_equal(chosen(m), "");
}

static void the_users_option_yields_last_and_only_if_no_other_needs_it(void **state)
{
    struct machine *m = vetted_cards(*state, "cuda", "A");
    name_model(m, "-fa on", "on");
    die(m, "ggml/src/ggml-cuda/fattn.cu:453: fatal error\n");
    assert_string_equal(command_of(m), "llama-cli -m m.gguf -fa on");
    die(m, ON(0));
    assert_mentions(command_of(m), "-fa off");
    assert_warns(m, "in place of your -fa on");
    name_model(m, "-fa on -ctv q8_0", "on on");
    assert_mentions(command_of(m), "-fa on");
    assert_string_equal(edit_of(m, "LLAMA_ARG_FLASH_ATTN"), "(none)");
}

static void deaths_that_name_no_card_cost_only_the_guilty_of_two(void **state)
{
    static const char *const cards[][2] = {{"cuda:A", "cuda:B"}, {"cuda:B", "cuda:A"}};
    for (size_t i = 0; i < COUNT(cards); i++) {
        struct machine *m = vetted_cards(*state, "cuda", "A B");
        for (int deaths = 1; gv_contains_any_case(chosen(m), cards[i][0]); deaths++) {
            assert_true(deaths <= 3);
            die(m, ABORT);
        }
        assert_string_equal(chosen(m), cards[i][1]);
        assert_warns(m, "(last: ggml-cuda.cu:102: CUDA error)");
    }
}

static void a_card_starts_afresh_once_another_is_set_aside_for_their_shared_deaths(void **state)
{
    struct machine *m = vetted_cards(*state, "cuda", "A B");
    for (int i = 0; i < 4; i++) die(m, ABORT);
    assert_string_equal(chosen(m), "cuda:B");
    assert_warns(m, "B (cuda): llama-cli has died once on it (");
    die(m, ABORT);
    assert_string_equal(edit_of(m, "GGML_CUDA_DISABLE_FUSION"), "1");
    die(m, ABORT);
    assert_string_equal(chosen(m), "");
}

static void a_death_counts_for_its_own_build_and_card(void **state)
{
    struct machine *m = vetted_cards(*state, "cuda", "A");
    for (int i = 0; i < 3; i++) die(m, ON(0));
    m->survey.inventory.program.ggml_base = "/newer/libggml-base.so";
    assert_int_equal(vet(m)->deaths.count, 0);
    assert_string_equal(chosen(m), "cuda:A");

    struct machine *successor = vetted_cards(*state, "cuda", "Successor");
    successor->survey.lessons = m->survey.lessons;
    vet(successor);
    assert_string_equal(chosen(successor), "cuda:Successor");
}

static void a_card_that_stays_full_is_passed_over_unless_a_gpu_is_required(void **state)
{
    struct machine *m = vetted_cards(*state, "cuda", "A");
    name_model(m, "-ngl 99", NULL);
    end(m, ENDING_FAILURE, "cudaMalloc failed: out of memory", NULL);
    assert_string_equal(command_of(m), "llama-cli -m m.gguf -ngl 99");
    end(m, ENDING_FAILURE, "cudaMalloc failed: out of memory", NULL);
    assert_mentions(command_of(m), "-ngl auto");
    end(m, ENDING_FAILURE, "cudaMalloc failed: out of memory", NULL);
    assert_string_equal(chosen(m), "");
    assert_int_equal(m->plan.deaths.count, 0);
    m->request.require_gpu = true;
    assert_null(vet(m)->refusal);
}

static void an_engines_end_is_news_unless_it_was_meant(void **state)
{
    const phrase_list phrases =
        gv_phrases(*state, new_machine(*state, "linux")->rules, SPEAKER_PROGRAM, "linux");
    assert_true(gv_tells_of_engine(phrases, "srv run: instance name=a exited with status 1"));
    assert_true(gv_tells_of_engine(phrases, "level=ERROR msg=\"llama-server terminated\" exit=2"));
    assert_false(gv_tells_of_engine(phrases, "srv run: instance name=a exited with status 0"));
    assert_false(
        gv_tells_of_engine(phrases, "msg=\"llama runner terminated\" error=\"signal: killed\""));
    assert_false(
        gv_tells_of_engine(phrases, "{\"prompt\":\"msg=\\\"llama-server terminated\\\"\"}"));
    assert_false(
        gv_tells_of_engine(phrases, "{\"prompt\":\"instance name=a exited with status 1\"}"));
    assert_false(gv_tells_of_engine(phrases, "The process has terminated, so start it again."));
    assert_false(gv_tells_of_engine(phrases, CUDA_FAULT));
}

static void a_users_sign_counts_and_a_flawed_one_is_refused(void **state)
{
#define RULE(keys) "[mine]\n" keys "\nreason = r\nsource = s\n"
    struct machine *m = vetted_cards(*state, "cuda", "A");
    add_rules(m, RULE("says = gremlin * ate it\nmeans = Fault\ncures = cuda-fusion"));
    die(m, "a Gremlin has come and ate it all");
    assert_string_equal(edit_of(m, "GGML_CUDA_DISABLE_FUSION"), "1");
    assert_string_equal(edit_of(m, "GGML_CUDA_DISABLE_GRAPHS"), "(none)");

    static const char *const flawed[][2] = {{RULE("says = x\ndeny = route"), "give it means"},
                                            {RULE("api = cuda\nmeans = fault"), "beside says"},
                                            {RULE("says = x\nmeans = fualt"), "\"fault\""},
                                            {RULE("says = x\nmeans = full\ndeny = route"), "only"}};
    for (size_t i = 0; i < COUNT(flawed); i++)
        assert_mentions(gv_parse_rules(*state, "f", flawed[i][0], &m->rules), flawed[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(words_and_the_kernels_log_give_the_blame),
        ARENA_TEST(each_vendors_last_words_are_known),
        ARENA_TEST(a_prompt_cannot_make_a_living_program_lose_an_engine),
        ARENA_TEST(a_blameless_end_or_the_cpu_blames_nothing),
        ARENA_TEST(a_fresh_check_tells_which_card_and_whether_it_is_only_full),
        ARENA_TEST(the_ladder_is_the_likely_cure_then_all_then_the_end),
        ARENA_TEST(another_route_comes_second_and_the_third_death_ends_them_all),
        ARENA_TEST(the_users_option_yields_last_and_only_if_no_other_needs_it),
        ARENA_TEST(deaths_that_name_no_card_cost_only_the_guilty_of_two),
        ARENA_TEST(a_card_starts_afresh_once_another_is_set_aside_for_their_shared_deaths),
        ARENA_TEST(a_death_counts_for_its_own_build_and_card),
        ARENA_TEST(a_card_that_stays_full_is_passed_over_unless_a_gpu_is_required),
        ARENA_TEST(an_engines_end_is_news_unless_it_was_meant),
        ARENA_TEST(a_users_sign_counts_and_a_flawed_one_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
