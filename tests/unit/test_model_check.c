/* The search for a way to run the user's model, on pretend machines with a pretend server. */
#include "decide/model/distance.h"
#include "decide/recorded.h"
#include "pretend.h"
#include "pretend_child.h"
#include "program/llama_options.h"
#include "unit.h"

#include <string.h>

/* What the model does on each card that is named, unless all of the `cures` are set. */
struct illness {
    const char *cards; /* "Name api" patterns */
    enum status status;
    const char *cures;    /* "NAME=VALUE NAME=VALUE" */
    const char *hopeless; /* the name of one of them that no cure mends */
    bool needs_company;   /* only beside another card */
    enum status on_cpu;   /* untested for sound */
    bool is_large;        /* and trained */
    bool is_trained;
    bool is_unsure; /* even of a passage that it has just read */
    bool takes_no_layer;
    const char *switches; /* that the build has */
    uint32_t wobble;      /* in millionths: of every GPU's answers */
    uint32_t noise;       /* and of the CPU's second way */
};

static struct answers answers_off_by(struct arena *arena, uint32_t distance, bool confident)
{
    struct answers answers = {.context = 4096, .confidence = confident ? 950000 : 1000};
    APPEND(arena, answers.rows,
           gv_format(arena, "1:%u 2:%u", 600000 - distance, 400000 + distance));
    return answers;
}

static bool is_cured(struct arena *arena, const struct order *order, const char *cures)
{
    text_list settings = gv_split(arena, cures, ' ');
    EACH (const char *, setting, settings) {
        text_list parts = gv_split(arena, *setting, '=');
        const char *value = *parts.at[0] == '-' ? gv_option_value(order->run.arguments,
                                                                  order->setup.edits, parts.at[0])
                                                : gv_value(order->setup.edits, parts.at[0]);
        if (!gv_matches(value, parts.at[1])) return false;
    }
    return settings.count > 0;
}

/* The cards that the server would take: those that it is told, else the discrete ones, else all. */
static gpu_list cards_in_use(const struct machine *m, const struct order *order)
{
    const char *told = gv_option_value(order->run.arguments, order->setup.edits, "-dev");
    gpu_list seen = program_sees(m, &order->setup), taken = {0};
    size_t index = 0;
    for (size_t i = 0; i < seen.count; i++) {
        index = i && gv_same(seen.at[i - 1]->seen.api, seen.at[i]->seen.api) ? index + 1 : 0;
        const char *label =
            gv_format(m->arena, "%s%zu", gv_api(seen.at[i]->seen.api)->label, index);
        if (told ? gv_list_has(gv_split(m->arena, told, ','), label)
                 : seen.at[i]->seen.kind == KIND_DISCRETE)
            APPEND(m->arena, taken, seen.at[i]);
    }
    return taken.count || told ? taken : seen;
}

static struct trial serve(const struct machine *m, const struct illness *illness,
                          const struct order *order)
{
    struct trial trial = {.order = *order, .outcome.status = STATUS_OK};
    enum status status = order->run.is_reference ? illness->on_cpu : STATUS_UNTESTED;
    gpu_list cards = order->run.is_reference ? (gpu_list){0} : cards_in_use(m, order);
    EACH (struct gpu *, gpu, cards)
        if (gv_matches(gv_format(m->arena, "%s %s", (*gpu)->seen.name, (*gpu)->seen.api),
                       gv_text_or(illness->cards, "")) &&
            (!is_cured(m->arena, order, illness->cures) ||
             gv_same((*gpu)->seen.name, illness->hopeless)) &&
            (!illness->needs_company || cards.count > 1))
            status = illness->status;
    uint32_t off = !order->run.is_reference                                 ? illness->wobble
                   : gv_value(order->setup.edits, "LLAMA_ARG_CACHE_TYPE_K") ? illness->noise
                                                                            : 0;
    bool wrong = status == STATUS_WRONG_RESULT;
    if (status && !wrong)
        trial.outcome = (struct outcome){status, STAGE_COMPILE, CHECK_MODEL,
                                         status == STATUS_CRASHED ? "SIGABRT" : "exit status 1"};
    else
        trial.answers = answers_off_by(m->arena, wrong ? 400000 : off,
                                       (illness->is_large || illness->is_trained) &&
                                           !illness->is_unsure && !wrong);
    trial.answers.layers = illness->takes_no_layer ? 12 : 0;
    return trial;
}

