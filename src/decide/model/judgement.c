#include "decide/model/judgement.h"

#include "decide/model/distance.h"

/* In millionths. docs/internals/checks.md has the measurements behind them. */
enum {
    LEAST_LIMIT = 12000,
    ENCODERS_LIMIT = 30000,
    CONFIDENT_LIMIT = 60000,
    NOISE_FACTOR = 4,
    ASSUMED_NOISE = 40000, /* where the CPU will not run the model in a second way */
};

/* The model's bytes times the tokens of a batch, up to which the CPU takes a few seconds. */
#define CHEAP_REFERENCE ((uint64_t)1 << 36)

struct order gv_model_order(const struct inquiry *q, const struct evidence *e,
                            const struct plan *plan, route_list routes, struct run_wish wish)
{
    const struct serving *serving = q->intent.family->serving;
    const struct model *model = &q->inventory->program.model;
    struct invocation_parts parts =
        serving->run(q->arena, model, plan->command, plan->setup.edits, wish);
    struct order order = {.action = ACTION_MODEL,
                          .setup = plan->setup,
                          .run = {parts.arguments, serving->micro_batch(model),
                                  .is_reference = wish.kind >= RUN_REFERENCE}};
    order.setup.edits = parts.variables;
    EACH (const struct standing, standing, e->standings) {
        bool counts = gv_is_backend(standing->driver) && gv_is_host_api(standing->driver->api);
        EACH_ROUTE (route, routes) counts |= gv_goes_through(route, standing);
        if (counts) APPEND(q->arena, order.drivers, standing->driver->id);
    }
    return order;
}

static const struct trial *need_reference(const struct testbed *bed, const struct trial *trial,
                                          enum run_kind kind, uint32_t batch)
{
    const struct stand *stand = bed->first->usual;
    struct order order =
        gv_model_order(bed->q, stand->decision.proposal.e, &stand->plan, (route_list){0},
                       (struct run_wish){kind, .context = trial->answers.context});
    order.run.batch = batch;
    return gv_need(bed->q, order);
}

static const struct trial *need_run(const struct testbed *bed, const struct stand *stand,
                                    text_list command, variable_list edits, const char *label)
{
    const struct proposal *p = &stand->decision.proposal;
    struct plan plan = stand->plan;
    plan.command = command;
    plan.setup.edits = edits;
    route_list routes = {0};
    EACH (const struct pick, pick, p->selection.picks)
        if (pick->route) APPEND(bed->q->arena, routes, pick->route);
    struct run_wish wish = {label ? RUN_ALONE : RUN_AS_PLANNED, .label = label};
    struct order order = gv_model_order(bed->q, p->e, &plan, routes, wish);
    order.run.room = bed->room;
    return gv_need(bed->q, order);
}

static bool has_answered(const struct trial *trial)
{
    return trial && trial->outcome.status == STATUS_OK;
}

/* As the system's loader ends a program that lacks a library or a symbol. */
static bool never_started(struct outcome outcome)
{
    return gv_same(outcome.detail, "exit status 127") ||
           gv_contains_any_case(outcome.detail, "DLL");
}

static struct judgement of_failure(const struct testbed *bed, struct judgement judgement)
{
    const struct trial *reference =
        need_reference(bed, judgement.trial, RUN_REFERENCE, judgement.trial->order.run.batch);
    judgement.kind = FOUND_FAULT;
    judgement.cpu_works = has_answered(reference);
    /* A CPU that is only slow has not failed. */
    if (reference && gv_failed(reference->outcome.status) && !reference->spun) {
        judgement.kind = FOUND_FAULT_ON_CPU_TOO;
        judgement.outcome = reference->outcome;
    }
    if (reference && never_started(reference->outcome)) {
        judgement.kind = FOUND_NOTHING;
        judgement.outcome = (struct outcome){.detail = "its server lacks a library or a symbol"};
    }
    return judgement;
}

/* The CPU rounds a quantised model's activations to 8 bits, and a GPU does so otherwise or not at
 * all. No second run on the CPU shows all of that, and it moves sharp predictions most. */
static uint32_t limit_without_noise(const struct model *model, const struct answers *reference)
{
    if (model->task != TASK_GENERATE) return ENCODERS_LIMIT;
    uint64_t confidence = reference->confidence < CONFIDENT ? reference->confidence : CONFIDENT;
    return LEAST_LIMIT + (uint32_t)((CONFIDENT_LIMIT - LEAST_LIMIT) * confidence / CONFIDENT);
}

static bool foresees_far_better(const struct answers *a, const struct answers *b)
{
    return a->confidence >= CONFIDENT && b->confidence < CONFIDENT / 2;
}

