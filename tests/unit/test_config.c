/* Options, from the API, from settings files and from variables. */
#include "unit.h"

#include "api/handles.h"
#include "base/spelling.h"
#include "config/defaults.h"
#include "config/text_file.h"

/* Gives the text, or the problem. */
static const char *decode(struct arena *arena, const char *bytes, size_t size)
{
    const char *text = NULL, *problem = gv_decode_text(arena, "f", bytes, size, &text);
    return problem ? problem : text;
}
#define DECODED(literal) decode(*state, literal, sizeof(literal) - 1)

static void every_encoding_gives_the_same_text(void **state)
{
    const char *wanted = "x\n\xc3\xa9\xf0\x9f\x98\x80\n";
    assert_string_equal(DECODED("x\n\xc3\xa9\xf0\x9f\x98\x80\n"), wanted);
    assert_string_equal(DECODED("\xef\xbb\xbfx\r\n\xc3\xa9\xf0\x9f\x98\x80\r"), wanted);
    assert_string_equal(DECODED("\xff\xfex\0\r\0\n\0\xe9\0\x3d\xd8\x00\xde\n\0"), wanted);
    assert_string_equal(DECODED("\xfe\xff\0x\0\r\0\n\0\xe9\xd8\x3d\xde\x00\0\n"), wanted);
    assert_string_equal(DECODED("x\0\n\0\xe9\0\x3d\xd8\x00\xde\n\0"), wanted);
    assert_string_equal(DECODED(""), "");
    assert_string_equal(DECODED("\xff\xfe"), "");
}

static void damaged_text_is_refused(void **state)
{
    assert_mentions(DECODED("xy\nz\0"), "f:2: this is not a text file");
    assert_mentions(DECODED("\xff\xfex\0\n\0\x3d\xd8x\0"), "f: cannot read it as UTF-16");
    assert_mentions(DECODED("\xff\xfex\0y"), "f: cannot read it as UTF-16");
}

static void slips_find_their_word(void **state)
{
    text_list words = gv_split(*state, "timeout,busy-timeout,deep,device", ',');
    assert_string_equal(gv_near_miss("timeuot", words), "timeout");
    assert_string_equal(gv_near_miss("devices", words), "device");
    assert_null(gv_near_miss("dip", words));
    assert_string_equal(gv_nearest("busy", words), "busy-timeout");
    assert_null(gv_nearest("colour", words));
}

/* ---- Options ---- */

static int make_request(void **state)
{
    *state = gpuvet_request_new();
    return *state ? 0 : -1;
}

static int free_request(void **state)
{
    gpuvet_request_free(*state);
    return 0;
}

static const struct request *after(gpuvet_request *request, const char *option, const char *value)
{
    if (gpuvet_request_set(request, option, value)) fail_msg("%s", gpuvet_request_error(request));
    return &request->request;
}

static const char *refusal(gpuvet_request *request, const char *option, const char *value)
{
    assert_int_equal(gpuvet_request_set(request, option, value), GPUVET_BAD_REQUEST);
    return gpuvet_request_error(request);
}

static const char *joined(gpuvet_request *request, text_list list)
{
    return gv_join(&request->arena, list, "|");
}

static void apis_take_aliases_and_unknown_backends(void **state)
{
    assert_string_equal(joined(*state, after(*state, "api", "ROCm, Level_Zero,hip,my_npu")->apis),
                        "hip|level-zero|my_npu");
    assert_string_equal(joined(*state, after(*state, "api", "musa")->apis), "musa");
    assert_mentions(refusal(*state, "api", "cuda,vulcan"), "did you mean \"vulkan\"");
    assert_mentions(refusal(*state, "api", "cuda vulkan"), "commas");
    assert_mentions(refusal(*state, "api", "npu"), "\"compute\"");
    assert_string_equal(joined(*state, after(*state, "deep", "no")->apis), "musa");
    assert_int_equal(after(*state, "api", "all")->apis.count, 0);
}

