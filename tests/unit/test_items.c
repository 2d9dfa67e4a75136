/* The getters of gpuvet.h, on a real machine's record. */
#include "gpuvet.h"
#include "unit.h"

static gpuvet_plan *plan_of(gpuvet_request *request, const char *record)
{
    gpuvet_survey *survey = NULL;
    gpuvet_plan *plan = NULL;
    assert_int_equal(gpuvet_survey_load(request, record, &survey), GPUVET_OK);
    assert_int_equal(gpuvet_survey_decide(request, survey, &plan), GPUVET_OK);
    gpuvet_survey_free(survey);
    gpuvet_request_free(request);
    return plan;
}

static void getters_agree_with_those_for_devices(void **state)
{
    (void)state;
    gpuvet_plan *plan = plan_of(gpuvet_request_new(), SOURCE_DIR "/tests/records/h100.json");
    const gpuvet_item *all = gpuvet_plan_item(plan), *device = gpuvet_item_at(all, "devices", 0);
    assert_string_equal(gpuvet_item_text(device, "id"),
                        gpuvet_plan_device_text(plan, 0, GPUVET_DEVICE_ID));
    assert_int_equal(gpuvet_item_number(device, "memory_bytes"),
                     gpuvet_plan_device_memory(plan, 0));
    assert_int_equal(gpuvet_item_number(device, "selected"), 1);
    assert_string_equal(gpuvet_item_text(gpuvet_item_get(device, "kind"), NULL), "discrete");
    assert_string_equal(gpuvet_item_key(gpuvet_item_at(all, NULL, 0)), "format");
    assert_null(gpuvet_item_key(device));

    assert_null(gpuvet_item_at(all, "devices", gpuvet_plan_device_count(plan)));
    assert_null(gpuvet_item_get(all, "no such key"));
    assert_null(gpuvet_item_text(device, "memory_bytes"));
    assert_int_equal(gpuvet_item_number(device, "name"), 0);

    assert_int_equal(gpuvet_item_number(gpuvet_plan_health(plan, 0), "usable"), 1);
    assert_int_equal(gpuvet_item_number(gpuvet_plan_health(plan, 1), "status"), GPUVET_HEALTH_OK);
    assert_int_equal(gpuvet_item_number(gpuvet_plan_health(plan, 2), "status"),
                     GPUVET_HEALTH_DEGRADED);
    gpuvet_plan_free(plan);
}

static void a_crash_is_a_failure_and_a_fault_of_health(void **state)
{
    (void)state;
    gpuvet_plan *plan =
        plan_of(gpuvet_request_new(), SOURCE_DIR "/tests/records/h100-llama-no-jit.json");
    const gpuvet_item *device = gpuvet_item_at(gpuvet_plan_item(plan), "devices", 0), *route = NULL;
    int failures = 0;
    for (size_t i = 0; (route = gpuvet_item_at(device, "routes", i)) != NULL; i++) {
        assert_int_equal(gpuvet_item_failed(route),
                         gv_same(gpuvet_item_text(route, "status"), "crashed"));
        failures += gpuvet_item_failed(route);
    }
    assert_int_equal(failures, 1);
    const gpuvet_item *fault = gpuvet_item_at(gpuvet_plan_health(plan, 0), "faults", 0);
    assert_mentions(gpuvet_item_text(fault, NULL), "through cuda");
    gpuvet_plan_free(plan);
}

/* A program that is written against 0.1 may start the plan's command itself. */
static void the_command_keeps_its_launchers_and_env_becomes_edits(void **state)
{
    gpuvet_request *request = gpuvet_request_new();
    const char *const command[] = {"env", "A=1", "nice", "-n", "5", "true", "-x", NULL};
    assert_int_equal(gpuvet_request_set_command(request, command), GPUVET_OK);
    gpuvet_plan *plan = plan_of(request, SOURCE_DIR "/tests/records/h100.json");
    const gpuvet_item *all = gpuvet_plan_item(plan), *word = NULL;
    text_list words = {0};
    while ((word = gpuvet_item_at(all, "command", words.count)) != NULL)
        APPEND(*state, words, gpuvet_item_text(word, NULL));
    assert_string_equal(gv_join(*state, words, " "), "nice -n 5 true -x");
    assert_string_equal(gpuvet_item_text(gpuvet_item_get(all, "env"), "A"), "1");
    gpuvet_plan_free(plan);
}

static void for_replaces_all_of_a_command(void **state)
{
    (void)state;
    gpuvet_request *request = gpuvet_request_new();
    gpuvet_request_set_command(request, (const char *[]){"env", "A=1", "nice", "true", NULL});
    gpuvet_request_set(request, "for", "false");
    gpuvet_plan *plan = plan_of(request, SOURCE_DIR "/tests/records/h100.json");
    const gpuvet_item *all = gpuvet_plan_item(plan);
    assert_string_equal(gpuvet_item_text(gpuvet_item_at(all, "command", 0), NULL), "false");
    assert_null(gpuvet_item_get(gpuvet_item_get(all, "env"), "A"));
    gpuvet_plan_free(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(getters_agree_with_those_for_devices),
        ARENA_TEST(a_crash_is_a_failure_and_a_fault_of_health),
        ARENA_TEST(the_command_keeps_its_launchers_and_env_becomes_edits),
        ARENA_TEST(for_replaces_all_of_a_command),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
