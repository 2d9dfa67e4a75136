#include "decide/model/report.h"

#include "decide/explain/answer.h"
#include "decide/explain/plan.h"
#include "decide/explain/wording.h"

static const char *name_of(const struct inquiry *q)
{
    return gv_text_or(q->inventory->program.model.name, "the model");
}

static const char *listed(struct arena *arena, text_list words)
{
    if (words.count < 2) return gv_join(arena, words, "");
    const char *last = words.at[--words.count];
    return gv_format(arena, "%s and %s", gv_join(arena, words, ", "), last);
}

static const char *names_of(struct arena *arena, route_list routes)
{
    text_list names = {0};
    EACH_ROUTE (route, routes) APPEND(arena, names, route->device->facts.name);
    return listed(arena, names);
}

static const char *cure_words(const struct inquiry *q, cure_list cures)
{
    text_list words = {0};
    EACH (const struct cure, cure, cures)
        APPEND(q->arena, words, gv_text_or(cure->rule->called, gv_describe_edits(q, cure->edits)));
    return listed(q->arena, words);
}

/* Can follow the model's name. */
static const char *what_it_does(const struct judgement *judgement)
{
    struct outcome outcome = judgement->outcome;
    switch (outcome.status) {
    case STATUS_OK: return judgement->kind == FOUND_CORRECT ? "answers correctly" : "runs";
    case STATUS_CRASHED: return gv_same(outcome.detail, "SIGABRT") ? "aborts" : "crashes";
    case STATUS_TIMEOUT: return "hangs";
    case STATUS_WRONG_RESULT: return "gives wrong answers";
    case STATUS_BUSY: return "does not fit into memory";
    case STATUS_UNTESTED: return "was not checked";
    default: return outcome.stage == STAGE_COMPUTE ? "fails" : "does not load";
    }
}

static struct model_attempt report_step(const struct proof *proof, const struct step *step)
{
    const struct inquiry *q = proof->bed.q;
    const struct judgement *judgement = &step->judgement;
    const struct trial *trial = judgement->trial;
    text_list devices = {0};
    const route_list routes = gv_routes_at_work(&step->stand->decision);
    EACH_ROUTE (route, routes)
        if (!step->alone || step->alone == route)
            APPEND(q->arena, devices,
                   gv_format(q->arena, "%s (%s)", route->device->facts.name, route->seen.api));
    const char *what =
        gv_format(q->arena, "on %s%s%s%s", listed(q->arena, devices), step->alone ? " alone" : "",
                  step->cures.count ? " with " : "", cure_words(q, step->cures));
    struct model_attempt attempt = {
        .attempt = {what, judgement->outcome, trial ? trial->output : NULL, trial && trial->cached},
        .summary = what_it_does(judgement),
        .confidence = trial ? trial->answers.confidence : 0,
        .is_compared = judgement->is_compared,
        .distance = judgement->distance,
        .limit = judgement->limit,
        .is_final = trial == proof->last.judgement.trial};
    if (!trial) return attempt;
    EACH (const struct variable, edit, trial->order.setup.edits)
        if (!edit->is_vendors_folder)
            APPEND(q->arena, attempt.variables,
                   edit->value ? gv_format(q->arena, "%s=%s", edit->name, edit->value)
                               : edit->name);
    EACH_WORD (word, proof->bed.serving->example) APPEND(q->arena, attempt.command, *word);
    EACH (const char *, word, trial->order.run.arguments) APPEND(q->arena, attempt.command, *word);
    return attempt;
}

/* The notices with `more` at the end of the line that says what is used, and others before it. */
static notice_list with_words(struct arena *arena, notice_list notices, const char *more,
                              enum level level, notice_list others)
{
    notice_list result = {0};
    const struct notice *choice = NULL;
    EACH (const struct notice, notice, notices) {
        if (notice->topic == TOPIC_CHOICE)
            choice = notice;
        else
            APPEND(arena, result, *notice);
    }
    EACH (const struct notice, notice, others) APPEND(arena, result, *notice);
    if (choice)
        gv_notify(arena, &result, TOPIC_CHOICE, level < choice->level ? level : choice->level,
                  "%s%s", choice->text, more);
    return result;
}