static struct judgement compared(const struct testbed *bed, struct judgement judgement,
                                 const struct answers *answers, const struct trial *on_cpu)
{
    const struct answers *reference = &on_cpu->answers;
    judgement.cpu_works = judgement.is_compared = true;
    judgement.distance = gv_distance(answers, reference);
    judgement.limit = limit_without_noise(bed->model, reference);
    if (judgement.distance > judgement.limit) {
        const struct trial *noisy =
            need_reference(bed, judgement.trial, RUN_NOISE, on_cpu->order.run.batch);
        uint32_t noise =
            has_answered(noisy) ? gv_distance(reference, &noisy->answers) : ASSUMED_NOISE;
        judgement.limit += noise * NOISE_FACTOR;
    }
    /* Whichever alone foresees the text is right, however noisy the model is. */
    bool is_correct =
        foresees_far_better(answers, reference) ||
        (judgement.distance <= judgement.limit && !foresees_far_better(reference, answers));
    judgement.kind = is_correct ? FOUND_CORRECT : FOUND_FAULT;
    if (judgement.kind == FOUND_FAULT)
        judgement.outcome = (struct outcome){STATUS_WRONG_RESULT, STAGE_COMPUTE, CHECK_MODEL, NULL};
    return judgement;
}

static bool is_cheap_on_cpu(const struct testbed *bed)
{
    uint64_t bytes = bed->model->bytes;
    return bytes <= CHEAP_REFERENCE / bed->serving->micro_batch(bed->model) ||
           bytes <= CHEAP_REFERENCE / 8192;
}

/* Whether the CPU, given only the short request, foresees no more and answers it alike. */
static bool is_unsure_by_nature(const struct testbed *bed, struct judgement judgement)
{
    const struct trial *reference =
        need_reference(bed, judgement.trial, RUN_REFERENCE, SHORT_REQUEST);
    if (!has_answered(reference) || reference->answers.confidence >= CONFIDENT) return false;
    struct answers last = judgement.trial->answers;
    size_t count = reference->answers.rows.count;
    if (count > last.rows.count) return false;
    last.rows = gv_list_from(last.rows, last.rows.count - count);
    return compared(bed, judgement, &last, reference).kind == FOUND_CORRECT;
}

/* Confidence shows a gross fault. A mild one shows only beside the CPU, which is worth its time
 * where another card could take over. An encoder has nothing but the CPU to be held against. */
static bool wants_reference(const struct testbed *bed, struct judgement judgement)
{
    if (bed->q->request->deep) return true;
    if (judgement.trial->answers.confidence >= CONFIDENT)
        return is_cheap_on_cpu(bed) && gv_count_used(&bed->first->decision.proposal.selection) > 1;
    if (bed->needs_verdict || is_cheap_on_cpu(bed) || bed->model->stored.count > 1) return true;
    return bed->model->task == TASK_GENERATE && !is_unsure_by_nature(bed, judgement) &&
           !gv_waiting(bed->q);
}

static struct judgement of_answers(const struct testbed *bed, struct judgement judgement)
{
    const struct answers *answers = &judgement.trial->answers;
    const struct trial *reference =
        wants_reference(bed, judgement)
            ? need_reference(bed, judgement.trial, RUN_REFERENCE, judgement.trial->order.run.batch)
            : NULL;
    if (has_answered(reference)) return compared(bed, judgement, answers, reference);

    bool is_confident = answers->confidence >= CONFIDENT;
    judgement.kind = is_confident ? FOUND_CORRECT : FOUND_NOTHING;
    if (is_confident && !reference) return judgement;
    judgement.outcome.detail =
        !reference
            ? "it runs, but only --deep compares all of a model of this size with the CPU"
            : gv_format(bed->q->arena, "it runs, but could not be compared with the CPU (%s)",
                        gv_text_or(reference->outcome.detail, "which failed"));
    return judgement;
}

struct judgement gv_judge_model(const struct testbed *bed, const struct stand *stand,
                                text_list command, variable_list edits, const char *label)
{
    struct judgement judgement = {.trial = need_run(bed, stand, command, edits, label)};
    if (!judgement.trial) {
        judgement.outcome.detail = "there is no trial of it";
        return judgement;
    }
    judgement.outcome = judgement.trial->outcome;
    judgement.outcome.check = CHECK_MODEL;
    enum status status = judgement.outcome.status;
    if (status == STATUS_BUSY) judgement.kind = FOUND_NO_ROOM;
    if (gv_failed(status)) return of_failure(bed, judgement);
    return status == STATUS_OK ? of_answers(bed, judgement) : judgement;
}
