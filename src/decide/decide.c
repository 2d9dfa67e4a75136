#include "decide/decide.h"

#include "decide/deaths/ladder.h"
#include "decide/evidence/bundle.h"
#include "decide/evidence/gather.h"
#include "decide/evidence/remedies.h"
#include "decide/explain/plan.h"
#include "decide/model/report.h"
#include "decide/model/room.h"
#include "decide/recognition.h"
#include "decide/rehearse/user_check.h"
#include "decide/speed/bench.h"
#include "decide/speed/fastest.h"
#include "model/checks.h"

static const char *ggml_version_in(const struct survey *survey)
{
    EACH (const struct trial, trial, survey->trials)
        if (trial->ggml_version) return trial->ggml_version;
    return NULL;
}

/* No time is spent on a device that the user has ruled out. */
static const struct evidence *with_remedies(const struct inquiry *q, const struct evidence *e,
                                            const struct wishes *wishes)
{
    struct revision revision = {0};
    EACH (const struct route, route, e->routes)
        if (gv_may_be_cured(route) && !wishes->devices[route->device->number].exclusion)
            APPEND(q->arena, revision.routes, gv_with_remedies(q, *route));
    return gv_revised(q->arena, e, revision);
}

static struct plan with_model(const struct inquiry *q, const struct evidence *e,
                              const struct stand *stand, const char *room)
{
    const struct program *program = &q->inventory->program;
    const struct plan *plan = &stand->plan;
    if (!plan->devices.count || !plan->devices.at->selected) return *plan;
    if (program->model.is_recalled && q->request->skips_model_check)
        return gv_plan_without_proof(
            q, *plan, "--no-model-check is given, so what it needed before is not applied");
    if (!gv_checks_model(q->request, program))
        return gv_plan_without_proof(q, *plan,
                                     q->request->skips_model_check ? NULL : program->model.problem);
    if (gv_intended(&q->intent, MEANS_REMOTE))
        return gv_plan_without_proof(
            q, *plan, "part of it is for other machines, which a check does not contact");
    struct proof proof = gv_prove_model(q, e, stand, room);
    return gv_waiting(q) ? (struct plan){0} : gv_plan_with_proof(&proof);
}

static struct stand stand_for(const struct inquiry *q, const struct evidence *e,
                              const struct wishes *wishes)
{
    struct stand stand = {.decision = gv_settle(q, e, wishes)};
    if (!gv_waiting(q)) stand.plan = gv_plan_of(e, &stand.decision);
    return stand;
}

static struct plan plan_for(const struct inquiry *q, const struct evidence *e,
                            const struct wishes *wishes, const char *room)
{
    struct wishes all = *wishes;
    all.fastest = NULL;
    const struct stand usual = stand_for(q, e, &all);
    struct stand stand = wishes->fastest ? stand_for(q, e, wishes) : usual;
    stand.usual = &usual;
    return q->has_model && !gv_waiting(q) ? with_model(q, e, &stand, room) : stand.plan;
}

static struct inquiry about(struct inquiry q, const struct inventory *inventory)
{
    q.inventory = inventory;
    q.intent = gv_read_intent(q.arena, inventory, q.request, q.survey->variables);
    q.is_static = gv_program_driver(inventory) != NULL;
    const struct installed *installed = &inventory->program.installed;
    q.bundling = inventory->program.bundle ? gv_family_of(&inventory->program)->bundling : NULL;
    q.has_engine = inventory->program.ggml_base || q.is_static || q.bundling ||
                   (installed->packages.count && !installed->may_use_any_api);
    if (q.bundling) q.rules = gv_translated_rules(&q);
    q.has_model = inventory->program.model.is_named && gv_family_of(&inventory->program)->serving &&
                  !q.intent.computes_nothing;
    return q;
}

static struct plan decide(const struct inquiry *q);

/* A static program that does not tell its devices is one that gpuvet cannot see into. */
static struct plan without_listing(const struct inquiry *q, const struct verdict *listing)
{
    const struct inquiry plain = about(*q, gv_unrecognised(q));
    if (gv_waiting(q)) return (struct plan){0};
    struct plan plan = decide(&plain);
    if (!q->has_model || !plan.devices.count || !plan.devices.at->selected) return plan;
    return gv_plan_without_proof(
        q, plan,
        gv_format(q->arena, "the program does not list its devices (%s)",
                  gv_text_or(listing->outcome.detail, "there is no trial of it")));
}

static struct plan decide(const struct inquiry *q)
{
    const struct plan later = {0};
    const char *no_bench = q->request->benches ? gv_why_no_bench(q) : NULL;
    if (no_bench) return (struct plan){.bad_request = no_bench};
    const struct evidence *e = gv_gather_evidence(q);
    if (!e) return later;
    if (q->is_static && !gv_backend_for(e, "cpu")) return without_listing(q, &e->own_listing);

    const struct wishes wishes = gv_read_wishes(q, e);
    if (gv_waiting(q)) return later;
    if (wishes.bad_request) return (struct plan){.bad_request = wishes.bad_request};

    const struct room room =
        q->has_model && !q->bundling ? gv_measure_room(q, e) : (struct room){.e = e};
    e = with_remedies(q, room.e, &wishes);
    if (gv_waiting(q)) return later;
    e = gv_with_user_check(q, e, &wishes);
    if (gv_waiting(q)) return later;
    e = gv_with_deaths(q, e);

    const struct contest contest = {q, e, &wishes, room.words, .plan_for = plan_for};
    return q->request->benches ? gv_plan_with_bench(contest) : gv_plan_by_kept_bench(contest);
}

/* A record keeps the options that bear on its model, so that a replay needs no command. */
static struct request with_recorded_command(struct arena *arena, struct request request,
                                            const struct program *program)
{
    if (request.command.count > 1 || !program->model.options.count) return request;
    request.command = (text_list){0};
    APPEND(arena, request.command, gv_text_or(gv_base_name(program->path), "program"));
    EACH (const char *, option, program->model.options) APPEND(arena, request.command, *option);
    return request;
}

void gv_decide(struct arena *arena, const struct survey *survey, rule_list rules,
               const struct request *request, order_list *wanted, struct plan *plan)
{
    const struct inventory *inventory = &survey->inventory;
    const struct request asked = with_recorded_command(arena, *request, &inventory->program);
    request = &asked;
    struct needs needs = {.wanted = wanted};
    struct inquiry q = {
        .arena = arena,
        .survey = survey,
        .request = request,
        .rules = rules,
        .speller = {arena, survey->variables, gv_same(inventory->os, "windows")},
        .ggml_version = ggml_version_in(survey),
        .needs = &needs,
    };
    q = about(q, inventory);
    if (q.is_static) q = about(q, gv_recognised(&q));
    *plan = gv_waiting(&q) ? (struct plan){0} : decide(&q);
    EACH (struct notice, notice, plan->notices) notice->text = gv_printable(arena, notice->text);
}