struct plan gv_plan_without_proof(const struct inquiry *q, struct plan plan, const char *why)
{
    plan.model = NEW(q->arena, struct plan_model);
    if (!plan.model) return plan;
    const char *summary = gv_format(q->arena, "%s was not checked: %s", name_of(q),
                                    gv_text_or(why, "--no-model-check is given"));
    *plan.model = (struct plan_model){
        .name = name_of(q), .bytes = q->inventory->program.model.bytes, .summary = summary};
    if (why)
        plan.notices = with_words(q->arena, plan.notices, gv_format(q->arena, "; %s", summary),
                                  LEVEL_INFO, (notice_list){0});
    return plan;
}

static const char *cured_words(const struct proof *proof, text_list overridden)
{
    const struct inquiry *q = proof->bed.q;
    cure_list cures = proof->last.cures;
    const char *otherwise =
        cures.count == 1 ? gv_text_or(cures.at->rule->otherwise, "without that") : "without those";
    return gv_format(q->arena, "with %s%s%s: %s, %s %s%s%s", cure_words(q, cures),
                     overridden.count ? ", in place of your " : "", listed(q->arena, overridden),
                     otherwise, name_of(q), what_it_does(&proof->sick.judgement),
                     proof->culprits.count ? " on " : "", names_of(q->arena, proof->culprits));
}

/* What is known of the model under the plan, where no cure is. */
static const char *plain_words(const struct proof *proof)
{
    const struct inquiry *q = proof->bed.q;
    const struct judgement *judgement = &proof->last.judgement;
    const char *name = name_of(q), *does = what_it_does(judgement);
    const char *by_hand = proof->bed.serving->placed_by_hand(proof->bed.model);
    if (!proof->last.stand)
        return gv_format(q->arena, "%s is left to the CPU, as it ran on no GPU", name);
    switch (judgement->kind) {
    case FOUND_CORRECT: return gv_format(q->arena, "%s %s", name, does);
    case FOUND_NOTHING:
        return gv_format(q->arena, "%s was not checked: %s", name,
                         gv_text_or(judgement->outcome.detail, "the probe gave no result"));
    case FOUND_FAULT_ON_CPU_TOO:
        return gv_format(
            q->arena,
            "%s %s even on the CPU, so no device is blamed; check the file and your options", name,
            does);
    default: break;
    }
    if (proof->stand != proof->last.stand) return gv_format(q->arena, "%s %s there", name, does);
    return gv_format(
        q->arena, "%s %s there, but no device is blamed, since %s", name, does,
        judgement->cpu_works && by_hand
            ? gv_format(q->arena,
                        "each runs it by itself; check %s and the other options that place it",
                        by_hand)
            : "the CPU could not show that the model is sound; see `gpuvet explain`");
}

static const char *memory_words(const struct proof *proof)
{
    const struct testbed *bed = &proof->bed;
    const struct trial *trial = proof->last.judgement.trial;
    if (!trial || trial->outcome.status != STATUS_OK) return "";
    const struct answers *answers = &trial->answers;
    const char *stopper = bed->serving->stops_fitting(bed->model);
    bool was_crowded = proof->sick.judgement.kind == FOUND_NO_ROOM;
    bool spills = answers->offloaded < answers->layers &&
                  (was_crowded || !bed->serving->limits_layers(bed->model));
    if (spills)
        return gv_format(bed->q->arena,
                         "; only %u of its %u layers are on the GPU, and the CPU has the rest",
                         answers->offloaded, answers->layers);
    if (!stopper || was_crowded) return "";
    if (gv_starts(stopper, "--fit"))
        return "; --fit is off, so nothing is moved to the CPU if memory runs short";
    return answers->can_fit
               ? gv_format(bed->q->arena, "; %s keeps --fit from moving layers", stopper)
               : "";
}

