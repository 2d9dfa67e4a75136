/* A bench: a survey that also times the model, and the keeping of what it shows. */
#include "api/handles.h"

#include "survey/lessons.h"

/* A change to any of these may change which set is the fastest. */
static text_list basis_of(struct arena *arena, const struct inventory *inventory)
{
    text_list files = {0};
    const struct model *model = &inventory->program.model;
    /* Pulling a stored model writes its manifest anew, even if nothing has changed. */
    EACH (const char *, file, model->files)
        if (!gv_list_has(model->stored, *file)) gv_add_once(arena, &files, *file);
    EACH (const struct driver, driver, inventory->drivers)
        gv_add_once(arena, &files, driver->library);
    return files;
}

static void keep(const gpuvet_request *request, gpuvet_plan *plan)
{
    struct arena *arena = &plan->arena;
    struct plan_bench *bench = plan->plan.bench;
    const struct inventory *inventory = &plan->survey.inventory;
    struct keeping keeping = {
        .kind = "speed",
        .summary = gv_format(arena, "the speeds of %s in %s", bench->model, bench->program),
        .files = basis_of(arena, inventory),
        .is_for_model = true};
    /* A bench under --device or --exclude does not replace one of all devices. */
    EACH (const struct contender, one, bench->ranking.contenders)
        if (one->is_usual) keeping.key = gv_hash(0, gv_join(arena, one->routes, ","));
    const char *problem = gv_keep_lesson(arena, gv_program_environment(arena, request), inventory,
                                         (struct lesson){.ranking = &bench->ranking}, keeping);
    bench->is_kept = !problem;
    if (problem) APPEND(&plan->decided, bench->remarks, problem);
}

/* Nothing is about to be started, so the line that says what is used would be out of place. */
static void log_notices(const gpuvet_plan *plan)
{
    EACH (const struct notice, notice, plan->plan.notices)
        if (plan->log && notice->topic != TOPIC_CHOICE)
            plan->log(plan->log_user, (gpuvet_level)notice->level, notice->text);
}

gpuvet_result gpuvet_bench(gpuvet_request *request, gpuvet_plan **plan)
{
    if (plan) *plan = NULL;
    if (!request || !plan) return gv_lacks_argument(request);
    struct request *asked = &request->request;
    const struct request before = *asked;
    asked->benches = true;
    asked->skips_model_check = false;
    asked->purpose = PURPOSE_LAUNCH;
    gpuvet_survey *survey = NULL;
    gpuvet_result result = gpuvet_survey_take(request, &survey);

    void (*log)(void *, gpuvet_level, const char *) = request->log;
    request->log = NULL;
    if (result == GPUVET_OK) result = gpuvet_survey_decide(request, survey, plan);
    gpuvet_survey_free(survey);
    request->log = log;
    asked->benches = false;
    asked->skips_model_check = before.skips_model_check;
    asked->purpose = before.purpose;

    gpuvet_plan *made = *plan;
    if (!made) return result;
    made->log = log;
    if (made->plan.bench && made->plan.bench->is_kept) keep(request, made);
    log_notices(made);
    if (!made->arena.failed && !made->decided.failed) return GPUVET_OK;
    gpuvet_plan_free(made);
    *plan = NULL;
    return gv_conclude(request, GPUVET_NO_MEMORY, NULL);
}

const char *gpuvet_plan_bench_json(gpuvet_plan *plan)
{
    const gpuvet_item *bench = gpuvet_item_get(gpuvet_plan_item(plan), "bench");
    const char *json = bench ? gv_item_json(&plan->arena, bench, JSON_INDENTED_ASCII) : NULL;
    return gv_text_or(json, NULL);
}
