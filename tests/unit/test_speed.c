/* Benches and the launches after them, on pretend machines whose cards have given speeds. */
#include "decide/speed/fastest.h"
#include "model/shapes.h"
#include "pretend.h"
#include "pretend_child.h"
#include "program/llama_options.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

/* Routes are patterns for "Name-api". */
struct world {
    const char *speeds;   /* "A-cuda=100 B-*=20 cpu=5", in tokens a second */
    unsigned spread;      /* in percent */
    const char *wrong;    /* gives wrong answers */
    const char *no_flash; /* aborts with flash attention on */
    const char *tires;    /* aborts while it is timed */
    bool refuses;         /* no device loads the model, nor does the CPU */
    const char *small;    /* by itself it holds half the layers */
    const char *tiny;     /* by itself it holds none */
    const char *loaded;   /* the moments at which the first card has other work */
    uint64_t taken;       /* of the first card's memory */
};

/* As "Name-api": those that the server is told, else each discrete card once, else all. */
static text_list routes_in_use(const struct machine *m, const struct order *order)
{
    const char *told = gv_option_value(order->run.arguments, order->setup.edits, "-dev");
    gpu_list seen = program_sees(m, &order->setup);
    text_list taken = {0}, names = {0}, all = {0};
    for (size_t i = 0, index = 0; i < seen.count; i++) {
        const struct sighting *gpu = &seen.at[i]->seen;
        index = i && gv_same(seen.at[i - 1]->seen.api, gpu->api) ? index + 1 : 0;
        const char *label = gv_format(m->arena, "%s%zu", gv_api(gpu->api)->label, index);
        APPEND(m->arena, all, gv_format(m->arena, "%s-%s", gpu->name, gpu->api));
        if (told ? !gv_list_has(gv_split(m->arena, told, ','), label)
                 : gpu->kind != KIND_DISCRETE || gv_list_has(names, gpu->name))
            continue;
        APPEND(m->arena, names, gpu->name);
        APPEND(m->arena, taken, all.at[i]);
    }
    return taken.count || told ? taken : all;
}

static bool any_is(text_list routes, const char *pattern)
{
    EACH (const char *, route, routes)
        if (pattern && gv_matches(*route, pattern)) return true;
    return false;
}

static double speed_of(struct arena *arena, const struct world *world, const char *route)
{
    text_list entries = gv_split(arena, world->speeds, ' ');
    EACH (const char *, entry, entries) {
        text_list parts = gv_split(arena, *entry, '=');
        if (gv_matches(route, parts.at[0])) return strtod(parts.at[1], NULL);
    }
    return 1;
}

static struct trial serve(const struct machine *m, const struct world *world,
                          const struct order *order)
{
    text_list routes = routes_in_use(m, order);
    struct trial trial = {*order, .outcome.status = STATUS_OK,
                          .answers = {.context = 4096, .layers = 32, .offloaded = 32}};
    bool is_wrong = any_is(routes, world->wrong), is_alone = routes.count == 1;
    bool has_flash =
        !gv_means_off(gv_option_value(order->run.arguments, order->setup.edits, "-fa"));
    if (!routes.count && gv_same(world->tires, "*")) APPEND(m->arena, routes, "cpu");
    if ((has_flash && any_is(routes, world->no_flash)) ||
        (order->run.moment && any_is(routes, world->tires)))
        trial.outcome = (struct outcome){STATUS_CRASHED, STAGE_COMPUTE, CHECK_MODEL, "SIGABRT"};
    if (world->refuses ||
        gv_same(gv_option_value(order->run.arguments, order->setup.edits, "-mg"), "7"))
        trial.outcome = (struct outcome){STATUS_ERROR, STAGE_COMPILE, CHECK_MODEL, "exit status 1"};
    if (is_alone && any_is(routes, world->tiny))
        trial.outcome = (struct outcome){STATUS_BUSY, STAGE_COMPILE, CHECK_MODEL, "out of memory"};
    if (is_alone && any_is(routes, world->small)) trial.answers.offloaded = 16;
    trial.answers.confidence = is_wrong ? 1000 : 950000;
    APPEND(m->arena, trial.answers.rows, is_wrong ? "2:1000000" : "1:1000000");
    if (!order->run.moment) return trial;

    /* Each card has its share of the layers, and they work in turn. */
    double seconds = routes.count ? 0 : 1 / speed_of(m->arena, world, "cpu");
    EACH (const char *, route, routes)
        seconds += 1 / speed_of(m->arena, world, *route) / (double)routes.count;
    if (trial.answers.offloaded < trial.answers.layers) seconds *= 4;
    uint64_t mean = (uint64_t)(1000 / seconds + 0.5);
    trial.answers.generation = (struct rate){128, 5, mean, mean * world->spread / 100};
    trial.answers.prompt = (struct rate){512, 5, 10 * mean, mean * world->spread / 10};
    return trial;
}

