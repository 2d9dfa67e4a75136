/* Surveys, deciding from them, and the cache. */
#include "api/handles.h"

#include "config/text_file.h"
#include "decide/decide.h"
#include "launch/launch.h"
#include "os/file.h"
#include "os/host.h"
#include "survey/cache_folder.h"
#include "survey/record.h"
#include "survey/survey.h"

#include <stdlib.h>

/* ---- Surveys ---- */

static void pass_line(void *user, enum level level, const char *line)
{
    const gpuvet_request *request = user;
    request->log(request->log_user, (gpuvet_level)level, line);
}

static int pass_progress(void *user, const char *waiting_for, double seconds)
{
    const gpuvet_request *request = user;
    return request->progress(request->progress_user, waiting_for, seconds);
}

/* A shell has statuses of its own for these. */
static gpuvet_result why_bad(struct arena *arena, const struct request *request,
                             variable_list environment)
{
    if (!request->command.count) return GPUVET_BAD_REQUEST;
    const char *name = request->command.at[0];
    struct file_facts facts =
        gv_file_facts(gv_find_executable(arena, name, gv_value(environment, "PATH")));
    if (!facts.exists) return GPUVET_NOT_FOUND;
    return facts.is_executable ? GPUVET_BAD_REQUEST : GPUVET_NOT_EXECUTABLE;
}

static gpuvet_result take(gpuvet_request *request, struct arena *arena, struct survey *survey,
                          struct last_plan *last)
{
    /* A callback may change the request meanwhile. */
    const struct request asked = request->request;
    variable_list environment = gv_program_environment(arena, request);
    if (arena->failed || request->arena.failed) return gv_conclude(request, GPUVET_NO_MEMORY, NULL);
    struct observer observer = {request->log ? pass_line : NULL,
                                request->progress ? pass_progress : NULL, request};
    const char *problem = NULL;
    switch (gv_take_survey(arena, &asked, request->rules, environment, &observer, survey, last,
                           &problem)) {
    case SURVEY_TAKEN: return gv_conclude(request, GPUVET_OK, NULL);
    case SURVEY_BAD_PROGRAM:
        return gv_conclude(request, why_bad(arena, &asked, environment), problem);
    case SURVEY_CANCELLED: return gv_conclude(request, GPUVET_CANCELLED, "cancelled");
    case SURVEY_NO_MEMORY: break;
    }
    return gv_conclude(request, GPUVET_NO_MEMORY, NULL);
}

static gpuvet_result hand_over_survey(gpuvet_result result, gpuvet_survey **survey)
{
    if (result == GPUVET_OK) return result;
    gpuvet_survey_free(*survey);
    *survey = NULL;
    return result;
}

gpuvet_result gpuvet_survey_take(gpuvet_request *request, gpuvet_survey **survey)
{
    if (survey) *survey = NULL;
    if (!request || !survey) return gv_lacks_argument(request);
    gpuvet_survey *made = *survey = calloc(1, sizeof **survey);
    if (!made) return gv_conclude(request, GPUVET_NO_MEMORY, NULL);
    struct last_plan last = {0};
    gpuvet_result result = take(request, &made->arena, &made->survey, &last);
    gv_arena_free(&last.arena);
    return hand_over_survey(result, survey);
}

gpuvet_result gpuvet_survey_load(gpuvet_request *request, const char *path, gpuvet_survey **survey)
{
    if (survey) *survey = NULL;
    if (!request || !survey) return gv_lacks_argument(request);
    gpuvet_survey *made = *survey = calloc(1, sizeof **survey);
    if (!made) return gv_conclude(request, GPUVET_NO_MEMORY, NULL);
    made->replayed = true;
    struct arena scratch = {0};
    const char *text = NULL;
    bool is_input = gv_same(path, "-");
    const char *problem = gv_empty(path) ? "no record is named"
                          : is_input     ? gv_read_text_input(&scratch, &text)
                                         : gv_read_text_file(&scratch, path, &text);
    if (!problem && !scratch.failed)
        problem =
            gv_read_record(&made->arena, is_input ? STANDARD_INPUT : path, text, &made->survey);
    gpuvet_result result = problem ? GPUVET_BAD_FILE : GPUVET_OK;
    if (scratch.failed || made->arena.failed) result = GPUVET_NO_MEMORY;
    result = gv_conclude(request, result, problem);
    gv_arena_free(&scratch);
    return hand_over_survey(result, survey);
}

const char *gpuvet_survey_record(gpuvet_survey *survey)
{
    if (!survey) return NULL;
    if (survey->record) return survey->record;
    struct arena scratch = {0};
    /* A loaded record was made by someone else, whose names this host does not know. */
    struct private_names private_names =
        survey->replayed ? (struct private_names){0} : gv_private_names(&scratch);
    const char *record = gv_write_record(&scratch, &survey->survey, &private_names);
    if (!scratch.failed) survey->record = gv_text_or(gv_copy(&survey->arena, record), NULL);
    gv_arena_free(&scratch);
    return survey->record;
}