static void device_names_may_hold_commas(void **state)
{
    const char *list = "llvmpipe (LLVM 15, 256 bits), \"a, b\",, Bob's GPU,0000:03:00.0";
    assert_string_equal(joined(*state, after(*state, "device", list)->devices),
                        "llvmpipe (LLVM 15, 256 bits)|a, b|Bob's GPU|0000:03:00.0");
    assert_int_equal(after(*state, "device", "")->devices.count, 0);
}

static void numbers_are_strict(void **state)
{
    assert_int_equal(after(*state, "timeout", "2.5")->timeout_ms, 2500);
    assert_int_equal(after(*state, "timeout", ".3 s")->timeout_ms, 300);
    assert_int_equal(after(*state, "Busy_Timeout", "2min")->busy_timeout_ms, 120000);
    static const char *const bad[] = {"0", "-1", "1,5", "nan", "1e3", "s", "99999999999999999999"};
    for (size_t i = 0; i < COUNT(bad); i++)
        assert_mentions(refusal(*state, "timeout", bad[i]), "is not a number of seconds");
    assert_int_equal(after(*state, "max-devices", " 2 ")->max_devices, 2);
    assert_mentions(refusal(*state, "max-devices", "0"), "at least 1");
    assert_mentions(refusal(*state, "max-devices", "two"), "not a number");
}

static void words_set_their_fields(void **state)
{
    assert_int_equal(after(*state, "compute", "NPU, cpu")->compute, COMPUTE_NPU | COMPUTE_CPU);
    assert_mentions(refusal(*state, "compute", "gpus"), "did you mean \"gpu\"");
    assert_true(after(*state, "require-gpu", "True")->require_gpu);
    assert_false(after(*state, "require-gpu", "0")->require_gpu);
    assert_mentions(refusal(*state, "fresh", "maybe\033"), "fresh: \"maybe\\x1b\" is neither");
    assert_mentions(refusal(*state, "exlude", "x"), "did you mean \"exclude\"");

    const struct request *request = after(*state, "purpose", "monitor");
    assert_int_equal(request->purpose, PURPOSE_MONITOR);
    assert_int_equal(after(*state, "purpose", "report")->purpose, PURPOSE_REPORT);
    assert_int_equal(after(*state, "purpose", "launch")->purpose, PURPOSE_LAUNCH);
}

/* ---- Settings and variables ---- */

static const char *apply(gpuvet_request *request, const char *text)
{
    struct settings settings = {&request->arena, &request->request, &request->rules, NULL};
    return gv_apply_settings(&settings, "/etc/s.ini", text, "/home/ada");
}

static void settings_read_as_people_write_them(void **state)
{
    assert_null(apply(*state, "# caf\xe9\n[GPUvet]\n"
                              "  API\t=\xc2\xa0\xe2\x80\x9cvulkan, cuda\xe2\x80\x9d  # best first\n"
                              "--Max_Devices: '2' ; two\n"
                              "require gpu\n"
                              "exclude = GPU#2\n"
                              "check = \"my test\" -x 'a # b' ; true\n"
                              "ggml = lib # here\n"
                              "for = ~/bin/llama-cli"));
    const struct request *request = &((gpuvet_request *)*state)->request;
    assert_string_equal(joined(*state, request->apis), "vulkan|cuda");
    assert_int_equal(request->max_devices, 2);
    assert_true(request->require_gpu);
    assert_string_equal(joined(*state, request->excluded), "GPU#2");
    assert_string_equal(request->check, "\"my test\" -x 'a # b' ; true");
    assert_string_equal(request->ggml, "/etc/lib");
    assert_string_equal(joined(*state, request->command), "/home/ada/bin/llama-cli");
}

static void settings_take_lists_of_other_formats(void **state)
{
    assert_null(apply(*state, "api = [\"vulkan\", 'cuda']\nexclude:\n  - A\n  - \"B, C\"\n"
                              "device =\ncheck = [ -e x ]\n"));
    const struct request *request = &((gpuvet_request *)*state)->request;
    assert_string_equal(joined(*state, request->apis), "vulkan|cuda");
    assert_string_equal(joined(*state, request->excluded), "A|B, C");
    assert_int_equal(request->devices.count, 0);
    assert_string_equal(request->check, "[ -e x ]");
}

