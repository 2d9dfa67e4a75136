/* Every function of gpuvet.h, given NULL for each handle, each text and the place of each result.
 */
#include "gpuvet.h"
#include "unit.h"

#define assert_bad(call) assert_int_equal(call, GPUVET_BAD_REQUEST)
#define RECORD SOURCE_DIR "/tests/records/h100.json"

static void no_request(void **state)
{
    const char *json = "stale";
    gpuvet_survey *survey = *state;
    gpuvet_plan *plan = *state;
    gpuvet_request_on_log(NULL, NULL, NULL);
    gpuvet_request_on_progress(NULL, NULL, NULL);
    assert_bad(gpuvet_request_set(NULL, "fresh", "yes"));
    assert_bad(gpuvet_request_set_command(NULL, (const char *[]){"true", NULL}));
    assert_bad(gpuvet_request_set_wrapper(NULL, (const char *[]){"true", NULL}, "true"));
    assert_null(gpuvet_rules_item(NULL));
    assert_null(gpuvet_cache_item(NULL));
    assert_bad(gpuvet_request_load_defaults(NULL));
    assert_bad(gpuvet_request_rules(NULL, &json));
    assert_null(json);
    json = "stale";
    assert_bad(gpuvet_cache_describe(NULL, &json));
    assert_bad(gpuvet_cache_clear(NULL));
    assert_bad(gpuvet_bench(NULL, NULL));
    assert_null(gpuvet_plan_bench_json(NULL));
    assert_bad(gpuvet_forget(NULL, NULL, NULL));
    assert_bad(gpuvet_report_death(NULL, NULL, 1, NULL));
    assert_int_equal(gpuvet_plan_hear(NULL, "x", 1), 0);
    assert_bad(gpuvet_survey_take(NULL, &survey));
    assert_null(survey);
    survey = *state;
    assert_bad(gpuvet_survey_load(NULL, RECORD, &survey));
    assert_bad(gpuvet_decide(NULL, &plan));
    assert_true(!json && !survey && !plan);
    assert_non_null(gpuvet_request_error(NULL));
    gpuvet_request_free(NULL);
}

static void no_plan(void **state)
{
    const char *const *entries = *state;
    assert_null(gpuvet_plan_json(NULL));
    assert_null(gpuvet_plan_item(NULL));
    assert_null(gpuvet_plan_health(NULL, 0));
    assert_null(gpuvet_plan_redact(NULL, "text"));
    assert_int_equal(gpuvet_plan_device_count(NULL), 0);
    assert_null(gpuvet_plan_device_text(NULL, 0, GPUVET_DEVICE_NAME));
    assert_int_equal(gpuvet_plan_device_memory(NULL, 0), 0);
    assert_null(gpuvet_plan_backend(NULL, 0));
    assert_bad(gpuvet_plan_apply(NULL));
    assert_bad(gpuvet_plan_exec(NULL, NULL));
    assert_bad(gpuvet_plan_exec_wrapper(NULL, NULL, NULL));
    assert_bad(gpuvet_plan_edits(NULL, &entries));
    assert_null(entries);
    entries = *state;
    assert_bad(gpuvet_plan_environment(NULL, NULL));
    assert_bad(gpuvet_plan_environment(NULL, &entries));
    assert_null(entries);
    assert_string_equal(gpuvet_plan_error(NULL), "there is no plan");
    gpuvet_plan_free(NULL);
}

static void no_item(void **state)
{
    (void)state;
    assert_null(gpuvet_item_get(NULL, "devices"));
    assert_null(gpuvet_item_at(NULL, NULL, 0));
    assert_null(gpuvet_item_text(NULL, NULL));
    assert_null(gpuvet_item_key(NULL));
    assert_int_equal(gpuvet_item_number(NULL, "line"), 0);
    assert_int_equal(gpuvet_item_failed(NULL), 0);
}

static void no_survey_or_no_place_for_a_result(void **state)
{
    gpuvet_request *request = gpuvet_request_new();
    gpuvet_survey *survey = NULL;
    gpuvet_plan *plan = *state;
    assert_int_equal(gpuvet_survey_load(request, RECORD, &survey), GPUVET_OK);
    assert_null(gpuvet_survey_record(NULL));
    assert_bad(gpuvet_survey_decide(request, NULL, &plan));
    assert_null(plan);
    assert_mentions(gpuvet_request_error(request), "NULL");
    assert_bad(gpuvet_survey_decide(request, survey, NULL));
    assert_bad(gpuvet_survey_decide(NULL, survey, &plan));
    assert_bad(gpuvet_survey_take(request, NULL));
    assert_bad(gpuvet_survey_load(request, RECORD, NULL));
    assert_bad(gpuvet_decide(request, NULL));
    assert_bad(gpuvet_request_rules(request, NULL));
    assert_bad(gpuvet_cache_describe(request, NULL));
    assert_int_equal(gpuvet_survey_decide(request, survey, &plan), GPUVET_OK);
    assert_bad(gpuvet_plan_edits(plan, NULL));
    assert_null(gpuvet_plan_redact(plan, NULL));
    gpuvet_plan_free(plan);
    gpuvet_survey_free(survey);
    gpuvet_survey_free(NULL);
    gpuvet_request_free(request);
}

static void no_text(void **state)
{
    gpuvet_request *request = gpuvet_request_new();
    gpuvet_survey *survey = *state;
    assert_bad(gpuvet_request_set(request, NULL, "yes"));
    assert_int_equal(gpuvet_request_set(request, "timeout", NULL), GPUVET_OK);
    assert_bad(gpuvet_request_set_command(request, NULL));
    assert_bad(gpuvet_request_set_wrapper(request, NULL, "true"));
    assert_int_equal(gpuvet_survey_load(request, NULL, &survey), GPUVET_BAD_FILE);
    assert_null(survey);
    gpuvet_request_free(request);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(no_request), ARENA_TEST(no_plan),
        ARENA_TEST(no_item),    ARENA_TEST(no_survey_or_no_place_for_a_result),
        ARENA_TEST(no_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