/* A GPU is chosen, and the program's own run of the model has put nothing on it. */
static struct plan with_idle_gpu(const struct proof *proof, struct plan plan)
{
    const struct inquiry *q = proof->bed.q;
    const struct trial *trial = proof->last.judgement.trial;
    const route_list routes = gv_routes_at_work(&proof->stand->decision);
    if (!trial || trial->outcome.status != STATUS_OK || !trial->answers.layers ||
        trial->answers.offloaded || !routes.count || (plan.why_not && plan.why_not->on_cpu))
        return plan;
    bool was_crowded = proof->sick.judgement.kind == FOUND_NO_ROOM;
    /* Then another of the user's options gives the GPU work. */
    if (!was_crowded && proof->bed.serving->limits_layers(proof->bed.model)) return plan;
    bool lacks_room = trial->answers.can_fit || was_crowded;
    const struct obstacle obstacle = {
        CAUSE_NO_LAYERS, gv_format(q->arena, "the program puts no layer of %s on it", name_of(q)),
        lacks_room ? "free the GPU's memory, or take a smaller model or context"
                   : "tell the program how many layers to put there",
        .device = routes.at[0]->device};
    plan = gv_answered(q, plan, (struct answer){obstacle, true});
    EACH (struct notice, notice, plan.notices)
        if (notice->topic == TOPIC_CHOICE && plan.why_not)
            *notice =
                (struct notice){LEVEL_WARNING, TOPIC_CHOICE,
                                gv_format(q->arena, "using the CPU, not %s: %s", plan.why_not->name,
                                          gv_why_not_words(q->arena, plan.why_not))};
    return plan;
}

struct plan gv_plan_with_proof(const struct proof *proof)
{
    const struct inquiry *q = proof->bed.q;
    const struct judgement *judgement = &proof->last.judgement;
    struct plan plan = proof->stand->plan;
    struct plan_model *model = plan.model = NEW(q->arena, struct plan_model);
    if (!model) return plan;
    struct cured_command cured = gv_under_cures(&proof->bed, proof->stand, proof->last.cures);
    plan.command = cured.command;
    plan.setup.edits = cured.edits;

    bool is_cured = proof->last.cures.count > 0;
    const char *summary = is_cured ? cured_words(proof, cured.overridden) : plain_words(proof);
    *model = (struct plan_model){
        .name = name_of(q),
        .bytes = proof->bed.model->bytes,
        .status = judgement->kind == FOUND_NOTHING ? STATUS_UNTESTED : judgement->outcome.status,
        .summary = is_cured ? gv_format(q->arena, "it answers correctly %s", summary) : summary,
        .overridden = cured.overridden};
    if (judgement->trial) {
        model->layers = judgement->trial->answers.layers;
        model->offloaded = judgement->trial->answers.offloaded;
    }
    notice_list details = {0};
    EACH (const struct cure, cure, proof->last.cures) {
        APPEND(q->arena, model->cures, cure->rule->name);
        gv_detail(q->arena, &details, "setting %s (rule %s)", gv_describe_edits(q, cure->edits),
                  cure->rule->name);
    }
    EACH (const struct step, step, proof->steps)
        APPEND(q->arena, model->attempts, report_step(proof, step));
    /* The lines for the devices that were given up say the rest. */
    if (!proof->last.stand) return plan;

    const char *more =
        gv_format(q->arena, "%s%s%s", is_cured ? " " : "; ", summary, memory_words(proof));
    bool is_plain =
        !is_cured && (judgement->kind == FOUND_CORRECT || judgement->kind == FOUND_NOTHING);
    plan.notices =
        with_words(q->arena, plan.notices, more, is_plain ? LEVEL_INFO : LEVEL_WARNING, details);
    return with_idle_gpu(proof, plan);
}