static void bad_settings_name_file_line_and_cause(void **state)
{
    assert_mentions(apply(*state, "\n\ntimout = 3"), "/etc/s.ini:3: \"timout\" is not a setting");
    assert_mentions(apply(*state, "api = hip\napi = cuda"), ":2: api is set twice");
    assert_mentions(apply(*state, "device"), ":1: device needs a value");
    assert_mentions(apply(*state, "device = \"RTX"), "closing quotation mark");
    assert_mentions(apply(*state, "device = caf\xe9"), ":1: this line is not UTF-8");
    assert_mentions(apply(*state, "[a-rule]"), "rules belong in rules.ini");
    assert_mentions(apply(*state, "purpose = monitor"), "is not a setting");
    assert_mentions(apply(*state, "= 3"), "expected a name");
}

static void variables_are_options_too(void **state)
{
    gpuvet_request *request = *state;
    struct arena *arena = &request->arena;
    variable_list environment = {0};
    text_list warnings = {0};
    struct settings settings = {arena, &request->request, &request->rules, &warnings};
    gv_set(arena, &environment, "GPUVET_MAX_DEVICES", "\"3\" ");
    gv_set(arena, &environment, "GPUVET_API", "");
    gv_set(arena, &environment, "GPUVET_CACHE_DIR", "/x");
    gv_set(arena, &environment, "GPUVET_REQUIRE_GPUS", "1");
    after(request, "api", "hip");
    assert_null(gv_apply_variables(&settings, environment));
    assert_int_equal(request->request.max_devices, 3);
    assert_int_equal(request->request.apis.count, 1);
    assert_string_equal(joined(request, warnings),
                        "ignoring GPUVET_REQUIRE_GPUS; did you mean GPUVET_REQUIRE_GPU?");

    gv_set(arena, &environment, "GPUVET_RESTART", "1");
    assert_null(gv_apply_variables(&settings, environment));
    assert_mentions(joined(request, warnings), "give --restart on the command line");

    gv_set(arena, &environment, "GPUVET_DEEP", "very");
    assert_mentions(gv_apply_variables(&settings, environment), "GPUVET_DEEP: \"very\"");
}

static gpuvet_plan *plan_of_freed_handles(void)
{
    gpuvet_request *request = gpuvet_request_new();
    gpuvet_survey *survey = NULL;
    gpuvet_plan *plan = NULL;
    const char *command[] = {"llama-cli", "--telling-argument", NULL};
    assert_false(
        gpuvet_request_set_command(request, command) ||
        gpuvet_survey_load(request, SOURCE_DIR "/tests/records/h100-llama.json", &survey) ||
        gpuvet_survey_decide(request, survey, &plan));
    gpuvet_survey_free(survey);
    gpuvet_request_free(request);
    return plan;
}

static void a_plan_outlasts_its_request_and_survey(void **state)
{
    gpuvet_plan *plan = plan_of_freed_handles();
    /* Zeroes what has been freed. */
    for (int i = 0; i < 1000; i++) gv_alloc(*state, 1, 1024);
    assert_mentions(gpuvet_plan_json(plan), "--telling-argument");
    assert_mentions(gpuvet_plan_json(plan), "\"os\": \"linux\"");
    gpuvet_plan_free(plan);
}

#define REQUEST_TEST(function) cmocka_unit_test_setup_teardown(function, make_request, free_request)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(every_encoding_gives_the_same_text),
        ARENA_TEST(damaged_text_is_refused),
        ARENA_TEST(slips_find_their_word),
        ARENA_TEST(a_plan_outlasts_its_request_and_survey),
        REQUEST_TEST(apis_take_aliases_and_unknown_backends),
        REQUEST_TEST(device_names_may_hold_commas),
        REQUEST_TEST(numbers_are_strict),
        REQUEST_TEST(words_set_their_fields),
        REQUEST_TEST(settings_read_as_people_write_them),
        REQUEST_TEST(settings_take_lists_of_other_formats),
        REQUEST_TEST(bad_settings_name_file_line_and_cause),
        REQUEST_TEST(variables_are_options_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
