/* old_host PROGRAM ARG...: calls every function of release 0.1, prints what they give, and starts
 * the program. It is compiled against that release's header. */
#include <gpuvet.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MUST(condition) ((condition) ? (void)0 : (puts("failed: " #condition), exit(1)))

static void count_line(void *user, gpuvet_level level, const char *line)
{
    *(int *)user += level == GPUVET_WARNING && strstr(line, "Bad");
}

static int cancel(void *user, const char *waiting_for, double seconds)
{
    (void)user, (void)waiting_for, (void)seconds;
    return 1;
}

static void show(gpuvet_plan *plan)
{
    for (size_t i = 0; i < gpuvet_plan_device_count(plan); i++) {
        const char *api = gpuvet_plan_device_text(plan, i, GPUVET_DEVICE_API);
        const char *label = gpuvet_plan_device_text(plan, i, GPUVET_DEVICE_LABEL);
        MUST(*gpuvet_plan_device_text(plan, i, GPUVET_DEVICE_REASON));
        printf("%s %s %s %d %s %s\n", gpuvet_plan_device_text(plan, i, GPUVET_DEVICE_ID),
               gpuvet_plan_device_text(plan, i, GPUVET_DEVICE_NAME),
               gpuvet_plan_device_text(plan, i, GPUVET_DEVICE_KIND),
               (int)(gpuvet_plan_device_memory(plan, i) >> 30), api ? api : "-",
               label ? label : "-");
    }
}

static void replay(gpuvet_request *request, const char *record)
{
    gpuvet_survey *survey = NULL;
    gpuvet_plan *plan = NULL;
    FILE *file = fopen("saved.json", "w");
    MUST(file && fputs(record, file) >= 0 && fclose(file) == 0);
    MUST(gpuvet_survey_load(request, "absent.json", &survey) == GPUVET_BAD_FILE);
    MUST(gpuvet_survey_load(request, "saved.json", &survey) == GPUVET_OK);
    MUST(gpuvet_survey_decide(request, survey, &plan) == GPUVET_OK);
    MUST(gpuvet_plan_apply(plan) == GPUVET_REFUSED && *gpuvet_plan_error(plan));
    gpuvet_plan_free(plan);
    gpuvet_survey_free(survey);
}

int main(int argc, char **argv)
{
    gpuvet_request *request = gpuvet_request_new();
    gpuvet_survey *survey = NULL;
    gpuvet_plan *plan = NULL;
    const char *json = NULL, *const *entries = NULL, *const absent[] = {"absent", NULL};
    int warnings = 0;
    MUST(argc > 1 && *gpuvet_version() && gpuvet_request_load_defaults(request) == GPUVET_OK);
    MUST(gpuvet_request_set(request, "api", "vulcan") == GPUVET_BAD_REQUEST);
    MUST(strstr(gpuvet_request_error(request), "vulcan"));
    MUST(gpuvet_request_rules(request, &json) == GPUVET_OK && strstr(json, "\"rules\""));
    MUST(gpuvet_request_set_command(request, (const char *const *)argv + 1) == GPUVET_OK);
    MUST(gpuvet_survey_take(request, &survey) == GPUVET_OK);
    replay(request, gpuvet_survey_record(survey));
    gpuvet_survey_free(survey);

    gpuvet_request_on_log(request, count_line, &warnings);
    gpuvet_request_on_progress(request, cancel, NULL); /* no child runs: all is cached */
    MUST(gpuvet_decide(request, &plan) == GPUVET_OK && warnings == 1);
    show(plan);
    MUST(strstr(gpuvet_plan_json(plan), "\"devices\""));
    MUST(strstr(gpuvet_plan_backend(plan, 0), "libggml-hip.so"));
    MUST(gpuvet_plan_edits(plan, &entries) == GPUVET_OK && *entries);
    MUST(gpuvet_plan_environment(plan, &entries) == GPUVET_OK && *entries);
    MUST(gpuvet_cache_describe(request, &json) == GPUVET_OK && *json == '{');
    MUST(gpuvet_cache_clear(request) == GPUVET_OK);
    gpuvet_request_free(request);
    MUST(gpuvet_plan_exec_wrapper(plan, absent, NULL) == GPUVET_NOT_FOUND);
    MUST(fflush(stdout) == 0);
    return (int)gpuvet_plan_exec(plan, NULL);
}
