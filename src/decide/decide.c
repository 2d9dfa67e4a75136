#include "decide/decide.h"

#include "decide/evidence/gather.h"
#include "decide/evidence/remedies.h"
#include "decide/explain/plan.h"
#include "decide/rehearse/user_check.h"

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

static struct plan decide(const struct inquiry *q)
{
    const struct plan later = {0};
    const struct evidence *e = gv_gather_evidence(q);
    if (!e) return later;

    const struct wishes wishes = gv_read_wishes(q, e);
    if (gv_waiting(q)) return later;
    if (wishes.bad_request) return (struct plan){.bad_request = wishes.bad_request};

    e = with_remedies(q, e, &wishes);
    if (gv_waiting(q)) return later;
    e = gv_with_user_check(q, e, &wishes);
    if (gv_waiting(q)) return later;

    const struct decision decision = gv_settle(q, e, &wishes);
    return gv_waiting(q) ? later : gv_plan_of(e, &decision);
}

void gv_decide(struct arena *arena, const struct survey *survey, rule_list rules,
               const struct request *request, order_list *wanted, struct plan *plan)
{
    const struct inventory *inventory = &survey->inventory;
    struct needs needs = {.wanted = wanted};
    const struct inquiry q = {
        .arena = arena,
        .survey = survey,
        .inventory = inventory,
        .request = request,
        .rules = rules,
        .intent = gv_read_intent(arena, inventory, request, survey->variables),
        .speller = {arena, survey->variables, gv_same(inventory->os, "windows")},
        .has_ggml = inventory->program.ggml_base != NULL,
        .ggml_version = ggml_version_in(survey),
        .needs = &needs,
    };
    *plan = decide(&q);
}
