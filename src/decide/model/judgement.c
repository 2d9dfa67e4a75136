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

static const struct trial *need_run(const struct bench *bench, const struct stand *stand,
                                    text_list command, variable_list edits, struct run_wish wish,
                                    uint32_t batch)
{
    const struct inquiry *q = bench->q;
    const struct proposal *p = &stand->decision.proposal;
    bool is_reference = wish.kind >= RUN_REFERENCE;
    struct invocation_parts parts =
        bench->serving->run(q->arena, bench->model, command, edits, wish);
    struct order order = {
        .action = ACTION_MODEL,
        .setup = stand->plan.setup,
        .run = {parts.arguments, batch, is_reference, is_reference ? NULL : bench->room, NULL}};
    order.setup.edits = parts.variables;
    EACH (const struct standing, standing, p->e->standings) {
        bool counts = gv_is_backend(standing->driver) && gv_is_host_api(standing->driver->api);
        EACH (const struct pick, pick, p->selection.picks)
            counts |= !is_reference && pick->route && gv_goes_through(pick->route, standing);
        if (counts) APPEND(q->arena, order.drivers, standing->driver->id);
    }
    return gv_need(q, order);
}

static const struct trial *need_reference(const struct bench *bench, const struct trial *trial,
                                          enum run_kind kind, uint32_t batch)
{
    const struct stand *stand = bench->first->usual;
    return need_run(bench, stand, stand->plan.command, stand->plan.setup.edits,
                    (struct run_wish){kind, .context = trial->answers.context}, batch);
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

static struct judgement of_failure(const struct bench *bench, struct judgement judgement)
{
    const struct trial *reference =
        need_reference(bench, judgement.trial, RUN_REFERENCE, judgement.trial->order.run.batch);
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

static struct judgement compared(const struct bench *bench, struct judgement judgement,
                                 const struct answers *answers, const struct trial *on_cpu)
{
    const struct answers *reference = &on_cpu->answers;
    judgement.cpu_works = judgement.is_compared = true;
    judgement.distance = gv_distance(answers, reference);
    judgement.limit = limit_without_noise(bench->model, reference);
    if (judgement.distance > judgement.limit) {
        const struct trial *noisy =
            need_reference(bench, judgement.trial, RUN_NOISE, on_cpu->order.run.batch);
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

static bool has_several_devices(const struct stand *stand)
{
    size_t count = 0;
    EACH (const struct pick, pick, stand->decision.proposal.selection.picks)
        count += pick->route != NULL;
    return count > 1;
}

static bool is_cheap_on_cpu(const struct bench *bench)
{
    uint64_t bytes = bench->model->bytes;
    return bytes <= CHEAP_REFERENCE / bench->serving->micro_batch(bench->model) ||
           bytes <= CHEAP_REFERENCE / 8192;
}

/* Whether the CPU, given only the short request, foresees no more and answers it alike. */
static bool is_unsure_by_nature(const struct bench *bench, struct judgement judgement)
{
    const struct trial *reference =
        need_reference(bench, judgement.trial, RUN_REFERENCE, SHORT_REQUEST);
    if (!has_answered(reference) || reference->answers.confidence >= CONFIDENT) return false;
    struct answers last = judgement.trial->answers;
    size_t count = reference->answers.rows.count;
    if (count > last.rows.count) return false;
    last.rows = (text_list){last.rows.at + last.rows.count - count, count, count};
    return compared(bench, judgement, &last, reference).kind == FOUND_CORRECT;
}

/* Confidence shows a gross fault. A mild one shows only beside the CPU, which is worth its time
 * where another card could take over. An encoder has nothing but the CPU to be held against. */
static bool wants_reference(const struct bench *bench, struct judgement judgement)
{
    if (bench->q->request->deep) return true;
    if (judgement.trial->answers.confidence >= CONFIDENT)
        return is_cheap_on_cpu(bench) && has_several_devices(bench->first);
    if (bench->needs_verdict || is_cheap_on_cpu(bench) || bench->model->stored.count > 1)
        return true;
    return bench->model->task == TASK_GENERATE && !is_unsure_by_nature(bench, judgement) &&
           !gv_waiting(bench->q);
}

static struct judgement of_answers(const struct bench *bench, struct judgement judgement)
{
    const struct answers *answers = &judgement.trial->answers;
    const struct trial *reference = wants_reference(bench, judgement)
                                        ? need_reference(bench, judgement.trial, RUN_REFERENCE,
                                                         judgement.trial->order.run.batch)
                                        : NULL;
    if (has_answered(reference)) return compared(bench, judgement, answers, reference);

    bool is_confident = answers->confidence >= CONFIDENT;
    judgement.kind = is_confident ? FOUND_CORRECT : FOUND_NOTHING;
    if (is_confident && !reference) return judgement;
    judgement.outcome.detail =
        !reference
            ? "it runs, but only --deep compares all of a model of this size with the CPU"
            : gv_format(bench->q->arena, "it runs, but could not be compared with the CPU (%s)",
                        gv_text_or(reference->outcome.detail, "which failed"));
    return judgement;
}

struct judgement gv_judge_model(const struct bench *bench, const struct stand *stand,
                                text_list command, variable_list edits, const char *label)
{
    struct run_wish wish = {label ? RUN_ALONE : RUN_AS_PLANNED, .label = label};
    struct judgement judgement = {.trial = need_run(bench, stand, command, edits, wish,
                                                    bench->serving->micro_batch(bench->model))};
    if (!judgement.trial) {
        judgement.outcome.detail = "there is no trial of it";
        return judgement;
    }
    judgement.outcome = judgement.trial->outcome;
    judgement.outcome.check = CHECK_MODEL;
    enum status status = judgement.outcome.status;
    if (status == STATUS_BUSY) judgement.kind = FOUND_NO_ROOM;
    if (gv_failed(status)) return of_failure(bench, judgement);
    return status == STATUS_OK ? of_answers(bench, judgement) : judgement;
}