void gpuvet_survey_free(gpuvet_survey *survey)
{
    if (!survey) return;
    gv_arena_free(&survey->arena);
    free(survey);
}

/* ---- Deciding ---- */

static void keep_request(gpuvet_plan *plan, const gpuvet_request *request)
{
    gv_arena_share(&plan->arena, &request->arena);
    plan->request = request->request;
    plan->way_in = request->way_in;
    plan->rules = request->rules;
}

static gpuvet_result hand_over_plan(gpuvet_request *request, gpuvet_result result,
                                    gpuvet_plan **plan)
{
    gpuvet_plan *made = *plan;
    if (made->arena.failed || made->decided.failed)
        result = gv_conclude(request, GPUVET_NO_MEMORY, NULL);
    else if (result == GPUVET_OK)
        result = gv_conclude(request, made->plan.bad_request ? GPUVET_BAD_REQUEST : GPUVET_OK,
                             made->plan.bad_request);
    if (result != GPUVET_OK) {
        gpuvet_plan_free(made);
        *plan = NULL;
        return result;
    }
    made->log = request->log;
    made->log_user = request->log_user;
    EACH (const struct notice, notice, made->plan.notices)
        if (request->log) pass_line(request, notice->level, notice->text);
    return GPUVET_OK;
}

gpuvet_result gpuvet_survey_decide(gpuvet_request *request, gpuvet_survey *survey,
                                   gpuvet_plan **plan)
{
    if (plan) *plan = NULL;
    if (!request || !survey || !plan) return gv_lacks_argument(request);
    gpuvet_plan *made = *plan = calloc(1, sizeof **plan);
    if (!made) return gv_conclude(request, GPUVET_NO_MEMORY, NULL);
    made->replayed = survey->replayed;
    gv_arena_share(&made->arena, &survey->arena);
    keep_request(made, request);
    made->survey = survey->survey;
    if (!made->arena.failed && !request->arena.failed)
        gv_decide(&made->decided, &made->survey, request->rules, &request->request, NULL,
                  &made->plan);
    return hand_over_plan(request, GPUVET_OK, plan);
}

gpuvet_result gpuvet_decide(gpuvet_request *request, gpuvet_plan **plan)
{
    if (plan) *plan = NULL;
    if (!request || !plan) return gv_lacks_argument(request);
    gpuvet_plan *made = *plan = calloc(1, sizeof **plan);
    if (!made) return gv_conclude(request, GPUVET_NO_MEMORY, NULL);
    /* The survey is taken in place, and its last round has already made the plan. */
    keep_request(made, request);
    struct last_plan last = {0};
    gpuvet_result result = take(request, &made->arena, &made->survey, &last);
    made->decided = last.arena;
    made->plan = last.plan;
    return hand_over_plan(request, result, plan);
}

const char *gpuvet_plan_redact(gpuvet_plan *plan, const char *text)
{
    if (!plan || !text) return NULL;
    struct arena scratch = {0};
    struct private_names private_names = gv_private_names(&scratch);
    text = gv_copy(&plan->arena, gv_redact_text(&scratch, &plan->survey, &private_names, text));
    if (scratch.failed || plan->arena.failed) text = NULL;
    gv_arena_free(&scratch);
    return text;
}

/* ---- The cache ---- */

gpuvet_result gpuvet_cache_describe(gpuvet_request *request, const char **json)
{
    if (json) *json = NULL;
    if (!request || !json) return gv_lacks_argument(request);
    struct arena scratch = {0};
    const char *root = gv_cache_folder(&scratch, gv_users_environment(&scratch));
    struct gpuvet_item cache = gv_describe_cache(&scratch, root);
    *json = gv_copy(&request->arena, gv_item_json(&scratch, &cache, JSON_INDENTED));
    gpuvet_result result =
        gv_conclude(request, scratch.failed ? GPUVET_NO_MEMORY : GPUVET_OK, NULL);
    if (result != GPUVET_OK) *json = NULL;
    gv_arena_free(&scratch);
    return result;
}

gpuvet_result gpuvet_cache_clear(gpuvet_request *request)
{
    if (!request) return GPUVET_BAD_REQUEST;
    struct arena scratch = {0};
    const char *root = gv_cache_folder(&scratch, gv_users_environment(&scratch));
    const char *problem = gv_clear_cache(&scratch, root);
    gpuvet_result result = problem ? GPUVET_SYSTEM_ERROR : GPUVET_OK;
    result = gv_conclude(request, scratch.failed ? GPUVET_NO_MEMORY : result, problem);
    gv_arena_free(&scratch);
    return result;
}