static struct trial answer(const struct machine *m, const struct world *world,
                           const struct order *order)
{
    if (order->action == ACTION_MODEL) return serve(m, world, order);
    if (order->action == ACTION_MEASURE) {
        struct trial trial = {*order, .outcome.status = STATUS_OK};
        bool is_loaded = order->run.moment && gv_matches(order->run.moment, world->loaded);
        APPEND(m->arena, trial.answers.loads, (struct load){"0000:01:00.0", is_loaded ? 90 : 5});
        return trial;
    }
    struct trial trial = carry_out(m, order);
    EACH (struct sighting, seen, trial.sightings)
        seen->free_bytes = GIB(16) - (gv_same(seen->name, "A") ? world->taken : 0);
    return trial;
}

static void decide(struct machine *m, const char *options, const struct world *world)
{
    set_command(m, gv_trim(m->arena, gv_format(m->arena, "llama-cli -m m.gguf %s", options)));
    m->survey.inventory.program.model = (struct model){.is_named = true,
                                                       .name = "m.gguf",
                                                       .bytes = GIB(8),
                                                       .options = gv_split(m->arena, options, ' ')};
    m->survey.trials.count = 0;
    for (int round = 0;; round++) {
        order_list wanted = {0};
        assert_true(round < 200);
        gv_decide(m->arena, &m->survey, m->rules, &m->request, &wanted, &m->plan);
        if (!wanted.count) break;
        EACH (const struct order, order, wanted) {
            if (order->action == ACTION_MODEL && order->run.moment)
                assert_int_equal(wanted.count, 1);
            APPEND(m->arena, m->survey.trials, answer(m, world, order));
        }
    }
}

/* Keeps the result as the library would, through its JSON. */
static const struct plan_bench *bench(struct machine *m, const char *options, struct world world)
{
    m->request.benches = true;
    decide(m, options, &world);
    m->request.benches = false;
    const struct plan_bench *result = m->plan.bench;
    assert_non_null(result);
    struct lesson lesson = {.ranking = &result->ranking}, read = {0};
    const char *json = gv_encode(m->arena, &gv_lesson_shape, &lesson);
    assert_null(gv_decode(m->arena, &gv_lesson_shape, json, strlen(json), &read));
    if (result->is_kept) APPEND(m->arena, m->survey.lessons, read);
    return result;
}

/* Where the program computes under the plan. A replay has to agree. */
static const char *launch(struct machine *m, const char *options, struct world world)
{
    decide(m, options, &world);
    struct plan replayed;
    gv_decide(m->arena, &m->survey, m->rules, &m->request, NULL, &replayed);
    assert_true(gv_same_setup(&replayed.setup, &m->plan.setup));
    struct order order = {.run.arguments = m->plan.command, .setup = m->plan.setup};
    return gv_text_or(gv_join(m->arena, routes_in_use(m, &order), " "), "cpu");
}

static const char *choice_line(const struct machine *m)
{
    EACH (const struct notice, notice, m->plan.notices)
        if (notice->topic == TOPIC_CHOICE) return notice->text;
    return NULL;
}

static const char *names_in(struct arena *arena, const struct plan_bench *result)
{
    text_list names = {0};
    EACH (const struct contender, one, result->ranking.contenders) APPEND(arena, names, one->name);
    return gv_join(arena, names, ", ");
}

static const struct contender *row(const struct plan_bench *result, const char *name)
{
    EACH (const struct contender, one, result->ranking.contenders)
        if (gv_same(one->name, name)) return one;
    fail_msg("there is no set called %s", name);
    return NULL;
}

static void every_route_all_together_and_the_cpu_are_timed(void **state)
{
    struct machine *m = with_cards(*state, "cuda,vulkan", "A B");
    const struct plan_bench *result =
        bench(m, "", (struct world){.speeds = "A-cuda=100 B-cuda=25 *-vulkan=50 cpu=20"});
    assert_string_equal(names_in(*state, result),
                        "A (cuda) + B (cuda), A (cuda), B (cuda), A (vulkan), B (vulkan), "
                        "A (vulkan) + B (vulkan), the CPU");
    const uint64_t speeds[] = {40, 100, 25, 50, 50, 50, 20};
    for (size_t i = 0; i < COUNT(speeds); i++) {
        const struct contender *one = &result->ranking.contenders.at[i];
        assert_int_equal(one->generation.mean, speeds[i] * 1000);
        assert_true(one->correct == IS_SO && one->fits == IS_SO);
        assert_true(one->is_usual == (i == 0) && one->is_chosen == (i == 1));
    }
}

