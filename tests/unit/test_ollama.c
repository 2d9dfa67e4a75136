/* Ollama's folders and variables, on machines that exist only as data. */
#include "pretend.h"
#include "unit.h"

#define AMD_CARD card("RX 7900", "0000:03:00.0", VENDOR_AMD)
#define NVIDIA_CARD card("RTX 4090", "0000:01:00.0", VENDOR_NVIDIA)

enum layout { OLD, NEW_LAYOUT };

/* `parts` is a list of FOLDER/API, with commas. */
static struct machine *with_ollama(struct arena *arena, enum layout layout, const char *parts)
{
    struct machine *m = new_machine(arena, "linux");
    m->survey.inventory.program =
        (struct program){.path = "/usr/bin/ollama",
                         .folder = "/usr/bin",
                         .family = "Ollama",
                         .bundle = "/usr/lib/ollama",
                         .ggml = layout == OLD ? NULL : "/usr/lib/ollama/libggml.so",
                         .ggml_base = "/usr/lib/ollama/libggml-base.so",
                         .loads_plugins = true};
    text_list names = gv_split(arena, parts, ',');
    EACH (const char *, name, names) {
        const char *api = gv_base_name(*name);
        const char *path =
            gv_format(arena, "/usr/lib/ollama/%s/libggml-%s.so", gv_folder_of(arena, *name), api);
        APPEND(arena, m->survey.inventory.drivers,
               (struct driver){.id = path, .api = api, .library = path, .form = FORM_PLUGIN});
    }
    const char *cpu = "/usr/lib/ollama/libggml-cpu.so";
    APPEND(arena, m->survey.inventory.drivers,
           (struct driver){.id = cpu, .api = "cpu", .library = cpu, .form = FORM_PLUGIN});
    set_command(m, "ollama serve");
    return m;
}

static struct gpu *add_amd_card(struct machine *m)
{
    add_gpu(m, add_driver(m, "vulkan", "libvulkan_radeon.so"), AMD_CARD);
    return add_gpu(m, add_driver(m, "hip", "libamdhip64.so.7"), AMD_CARD);
}

static void vulkan_is_off_beside_a_better_route(void **state)
{
    for (enum layout layout = OLD; layout <= NEW_LAYOUT; layout++) {
        struct machine *m = with_ollama(*state, layout, "rocm/hip,vulkan/vulkan");
        add_amd_card(m);
        vet(m);
        assert_string_equal(chosen(m), "hip:RX 7900");
        assert_string_equal(edit_of(m, "OLLAMA_VULKAN"), layout == OLD ? "(none)" : "0");
        assert_int_equal(m->plan.setup.edits.count, layout != OLD);
        assert_string_equal(warnings_of(m), "");
    }
}

static void vulkan_takes_over_from_a_route_that_fails(void **state)
{
    for (enum layout layout = OLD; layout <= NEW_LAYOUT; layout++) {
        struct machine *m = with_ollama(*state, layout, "rocm/hip,vulkan/vulkan");
        add_amd_card(m)->failure = MISCOMPUTES;
        vet(m);
        assert_string_equal(chosen(m), "vulkan:RX 7900");
        assert_string_equal(edit_of(m, "OLLAMA_VULKAN"), layout == OLD ? "1" : "(none)");
        assert_string_equal(edit_of(m, "ROCR_VISIBLE_DEVICES"), "-1");
        assert_true(m->plan.rehearsed);
    }
}

static void a_folder_that_the_user_turned_off_is_no_route(void **state)
{
    struct machine *m = with_ollama(*state, NEW_LAYOUT, "vulkan/vulkan");
    set_variable(m, "OLLAMA_VULKAN", "0");
    m->survey.inventory.drivers.at->problem =
        (struct outcome){STATUS_MASKED, .detail = "OLLAMA_VULKAN"};
    add_gpu(m, add_driver(m, "vulkan", "libvulkan_radeon.so"), AMD_CARD);
    vet(m);
    assert_string_equal(chosen(m), "");
    assert_warns(m, "OLLAMA_VULKAN=0");
}