static void prove(struct machine *m, const char *options, struct illness illness)
{
    set_command(m, gv_trim(m->arena, gv_format(m->arena, "llama-cli -m m.gguf %s", options)));
    m->survey.inventory.program.model = (struct model){.is_named = true,
                                                       .name = "m.gguf",
                                                       .bytes = illness.is_large ? GIB(8) : 1 << 20,
                                                       .options = gv_split(m->arena, options, ' ')};
    m->survey.trials.count = 0;
    for (int round = 0;; round++) {
        order_list wanted = {0};
        assert_true(round < 64);
        gv_decide(m->arena, &m->survey, m->rules, &m->request, &wanted, &m->plan);
        if (!wanted.count) break;
        EACH (const struct order, order, wanted) {
            struct trial trial = {*order, .outcome.status = STATUS_OK,
                                  .answers.found = gv_split(m->arena, illness.switches, ' ')};
            if (order->action != ACTION_SEARCH)
                trial =
                    order->action == ACTION_MODEL ? serve(m, &illness, order) : carry_out(m, order);
            APPEND(m->arena, m->survey.trials, trial);
        }
    }
    struct plan replayed;
    gv_decide(m->arena, &m->survey, m->rules, &m->request, NULL, &replayed);
    assert_int_equal(replayed.setup.edits.count, m->plan.setup.edits.count);
}

static size_t runs(const struct machine *m, bool on_cpu)
{
    size_t count = 0;
    EACH (const struct trial, trial, m->survey.trials)
        count += trial->order.action == ACTION_MODEL && trial->order.run.is_reference == on_cpu;
    return count;
}

static const char *last_line(const struct machine *m)
{
    return m->plan.notices.at[m->plan.notices.count - 1].text;
}

static void a_large_sound_model_costs_one_load_and_no_cpu(void **state)
{
    struct machine *m = with_cards(*state, "cuda", "A B");
    prove(m, "", (struct illness){.is_large = true});
    assert_int_equal(runs(m, false), 1);
    assert_int_equal(runs(m, true), 0);
    assert_mentions(last_line(m), "; m.gguf answers correctly");
    m->request.deep = true;
    prove(m, "", (struct illness){.is_large = true, .wobble = 300000});
    assert_string_equal(chosen(m), "");
}

static size_t long_runs_on_cpu(const struct machine *m)
{
    size_t count = 0;
    EACH (const struct trial, trial, m->survey.trials)
        count += trial->order.run.is_reference && trial->order.run.batch != SHORT_REQUEST;
    return count;
}

static void a_large_unsure_model_gets_a_long_reference_only_on_suspicion(void **state)
{
    struct machine *m = with_cards(*state, "cuda", "A");
    struct illness illness = {.is_large = true, .is_unsure = true, .wobble = 60000, .noise = 50000};
    prove(m, "", illness);
    assert_string_equal(chosen(m), "cuda:A");
    assert_int_equal(long_runs_on_cpu(m), 0);
    assert_mentions(last_line(m), "only --deep compares all");

    illness.cards = "A *";
    illness.status = STATUS_WRONG_RESULT;
    prove(m, "", illness);
    assert_string_equal(chosen(m), "");
    illness.status = STATUS_CRASHED;
    illness.cures = "-fa=off";
    prove(m, "", illness);
    assert_mentions(last_line(m), "with flash attention off");
}

static void the_limit_follows_the_models_own_noise(void **state)
{
    struct machine *m = with_cards(*state, "cuda", "A");
    prove(m, "", (struct illness){.wobble = 60000, .noise = 50000});
    assert_string_equal(chosen(m), "cuda:A");
    prove(m, "", (struct illness){.wobble = 60000, .noise = 1000});
    assert_string_equal(chosen(m), "");
    assert_warns(m, "gave wrong results with m.gguf");
}