static void the_fastest_set_is_used_and_says_why(void **state)
{
    static const char *const cases[][4] = {
        {"A B", "A-cuda=100 B-cuda=25", "A-cuda", "2.5 times as fast as A (cuda) + B (cuda)"},
        {"A B", "A-cuda=25 B-cuda=100", "B-cuda", "using B (cuda"},
        {"A", "A-cuda=100 A-vulkan=125", "A-vulkan", "25% faster than A (cuda)"},
        {"A", "A-*=10 cpu=30", "cpu", "using the CPU: in `gpuvet bench` this was 3.0 times"},
        {"A Shared", "A-*=10 Shared-cuda=30", "Shared-cuda", "using Shared (cuda"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct machine *m = with_cards(*state, "cuda,vulkan", cases[i][0]);
        const struct world world = {.speeds = cases[i][1]};
        bench(m, "", world);
        assert_string_equal(launch(m, "", world), cases[i][2]);
        assert_mentions(choice_line(m), cases[i][3]);
        assert_string_equal(warnings_of(m), "");
        size_t runs = 0;
        EACH (const struct trial, trial, m->survey.trials)
            runs += trial->order.action == ACTION_MODEL;
        assert_int_equal(runs, !gv_same(cases[i][2], "cpu"));
    }
}

static void a_small_or_doubtful_gain_changes_nothing(void **state)
{
    static const struct {
        struct world world;
        const char *uses, *says;
    } cases[] = {
        {{.speeds = "A-cuda=100 A-vulkan=109"}, "A-cuda", "only 9% faster"},
        {{.speeds = "A-cuda=100 A-vulkan=111"}, "A-vulkan", "11% faster"},
        {{.speeds = "A-cuda=100 A-vulkan=130", .spread = 14}, "A-cuda", "the runs vary by more"},
        {{.speeds = "A-cuda=100 A-vulkan=130", .spread = 12}, "A-vulkan", "30% faster"},
        {{.speeds = "A-cuda=100 A-vulkan=30"}, "A-cuda", "as without a bench"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct machine *m = with_cards(*state, "cuda,vulkan", "A");
        assert_mentions(bench(m, "", cases[i].world)->choice, cases[i].says);
        assert_string_equal(launch(m, "", cases[i].world), cases[i].uses);
    }
}

static void a_clear_gain_is_taken_where_a_larger_one_is_doubtful(void **state)
{
    struct machine *m = with_cards(*state, "cuda,vulkan", "A");
    const struct world world = {.speeds = "A-cuda=100 A-vulkan=150 cpu=200"};
    bench(m, "", world);
    EACH (struct contender, one, m->survey.lessons.at->ranking->contenders)
        if (!one->routes.count) one->overall.spread = one->overall.mean;
    assert_string_equal(launch(m, "", world), "A-vulkan");
}

static void a_fast_set_that_fails_never_wins(void **state)
{
    const char *speeds = "A-cuda=100 A-vulkan=300";
    const struct world worlds[] = {{speeds, .wrong = "A-vulkan"}, {speeds, .tires = "A-vulkan"}};
    for (size_t i = 0; i < COUNT(worlds); i++) {
        struct machine *m = with_cards(*state, "cuda,vulkan", "A");
        assert_int_equal(row(bench(m, "", worlds[i]), "A (vulkan)")->correct, IS_NOT_SO);
        assert_string_equal(launch(m, "", worlds[i]), "A-cuda");
    }
    /* Nor one that has gone wrong since. */
    struct machine *m = with_cards(*state, "cuda,vulkan", "A");
    bench(m, "", (struct world){.speeds = speeds});
    assert_string_equal(launch(m, "", worlds[0]), "A-cuda");
    assert_null(m->plan.speed);
}

static void a_usual_set_that_fails_in_the_longer_run_is_left(void **state)
{
    struct machine *m = with_cards(*state, "cuda,vulkan", "A");
    const struct world world = {"A-cuda=100 A-vulkan=30", .tires = "A-cuda"};
    bench(m, "", world);
    assert_string_equal(launch(m, "", world), "A-vulkan");
    assert_mentions(choice_line(m), "the model failed on A (cuda)");
}

static void what_fails_everywhere_is_held_against_no_card(void **state)
{
    const struct world worlds[] = {{.refuses = true}, {.tires = "*"}};
    for (size_t i = 0; i < COUNT(worlds); i++) {
        const struct plan_bench *result = bench(with_cards(*state, "cuda", "A B"), "", worlds[i]);
        assert_int_equal(result->ranking.contenders.count, 4);
        EACH (const struct contender, one, result->ranking.contenders)
            assert_true(one->correct != IS_NOT_SO && !one->overall.mean && one->note);
        assert_false(result->is_kept);
    }
}

static void a_bench_that_did_not_time_the_usual_set_replaces_no_other(void **state)
{
    struct machine *m = with_cards(*state, "cuda", "A B");
    const struct world world = {.speeds = "A-*=100 B-*=25"};
    bench(m, "", world);
    const struct plan_bench *result = bench(m, "-sm none -mg 7", world);
    assert_int_equal(row(result, "A (cuda)")->correct, IS_UNKNOWN);
    assert_int_equal(row(result, "the CPU")->correct, IS_SO);
    assert_string_equal(launch(m, "", world), "A-cuda");
}

static void a_bench_of_one_card_leaves_that_of_all_in_force(void **state)
{
    struct machine *m = with_cards(*state, "cuda", "A B");
    const struct world world = {.speeds = "A-*=100 B-*=25"};
    bench(m, "", world);
    m->request.devices = gv_split(*state, "02:00.0", ',');
    assert_true(bench(m, "", world)->is_kept);
    m->request.devices.count = 0;
    assert_string_equal(launch(m, "", world), "A-cuda");
}

static void the_cpu_gives_its_reference_once(void **state)
{
    struct machine *m = with_cards(*state, "cuda,vulkan", "A B");
    m->request.deep = true;
    bench(m, "", (struct world){.speeds = "cpu=1000"});
    size_t references = 0;
    EACH (const struct trial, trial, m->survey.trials)
        references += trial->order.run.is_reference && !trial->order.run.moment;
    assert_int_equal(references, 1);
}

static void a_set_is_timed_and_launched_with_its_cure(void **state)
{
    struct machine *m = with_cards(*state, "cuda,vulkan", "A");
    const struct world world = {"A-cuda=100 A-vulkan=300", .no_flash = "A-vulkan"};
    assert_mentions(row(bench(m, "", world), "A (vulkan)")->note, "flash attention off");
    assert_string_equal(launch(m, "", world), "A-vulkan");
    assert_string_equal(edit_of(m, "LLAMA_ARG_FLASH_ATTN"), "off");
    m->request.skips_model_check = true;
    assert_string_equal(launch(m, "", world), "A-cuda");
}

static void what_does_not_fit_is_shown_and_not_taken(void **state)
{
    struct machine *m = with_cards(*state, "cuda", "A B");
    const struct world world = {"A-*=100 B-*=25", .tiny = "A-*", .small = "B-*"};
    const struct plan_bench *result = bench(m, "", world);
    assert_int_equal(row(result, "A (cuda)")->fits, IS_NOT_SO);
    assert_int_equal(row(result, "B (cuda)")->fits, IS_PARTLY_SO);
    assert_string_equal(launch(m, "", world), "A-cuda B-cuda");

    bench(m, "", (struct world){.speeds = world.speeds});
    assert_string_equal(launch(m, "-c 512", (struct world){0}), "A-cuda");
    assert_mentions(choice_line(m), "with other options");
    assert_string_equal(launch(m, "-c 99999", (struct world){.small = "A-*"}), "A-cuda B-cuda");
}

static void the_users_own_choice_wins(void **state)
{
    const struct world world = {.speeds = "A-cuda=50 A-vulkan=100 B-cuda=10 B-vulkan=20 cpu=200"};
    struct machine *m = with_cards(*state, "cuda,vulkan", "A B");
    bench(m, "", world);
    const struct request plain = m->request;
    assert_string_equal(launch(m, "", world), "cpu");
    assert_string_equal(launch(m, "-ngl 99", world), "cpu");
    assert_string_equal(launch(m, "-dev CUDA1", world), "B-cuda");
    assert_string_equal(launch(m, "-ts 1,1", world), "A-cuda B-cuda");
    /* Those would make the figures untrue. */
    assert_string_equal(launch(m, "-ngl 4", world), "A-cuda B-cuda");
    assert_string_equal(launch(m, "-t 1", world), "A-vulkan");

    static const char *const cases[][3] = {{"api", "cuda", "A-cuda"},
                                           {"api", "cuda,vulkan", "A-cuda"},
                                           {"device", "01:00.0,02:00.0", "A-vulkan B-vulkan"},
                                           {"device", "02:00.0", "B-vulkan"},
                                           {"exclude", "01:00.0", "B-vulkan"},
                                           {"", "", "A-vulkan"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        m->request = plain;
        text_list values = gv_split(*state, cases[i][1], ',');
        if (*cases[i][0] == 'a') m->request.apis = values;
        if (*cases[i][0] == 'd') m->request.devices = values;
        if (*cases[i][0] == 'e') m->request.excluded = values;
        m->request.require_gpu = !strchr("ad", *cases[i][0]) || !*cases[i][0];
        assert_string_equal(launch(m, "", world), cases[i][2]);
    }
}

static void of_three_cards_the_slowest_may_go_where_none_holds_the_model(void **state)
{
    struct machine *m = with_cards(*state, "cuda", "A B C");
    const struct world world = {"B-*=5 *=100", .tiny = "*"};
    bench(m, "", (struct world){"cpu=1 B-*=5 *=100", .small = "*"});
    assert_string_equal(launch(m, "", world), "A-cuda C-cuda");
}

static void a_busy_card_is_named_and_nothing_is_kept(void **state)
{
    const char *speeds = "A-cuda=100 B-cuda=25";
    static const char *const moments[] = {"*set 1 of*", "*set 3 of*", "the end", "never"};
    for (size_t i = 0; i < COUNT(moments); i++) {
        struct machine *m = with_cards(*state, "cuda", "A B");
        APPEND(*state, m->survey.inventory.loaders, (struct loader){MEMORY_GAUGE, "libnvml.so"});
        const struct plan_bench *result =
            bench(m, "", (struct world){speeds, .loaded = moments[i]});
        bool is_idle = gv_same(moments[i], "never");
        assert_int_equal(result->is_kept, is_idle);
        assert_int_equal(row(result, "A (cuda)")->is_chosen, is_idle);
        if (!is_idle) assert_mentions(result->busy.at[0], "A was busy with other work");
    }
    struct machine *m = with_cards(*state, "cuda", "A B");
    assert_true(bench(m, "", (struct world){speeds, .taken = GIB(2)})->is_kept);
    const struct plan_bench *result = bench(m, "", (struct world){speeds, .taken = GIB(6)});
    assert_false(result->is_kept);
    assert_mentions(result->busy.at[0], "held 6 GiB");
}

static void a_whole_request_is_as_slow_as_its_parts(void **state)
{
    (void)state;
    /* One second for the prompt, and three for the answer. */
    struct rate rate = gv_overall_rate((struct rate){.mean = 512000, .spread = 204800},
                                       (struct rate){.mean = 42667});
    assert_in_range(rate.mean, 159990, 160010);
    assert_in_range(rate.spread, 15990, 16010);
}

static void a_slower_cards_name_stays_text(void **state)
{
    struct machine *m = with_cards(*state, "cuda", "A\033c B");
    const struct world world = {.speeds = "A*=10 B*=100"};
    bench(m, "", world);
    launch(m, "", world);
    assert_mentions(choice_line(m), "as fast as A\\x1bc (cuda)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(every_route_all_together_and_the_cpu_are_timed),
        ARENA_TEST(the_fastest_set_is_used_and_says_why),
        ARENA_TEST(a_small_or_doubtful_gain_changes_nothing),
        ARENA_TEST(a_clear_gain_is_taken_where_a_larger_one_is_doubtful),
        ARENA_TEST(a_fast_set_that_fails_never_wins),
        ARENA_TEST(a_usual_set_that_fails_in_the_longer_run_is_left),
        ARENA_TEST(what_fails_everywhere_is_held_against_no_card),
        ARENA_TEST(a_bench_that_did_not_time_the_usual_set_replaces_no_other),
        ARENA_TEST(a_bench_of_one_card_leaves_that_of_all_in_force),
        ARENA_TEST(the_cpu_gives_its_reference_once),
        ARENA_TEST(a_set_is_timed_and_launched_with_its_cure),
        ARENA_TEST(what_does_not_fit_is_shown_and_not_taken),
        ARENA_TEST(the_users_own_choice_wins),
        ARENA_TEST(a_slower_cards_name_stays_text),
        ARENA_TEST(of_three_cards_the_slowest_may_go_where_none_holds_the_model),
        ARENA_TEST(a_busy_card_is_named_and_nothing_is_kept),
        ARENA_TEST(a_whole_request_is_as_slow_as_its_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