static void only_some_integrated_gpus_need_admitting(void **state)
{
    static const char *const cases[][3] = {
        {"hip", "gfx1103", "1"}, {"hip", "gfx1151", "(none)"}, {"cuda", "sm_121", "(none)"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct machine *m = with_ollama(*state, NEW_LAYOUT, "cuda_v13/cuda,rocm_v7_2/hip");
        add_gpu(m, add_driver(m, cases[i][0], "runtime.so"),
                (struct sighting){.name = "iGPU",
                                  .pci = "0000:0e:00.0",
                                  .architecture = cases[i][1],
                                  .kind = KIND_INTEGRATED});
        vet(m);
        assert_string_equal(chosen(m), gv_format(*state, "%s:iGPU", cases[i][0]));
        assert_string_equal(edit_of(m, "OLLAMA_IGPU_ENABLE"), cases[i][2]);
    }
}

static void both_vendors_keep_their_good_cards(void **state)
{
    struct machine *m = with_ollama(*state, OLD, "cuda_v12/cuda,cuda_v13/cuda,rocm/hip");
    struct pretend_driver *cuda = add_driver(m, "cuda", "libcuda.so.1");
    struct pretend_driver *hip = add_driver(m, "hip", "libamdhip64.so.7");
    add_gpu(m, cuda, card("Bad RTX", "0000:02:00.0", VENDOR_NVIDIA))->failure = MISCOMPUTES;
    add_gpu(m, cuda, NVIDIA_CARD);
    add_gpu(m, hip, card("Bad RX", "0000:04:00.0", VENDOR_AMD))->failure = MISCOMPUTES;
    add_gpu(m, hip, AMD_CARD);
    vet(m);
    assert_string_equal(chosen(m), "cuda:RTX 4090 hip:RX 7900");
    assert_string_equal(edit_of(m, "ROCR_VISIBLE_DEVICES"), "1");
    assert_string_equal(edit_of(m, "OLLAMA_LLM_LIBRARY"), "(none)");
    /* It narrows ROCR's mask for a runner, after which only a list from 0 still holds. */
    assert_true(gv_starts(edit_of(m, "HIP_VISIBLE_DEVICES"), "0"));
    assert_false(gv_contains_any_case(warnings_of(m), "cuda_v12"));
}

static void a_card_that_fails_in_every_folder_pins_none(void **state)
{
    struct machine *m = with_ollama(*state, OLD, "cuda_v12/cuda,cuda_v13/cuda");
    struct pretend_driver *cuda = add_driver(m, "cuda", "libcuda.so.1");
    add_gpu(m, cuda, card("Bad RTX", "0000:02:00.0", VENDOR_NVIDIA))->failure = MISCOMPUTES;
    add_gpu(m, cuda, NVIDIA_CARD);
    vet(m);
    assert_string_equal(chosen(m), "cuda:RTX 4090");
    assert_string_equal(edit_of(m, "OLLAMA_LLM_LIBRARY"), "(none)");
}

static void a_remedy_without_a_variable_of_its_own_is_not_set(void **state)
{
    struct machine *m = with_ollama(*state, NEW_LAYOUT, "rocm/hip");
    add_rules(m, "[small]\napi = hip\nremedy = LLAMA_ARG_UBATCH=8\nreason = x\nsource = y\n");
    struct gpu *gpu = add_gpu(m, add_driver(m, "hip", "libamdhip64.so.7"), AMD_CARD);
    gpu->failure = MISCOMPUTES;
    gpu->cured_by = "LLAMA_ARG_UBATCH";
    vet(m);
    assert_string_equal(chosen(m), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(vulkan_is_off_beside_a_better_route),
        ARENA_TEST(vulkan_takes_over_from_a_route_that_fails),
        ARENA_TEST(a_folder_that_the_user_turned_off_is_no_route),
        ARENA_TEST(only_some_integrated_gpus_need_admitting),
        ARENA_TEST(both_vendors_keep_their_good_cards),
        ARENA_TEST(a_card_that_fails_in_every_folder_pins_none),
        ARENA_TEST(a_remedy_without_a_variable_of_its_own_is_not_set),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