static void a_trained_model_may_stray_further_but_must_still_foresee(void **state)
{
    struct machine *m = with_cards(*state, "cuda", "A");
    m->request.deep = true;
    prove(m, "", (struct illness){.is_large = true, .wobble = 40000});
    assert_string_equal(chosen(m), "cuda:A");
    assert_int_equal(runs(m, true), 1);
    /* As GPT-2 at 4 bits does on an H200. */
    prove(m, "", (struct illness){.is_large = true, .wobble = 114000, .noise = 27000});
    assert_string_equal(chosen(m), "cuda:A");
    /* A cache of 4 bits can be so noisy that garbage is within the limit. */
    prove(m, "", (struct illness){"A *", STATUS_WRONG_RESULT, .is_large = true, .noise = 112000});
    assert_string_equal(chosen(m), "");
}

static void a_small_trained_model_meets_the_cpu_only_on_several_cards(void **state)
{
    struct machine *m = with_cards(*state, "cuda", "A");
    prove(m, "", (struct illness){.is_trained = true});
    assert_int_equal(runs(m, true), 0);
    m = with_cards(*state, "cuda", "A B");
    prove(m, "", (struct illness){.is_trained = true});
    assert_int_equal(runs(m, true), 1);
}

static void the_least_costly_cure_is_kept(void **state)
{
    static const char *const cases[][3] = {
        {"GGML_CUDA_DISABLE_FUSION=1",
         "with GGML_CUDA_DISABLE_FUSION=1: without that, m.gguf aborts"},
        {"-fa=off", "with flash attention off: with it on, m.gguf aborts"},
        {"-ub=1*", "with a micro-batch of 128: "},
        {"-ub=16", "with a micro-batch of 16: "},
        {"-ot=*_exps* GGML_OP_OFFLOAD_MIN_BATCH=1000000", "with the experts on the CPU: "},
        {"GGML_CUDA_DISABLE_GRAPHS=1 -fa=off",
         "with GGML_CUDA_DISABLE_GRAPHS=1 and flash attention off: without those"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct machine *m = with_cards(*state, "cuda", "A");
        prove(m, "", (struct illness){"A *", STATUS_CRASHED, .cures = cases[i][0]});
        assert_mentions(last_line(m), cases[i][1]);
        assert_int_equal(m->plan.setup.edits.count, gv_split(*state, cases[i][0], ' ').count);
    }
}

static void a_switch_that_the_build_lacks_is_not_tried(void **state)
{
    struct machine *m = with_cards(*state, "cuda", "A");
    prove(m, "",
          (struct illness){"A *", STATUS_CRASHED, "GGML_CUDA_DISABLE_FUSION=1",
                           .switches = "GGML_CUDA_DISABLE_GRAPHS"});
    assert_string_equal(chosen(m), "");
}

static void an_option_is_overridden_only_to_keep_the_device(void **state)
{
    const struct illness illness = {"A cuda", STATUS_WRONG_RESULT, .cures = "-fa=off -ctv=f16"};
    struct machine *m = with_cards(*state, "cuda,vulkan", "A");
    prove(m, "-fa on -ctv q8_0", illness);
    assert_string_equal(chosen(m), "vulkan:A");
    assert_string_equal(command_of(m), "llama-cli -m m.gguf -fa on -ctv q8_0");
    m = with_cards(*state, "cuda", "A");
    prove(m, "-fa on -ctv q8_0", illness);
    assert_string_equal(command_of(m), "llama-cli -m m.gguf -fa off -ctv f16");
    assert_mentions(last_line(m), "in place of your -fa on and -ctv q8_0");
}

static void one_bad_card_among_several_is_named(void **state)
{
    struct machine *m = with_cards(*state, "cuda", "A Bad C");
    prove(m, "", (struct illness){"Bad *", .status = STATUS_WRONG_RESULT});
    assert_string_equal(chosen(m), "cuda:A cuda:C");
    assert_warns(m, "skipping Bad (cuda): gave wrong results with m.gguf");
    prove(m, "", (struct illness){"Bad *", STATUS_CRASHED, .cures = "-fa=off"});
    assert_mentions(last_line(m), "m.gguf aborts on Bad");
}

static void cards_that_fail_only_together_become_fewer(void **state)
{
    struct machine *m = with_cards(*state, "cuda", "A B");
    prove(m, "", (struct illness){"*", STATUS_WRONG_RESULT, .needs_company = true});
    assert_string_equal(chosen(m), "cuda:A");
    assert_warns(m, "beside the others");
}

static void the_search_is_bounded_and_ends_on_the_cpu(void **state)
{
    struct machine *m = with_cards(*state, "cuda,vulkan", "A B C Shared");
    prove(m, "", (struct illness){"*", .status = STATUS_CRASHED});
    assert_string_equal(chosen(m), "");
    assert_true(runs(m, false) <= 24);
    m->request.require_gpu = true;
    prove(m, "", (struct illness){"*", .status = STATUS_CRASHED});
    assert_non_null(m->plan.refusal);
}

static void a_model_that_is_itself_at_fault_blames_no_device(void **state)
{
    struct machine *m = with_cards(*state, "cuda", "A");
    prove(m, "", (struct illness){"*", STATUS_ERROR, .on_cpu = STATUS_ERROR});
    assert_string_equal(chosen(m), "cuda:A");
    assert_mentions(last_line(m), "does not load even on the CPU, so no device is blamed");
    assert_int_equal(runs(m, false), 1);
    prove(m, "", (struct illness){"*", STATUS_ERROR, .on_cpu = STATUS_BUSY, .is_large = true});
    assert_string_equal(chosen(m), "cuda:A");
    assert_mentions(last_line(m), "no device is blamed");
}

static void a_named_device_stays_with_a_warning(void **state)
{
    struct machine *m = with_cards(*state, "cuda", "A Bad");
    prove(m, "-dev CUDA1", (struct illness){"Bad *", .status = STATUS_CRASHED});
    assert_string_equal(chosen(m), "cuda:Bad");
    assert_warns(m, "although it aborted with m.gguf");
}

static void a_card_that_gets_no_work_is_no_part_of_the_check(void **state)
{
    struct machine *m = with_cards(*state, "cuda", "A Idle");
    prove(m, "-sm none", (struct illness){"A *", STATUS_CRASHED, .cures = "-fa=off"});
    assert_string_equal(chosen(m), "cuda:A");
    EACH (const struct model_attempt, attempt, m->plan.model->attempts)
        assert_null(strstr(attempt->attempt.what, "Idle"));
}

static void a_model_goes_where_it_fits(void **state)
{
    struct machine *m = with_cards(*state, "cuda", "Small Shared");
    prove(m, "-ngl 99", (struct illness){"Small *", .status = STATUS_BUSY});
    assert_string_equal(chosen(m), "cuda:Shared");
    assert_warns(m, "does not fit");
    m = with_cards(*state, "cuda", "Small");
    prove(m, "-ngl 99", (struct illness){"Small *", STATUS_BUSY, .cures = "-ngl=auto"});
    assert_string_equal(command_of(m), "llama-cli -m m.gguf -ngl auto");
    prove(m, "-ngl 99", (struct illness){"Small *", .status = STATUS_BUSY});
    assert_string_equal(chosen(m), "");
}

static void a_card_that_others_have_filled_is_not_launched_into(void **state)
{
    struct machine *m = with_cards(*state, "cuda", "Full B");
    struct adapter adapter = {"0000:01:00.0", .vendor = VENDOR_NVIDIA, .kernel_driver = "k",
                              .vram_bytes = GIB(16), .used_vram_bytes = GIB(16) - (9 << 20)};
    APPEND(m->arena, m->survey.inventory.adapters, adapter);
    prove(m, "", (struct illness){0});
    assert_string_equal(chosen(m), "cuda:B");
    assert_warns(m, "only 9 MiB");
}

static void a_token_that_just_misses_a_list_is_a_small_difference(void **state)
{
    struct answers a = {.rows = gv_split(*state, "1:500000 2:100000", ',')};
    struct answers b = {.rows = gv_split(*state, "1:480000 3:104000", ',')};
    assert_int_equal(gv_distance(&a, &b), (20000 + 4000) / 2);
    assert_int_equal(gv_distance(&a, &(struct answers){.context = 0}), MILLION);
}

static void a_curable_card_does_not_go_with_a_hopeless_one(void **state)
{
    struct machine *m = with_cards(*state, "cuda", "A B");
    prove(m, "",
          (struct illness){.cards = "*",
                           .status = STATUS_WRONG_RESULT,
                           .cures = "LLAMA_ARG_FLASH_ATTN=off",
                           .hopeless = "A"});
    assert_string_equal(chosen(m), "cuda:B");
    assert_string_equal(edit_of(m, "LLAMA_ARG_FLASH_ATTN"), "off");
}

static void a_model_with_no_layer_on_the_gpu_is_on_the_cpu(void **state)
{
    struct machine *m = new_machine(*state, "linux");
    use_llama(m, "cuda");
    add_gpu(m, add_driver(m, "cuda", "libcuda.so"), card("RTX", "0000:01:00.0", VENDOR_NVIDIA));
    prove(m, "", (struct illness){.takes_no_layer = true});
    assert_warns(m, "using the CPU, not RTX: the program puts no layer of m.gguf on it");
    m->request.require_gpu = true;
    prove(m, "", (struct illness){.takes_no_layer = true});
    assert_mentions(m->plan.refusal, "no layer");
}

static void a_list_of_drivers_that_the_build_never_reads_spoils_no_record(void **state)
{
    static const struct {
        const char *build, *variable;
        bool replays;
    } rows[] = {{"cuda", "OCL_ICD_VENDORS", true},    {"cuda", "OCL_ICD_FILENAMES", true},
                {"cuda", "VK_DRIVER_FILES", true},    {"vulkan", "VK_DRIVER_FILES", false},
                {"opencl", "OCL_ICD_VENDORS", false}, {"sycl", "OCL_ICD_VENDORS", false},
                {"hip", "GPU_DEVICE_ORDINAL", false}};
    for (size_t i = 0; i < COUNT(rows); i++) {
        struct machine *m = with_cards(*state, rows[i].build, "A");
        const struct order wanted = {.action = ACTION_MODEL};
        struct trial done = {wanted, .outcome.status = STATUS_OK};
        gv_set(m->arena, &done.order.setup.edits, rows[i].variable, "0");
        APPEND(m->arena, m->survey.trials, done);
        assert_true(!gv_recorded_trial(m->arena, &m->survey, m->rules, &wanted) != rows[i].replays);
    }
}

static void an_idle_cards_name_stays_text(void **state)
{
    struct machine *m = with_cards(*state, "cuda", "A\033[2J");
    prove(m, "", (struct illness){.takes_no_layer = true});
    assert_warns(m, "using the CPU, not A\\x1b[2J");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_model_with_no_layer_on_the_gpu_is_on_the_cpu),
        ARENA_TEST(a_curable_card_does_not_go_with_a_hopeless_one),
        ARENA_TEST(a_large_sound_model_costs_one_load_and_no_cpu),
        ARENA_TEST(a_large_unsure_model_gets_a_long_reference_only_on_suspicion),
        ARENA_TEST(the_limit_follows_the_models_own_noise),
        ARENA_TEST(a_small_trained_model_meets_the_cpu_only_on_several_cards),
        ARENA_TEST(a_trained_model_may_stray_further_but_must_still_foresee),
        ARENA_TEST(the_least_costly_cure_is_kept),
        ARENA_TEST(a_switch_that_the_build_lacks_is_not_tried),
        ARENA_TEST(an_option_is_overridden_only_to_keep_the_device),
        ARENA_TEST(one_bad_card_among_several_is_named),
        ARENA_TEST(cards_that_fail_only_together_become_fewer),
        ARENA_TEST(the_search_is_bounded_and_ends_on_the_cpu),
        ARENA_TEST(a_model_that_is_itself_at_fault_blames_no_device),
        ARENA_TEST(a_named_device_stays_with_a_warning),
        ARENA_TEST(a_card_that_gets_no_work_is_no_part_of_the_check),
        ARENA_TEST(a_model_goes_where_it_fits),
        ARENA_TEST(a_list_of_drivers_that_the_build_never_reads_spoils_no_record),
        ARENA_TEST(an_idle_cards_name_stays_text),
        ARENA_TEST(a_card_that_others_have_filled_is_not_launched_into),
        ARENA_TEST(a_token_that_just_misses_a_list_is_a_small_difference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
