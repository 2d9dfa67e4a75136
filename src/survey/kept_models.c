#include "survey/kept_models.h"

#include "base/spelling.h"
#include "program/family.h"
#include "program/serving.h"
#include "program/text_api.h"
#include "survey/lessons.h"

static const struct text_api *api_of(const struct program *program)
{
    const struct serving *serving = gv_family_of(program)->serving;
    return serving && program->path ? serving->text_api : NULL;
}

static struct model find_one(struct arena *arena, const struct program *program, const char *name,
                             variable_list environment)
{
    return api_of(program)->find(arena, program, (text_list){&name, 1, 1}, environment);
}

const char *gv_add_stored_models(struct arena *arena, const struct request *request,
                                 variable_list environment, struct inventory *inventory)
{
    struct program *program = &inventory->program;
    if (!api_of(program))
        return request->model ? "--model names a model in a server's store: add --for with that "
                                "server, or for a file give the whole command after --"
                              : NULL;
    bool is_launch = request->purpose == PURPOSE_LAUNCH && !request->benches;
    text_list names = {0}, manifests = {0};
    if (request->model) {
        struct model asked = find_one(arena, program, request->model, environment);
        if (asked.problem && !is_launch)
            return gv_format(arena, "--model %s: %s", gv_brief_quote(arena, request->model),
                             asked.problem);
        APPEND(arena, names, request->model);
        manifests = asked.stored;
    }
    size_t given = names.count;
    text_list warnings = {0}; /* the survey gives them */
    const lesson_list lessons = gv_recall_lessons(arena, environment, inventory, &warnings);
    EACH (const struct lesson, lesson, lessons) {
        if (!lesson->model || (given && !is_launch) || request->benches) continue;
        /* It may have been removed, or be in another store. */
        struct model kept = find_one(arena, program, lesson->model, environment);
        if (kept.problem || !kept.stored.count || gv_list_has(manifests, kept.stored.at[0]))
            continue;
        APPEND(arena, names, lesson->model);
        APPEND(arena, manifests, kept.stored.at[0]);
    }
    if (!names.count) return NULL;
    gv_sort(names);
    program->model = api_of(program)->find(arena, program, names, environment);
    program->model.is_recalled = names.count > given;
    return NULL;
}

void gv_note_stored_model(const struct surveyor *surveyor, const struct plan *plan)
{
    struct arena *arena = surveyor->arena;
    const struct model *model = &surveyor->survey->inventory.program.model;
    const char *name = surveyor->request->model;
    if (!name || !(plan->model || plan->speed) || model->is_recalled || !model->stored.count)
        return;
    const struct plan_model check = plan->model ? *plan->model : (struct plan_model){0};
    enum status status = check.status;
    /* A launch has to know the model to follow its bench. */
    bool has_needs = plan->speed && model->is_only_stored;
    EACH (const struct model_attempt, attempt, check.attempts)
        has_needs |= gv_failed(attempt->attempt.outcome.status);

    const char *where = gv_format(arena, "(%s)", model->stored.at[0]);
    text_list forgotten = {0};
    if (!has_needs && status == STATUS_OK)
        gv_forget_lessons(arena, surveyor->environment, where, &forgotten);
    /* Then it is the model that is broken, and the plan is as without it. */
    if (!has_needs || gv_failed(status)) return;
    /* A new driver is a reason to check it again, not to forget it. */
    const struct inventory no_drivers = {0};
    const char *problem = gv_keep_lesson(
        arena, surveyor->environment, &no_drivers, (struct lesson){.model = name},
        (struct keeping){"model", gv_hash(0, where),
                         .summary = gv_format(arena, "that launches check %s %s", name, where)});
    if (problem)
        gv_log(surveyor, LEVEL_WARNING, "later launches need --model %s: %s", name, problem);
    else
        gv_log(surveyor, LEVEL_INFO, "later launches keep what %s needs, until `gpuvet forget %s`",
               name, name);
}
